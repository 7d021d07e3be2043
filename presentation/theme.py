"""One look for every plot: readable on light and dark, and without colour vision."""

from functools import cache
from itertools import cycle
from typing import TYPE_CHECKING, Any

from ..analysis.labels import CLASSICAL
from ..models.protocols import PROTOCOLS

if TYPE_CHECKING:
    import plotly.graph_objects as go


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
