"""A protocol with its algorithms: what ``predict`` takes and ``choose`` searches."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..algorithms import Catalogue
from ..protocols import LABELS

AUTH_KIND = {"tls13": "signature", "kemtls": "kem", "kemtls-pdk": "kem", "tls12": "signature"}
"""The kind of algorithm with which each protocol authenticates the server and the client."""


class Combination(NamedTuple):
    """Names in the catalogue's spelling. ``client_auth`` is None unless both ends authenticate."""

    protocol: str
    kex: str
    auth: str
    ca: str
    client_auth: str | None = None
    implementation: str = "fast"

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Combination":
        """The combination of a prediction."""
        return cls._make(row[name] for name in cls._fields)

    def protocol_label(self, catalogue: Catalogue) -> str:
        """What people call its protocol. Without a post-quantum algorithm, TLS 1.3 is no PQTLS."""
        names = filter(None, (self.kex, self.auth, self.ca, self.client_auth))
        if self.protocol == "tls13" and all(catalogue[name].classical for name in names):
            return "Classical TLS"
        return LABELS[self.protocol]
