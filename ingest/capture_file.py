"""The file that ``capture`` writes: the port's bytes unchanged, with the labels in its name."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from io import FileIO
from itertools import count
from pathlib import Path

from .labels import labels_for_name, labels_in_path
from .records import Reading
from .run_builder import RunBuilder

_NAME = re.compile(r"(?:^|[/\\])capture-\d{8}T\d{6}Z[^/\\]*\.log$")


def create(folder: Path, labels: Mapping[str, str]) -> tuple[Path, FileIO]:
    """A new, unbuffered file in ``folder``. No earlier capture is ever opened."""
    folder.mkdir(parents=True, exist_ok=True)
    stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
    attempts = count(1)
    while True:
        attempt = next(attempts)
        # The letter makes a later capture of the same second sort after the first.
        repeat = f"n{attempt}" if attempt > 1 else ""
        path = folder / f"capture-{stamp}{repeat}{labels_for_name(labels)}.log"
        try:
            return path, FileIO(path, "xb")
        except FileExistsError:
            continue


def recognises(text: str, name: str) -> bool:
    """Whether ``name`` is a capture's. Asked last, when no reader knows the text."""
    return _NAME.search(name) is not None


def read(text: str, name: str) -> Reading:
    """A capture in which the board printed no result is one cut-off run."""
    builder = RunBuilder(labels_in_path(name))
    builder.malformed("the board printed no known result; check its baud rate and its format", 1)
    builder.close()
    return builder.reading("capture", name)
