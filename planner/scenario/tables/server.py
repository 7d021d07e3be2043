"""``[server]``: what the device connects to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....data.combination import CREDENTIALS
from ....data.errors import InputError, suggest
from ....models.protocols import PROTOCOLS
from ....models.wire.messages import RECORD_CONTENT_B
from ..keys import Known, Table, key

DEFAULT_SERVERS = {"tcp": "openssl-3.5", "udp": "wolfssl"}
"""A current server of your own, by transport."""
MAX_FRAGMENT = "max-fragment-length"
SUPPORT_BY_KEY = {
    "lacks": "no",
    "offers": "default",
    "with_setting": "setting",
    "with_rebuild": "rebuild",
    "may_offer": "unknown",
}
"""The lists of names, in the order in which they are looked at."""


@dataclass(frozen=True, eq=False)
class ServerTable(Table):
    """``[server]``. A name in its lists may be followed by a colon and how to switch it on."""

    preset_kind = "servers"

    preset: str = key("openssl-3.5", "Server preset. Default for DTLS: wolfssl.")
    offers: tuple[str, ...] = key((), "Protocols, credentials and algorithms that it accepts.")
    with_setting: tuple[str, ...] = key((), "Those that it accepts after a change of settings.")
    with_rebuild: tuple[str, ...] = key((), "Those that it accepts after a rebuild.")
    may_offer: tuple[str, ...] = key((), "Those for which it is not known.")
    lacks: tuple[str, ...] = key((), "Those that it refuses, whatever the other lists say.")
    upgraded: bool = key(False, "Predict as if it accepted every handshake.")
    managed: bool = key(False, "A provider runs it, so only the provider can upgrade it.")
    checked: str | None = key(None, "The date of these facts.")
    max_message_B: int | None = key(None, "The longest handshake message it takes.", minimum=1)
    handshake_timeout_s: float | None = key(None, "When it drops a handshake.", above=0)
    max_record_B: int = key(
        RECORD_CONTENT_B, "The most plaintext in its records.", minimum=64, maximum=RECORD_CONTENT_B
    )
    joins_records: bool = key(False, "In TLS 1.3, its encrypted messages share one record.")
    ticket_B: int | None = key(
        None, "Its ticket. Default: the library's.", minimum=1, maximum=65_535
    )
    ticket_holds_certificate: bool = key(False, "The client's leaf adds to its ticket.")
    tickets_after_full: int = key(1, "Tickets after a full handshake; 0 for none.", maximum=16)

    @staticmethod
    def default_preset(earlier: Any) -> str:
        transports = {PROTOCOLS[name].transport for name in earlier.handshake.protocol}
        return DEFAULT_SERVERS["udp" if transports == {"udp"} else "tcp"]

    @staticmethod
    def spelt(name: str, typed: Mapping[str, Any], known: Known) -> Any:
        if name not in SUPPORT_BY_KEY:
            return typed[name]
        return tuple(_spelt_entry(entry, known) for entry in typed[name])

    @staticmethod
    def implied(typed: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"ticket_holds_certificate": False} if "ticket_B" in typed else {}


def _spelt_entry(entry: str, known: Known) -> str:
    written, colon, how = entry.partition(": ")
    role, is_role, name = written.rpartition(":")
    families = sorted({one.family for one in known.catalogue})
    others = {one.lower(): one for one in (*PROTOCOLS, *CREDENTIALS, MAX_FRAGMENT, *families)}
    algorithm = known.catalogue.find(name)
    found = others.get(name.lower()) or (algorithm and algorithm.name)
    if not found or role not in ("", "ca"):
        names = [*others.values(), *(one.name for one in known.catalogue)]
        raise InputError(f"unknown name {written[:80]!r}", suggest(written[:80], names))
    return f"{role}{is_role}{found}{colon}{how}"
