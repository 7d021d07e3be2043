"""How long did a campaign's handshakes take?"""

from collections.abc import Sequence

from ...analysis.labels import group_label, group_of
from ...analysis.tables import label_of
from ...data.row import Row
from ..theme import (
    Figure,
    inert,
    jitter,
    log_axis,
    new_plot,
    protocol_colour,
    protocol_marker,
    strip_axis,
)


def means_plot(rows: Sequence[Row]) -> Figure:
    """One strip a network, and one point a row of the tables."""
    networks = list(dict.fromkeys(row["network"] for row in rows))
    figure = new_plot("Mean handshake time (s)", height_px=110 + 44 * max(len(networks), 2))
    for group in dict.fromkeys(map(group_of, rows)):
        own = [(index, row) for index, row in enumerate(rows) if group_of(row) == group]
        figure.add_scatter(
            name=inert(group_label(group) or "Unnamed protocol"),
            x=[row["handshake_ms"] / 1000 for _, row in own],
            y=[networks.index(row["network"]) + jitter(index) for index, row in own],
            mode="markers",
            marker={"color": protocol_colour(group), "symbol": protocol_marker(group), "size": 9},
            hovertext=[inert(label_of(row)) for _, row in own],
            hovertemplate="%{hovertext}<br>%{x:.3g} s<extra></extra>",
        )
    times_s = [row["handshake_ms"] / 1000 for row in rows]
    figure.update_xaxes(log_axis(times_s) if max(times_s) > 10 * min(times_s) > 0 else {})
    figure.update_yaxes(strip_axis([inert(name or "Unnamed link") for name in networks]))
    return figure.update_layout(showlegend=True)
