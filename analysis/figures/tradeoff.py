"""The paper's Figure 2: handshake time against traffic."""

from collections.abc import Iterable, Sequence

import plotly.graph_objects as go

from ..render import Row
from ..tables.cells import combination_of
from ..tables.rows import label_of, protocol_label
from .theme import NEUTRAL, PROTOCOL_COLOURS, PROTOCOL_MARKERS, inert, new_figure

_ROLES = ("kex", "auth", "ca", "client_auth")
_PAPERS_INITIALS = {"LightSaber": "S"}
# The share of each axis that a label covers, and the places to try, in those units.
_LABEL_WIDTH, _LABEL_HEIGHT = 0.042, 0.04
_PLACES = {
    "middle right": (0.75, 0),
    "middle left": (-0.75, 0),
    "top center": (0, 0.9),
    "bottom center": (0, -0.9),
    "top right": (0.65, 0.9),
    "bottom right": (0.65, -0.9),
    "top left": (-0.65, 0.9),
    "bottom left": (-0.65, -0.9),
}


def initials(rows: Iterable[Row]) -> dict[str, str]:
    """A short label for each algorithm: its first letter, numbered where several share one."""
    names = sorted({row[role] for row in rows for role in _ROLES if row[role]})
    letter_of = {
        name: _PAPERS_INITIALS.get(name) or (name.removeprefix("ML-") or name)[0].upper()
        for name in names
    }
    short = {}
    for name, letter in letter_of.items():
        sharing = [other for other in names if letter_of[other] == letter]
        short[name] = letter if len(sharing) == 1 else f"{letter}{sharing.index(name) + 1}"
    return short


def plottable(rows: Iterable[Row], network: str | None) -> list[Row]:
    """The rows of one network that have both a time and a traffic."""
    on_network = (row for row in rows if row["network"] == network)
    return [row for row in on_network if None not in (row["handshake_ms"], row["traffic_B"])]


def time_against_traffic(rows: Sequence[Row], network: str | None) -> go.Figure:
    """One point a combination, labelled with the initials of key exchange, server and CA.

    A label that would cover another is left to the hover. A point's ``customdata`` is its
    protocol, kex, auth, client_auth, ca and network.
    """
    short, shown = initials(rows), plottable(rows, network)
    in_seconds = any(row["handshake_ms"] >= 2000 for row in shown)
    unit, ms_per_unit = ("s", 1000) if in_seconds else ("ms", 1)
    figure = new_figure("Traffic (kB)", f"Handshake time ({unit})", height_px=560)
    labels = ["".join(short[row[role]] for role in _ROLES if row[role]) for row in shown]
    places = _label_places([(r["traffic_B"], r["handshake_ms"]) for r in shown], labels)
    for protocol in dict.fromkeys(row["protocol"] for row in shown):
        chosen = [index for index, row in enumerate(shown) if row["protocol"] == protocol]
        points = [shown[index] for index in chosen]
        colour = PROTOCOL_COLOURS.get(protocol, NEUTRAL)
        errors = [_half_interval_ms(row) / ms_per_unit for row in points]
        figure.add_scatter(
            name=inert(protocol_label(protocol) or "Unnamed protocol"),
            x=[row["traffic_B"] / 1000 for row in points],
            y=[row["handshake_ms"] / ms_per_unit for row in points],
            error_y={"array": errors, "visible": any(errors), "thickness": 1, "width": 0},
            mode="markers+text",
            marker={"color": colour, "symbol": PROTOCOL_MARKERS.get(protocol, "x"), "size": 9},
            text=[inert(labels[index]) if places[index] else "" for index in chosen],
            textposition=[places[index] or "top center" for index in chosen],
            textfont={"color": colour, "size": 11},
            cliponaxis=False,
            customdata=[list(combination_of(row)) for row in points],
            hovertext=[f"{inert(label_of(row))}<br>{row['evidence']}" for row in points],
            hovertemplate=f"%{{hovertext}}<br>%{{y:,.4r}} {unit}, %{{x:.1f}} kB<extra></extra>",
        )
    return figure.update_layout(showlegend=True)


def _half_interval_ms(row: Row) -> float:
    high = row["handshake_ci95_high_ms"]
    return 0.0 if high is None else float(high - row["handshake_ms"])


def _label_places(points: Sequence[tuple[float, float]], labels: Sequence[str]) -> list[str | None]:
    """For each point the first place where its label covers no other label and no marker."""
    if not points:
        return []
    x_span, y_span = ((max(axis) - min(axis)) or 1 for axis in zip(*points, strict=True))
    label_width = _LABEL_WIDTH * max(3, *map(len, labels)) / 3
    scaled = [(x / x_span / label_width, y / y_span / _LABEL_HEIGHT) for x, y in points]
    taken: list[tuple[float, float]] = []
    places: list[str | None] = []
    for x, y in scaled:
        for place, (right, up) in _PLACES.items():
            centre = (x + right, y + up)
            if _clear(centre, taken, 0.9, 0.75) and _clear(centre, scaled, 0.55, 0.6):
                taken.append(centre)
                places.append(place)
                break
        else:
            places.append(None)
    return places


def _clear(
    centre: tuple[float, float], others: Iterable[tuple[float, float]], across: float, up: float
) -> bool:
    return all(abs(centre[0] - x) >= across or abs(centre[1] - y) >= up for x, y in others)
