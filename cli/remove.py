"""``pqbudget remove``."""

from typing import Annotated

from .options import FormatOption, StoreOption, argument
from .output import Format, note, print_rows


def command(
    campaigns: Annotated[list[str], argument("CAMPAIGN...", "Names of ingested campaigns.")],
    store: StoreOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Take campaigns out of the store. The files that they came from are not touched."""
    from ..data.store.removal import remove_campaigns

    removed = remove_campaigns(campaigns, store, lambda: note("Waiting for an ingest to finish."))
    rows = [{"removed": each.name, "files": each.files, "runs": each.runs} for each in removed]
    print_rows(rows, output_format)
