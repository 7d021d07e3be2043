"""``pqbudget query``."""

import sys
from typing import Annotated

from .options import FormatOption, StoreOption, argument
from .output import Format, print_rows, progress


def command(
    sql: Annotated[str, argument("SQL", "One SELECT in DuckDB's SQL; - reads it from stdin.")],
    store: StoreOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Run SQL over the store's views.

    They are campaigns, files, runs, measurements, sizes, totals, primitives, power_events and
    published. "pqbudget list columns" describes them.
    """
    from ..data.store import open_store
    from ..data.store.guarded_sql import run_query
    from ..data.text import decode_text

    if sql == "-":
        sql = decode_text(sys.stdin.buffer.read())
    with progress("Querying"):
        result = run_query(open_store(store), sql)
    print_rows(result.rows, output_format, result.columns)
