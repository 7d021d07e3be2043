"""One look for every plot: readable on light and dark, and without colour vision."""

from collections.abc import Sequence
from functools import cache
from html import escape
from itertools import cycle
from typing import TYPE_CHECKING, Any, TypeAlias

from ..analysis.labels import CLASSICAL
from ..models.protocols import PROTOCOLS

if TYPE_CHECKING:
    import plotly.graph_objects as go

Figure: TypeAlias = "go.Figure"

# Okabe and Ito's palette, less its black and yellow, which vanish on one of the two themes.
PALETTE = ("#0F82C4", "#E08600", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8A8F98")
NEUTRAL = PALETTE[-1]
_MARKERS = ("circle", "diamond", "square", "triangle-up", "triangle-down", "star", "hexagon")


CONFIG: dict[str, Any] = {
    "displaylogo": False,
    "showSendToCloud": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["lasso2d", "autoScale2d"],
}

_FONT = "-apple-system, Segoe UI, Roboto, Liberation Sans, sans-serif"
_GRID = "rgba(128,134,145,0.22)"
_AXIS = {
    "gridcolor": _GRID,
    "linecolor": _GRID,
    "zerolinecolor": _GRID,
    "automargin": True,
    "ticklabelstandoff": 4,
    # Plotly's own style writes 9,956 ms as "9.95562k".
    "exponentformat": "none",
    "separatethousands": True,
    "title": {"standoff": 8},
}


@cache
def template() -> "go.layout.Template":
    """The look of every plot."""
    import plotly.graph_objects as go

    return go.layout.Template(
        layout={
            "colorway": PALETTE,
            "font": {"family": _FONT, "color": "#6b7280"},
            "paper_bgcolor": "rgba(0,0,0,0)",
            "plot_bgcolor": "rgba(0,0,0,0)",
            "margin": {"l": 10, "r": 16, "t": 30, "b": 10},
            # Placed against the plot's area, a legend slides over it when the window is resized.
            "legend": {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"},
            "hovermode": "closest",
            "xaxis": _AXIS,
            "yaxis": _AXIS,
        }
    )


def protocol_colour(group: str) -> str:
    """By the order of registration. Classical TLS and unknown protocols are grey."""
    colours = dict(zip(PROTOCOLS, cycle(PALETTE[:-1])))
    return colours.get(group, NEUTRAL)


def protocol_marker(group: str) -> str:
    """By the order of registration."""
    markers = dict(zip(PROTOCOLS, cycle(_MARKERS)))
    return markers.get(group, "cross" if group == CLASSICAL else "x")


def protocol_look(group: str, **more: Any) -> dict[str, Any]:
    """A protocol's marker."""
    return {"color": protocol_colour(group), "symbol": protocol_marker(group), **more}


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
