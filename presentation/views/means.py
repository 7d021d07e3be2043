"""How long did a campaign's handshakes take?"""

from collections.abc import Sequence

from ...analysis.labels import group_label, group_of
from ...analysis.tables import label_of
from ...data.row import Row
from ..plot import Figure, Plot, inert, jitter, log_axis
from ..theme import protocol_look


def means_plot(rows: Sequence[Row]) -> Figure:
    """One strip a network, and one point a row of the tables."""
    networks = list(dict.fromkeys(row["network"] for row in rows))
    labels = [inert(name or "Unnamed link") for name in networks]
    plot = Plot.of_strips("Mean handshake time (s)", labels, 44)
    times_s = [row["handshake_ms"] / 1000 for row in rows]
    for group in dict.fromkeys(map(group_of, rows)):
        points = [
            (times_s[index], networks.index(row["network"]) + jitter(index), inert(label_of(row)))
            for index, row in enumerate(rows)
            if group_of(row) == group
        ]
        name, hover = group_label(group) or "Unnamed protocol", "%{hovertext}<br>%{x:.3g} s"
        plot.points(inert(name), points, protocol_look(group, size=9), hovertemplate=hover)
    return plot.finish(xaxis=log_axis(times_s) if max(times_s) > 10 * min(times_s) > 0 else {})
