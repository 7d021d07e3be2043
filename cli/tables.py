"""``pqbudget tables``."""

import sys
from collections import Counter
from typing import Annotated, Literal

import typer

from ..data.errors import InputError
from .options import FormatOption, StoreOption, option
from .output import Format, note, print_rows, progress, warn

_FLAGGED_COLUMNS = (
    *("protocol", "kex", "auth", "client_auth", "ca", "network", "run", "flags"),
    *("handshake_ms", "handshake_cycles", "file", "line", "note", "evidence"),
)


Which = Literal["3", "4", "5", "6", "statistics", "flagged"]


def command(
    campaign: Annotated[
        str | None,
        option(
            "NAME", "A campaign, or 'published'. Default: the one ingested last, else as published."
        ),
    ] = None,
    table: Annotated[
        Which | None, typer.Option(help="Print one table alone, or the flagged runs.")
    ] = None,
    network: Annotated[
        str | None, option("PRESET", "Add modelled times on this link to the paper's.")
    ] = None,
    rtt_ms: Annotated[float | None, typer.Option(help="That link's round trip.")] = None,
    down_kbps: Annotated[float | None, typer.Option(help="Its rate to the client.")] = None,
    up_kbps: Annotated[float | None, typer.Option(help="Its rate from the client.")] = None,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Recompute the paper's tables from a campaign's runs, with statistics and quality flags."""
    from ..analysis.tables import COLUMNS, campaign_tables, flagged_runs
    from ..data.store import open_store
    from ..presentation.views.paper_tables import printed_table, rows_of_table, study_of

    opened = open_store(store)
    link = {"preset": network, "rtt_ms": rtt_ms, "down_kbps": down_kbps, "up_kbps": up_kbps}
    with progress("Computing"):
        tables = campaign_tables(campaign, opened, link)
    note(tables.description)
    if not campaign and tables.grades == ["published"]:
        others = ", ".join(known.name for known in opened.campaigns() if known.runs)
        note("No runs have been ingested." + (f" --campaign takes: {others}." if others else ""))
    study = study_of(tables, opened)
    if table == "flagged":
        print_rows(flagged_runs(tables.campaign, opened), output_format, _FLAGGED_COLUMNS)
    elif output_format.for_programs:
        print_rows(rows_of_table(tables.rows, table), output_format, COLUMNS)
    else:
        printed = table and printed_table(tables, table)
        if printed and not printed.rows:
            raise InputError(f"This campaign has no value of Table {table}", "Leave out --table.")
        parts = [printed] if printed else [study.parts[name] for name in study.brief]
        sys.stdout.write("\n".join(part.to_text(output_format) for part in parts))
        for text, rows in Counter(text for row in tables.rows for text in row["notes"]).items():
            note(f"note: {text} ({rows} of {len(tables.rows)} rows).")
    for warning in study.warnings:
        warn(warning)
