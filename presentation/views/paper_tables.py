"""What does each combination cost? The paper's tables, for any campaign."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from statistics import median

from ...analysis.labels import KEM_PROTOCOL, SIGNATURE_PROTOCOL, protocol_label
from ...analysis.tables import PUBLISHED, CampaignTables, campaign_tables
from ...analysis.tables.campaign import LinkLike, link_keys
from ...analysis.tables.cells import build_of, combination_of
from ...analysis.tables.rows import networks_of
from ...data.formatting import listed
from ...data.row import Row
from ...data.store import StoreLike
from ...ingest.records import RunLabels
from .. import render
from ..notices import say
from ..parts import Chart, Note, Part, Table, Words
from ..study import Study
from ..wording import duration
from .data_quality import campaign_warnings
from .paper_figure import initials, plottable, time_against_traffic

_WORDS = Words(__file__)

PART_OF_TABLE = {name: f"table_{name}" for name in "3456"} | {"statistics": "statistics"}


_PARTS = {"kex": "Key exchange", "auth": "Server", "client_auth": "Client", "ca": "CA"}
_TIME = itemgetter("handshake_ms")
_NO_VALUE = "This campaign has no value for this table."


def paper_tables_study(
    campaign: str | None = None, store: StoreLike = None, link: LinkLike = None
) -> Study:
    """Tables 3 to 6 and Figure 2 from ``campaign``: by default the last, else as published.

    ``link``, a network preset or the keys of ``[network]``, adds modelled times to the paper's.
    """
    tables, warnings = campaign_tables(campaign, store), []
    if tables.origin is None:
        tables = campaign_tables(campaign, store, link)
    elif link_keys(link):
        # No error, because `report` gives a product's rtt_ms to every notebook that has it.
        warnings.append(say("tables-link-unused", campaign=tables.campaign, published=PUBLISHED))
    return study_of(tables, store, warnings)


def study_of(tables: CampaignTables, store: StoreLike, warnings: Sequence[str] = ()) -> Study:
    """The study of rows that are already computed."""
    networks = networks_of(tables.rows)
    drawn = [network for network in networks if plottable(tables.rows, network)]
    parts: dict[str, Part] = {
        "figure_2a": _tradeoff_plot(tables, drawn[:1], "a"),
        "figure_2b": _tradeoff_plot(tables, drawn[1:][-1:], "b"),
    }
    printed = {part: printed_table(tables, name) for name, part in PART_OF_TABLE.items()}
    needless = {} if tables.origin else {"statistics": "The paper prints means alone."}
    if all(map(is_headline, tables.rows)):
        reason = "Every combination is a headline one: see Table {}."
        needless |= {"table_3": reason.format(5), "table_4": reason.format(6)}
    parts |= printed | {
        name: Table(printed[name].title, [], empty=reason) for name, reason in needless.items()
    }
    notes = Counter(note for row in tables.rows for note in row["notes"])
    parts["notes"] = Note(
        "Source and gaps",
        tables.description,
        [f"{note} ({rows} of {len(tables.rows)} rows)." for note, rows in notes.items()],
    )
    return Study(
        "The paper's tables",
        "What does each combination cost in time, traffic, memory and code?",
        _answer(tables, networks),
        parts,
        [*warnings, *campaign_warnings(tables.campaign, store)],
        tables.grades,
        brief=[name for name, table in printed.items() if table.rows and name not in needless],
        campaign=tables.campaign,
    )


def _tradeoff_plot(tables: CampaignTables, networks: Sequence[str | None], letter: str) -> Part:
    if not networks:
        which = "No network" if letter == "a" else "No second network"
        return Note(f"Figure 2{letter}", f"{which} has both times and traffic in this campaign.")
    key = ", ".join(f"{short} = {name}" for name, short in initials(tables.rows).items())
    bars = " Bars are 95% confidence intervals." if tables.origin else ""
    evidence = plottable(tables.rows, networks[0])[0]["evidence"]
    title = f"Figure 2{letter}. Time against traffic{_on(networks[0])}"
    caption = say("tables-figure", key=key or "none is named", bars=bars, evidence=evidence)
    return Chart(title, lambda: time_against_traffic(tables.rows, networks[0]), caption)


def _on(network: str | None) -> str:
    return f" on {network}" if network else ""


def _answer(tables: CampaignTables, networks: Sequence[str | None]) -> str:
    timed = sorted(filter(_TIME, tables.rows), key=_TIME)
    if not timed:
        return f"No handshake time in milliseconds is known.\n\n{tables.description}"
    ranges = []
    for network in networks:
        if rows := [row for row in timed if row["network"] == network]:
            ends = dict.fromkeys(duration(row["handshake_ms"]) for row in (rows[0], rows[-1]))
            ranges.append(" to ".join(ends) + _on(network))
    headline = f"A handshake takes {', '.join(ranges)}."
    return "\n\n".join([headline, *_kemtls_against_pqtls(timed, networks), tables.description])


def _kemtls_against_pqtls(timed: Sequence[Row], networks: Sequence[str | None]) -> list[str]:
    """A sentence for each server signature: PQTLS against the fastest KEMTLS that is its like."""

    def setting(row: Row) -> tuple[object, ...]:
        return row["network"], row["kex"], row["ca"], row["client_auth"] is None

    kemtls_ms = {
        setting(r): r["handshake_ms"] for r in reversed(timed) if r["protocol"] == KEM_PROTOCOL
    }
    changes: dict[str, dict[str | None, list[float]]] = {}
    for row in timed:
        if row["protocol"] == SIGNATURE_PROTOCOL and row["auth"] and setting(row) in kemtls_ms:
            change = kemtls_ms[setting(row)] / row["handshake_ms"] - 1
            changes.setdefault(row["auth"], {}).setdefault(row["network"], []).append(change)
    sentences = [
        f"Against PQTLS with {auth} at the server, KEMTLS takes "
        + ", ".join(_more_or_less(median(by[name])) + _on(name) for name in networks if name in by)
        + "."
        for auth, by in sorted(changes.items())
    ]
    how = "These are medians over pairs with the same key exchange and CA, for KEMTLS's best KEM."
    return [" ".join([*sentences, how])] if sentences else []


def _more_or_less(change: float) -> str:
    return f"{abs(change):.1%} {'longer' if change > 0 else 'less'}"


def is_headline(row: Row) -> bool:
    """Whether a row belongs to Tables 3 and 4, the paper's selection from Tables 5 and 6."""
    if row["protocol"] == KEM_PROTOCOL:
        return bool(row["kex"] == row["auth"])
    return not (row["auth"] == "Dilithium2" and row["ca"] == "Falcon-512")


