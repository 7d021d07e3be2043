"""Parses ClientHello and ServerHello (RFC 5246, 6347, 8446 and 9147), and names what they hold."""

import hashlib
import re
import struct
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from dpkt import ssl_ciphersuites

from ...data.algorithms import bundled_catalogue
from ...data.bundled import reference_toml

CHANGE_CIPHER_SPEC, ALERT, HANDSHAKE, APPLICATION_DATA = 20, 21, 22, 23
CLIENT_HELLO, SERVER_HELLO = 1, 2
SERVER_CERTIFICATE_TYPE, SESSION_TICKET, PRE_SHARED_KEY, EARLY_DATA = 20, 35, 41, 42
SUPPORTED_VERSIONS, COOKIE = 43, 44
DTLS_RECORD_NUMBER = slice(5, 11)
LARGEST_EXTENSIONS_B = 300
"""More than any usual EncryptedExtensions."""
SMALLEST_PROOF_B = 120
"""Less than any Certificate and CertificateVerify together: those of a raw Ed25519 key."""

_SUPPORTED_GROUPS, _KEY_SHARE, _DRAFT_KEY_SHARE = 10, 51, 40
_CONNECTION_ID = (54, 53, 254)
"""RFC 9146's number, its drafts', and the one that Mbed TLS used up to version 3.2."""
_RETRY_RANDOM = hashlib.sha256(b"HelloRetryRequest").digest()
# A record header and a hello's header. The record, or the saved bytes, may end inside the latter.
_TLS_HELLO = re.compile(
    rb"""\x16 \x03 [\x00-\x04]
    (?: \x00 [\x01-\x05] ([\x01\x02])
      | [\x00-\x40] . ([\x01\x02]) (?: \x00 .. [\x03\x7f] | .{0,3} \Z) )""",
    re.DOTALL | re.VERBOSE,
)
_DTLS_HELLO = re.compile(
    rb"\x16 (?: \xfe [\xfd\xff] | \x01\x00 ) \x00\x00 .{8} ([\x01-\x03]) \x00",
    re.DOTALL | re.VERBOSE,
)


def tls_hello_type(data: bytes) -> int | None:
    """The type of the hello that a TCP segment starts with, if it does."""
    if match := _TLS_HELLO.match(data):
        return (match[1] or match[2])[0]
    return CLIENT_HELLO if sslv2_hello_size(data) else None


def dtls_hello_type(data: bytes) -> int | None:
    """The type of the hello that a datagram starts with, if it does."""
    return match[1][0] if (match := _DTLS_HELLO.match(data)) else None


def sslv2_hello_size(data: bytes) -> int:
    """The size of a ClientHello in SSLv2's format (RFC 5246, E.2) that starts ``data``, or 0."""
    if data[2:4] != b"\1\3" or len(data) < 11 or data[0] < 0x80:
        return 0
    size_B = int.from_bytes(data[:2]) - 0x8000 + 2
    return size_B if size_B == 11 + sum(struct.unpack_from("!3H", data, 5)) else 0


class Cursor:
    """Reads numbers and vectors. Past the end it gives empty bytes, and so zeros."""

    def __init__(self, data: bytes, start: int = 0) -> None:
        self._data, self._at = data, start

    def __bool__(self) -> bool:
        return self._at < len(self._data)

    def take(self, size_B: int) -> bytes:
        self._at += size_B
        return self._data[self._at - size_B : self._at]

    def number(self, size_B: int) -> int:
        return int.from_bytes(self.take(size_B))

    def vector(self, length_B: int) -> bytes:
        """The bytes that follow a length of ``length_B`` bytes."""
        return self.take(self.number(length_B))


