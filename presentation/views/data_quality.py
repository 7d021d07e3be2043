"""Can a campaign's runs be trusted? Its flags, and its runs drawn one by one."""

import textwrap
from collections.abc import Sequence
from statistics import median
from typing import Any

from ...analysis.labels import group_label, group_of
from ...analysis.tables import CampaignTables, campaign_tables, flagged_runs, label_of, runs_of
from ...analysis.tables.campaign import find_campaign
from ...analysis.tables.cells import combination_of
from ...analysis.tables.quality import ROW_FLAGS
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.formatting import counted
from ...data.row import Row
from ...data.store import Store, StoreLike, open_store
from ...ingest.records import RunLabels
from ..parts import Chart, Note, Part, Table
from ..render import read_asset, titled
from ..study import Study
from ..theme import (
    NEUTRAL,
    PALETTE,
    Figure,
    inert,
    jitter,
    new_plot,
    protocol_colour,
    protocol_marker,
)

_MOST_ROWS = 500

_EXAMPLES = 3
FLAGS = read_asset("flags.toml")

_FLAGGED = "Flagged"
_FLAGGED_MARKER = {"color": PALETTE[5], "symbol": "x", "size": 9}
_UNITS = {"handshake_ms": "ms", "handshake_cycles": "cycles"}


def data_quality_study(
    campaign: str | None = None, store: StoreLike = None, rows_drawn: int = 8
) -> Study:
    """The flags of ``campaign``: by default the one ingested last, else the bundled one.

    The runs of the ``rows_drawn`` most suspect rows are drawn one by one.
    """
    if type(rows_drawn) is not int or rows_drawn < 1:
        raise InputError(f"rows_drawn is {rows_drawn!r}", "Give a whole number of 1 or more.")
    store = open_store(store)
    tables = campaign_tables(campaign or _default_campaign(store), store)
    findings = [row | {"combination": label_of(row)} for row in finding_rows(tables)]
    flagged = [run | {"combination": label_of(run)} for run in flagged_runs(tables.campaign, store)]
    parts: dict[str, Part] = {
        "checks": Table(
            "The checks",
            flag_counts(tables) if tables.origin else [],
            titled("flag rows runs effect remedy"),
            "A row is one combination on one network. No flag removes a run.",
            empty="There are no runs to check.",
        ),
        "distributions": _distributions(tables, store, rows_drawn),
        "findings": Table(
            "Findings",
            findings,
            titled("flag combination runs detail"),
            empty="No row is flagged.",
        ),
        "flagged_runs": Table(
            "Flagged runs",
            flagged[:_MOST_ROWS],
            titled(
                "flags combination handshake_ms file line note",
                handshake_ms="Time (ms)",
                note="The board said",
            ),
            f"The first {_MOST_ROWS} of {len(flagged):,}; `tables --table flagged` has all."
            if len(flagged) > _MOST_ROWS
            else "",
            empty="No run is flagged.",
        ),
    }
    return Study(
        "Data quality",
        "Can this campaign's runs be trusted?",
        _answer(tables),
        parts,
        evidence=[tables.evidence],
        campaign=tables.campaign,
    )


def _default_campaign(store: Store) -> str | None:
    with_runs = [campaign for campaign in store.campaigns() if campaign.runs]
    chosen = find_campaign(None, store) or next(iter(with_runs), None)
    return chosen.name if chosen else None


def _answer(tables: CampaignTables) -> str:
    if tables.origin is None:
        return (
            "There are no runs to check: the paper's raw logs were never published.\n\n"
            "Add your own with pqbudget ingest, and run this again."
        )
    flagged = sum(bool(row["flags"]) for row in tables.rows)
    total = counted(len(tables.rows), "row")
    if flagged:
        paragraphs = [f"Look closer at {flagged:,} of {total}: {flag_summary(tables)}."]
    else:
        paragraphs = [f"No check finds fault with the {tables.origin.runs:,} runs in {total}."]
    spread = [row for row in tables.rows if row["handshake_ci95_pct"] is not None]
    if spread:
        widest = max(spread, key=lambda row: row["handshake_ci95_pct"])
        paragraphs.append(
            f"The least certain mean time is known to ±{widest['handshake_ci95_pct']:.2g}% with "
            f"95% confidence: {label_of(widest)}."
        )
    return "\n\n".join([*paragraphs, tables.description])


def _suspicion(row: Row) -> tuple[bool, float]:
    shows_in_times = {"wrapped-counter", "outlier", "two-humps"} & set(row["flags"])
    return bool(shows_in_times), row["handshake_sd_pct"] or 0


def _distributions(tables: CampaignTables, store: Store, rows_drawn: int) -> Part:
    title = "The runs of the most suspect rows"
    timed = [row for row in tables.rows if row["handshake_ms"] or row["handshake_cycles"]]
    runs = [
        run
        for row in sorted(timed, key=_suspicion, reverse=True)[:rows_drawn]
        for run in runs_of(tables.campaign, store, **combination_of(row)._asdict())
    ]
    if not runs:
        return Note(title, "There are no timed runs to draw.")
    caption = (
        "Flagged rows first, then those of the widest spread. Hover for a run's file and line."
    )
    return Chart(title, lambda: run_distribution(runs, relative=True), caption)


def finding_rows(tables: CampaignTables) -> list[dict[str, Any]]:
    """One row a finding: its combination, ``flag``, ``runs`` and ``detail``."""
    rows = [
        combination._asdict() | {"flag": flag, "runs": runs, "detail": detail}
        for combination, findings in tables.findings.items()
        for flag, runs, detail, _ in findings
    ]
    return sorted(rows, key=lambda row: list(FLAGS).index(row["flag"]))


