"""The protocols' names."""

from .errors import InputError, suggest

LABELS = {"tls13": "PQTLS", "kemtls": "KEMTLS", "kemtls-pdk": "KEMTLS-PDK", "tls12": "TLS 1.2"}

_BY_SPELLING = {name.replace("-", ""): name for name in LABELS} | {"pqtls": "tls13"}


def find_protocol(spelling: str) -> str | None:
    """The protocol that ``spelling`` means, ignoring case and punctuation."""
    return _BY_SPELLING.get("".join(filter(str.isalnum, spelling.casefold())))


def protocol_name(spelling: str) -> str:
    """Like :func:`find_protocol`, but a wrong name is an error."""
    name = find_protocol(spelling)
    if name is None:
        raise InputError(f"{spelling!r} is no protocol", suggest(spelling, [*LABELS, "pqtls"]))
    return name
