"""The paper's Figure 2: handshake time against traffic."""

from collections.abc import Iterable, Sequence

from ...analysis.labels import algorithm_names, group_label, group_of
from ...analysis.tables.cells import combination_of
from ...analysis.tables.rows import label_of
from ...data.row import Row
from ..plot import Figure, Plot, inert
from ..theme import NEUTRAL, protocol_colour, protocol_look

_PAPERS_INITIALS = {"LightSaber": "S"}
# Labels are placed for a plot of about this size, in pixels.
_PLOT_PX = (820, 400)
_LETTER_PX, _LINE_PX, _MARKER_PX = 8, 13, 9
_BESIDE = {
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top center": (0, 1),
    "bottom center": (0, -1),
}
_FARTHER = [
    (right, up) for up in (1.4, -1.4, 2.5, -2.5, 3.6, -3.6, 4.7, -4.7) for right in (1, -1, 0)
]
_LEADER = {"showarrow": True, "arrowcolor": NEUTRAL, "arrowwidth": 0.5, "standoff": 4}

Point = tuple[float, float]


def initials(rows: Iterable[Row]) -> dict[str, str]:
    """A short label for each algorithm: its first letter, numbered where several share one."""
    names = sorted({name for row in rows for name in algorithm_names(row)})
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


def time_against_traffic(rows: Sequence[Row], network: str | None) -> Figure:
    """One point a combination, labelled with the initials of key exchange, server and CA.

    A label with no room beside its point gets a line to it. A point's ``customdata`` is its
    protocol, kex, auth, client_auth, ca and network.
    """
    short, shown = initials(rows), plottable(rows, network)
    in_seconds = any(row["handshake_ms"] >= 2000 for row in shown)
    unit, ms_per_unit = ("s", 1000) if in_seconds else ("ms", 1)
    plot = Plot("Traffic (kB)", f"Handshake time ({unit})", height_px=560)
    labels = ["".join(short[name] for name in algorithm_names(row)) for row in shown]
    xy = [(row["traffic_B"] / 1000, row["handshake_ms"] / ms_per_unit) for row in shown]
    places = _label_places(xy, labels)
    for protocol in dict.fromkeys(map(group_of, shown)):
        chosen = [index for index, row in enumerate(shown) if group_of(row) == protocol]
        points, texts, sides, errors = [], [], [], []
        font = {"color": protocol_colour(protocol), "size": 11}
        for index in chosen:
            row, (x, y), place, text = shown[index], xy[index], places[index], inert(labels[index])
            hover = f"{inert(label_of(row))}<br>{row['evidence']}<br>{y:,.4g} {unit}, {x:.1f} kB"
            points.append((x, y, hover, list(combination_of(row))))
            errors.append(_half_interval_ms(row) / ms_per_unit)
            texts.append(text if isinstance(place, str) else "")
            sides.append(place if isinstance(place, str) else "top center")
            if isinstance(place, tuple):
                plot.label(text, x, y, ax=place[0], ay=-place[1], font=font, **_LEADER)
        plot.points(
            inert(group_label(protocol) or "Unnamed protocol"),
            points,
            protocol_look(protocol, size=9),
            error_y={"array": errors, "visible": any(errors), "thickness": 1, "width": 0},
            mode="markers+text",
            text=texts,
            textposition=sides,
            textfont=font,
            cliponaxis=False,
        )
    # A narrower page should scroll the plot, or its labels collide.
    return plot.finish(meta={"min_width_px": _PLOT_PX[0]})


def _half_interval_ms(row: Row) -> float:
    high = row["handshake_ci95_high_ms"]
    return 0.0 if high is None else float(high - row["handshake_ms"])


def _label_places(points: Sequence[Point], labels: Sequence[str]) -> list[str | Point | None]:
    """For each label a side of its point, else an offset in pixels; None if all are taken."""
    if not points:
        return []
    x_span, y_span = ((max(axis) - min(axis)) or 1 for axis in zip(*points, strict=True))
    markers = [(x / x_span * _PLOT_PX[0], y / y_span * _PLOT_PX[1]) for x, y in points]
    width_px = _LETTER_PX * max(map(len, labels)) + 3
    step_px = ((width_px + _MARKER_PX) / 2 + 1, _LINE_PX)
    taken: list[Point] = []
    places: list[str | Point | None] = []
    for x, y in markers:
        for side, (right, up) in [*_BESIDE.items(), *((None, steps) for steps in _FARTHER)]:
            offset_px = (right * step_px[0], up * step_px[1])
            centre = (x + offset_px[0], y + offset_px[1])
            off_markers = _clear(centre, markers, step_px[0] - 2, (_LINE_PX + _MARKER_PX) / 2)
            if off_markers and _clear(centre, taken, width_px, _LINE_PX - 1):
                taken.append(centre)
                places.append(side or offset_px)
                break
        else:
            places.append(None)
    return places


def _clear(centre: Point, others: Iterable[Point], across_px: float, up_px: float) -> bool:
    return all(abs(centre[0] - x) >= across_px or abs(centre[1] - y) >= up_px for x, y in others)