def rows_of_table(rows: Sequence[Row], name: str | None) -> list[Row]:
    """The rows that one of ``PART_OF_TABLE`` shows."""
    return [row for row in rows if name not in ("3", "4") or is_headline(row)]


def printed_table(tables: CampaignTables, name: str) -> Table:
    """One of the paper's tables by its number, or ``statistics``, with its cells as text."""
    rows, networks = rows_of_table(tables.rows, name), networks_of(tables.rows)
    builds: dict[RunLabels, list[Row]] = {}
    for row in rows:
        builds.setdefault(build_of(combination_of(row)), []).append(row)
    scope = "headline combinations" if name in ("3", "4") else "all combinations"
    if name == "statistics":
        title = "Statistics of the handshake time, with the 95% confidence interval of the mean"
        cells = [_names(row) | {"Network": row["network"]} | _statistics(row) for row in rows]
    elif name in ("3", "5"):
        title = f"Table {name}. Code size, CA certificate and peak memory, {scope}"
        cells = [_names(build[0]) | _sizes(build) for build in builds.values()]
    else:
        title = f"Table {name}. Traffic, handshake time and its public-key share, {scope}"
        cells = [_names(build[0]) | _times(build, networks) for build in builds.values()]
    grades = listed(tables.grades if name in ("4", "6") else tables.grades[:1])
    filled = _without_empty_columns(cells)
    caption = f"{_WORDS['captions'][name]} {tables.description} Evidence: {grades}." * bool(filled)
    return Table(title, filled, None, caption, _NO_VALUE, rows, label=name)


