"""What people call a row's protocol and algorithms."""

from collections.abc import Mapping
from typing import Any

from ..data.algorithms import Catalogue, bundled_catalogue
from ..data.combination import X509
from ..models.protocols import PROTOCOLS, default_protocol

CLASSICAL = "classical"
KEM_PROTOCOL, SIGNATURE_PROTOCOL = (default_protocol(kind).name for kind in ("kem", "signature"))
"""The two ways to authenticate, which the paper and the Compare page set against each other."""

_ROLES = ("kex", "auth", "ca", "client_auth")
LABELLED_PARTS = ("protocol", *_ROLES)
"""The parts of a combination that a run's labels can name."""


def algorithm_names(row: Mapping[str, Any]) -> list[str]:
    """Those that the row names of key exchange, server key, CA, client key and client CA."""
    names = [row[role] for role in _ROLES if row[role]]
    own_ca = row.get("client_ca")
    return [*names, own_ca] if own_ca and own_ca != row["ca"] else names


def group_of(row: Mapping[str, Any], catalogue: Catalogue | None = None) -> str:
    """A row's protocol, or ``CLASSICAL``: TLS 1.3 with no post-quantum algorithm is not PQTLS."""
    protocol = PROTOCOLS.get(row["protocol"])
    if protocol and protocol.post_quantum_label and (names := algorithm_names(row)):
        algorithms = map((catalogue or bundled_catalogue()).find, names)
        if all(one and one.classical for one in algorithms):
            return CLASSICAL
    return row["protocol"] or ""


def group_label(group: str) -> str:
    """A group as people write it. A protocol that pqbudget does not know keeps its name."""
    if protocol := PROTOCOLS.get(group):
        return protocol.post_quantum_label or protocol.label
    return "Classical TLS" if group == CLASSICAL else group


def protocol_label(row: Mapping[str, Any], catalogue: Catalogue | None = None) -> str | None:
    """The label of a row's group, if the row names a protocol."""
    return group_label(group_of(row, catalogue)) or None


def algorithms_label(row: Mapping[str, Any]) -> str:
    """Key exchange / server key / CA / client key, and the implementation if it is small-stack."""
    names = " / ".join(algorithm_names(row)) or "unnamed algorithms"
    if row.get("credential", X509) != X509:
        names += f", {row['credential']}"
    return f"{names} (small-stack)" if row.get("implementation") == "small-stack" else names


def combination_label(row: Mapping[str, Any], catalogue: Catalogue | None = None) -> str:
    """The protocol and its algorithms."""
    return f"{protocol_label(row, catalogue)} {algorithms_label(row)}"