@dataclass(slots=True)
class Hello:
    """What a hello says. A field is empty where the capture does not hold it."""

    version: int = 0
    suite: int | None = None
    is_retry: bool = False
    extensions: dict[int, bytes] = field(default_factory=dict)

    @property
    def protocol(self) -> str | None:
        """The protocol that a ServerHello selects."""
        is_datagram = self.version >> 8 == 0xFE
        if self.suite is None:
            return None
        if SUPPORTED_VERSIONS in self.extensions or self.suite >> 8 == 0x13:
            return "dtls13" if is_datagram else "tls13"
        return code_points("protocols").get(self.version)

    @property
    def is_version_13(self) -> bool:
        return self.protocol in ("tls13", "dtls13")

    @property
    def group(self) -> int | None:
        """The group of a ServerHello's key share."""
        share = self.extensions.get(_KEY_SHARE) or self.extensions.get(_DRAFT_KEY_SHARE, b"")
        return int.from_bytes(share[:2]) if len(share) >= 2 else None

    @property
    def share_B(self) -> int:
        """The size of a ServerHello's key share."""
        return int.from_bytes(self.extensions.get(_KEY_SHARE, b"")[2:4])

    @property
    def shares_B(self) -> dict[int, int]:
        """The size of each of a ClientHello's key shares, by its group."""
        cursor, sizes_B = Cursor(self.extensions.get(_KEY_SHARE, b""), 2), {}
        while cursor:
            group = cursor.number(2)
            sizes_B[group] = len(cursor.vector(2))
        return sizes_B

    @property
    def groups(self) -> list[int]:
        """The groups that a ClientHello lists, best first."""
        codes = Cursor(self.extensions.get(_SUPPORTED_GROUPS, b"")).vector(2)
        return [int.from_bytes(codes[at : at + 2]) for at in range(0, len(codes) - 1, 2)]

    @property
    def connection_id_B(self) -> int | None:
        """The length of the ID that the sender wants on the records that it receives."""
        value = next(filter(None, map(self.extensions.get, _CONNECTION_ID)), None)
        return value[0] if value else None


def client_hello(body: bytes, is_datagram: bool) -> Hello:
    """Parse a ClientHello, or as much as there is of it."""
    cursor = Cursor(body, 34)
    for length_B in (1, 1, 2, 1) if is_datagram else (1, 2, 1):
        cursor.vector(length_B)
    return Hello(int.from_bytes(body[:2]), extensions=_extensions(cursor))


def server_hello(body: bytes) -> Hello:
    """Parse a ServerHello or HelloRetryRequest, or as much as there is of it."""
    cursor = Cursor(body)
    version, random = cursor.number(2), cursor.take(32)
    # Drafts of TLS 1.3 up to 21 have no session ID and no compression method.
    optional_B = 0 if version >> 8 == 0x7F else 1
    cursor.vector(optional_B)
    suite = cursor.take(2)
    cursor.take(optional_B)
    code = int.from_bytes(suite) if len(suite) == 2 else None
    return Hello(version, code, random == _RETRY_RANDOM, _extensions(cursor))


def _extensions(cursor: Cursor) -> dict[int, bytes]:
    block, found, at = cursor.vector(2), {}, 0
    while at + 4 <= len(block):
        kind, size_B = struct.unpack_from("!HH", block, at)
        at += 4 + size_B
        found[kind] = block[at - size_B : at]
    return found


@cache
def code_points(kind: str) -> dict[Any, Any]:
    """One table of ``code-points.toml``."""
    table = reference_toml("code-points.toml")[kind]
    return {code if "." in code else int(code, 0): value for code, value in table.items()}


class Suite(NamedTuple):
    """A cipher suite. Without AEAD, ``tag_B`` is the size of the MAC."""

    name: str
    key_exchange: str
    uses_psk: bool
    tag_B: int
    hash_B: int


def message_name(kind: int) -> str:
    return str(code_points("messages").get(kind, f"message {kind}"))


def group_name(code: int) -> str:
    """A group's name, or its code point if it is unknown."""
    return str(code_points("groups").get(code, f"group-0x{code:04X}"))


@cache
def cipher_suite(code: int) -> Suite | None:
    """The suite with this code point, if it is known."""
    if code in code_points("suites"):
        return Suite(*code_points("suites")[code])
    if not (suite := ssl_ciphersuites.BY_CODE.get(code)):
        return None
    is_aead = suite.aead or suite.mode == "POLY1305"
    tag_B = 8 if suite.mode == "CCM_8" else 16 if is_aead else suite.mac_size
    return Suite(suite.name, suite.kx, suite.auth == "PSK", tag_B, max(suite.mac_size, 32))


@cache
def signature_name(size_B: int) -> str | None:
    """The one standard algorithm whose signatures have this size, if there is just one."""
    sizes_B = code_points("signatures").items()
    names: set[str] = {name for least_B, (most_B, name) in sizes_B if least_B <= size_B <= most_B}
    standard = (each for each in bundled_catalogue() if each.status in ("standard", "selected"))
    names |= {a.name for a in standard if a.kind == "signature" and a.output_B == size_B}
    return names.pop() if len(names) == 1 else None
