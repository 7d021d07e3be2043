"""A protocol with its credential and algorithms, and the protocol names that readers know."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .algorithms.catalogue import fold
from .errors import InputError, suggest

X509, RAW_KEY, PSK = CREDENTIALS = ("x509", "raw-key", "psk")
CHAIN_KEYS = {
    "server": ("auth", "ca", "intermediates", "server_chain_B"),
    "client": ("client_auth", "client_ca", "client_intermediates", "client_chain_B"),
}
"""The scenario keys that describe each end's certificates."""


class Combination(NamedTuple):
    """Names in the catalogue's spelling. A part is None where the handshake has no such key."""

    protocol: str
    kex: str
    auth: str | None
    ca: str | None
    client_auth: str | None = None
    implementation: str = "fast"
    credential: str = X509
    client_ca: str | None = None
    """None where ``ca`` also signs the client's certificate."""

    @property
    def algorithms(self) -> list[str]:
        """The names of the key exchange, and of each end's key and CA."""
        names = (self.kex, self.auth, self.ca, self.client_auth, self.client_ca)
        return [name for name in names if name]

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Combination":
        """The combination of a prediction."""
        whole = cls._make(row[name] for name in cls._fields)
        return whole._replace(client_ca=None) if whole.client_ca == whole.ca else whole


PROTOCOL_NAMES = ("tls13", "kemtls", "kemtls-pdk", "tls12", "dtls13", "dtls12")

_BY_SPELLING = {name.replace("-", ""): name for name in PROTOCOL_NAMES} | {"pqtls": "tls13"}


def find_protocol(spelling: str) -> str | None:
    """The protocol that ``spelling`` means."""
    return _BY_SPELLING.get(fold(spelling))


def protocol_name(spelling: str) -> str:
    """Like :func:`find_protocol`, but a wrong name is an error."""
    name = find_protocol(spelling)
    if name is None:
        raise InputError(
            f"unknown protocol {spelling!r}", suggest(spelling, [*PROTOCOL_NAMES, "pqtls"])
        )
    return name
