"""Says what a file seems to be when no reader knows it."""

import re

from ..data.bundled import reference_toml
from ..data.errors import InputError

_KNOWN = (
    "pqbudget reads linker maps, ELF files, size reports, harness logs, CSVs of runs, power "
    "traces, packet captures, and the benchmarks of pqm4, wolfSSL, Mbed TLS, mlkem-native, liboqs "
    "and OpenSSL."
)
_OWN_FORMAT = "For a firmware's own format, add [patterns] to campaign.toml, or give a CSV of runs."
_FOREIGN = reference_toml("foreign-formats.toml")


class UnknownFormatError(InputError):
    """No reader knows the file, as opposed to a file of a known format that is broken."""


def foreign_binary(head: bytes, name: str) -> UnknownFormatError | None:
    """The refusal of a file whose first bytes are those of another kind of file."""
    if head.startswith(b"PK") and name.lower().endswith((".xlsx", ".ods")):
        return _refusal("a spreadsheet", "Save it as CSV.", name)
    if name.lower().endswith((".ppk", ".otii", ".otii3")) and b"\0" in head:
        return _refusal("a power profiler's own project file", "Export it as CSV.", name)
    start = head[:16].hex()
    for known in _FOREIGN["binary"]:
        if start.startswith(tuple(known["starts"])):
            return _refusal(known["what"], known.get("remedy", _KNOWN), name)
    return None


def unknown_text(text: str, name: str) -> UnknownFormatError:
    """The refusal of ``text``, which every reader has passed on."""
    head = text[:20_000]
    if not text.strip():
        return UnknownFormatError("the file is empty", "Check that it was saved whole.", name)
    for known in _FOREIGN["text"]:
        if re.search(known["text"], head):
            return _refusal(known["what"], known.get("remedy", _KNOWN), name)
    if head.count("\ufffd") + head.count("\0") > len(head) / 10:
        return _refusal("binary data", f"If it is a capture, check the baud rate. {_KNOWN}", name)
    problem = "unknown format: no known metrics or sizes are in this text"
    return UnknownFormatError(problem, f"{_KNOWN} {_OWN_FORMAT}", name)


def _refusal(what: str, remedy: str, name: str) -> UnknownFormatError:
    return UnknownFormatError(f"unknown format: this looks like {what}", remedy, name)
