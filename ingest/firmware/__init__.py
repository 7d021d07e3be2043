"""The files that describe a firmware: its build's configuration, and its certificates.

They also hold passwords and keys. So the store refuses them, and their readers hand on only
numbers and names of their own. This module recognises them without loading those readers.
"""

import re
from pathlib import PurePath
from typing import Any, NamedTuple

from ...data.text import decode_text

KCONFIG, HEADER, CERTIFICATES = "a build's configuration", "a C header", "a certificate or key"

_KCONFIG_NAME = re.compile(r"sdkconfig(\.old|\.defaults.*)?|\.config(\.old)?|.+\.conf|.+_defconfig")
_KCONFIG_LINE = re.compile(r"(?m)^\s*(?:(?:# )?(?:SB_)?CONFIG_\w+(?:\s*=| is not set)|\w+\?=)")
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(?:define|undef|ifndef)[ \t]+\w")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z\d ]*PRIVATE KEY-----")
_PEM_START = re.compile(r"\s*(?:-----BEGIN |Bag Attributes|Certificate:|subject=|CONNECTED\()")
_PEM_SUFFIXES = (".pem", ".crt", ".cer", ".der", ".key", ".p12", ".pfx")
_DER = re.compile(
    rb"\x30(?:\x82..|\x81.|\x83...)(?:\x30[\x81-\x83]|\x02\x01[\x00-\x03])", re.DOTALL
)
_HINTS = re.compile(rb"CONFIG_|\?=|define|-----BEGIN|\x00")


class Setting(NamedTuple):
    """A value for a scenario key, and the place that says so. Earlier ones of a key go first."""

    key: str
    value: Any
    file: str
    line: int | None
    is_guess: bool = False
    """Whether the file only makes it likely."""

    @property
    def source(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


def kind_of(head: bytes, name: str) -> str | None:
    """What a file that starts with ``head`` is, or None if it is none of these."""
    name = PurePath(name).name.lower()
    if _DER.match(head) or name.endswith(_PEM_SUFFIXES):
        return CERTIFICATES
    if name.endswith(".h") or _KCONFIG_NAME.fullmatch(name):
        return HEADER if name.endswith(".h") else KCONFIG
    if not _HINTS.search(head):
        return None
    text = decode_text(head)
    if text.count("\0") > len(text) / 100:  # An ELF file, a capture or an archive.
        return None
    # A log may print a few of these lines too.
    lines = len(re.findall(r"(?m)^\s*[^#\s]", text))
    if len(_KCONFIG_LINE.findall(text)) > lines / 2:
        return KCONFIG
    if len(_DIRECTIVE.findall(text)) > lines / 10:
        return HEADER
    is_pem = _PEM_START.match(text) and "CERTIFICATE-----" in text
    return CERTIFICATES if is_pem or _PRIVATE_KEY.search(text) else None