def _number(value: float | None, unit: float = 1, decimals: int = 1) -> str | None:
    return None if value is None else f"{value / unit:,.{decimals}f}"


def _with_share(value: str | None, share_pct: float | None) -> str | None:
    return value if value is None or share_pct is None else f"{value} ({share_pct:.1f}%)"


def _names(row: Row) -> dict[str, str | None]:
    names = {heading: row[part] for part, heading in _PARTS.items()}
    return {"Protocol": protocol_label(row)} | names


def _over_networks(build: Sequence[Row], column: str) -> float | None:
    known = [row for row in build if row[column] is not None and row["runs"]]
    runs = sum(row["runs"] for row in known)
    return sum(row[column] * row["runs"] for row in known) / runs if known else None


def _sizes(build: Sequence[Row]) -> dict[str, str | None]:
    row, memory_B = build[0], _over_networks(build, "peak_memory_B")
    heap_B = _over_networks(build, "peak_heap_B") if memory_B is None else None
    code_kB, certificate_kB = _number(row["pqc_code_B"], 1e3), _number(row["ca_cert_B"], 1e3)
    return {
        "PQC code\nkB (share)": _with_share(code_kB, row["pqc_code_pct"]),
        "CA certificate\nkB (share)": _with_share(certificate_kB, row["ca_cert_pct"]),
        "Memory\nkB": _number(memory_B, 1e3),
        "Heap alone\nkB": _number(heap_B, 1e3),
    }


def _times(build: Sequence[Row], networks: Sequence[str | None]) -> dict[str, str | None]:
    cells = {
        "Traffic\nkB": _number(_over_networks(build, "traffic_B"), 1e3),
        "Instructions\nmillions": _number(_over_networks(build, "handshake_instructions"), 1e6, 2),
    }
    for network in networks:
        row = next((row for row in build if row["network"] == network), {})
        ms, cycles = _number(row.get("handshake_ms")), _number(row.get("handshake_cycles"), 1e6)
        name, share = network or "Time", row.get("crypto_pct")
        cells[f"{name}\nms"] = ms if cycles or share is None else None
        cells[f"{name}\nms (crypto)"] = None if cycles or share is None else _with_share(ms, share)
        cells[f"{name}\nMcycles\n(crypto)"] = _with_share(cycles, share)
    return cells


def _statistics(row: Row) -> dict[str, str | None]:
    low, high = (_number(row[f"handshake_ci95_{end}_ms"]) for end in ("low", "high"))
    in_ms = row["handshake_ms"] is not None
    return {
        "Runs": _number(row["runs"], decimals=0),
        "Failed": _number(row["failed_runs"], decimals=0),
        "Mean ms": _number(row["handshake_ms"]),
        "Median ms": _number(row["handshake_median_ms"]),
        "SD ms": _number(row["handshake_sd_ms"]),
        "95% CI ms": low and f"{low} to {high}",
        "Mean Mcycles": None if in_ms else _number(row["handshake_cycles"], 1e6),
        "SD %": None if in_ms else _number(row["handshake_sd_pct"]),
        "95% CI ±%": None if in_ms else _number(row["handshake_ci95_pct"]),
        "Flags": ", ".join(row["flags"]) or None,
    }


def _without_empty_columns(rows: list[dict[str, str | None]]) -> list[dict[str, str]]:
    """Drop the columns that no row fills, and the table if only names are left."""
    kept = [key for key in render.columns_of(rows) if any(row[key] is not None for row in rows)]
    if set(kept) <= {"Protocol", *_PARTS.values()}:
        return []
    return [{key: row[key] or "–" for key in kept} for row in rows]