def flag_counts(tables: CampaignTables) -> list[dict[str, Any]]:
    """One row a kind of flag, found or not: how many rows and runs carry it, and what it means."""
    findings = finding_rows(tables)
    counts = []
    for name, flag in FLAGS.items():
        runs = [finding["runs"] for finding in findings if finding["flag"] == name]
        whole_rows = name in ROW_FLAGS
        count = counted(len(runs), "row") if whole_rows else counted(sum(runs), "run")
        counts.append(
            {"flag": name, "rows": len(runs), "runs": None if whole_rows else sum(runs)}
            | {"summary": f"{count} {flag['counted']}"}
            | {"effect": flag["effect"], "remedy": flag["remedy"]}
        )
    return counts


def flag_summary(tables: CampaignTables) -> str:
    """The flags that were found, with their counts."""
    return ", ".join(count["summary"] for count in flag_counts(tables) if count["rows"])


def campaign_warnings(campaign: str | None = None, store: StoreLike = None) -> list[str]:
    """What a reader of the tables should know: one line a kind of finding, with examples."""
    tables = campaign_tables(campaign, store)
    if tables.origin is None:
        return []
    warnings = []
    if tables.evidence is Grade.SYNTHETIC:
        warnings.append("These runs are synthetic: no value here is a measurement.")
    if tables.origin.defaults_taken:
        taken = "; ".join(tables.origin.defaults_taken)
        warnings.append(f"Using defaults, which campaign.toml can override: {taken}.")
    runs, findings = flagged_runs(tables.campaign, store), finding_rows(tables)
    for count in flag_counts(tables):
        name = count["flag"]
        places = [f"{run['file']} line {run['line']}" for run in runs if name in run["flags"]]
        places = places or [f"{label_of(f)} ({f['detail']})" for f in findings if f["flag"] == name]
        if count["rows"]:
            more = f"; and {len(places) - _EXAMPLES:,} more" if len(places) > _EXAMPLES else ""
            examples = "; ".join(places[:_EXAMPLES]) + more
            warnings.append(f"{name}: {count['summary']} ({count['effect']}): {examples}.")
    return warnings


def run_distribution(runs: Sequence[Row], relative: bool = False) -> Figure:
    """One strip a combination and one point a run, from the rows of ``runs_of``.

    With ``relative``, times are percentages above their strip's median, so that slow and fast
    networks fit one axis. A point's ``customdata`` is its run_id, file_id and line.
    """
    column = "handshake_ms"
    if all(run[column] is None for run in runs):
        column = "handshake_cycles"
    strips: dict[RunLabels, list[Row]] = {}
    for run in runs:
        if run[column] is not None:
            strips.setdefault(combination_of(run), []).append(run)
    title = "Distance from the median (%)" if relative else f"Handshake time ({_UNITS[column]})"
    figure = new_plot(title, height_px=130 + 76 * max(len(strips), 2))
    traces: dict[str, list[tuple[float, float, Row]]] = {}
    for level, strip in enumerate(strips.values()):
        times = [run[column] for run in strip if run["status"] == "ok"]
        middle = median(times or [run[column] for run in strip])
        group = group_of(strip[0])
        for index, run in enumerate(strip):
            x = 100 * (run[column] / (middle or 1) - 1) if relative else run[column]
            y = level + jitter(index)
            traces.setdefault(_FLAGGED if run["flags"] else group, []).append((x, y, run))
        _mark_strip(figure, level, 0 if relative else middle, label_of(strip[0]))
    for name in sorted(traces, key=lambda name: name == _FLAGGED):
        _add_points(figure, name, traces[name], column)
    figure.update_yaxes(visible=False, range=[len(strips) - 0.6, -0.8], fixedrange=True)
    return figure.update_layout(showlegend=True, xaxis_zeroline=False)


def _mark_strip(figure: Figure, level: int, middle: float, label: str) -> None:
    line = {"color": NEUTRAL, "width": 2}
    figure.add_shape(type="line", x0=middle, x1=middle, y0=level - 0.3, y1=level + 0.3, line=line)
    # Above the strip rather than beside it, where a long name would leave no room on a phone.
    figure.add_annotation(
        text="<br>".join(map(inert, textwrap.wrap(label, 52))),
        align="left",
        xref="paper",
        x=0,
        y=level - 0.5,
        xanchor="left",
        showarrow=False,
        font={"size": 11},
    )


def _add_points(
    figure: Figure, name: str, points: list[tuple[float, float, Row]], column: str
) -> None:
    marker = {
        "color": protocol_colour(name),
        "symbol": protocol_marker(name),
        "size": 7 if len(points) < 300 else 4,
        "opacity": 0.7,
    }
    xs, ys, runs = zip(*points, strict=True)
    figure.add_scatter(
        name=inert(group_label(name) or "Runs"),
        x=xs,
        y=ys,
        mode="markers",
        marker=_FLAGGED_MARKER if name == _FLAGGED else marker,
        # As text, because a browser's numbers would round a 64-bit id.
        customdata=[[str(run["run_id"]), str(run["file_id"]), run["line"]] for run in runs],
        hovertext=[_hover(run, column) for run in runs],
        hovertemplate="%{hovertext}<extra></extra>",
    )


def _hover(run: Row, column: str) -> str:
    what = ", ".join([f"Run {run['run']}: {run[column]:,.1f} {_UNITS[column]}", *run["flags"]])
    return f"{what}<br>{inert(run['file'])} line {run['line']}"
