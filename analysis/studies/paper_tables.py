"""The paper's tables and its Figure 2, for any campaign."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from ..figures.tradeoff import initials, plottable, time_against_traffic
from ..render import Row
from ..tables import CampaignTables, campaign_tables, campaign_warnings, label_of, layout
from ..tables.campaign import StoreLike
from ..tables.cells import combination_of
from ..tables.rows import in_network_order
from .study import Chart, Note, Part, Study, Table

_PART_OF_TABLE = {"3": "table_3", "4": "table_4", "5": "table_5", "6": "table_6"}
_CAPTIONS = {
    "3": "One KEM in both roles for KEMTLS; for PQTLS, all but Dilithium under a Falcon CA.",
    "4": "The combinations of Table 3. In brackets: the share spent in public-key operations.",
    "5": "In brackets: the share of the TLS client's flash. Memory is peak heap plus stack.",
    "6": "Traffic counts both directions. Times are means over the good runs.",
    "statistics": "Failed runs are counted but not timed. Flagged runs stay in the means.",
}


def paper_tables_study(campaign: str | None = None, store: StoreLike = None) -> Study:
    """Tables 3 to 6 and Figure 2 from ``campaign``: by default the last, else as published."""
    tables = campaign_tables(campaign, store)
    networks = sorted({row["network"] for row in tables.rows}, key=in_network_order)
    drawn = [network for network in networks if plottable(tables.rows, network)]
    parts: dict[str, Part] = {
        "figure_2a": _figure(tables, drawn[:1], "a"),
        "figure_2b": _figure(tables, drawn[1:][-1:], "b"),
    }
    for name in layout.TABLE_NAMES:
        printed = layout.printed_table(tables, name)
        caption = f"{_CAPTIONS[name]} Evidence: {tables.evidence}."
        parts[_PART_OF_TABLE.get(name, name)] = Table(
            layout.heading_of(printed),
            printed.rows,
            caption=caption if printed.rows else "",
            empty="This campaign has no figure for this table.",
        )
    if tables.origin is None:
        parts["statistics"] = Table("Statistics", [], empty="The paper prints means alone.")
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
        campaign_warnings(tables.campaign, store),
        [tables.evidence],
    )


def _figure(tables: CampaignTables, networks: Sequence[str | None], letter: str) -> Part:
    if not networks:
        which = "No network" if letter == "a" else "No second network"
        return Note(f"Figure 2{letter}", f"{which} has both times and traffic in this campaign.")
    key = ", ".join(f"{short} = {name}" for name, short in initials(tables.rows).items())
    bars = " Bars are 95% confidence intervals." if tables.origin else ""
    return Chart(
        f"Figure 2{letter}. Time against traffic" + (f" on {networks[0]}" if networks[0] else ""),
        time_against_traffic(tables.rows, networks[0]),
        f"Lower left is better. Letters stand for the key exchange, the server's key, the CA and "
        f"any client key: {key or 'none is named'}.{bars} Evidence: {tables.evidence}.",
    )


def _duration(ms: float) -> str:
    return f"{ms / 1000:,.2f} s" if ms >= 1000 else f"{ms:,.1f} ms"


def _answer(tables: CampaignTables, networks: Sequence[str | None]) -> str:
    timed = [row for row in tables.rows if row["handshake_ms"] is not None]
    if not timed:
        return f"No handshake time in milliseconds is known.\n\n{tables.description}"
    ranges, fastest = [], []
    for network in networks:
        rows = sorted(
            (r for r in timed if r["network"] == network), key=lambda r: r["handshake_ms"]
        )
        if rows:
            place = f" on {network}" if network else ""
            ends = dict.fromkeys(_duration(row["handshake_ms"]) for row in (rows[0], rows[-1]))
            ranges.append(" to ".join(ends) + place)
            fastest.append(label_of(rows[0]))
    paragraphs = [
        f"A handshake takes {', '.join(ranges)}.",
        _kemtls_against_pqtls(timed, networks),
        f"Fastest (key exchange/server/CA): {'; '.join(fastest)}.",
        tables.description,
    ]
    return "\n\n".join(filter(None, paragraphs))


def _kemtls_against_pqtls(timed: Sequence[Row], networks: Sequence[str | None]) -> str:
    """Each protocol's best choice of server key, with the key exchange and the CA held equal."""
    best: dict[tuple[object, ...], dict[str, float]] = {}
    for row in timed:
        protocol, kex, _, client_auth, ca, network = combination_of(row)
        times = best.setdefault((network, kex, ca, client_auth is None), {})
        times[protocol or ""] = min(times.get(protocol or "", float("inf")), row["handshake_ms"])
    phrases = []
    for network in networks:
        changes = [
            times["kemtls"] / times["tls13"] - 1
            for key, times in best.items()
            if key[0] == network and "kemtls" in times and times.get("tls13")
        ]
        if changes:
            phrases.append(f"{median(changes):+.1%}" + (f" on {network}" if network else ""))
    if not phrases:
        return ""
    return (
        "With the same key exchange and CA, and each protocol's fastest server key, KEMTLS's "
        f"time differs from PQTLS's by a median {', '.join(phrases)}."
    )
