"""Builds the store of the campaigns in firmware-logs/, which every other store shows too.

Run ``python -m pqbudget.ingest.bundle`` after any change there, or to a reader.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ..data.bundled import bundled_path
from ..data.campaign import FILE_NAME
from ..data.errors import InputError
from ..data.evidence import Grade
from ..data.store.snapshot import BUNDLED_STORE
from ..data.store.writer import LOCK, writing
from .pipeline.campaign_update import Options
from .pipeline.ingestion import Ingestion
from .pipeline.report import IngestSummary
from .pipeline.sources import Source

# Bundled rows stand in the same views as a user's, whose ids count from 1.
FIRST_BUNDLED_ID = 9_000_000_001


def build_bundled_store(logs: Path, target: Path) -> IngestSummary:
    """Replace ``target`` with a store of each campaign in ``logs``. It names no local path."""
    with TemporaryDirectory(prefix="pqbudget-") as scratch:
        with writing(built := Path(scratch, "store")) as writer:
            writer.manifest.next_file_id = writer.manifest.next_run_id = FIRST_BUNDLED_ID
            roots = sorted(path.parent for path in logs.glob(f"*/{FILE_NAME}"))
            sources = [Source(root, f"{logs.name}/{root.name}", None) for root in roots]
            summary = Ingestion(writer, None, Options(), progress=None).run(sources)
            for entry in writer.manifest.campaigns:
                entry.ingested_at = None
        if summary.rejected:
            raise summary.rejected[0]
        for counts in summary.campaigns:
            if counts.evidence == Grade.SYNTHETIC:
                raise InputError(f"{counts.campaign} is synthetic", "Bundle only real logs.", logs)
        if target.exists():
            shutil.rmtree(target)
        shutil.copytree(built, target, ignore=shutil.ignore_patterns(LOCK))
    return summary


if __name__ == "__main__":
    try:
        built = build_bundled_store(bundled_path("firmware-logs"), BUNDLED_STORE)
    except InputError as error:
        sys.exit(f"error: {error}")
    print(*built.warnings, *built.rows(), sep="\n")
