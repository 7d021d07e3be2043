"""A notebook's own frames and figures, shown like a study's parts and checked against them."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from ..data.errors import InputError
from ..data.formatting import number
from ..models.protocols import PROTOCOLS
from .parts import Chart, Note, Part, Table
from .theme import protocol_colour

_MOST_ROWS = 40
# The package rounds bytes to whole numbers, and errors to three decimals.
_TOLERANCE_SHARE, _TOLERANCE = 1e-3, 2e-3


def as_part(shown: object, title: str, caption: str) -> Part:
    """A frame as a table, with its named index, or a figure as a chart."""
    if isinstance(shown, go.Figure):
        return Chart(title, lambda: _with_protocol_colours(shown), caption, _why_empty(shown))
    if not isinstance(shown, pd.DataFrame | pd.Series):
        raise InputError(
            f"A study cannot show a {type(shown).__name__}",
            "Give the name of a part, a pandas frame or a Plotly figure.",
        )
    frame = pd.DataFrame(shown.head(_MOST_ROWS)).reset_index(drop=not any(shown.index.names))
    rows = [{str(key): cell for key, cell in row.items()} for row in frame.to_dict("records")]
    if len(shown) > _MOST_ROWS:
        caption = f"{caption} The first {_MOST_ROWS} of {len(shown):,} rows.".strip()
    return Table(title, rows, caption=caption)


def _why_empty(figure: go.Figure) -> str:
    xs = [getattr(trace, "x", None) for trace in figure.data]
    return "" if any(x is None or len(x) for x in xs) else "There is nothing to draw."


def _with_protocol_colours(figure: go.Figure) -> go.Figure:
    """A trace that is named after a protocol gets the colour that it has on every page."""
    figure = go.Figure(figure)
    for one in PROTOCOLS.values():
        colour = protocol_colour(one.name)
        for trace in figure.data:
            if trace.name in (one.name, one.label, one.post_quantum_label) and "marker" in trace:
                trace.update(name=one.label if trace.name == one.name else trace.name)
                trace.update(marker_color=colour)
                if trace.type == "scatter":
                    trace.update(line_color=colour)
    return figure


def agreement(own: "pd.Series[Any]", packages: "pd.Series[Any]") -> Note:
    """Compares the values that both know. A difference is no error: the reader may want it."""
    known = [one.dropna().astype(float) for one in (own, packages)]
    both = pd.DataFrame()
    if all(len(one) for one in known):
        both = pd.merge(
            known[0].rename("own"), known[1].rename("packages"), left_index=True, right_index=True
        )
    if both.empty:
        return Note("", "Check: there are no values to compare with the package's.")
    gap = (both["own"] - both["packages"]).abs()
    differing = gap > _TOLERANCE + _TOLERANCE_SHARE * both["packages"].abs()
    if not differing.any():
        return Note("", f"Check: these steps give the package's values ({len(both):,} compared).")
    return Note(
        "",
        f"Check: these steps differ from the package on {differing.sum():,} of {len(both):,} "
        f"values, by up to {number(gap.max())}. The answer above is the package's.",
    )
