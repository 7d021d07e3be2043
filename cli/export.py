"""``pqbudget export``."""

from pathlib import Path
from typing import Annotated

from .options import FormatOption, StoreOption, argument
from .output import Format, note, print_rows, progress


def command(
    destination: Annotated[
        Path, argument("DEST", "A .duckdb file, or a folder for Parquet files.")
    ],
    store: StoreOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Copy every view into a DuckDB database or a folder of Parquet files."""
    from ..data.store import open_store
    from ..data.store.export import export_store

    with progress("Exporting"):
        rows = export_store(open_store(store), destination)
    print_rows(rows, output_format)
    note(f"Exported to {destination}.")
