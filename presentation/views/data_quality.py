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
from ..notices import say
from ..parts import Part, Words
from ..plot import Figure, Plot, Point, inert, jitter
from ..render import read_asset
from ..study import Study
from ..theme import NEUTRAL, PALETTE, protocol_look

_WORDS = Words(__file__)

QUESTION = "Can this campaign's runs be trusted?"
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
    if not campaign:
        with_runs = (one for one in store.campaigns() if one.runs)
        default = find_campaign(None, store) or next(with_runs, None)
        campaign = default.name if default else None
    tables = campaign_tables(campaign, store)
    findings = [row | {"combination": label_of(row)} for row in finding_rows(tables)]
    flagged = [run | {"combination": label_of(run)} for run in flagged_runs(tables.campaign, store)]
    cut = f"The first {_MOST_ROWS} of {len(flagged):,}; `tables --table flagged` has all."
    cut *= len(flagged) > _MOST_ROWS
    parts: dict[str, Part] = {
        "checks": _WORDS.table("checks", flag_counts(tables) if tables.origin else []),
        "distributions": _distributions(tables, store, rows_drawn),
        "findings": _WORDS.table("findings", findings),
        "flagged_runs": _WORDS.table("flagged_runs", flagged[:_MOST_ROWS], cut=cut),
    }
    answer, grades = _answer(tables), [tables.evidence]
    return Study("Data quality", QUESTION, answer, parts, (), grades, campaign=tables.campaign)


def _answer(tables: CampaignTables) -> str:
    if tables.origin is None:
        return f"{say('quality-no-runs')}\n\nAdd your own with pqbudget ingest, and run this again."
    flagged = sum(bool(row["flags"]) for row in tables.rows)
    total = counted(len(tables.rows), "row")
    if flagged:
        paragraphs = [f"Look closer at {flagged:,} of {total}: {flag_summary(tables)}."]
    else:
        paragraphs = [f"No check finds fault with the {tables.origin.runs:,} runs in {total}."]
    spread = [row for row in tables.rows if row["handshake_ci95_pct"] is not None]
    if spread:
        widest = max(spread, key=lambda row: row["handshake_ci95_pct"])
        paragraphs.append(say("quality-least-certain", row=widest, label=label_of(widest)))
    return "\n\n".join([*paragraphs, tables.description])


def _suspicion(row: Row) -> tuple[bool, float]:
    shows_in_times = {"wrapped-counter", "outlier", "two-humps"} & set(row["flags"])
    return bool(shows_in_times), row["handshake_sd_pct"] or 0


def _distributions(tables: CampaignTables, store: Store, rows_drawn: int) -> Part:
    timed = [row for row in tables.rows if row["handshake_ms"] or row["handshake_cycles"]]
    runs = [
        run
        for row in sorted(timed, key=_suspicion, reverse=True)[:rows_drawn]
        for run in runs_of(tables.campaign, store, **combination_of(row)._asdict())
    ]
    return _WORDS.chart("distributions", lambda: run_distribution(runs, relative=True), runs)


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
    names = (textwrap.wrap(label_of(strip[0]), 52) for strip in strips.values())
    plot = Plot.of_strips(title, ["<br>".join(map(inert, one)) for one in names], 76, above=True)
    traces: dict[str, list[Point]] = {}
    for level, strip in enumerate(strips.values()):
        times = [run[column] for run in strip if run["status"] == "ok"]
        middle = median(times or [run[column] for run in strip])
        for index, run in enumerate(strip):
            x = 100 * (run[column] / (middle or 1) - 1) if relative else run[column]
            point = _point(x, level + jitter(index), run, column)
            traces.setdefault(_FLAGGED if run["flags"] else group_of(run), []).append(point)
        x, line = 0 if relative else middle, {"color": NEUTRAL, "width": 2}
        plot.figure.add_shape(type="line", x0=x, x1=x, y0=level - 0.2, y1=level + 0.3, line=line)
    for name in sorted(traces, key=lambda name: name == _FLAGGED):
        marker = protocol_look(name, size=7 if len(traces[name]) < 300 else 4, opacity=0.7)
        label = inert(group_label(name) or "Runs")
        plot.points(label, traces[name], _FLAGGED_MARKER if name == _FLAGGED else marker)
    return plot.finish(xaxis_zeroline=False)


def _point(x: float, y: float, run: Row, column: str) -> Point:
    what = ", ".join([f"Run {run['run']}: {run[column]:,.1f} {_UNITS[column]}", *run["flags"]])
    # As text, because a browser's numbers would round a 64-bit id.
    place = [str(run["run_id"]), str(run["file_id"]), run["line"]]
    return x, y, f"{what}<br>{inert(run['file'])} line {run['line']}", place
