"""The paper's Figure 2: handshake time against traffic."""

from collections.abc import Iterable, Sequence

from ...analysis.labels import algorithm_names, group_label, group_of
from ...analysis.tables.cells import combination_of
from ...analysis.tables.rows import label_of
from ...data.row import Row
from ..theme import Figure, inert, new_plot, protocol_colour, protocol_marker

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
    figure = new_plot("Traffic (kB)", f"Handshake time ({unit})", height_px=560)
    labels = ["".join(short[name] for name in algorithm_names(row)) for row in shown]
    xy = [(row["traffic_B"] / 1000, row["handshake_ms"] / ms_per_unit) for row in shown]
    places = _label_places(xy, labels)
    for protocol in dict.fromkeys(map(group_of, shown)):
        chosen = [index for index, row in enumerate(shown) if group_of(row) == protocol]
        points = [shown[index] for index in chosen]
        colour = protocol_colour(protocol)
        errors = [_half_interval_ms(row) / ms_per_unit for row in points]
        beside = {i: place for i in chosen if isinstance(place := places[i], str)}
        for index in chosen:
            if isinstance(offset_px := places[index], tuple):
                _add_led_label(figure, xy[index], offset_px, labels[index], colour)
        figure.add_scatter(
            name=inert(group_label(protocol) or "Unnamed protocol"),
            x=[xy[index][0] for index in chosen],
            y=[xy[index][1] for index in chosen],
            error_y={"array": errors, "visible": any(errors), "thickness": 1, "width": 0},
            mode="markers+text",
            marker={"color": colour, "symbol": protocol_marker(protocol), "size": 9},
            text=[inert(labels[index]) if index in beside else "" for index in chosen],
            textposition=[beside.get(index, "top center") for index in chosen],
            textfont={"color": colour, "size": 11},
            cliponaxis=False,
            customdata=[list(combination_of(row)) for row in points],
            hovertext=[f"{inert(label_of(row))}<br>{row['evidence']}" for row in points],
            hovertemplate=f"%{{hovertext}}<br>%{{y:,.4r}} {unit}, %{{x:.1f}} kB<extra></extra>",
        )
    # A narrower page should scroll the plot, or its labels collide.
    return figure.update_layout(showlegend=True, meta={"min_width_px": _PLOT_PX[0]})


def _half_interval_ms(row: Row) -> float:
    high = row["handshake_ci95_high_ms"]
    return 0.0 if high is None else float(high - row["handshake_ms"])


def _add_led_label(figure: Figure, at: Point, offset_px: Point, text: str, colour: str) -> None:
    figure.add_annotation(
        x=at[0],
        y=at[1],
        ax=offset_px[0],
        ay=-offset_px[1],
        text=inert(text),
        font={"color": colour, "size": 11},
        arrowcolor="rgba(128,134,145,0.5)",
        arrowwidth=0.7,
        standoff=4,
        borderpad=0,
    )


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
