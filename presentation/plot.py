"""The few marks that every plot is made of."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, TypeAlias

from .theme import PALETTE, template

if TYPE_CHECKING:
    import plotly.graph_objects as go

Figure: TypeAlias = "go.Figure"
Point = tuple[Any, ...]
"""``x`` and ``y``, and optionally the hover text, and then the ``customdata``."""
Style = Mapping[str, Any]

LIMIT_COLOUR = PALETTE[5]
_LABEL: dict[str, Any] = {"showarrow": False, "font_size": 11}
_GOLDEN_RATIO = 0.6180339887
_ROOM_FOR_AXIS_PX = 110


class Plot:
    """Builds a Plotly figure. Its heading belongs in the page around it, where text can wrap.

    A trace without a name stays out of the legend. Further keywords go to Plotly.
    """

    def __init__(self, x_title: str = "", y_title: str = "", height_px: int = 400) -> None:
        import plotly.graph_objects as go

        self.figure = go.Figure(layout={"template": template(), "showlegend": True})
        self.finish(height=height_px, xaxis_title_text=x_title, yaxis_title_text=y_title)

    @classmethod
    def of_strips(
        cls, x_title: str, labels: Sequence[str], strip_px: int, above: bool = False
    ) -> "Plot":
        """A labelled strip at each of y = 0, 1, 2 and so on, from the top down.

        Labels ``above`` their strips may be long, and still leave a phone's width to the values.
        """
        plot = cls(x_title, height_px=_ROOM_FOR_AXIS_PX + strip_px * max(len(labels), 2))
        corner = {"xref": "paper", "xanchor": "left", "yanchor": "bottom", "align": "left"}
        # All at once, since Plotly checks every earlier annotation again when one is added.
        texts = [{"text": text, "x": 0, "y": y - 0.2} for y, text in enumerate(labels) if above]
        plot.finish(annotations=[text | _LABEL | corner for text in texts])
        plot.figure.update_yaxes(
            {"tickvals": list(range(len(labels))), "ticktext": list(labels), "visible": not above},
            range=[len(labels) - 0.5, -0.9 if above else -0.5],
            zeroline=False,
            showgrid=False,
            fixedrange=True,
        )
        return plot

    def points(self, name: str, points: Iterable[Point], marker: Style, **more: Any) -> None:
        """Add markers."""
        self.figure.add_scatter(**{"mode": "markers"} | _trace(name, points, more), marker=marker)

    def line(self, name: str, points: Iterable[Point], line: Style, **more: Any) -> None:
        """Add a line. It has a gap where ``y`` is None."""
        self.figure.add_scatter(**{"mode": "lines"} | _trace(name, points, more), line=line)

    def bars(
        self, name: str, ends: Iterable[Point], colour: Any, pattern: str = "", **more: Any
    ) -> None:
        """Add horizontal bars. They stack on those of earlier traces."""
        marker = {"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay"}}
        self.figure.add_bar(**_trace(name, ends, more), marker=marker, orientation="h", width=0.75)
        self.finish(barmode="stack", legend_traceorder="normal")

    def label(self, text: str, x: float, y: float, **more: Any) -> None:
        """Add a small text, which may hold Plotly's markup."""
        self.figure.add_annotation(text=text, x=x, y=y, **_LABEL | more)

    def limit(
        self, y: float | None, text: str, colour: str = LIMIT_COLOUR, side: str = "top right"
    ) -> None:
        """Add a dotted, labelled line at ``y``, unless that is None."""
        if y is not None:
            line, label = {"color": colour, "dash": "dot"}, {"text": text, "font_color": colour}
            self.figure.add_hline(y, line=line, annotation=label, annotation_position=side)

    def finish(self, **layout: Any) -> Figure:
        """The figure, with these changes to its layout."""
        return self.figure.update_layout(**layout)


def _trace(name: str, points: Iterable[Point], more: Style) -> dict[str, Any]:
    columns = zip(*points, strict=True)
    trace: dict[str, Any] = {"name": name, "showlegend": bool(name), "x": (), "y": ()}
    trace |= zip(("x", "y", "hovertext", "customdata"), map(list, columns), strict=False)
    if "hovertemplate" not in more:
        trace["hoverinfo"] = "text" if "hovertext" in trace else "skip"
    return {**trace, **more}


def jitter(index: int) -> float:
    """An offset from a strip's centre that spreads points evenly, the same on every drawing."""
    return 0.44 * ((0.5 + index * _GOLDEN_RATIO) % 1 - 0.5)


def inert(text: object) -> str:
    """``text`` for a label or hover, where Plotly would read tags, templates and maths."""
    return escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def log_axis(values: Sequence[float]) -> dict[str, object]:
    """Ticks at each power of ten, and at three times each where ``values`` span few."""
    steps = (1, 3) if max(values) < 1000 * min(values) else (1,)
    ticks = [step * 10.0**power for power in range(-7, 10) for step in steps]
    return {
        "type": "log",
        "tickvals": ticks,
        "ticktext": list(map(_short, ticks)),
        "tickangle": 0,
    }


def _short(tick: float) -> str:
    return f"{tick / 1e6:g}M" if tick >= 1e6 else f"{tick:,g}"
