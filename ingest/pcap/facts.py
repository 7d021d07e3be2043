"""What a handshake's messages say: the key exchange, the credentials and their sizes."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from . import hello
from .handshake import Handshake, Side, Sizes
from .hello import Cursor, group_name, signature_name
from .packets import Packet

_RAW_PUBLIC_KEY = b"\2"
_NAMED_CURVE = 3
_GREASE_MASK, _GREASE, _MOST_GROUPS = 0x0F0F, 0x0A0A, 40
_POST_QUANTUM = re.compile("KEM|Kyber")
_SMALLEST_FULL_DATAGRAM_B = 200
_CERTIFICATE_FRAMING_13_B = 9
"""An empty context, the list's length, and one entry's length and empty extensions."""
_SMALLEST_TICKET_MESSAGE_B = 32


class Fact(NamedTuple):
    """A metric of a run, and the packet that shows it."""

    metric: str
    value: float | str
    packet: Packet


def key_exchange(handshake: Handshake) -> str | None:
    """The key exchange's name, "none" without one, or None if the capture does not show it."""
    server, suite = handshake.server, handshake.suite
    if server.hello.is_version_13:
        if (group := server.hello.group) is not None:
            return group_name(group)
        return "none" if server.find("ServerHello") and handshake.uses_psk_13 else None
    if _is_abbreviated(handshake):
        return "none"
    if suite and (suite.key_exchange in ("ECDHE", "DHE") or "anon" in suite.name):
        return _server_key_exchange(handshake)[0]
    if not suite or not server.find("ServerHelloDone"):
        return None
    return "none" if suite.key_exchange == "PSK" else suite.key_exchange


def groups(handshake: Handshake) -> Iterator[Fact]:
    """What the first ClientHello offered, and what was agreed. A fallback hides a refusal."""
    if not handshake.client.messages:
        return
    _, body, packet = hello_message = handshake.client.messages[0]
    first = hello.client_hello(body, not packet.is_tcp)
    listed, shares = (
        [group_name(code) for code in codes if code & _GREASE_MASK != _GREASE]
        for codes in (first.groups, first.shares_B)
    )
    for metric, names in (("offered_groups", listed), ("offered_shares", shares)):
        if names:
            yield Fact(metric, " ".join(names[:_MOST_GROUPS]), packet)
    if not (agreed := key_exchange(handshake)):
        return
    answer = handshake.server.find("ServerHello") or hello_message
    yield Fact("agreed_group", agreed, answer.packet)
    wanted = next(filter(_POST_QUANTUM.search, shares), None)
    if wanted and not _POST_QUANTUM.search(agreed) and agreed != "none":
        verdict = "" if agreed.startswith("group-") else ", which is not post-quantum"
        handshake.notes.append(f"the client offered {wanted}, but {agreed} was agreed{verdict}")


def negotiated(handshake: Handshake) -> Iterator[Fact]:
    """What the messages of a finished handshake say."""
    client, server = handshake.sides
    packet = _packet_of(server, "ServerHello")
    if suite := handshake.suite:
        yield Fact("cipher_suite", suite.name, packet)
        yield Fact("tag_B", suite.tag_B, packet)
    else:
        yield Fact("cipher_suite", f"0x{server.hello.suite:04X}", packet)
        handshake.notes.append(f"the cipher suite 0x{server.hello.suite:04X} is unknown")
    if server.hello.is_version_13:
        if server.hello.share_B:
            yield Fact("server_share_B", server.hello.share_B, packet)
        if share_B := client.hello.shares_B.get(server.hello.group or 0):
            yield Fact("client_share_B", share_B, handshake.first)
        yield Fact("hello_retry", server.count("HelloRetryRequest"), packet)
        yield from _version_13(handshake, packet)
    else:
        yield from _version_12(handshake, packet)
    if not handshake.first.is_tcp:
        has_cookie = server.count("HelloVerifyRequest") or hello.COOKIE in client.hello.extensions
        yield Fact("cookie", bool(has_cookie), server.messages[0].packet)
        yield Fact("connection_id_B", server.hello.connection_id_B or 0, packet)


def _packet_of(side: Side, name: str) -> Packet:
    message = side.find(name)
    return message.packet if message else side.records[0].packets[0]


def _is_abbreviated(handshake: Handshake) -> bool:
    """Whether a session is resumed, up to version 1.2."""
    is_full = handshake.server.count("Certificate", "ServerKeyExchange", "ServerHelloDone")
    return handshake.status == "ok" and not is_full


def _server_key_exchange(handshake: Handshake) -> tuple[str | None, int]:
    """The group in a ServerKeyExchange, and the size of its signature."""
    message, suite = handshake.server.find("ServerKeyExchange"), handshake.suite
    if not message or not suite or "DH" not in suite.key_exchange:
        return None, 0
    cursor = Cursor(message.body)
    if suite.uses_psk:
        cursor.vector(2)
    if not suite.key_exchange.startswith("EC"):
        name = f"FFDHE-{int.from_bytes(cursor.vector(2)).bit_length()}"
        cursor.vector(2)
        cursor.vector(2)
    elif cursor.number(1) == _NAMED_CURVE:
        name = group_name(cursor.number(2))
        cursor.vector(1)
    else:
        return "ECDHE", 0
    return name, _signature_B(handshake, cursor)


def _signature_B(handshake: Handshake, cursor: Cursor) -> int:
    """Version 1.2 names the algorithm before the signature, and older versions do not."""
    cursor.take(2 if handshake.server.hello.protocol in ("tls12", "dtls12") else 0)
    return len(cursor.vector(2))


def _signature(side: Side, size_B: int, packet: Packet) -> Iterator[Fact]:
    if size_B > 0:
        yield Fact(f"{side.name}_signature_B", size_B, packet)
        if name := signature_name(size_B):
            yield Fact(f"{side.name}_signature", name, packet)


def _version_12(handshake: Handshake, packet: Packet) -> Iterator[Fact]:
    client, server = handshake.sides
    is_resumed = _is_abbreviated(handshake)
    is_raw = server.hello.extensions.get(hello.SERVER_CERTIFICATE_TYPE) == _RAW_PUBLIC_KEY
    yield Fact("resumed", is_resumed, packet)
    if handshake.suite and handshake.suite.uses_psk:
        yield Fact("credential", "psk", packet)
        if message := client.find("ClientKeyExchange"):
            yield Fact("psk_identity_B", len(Cursor(message.body).vector(2)), message.packet)
    elif server.find("Certificate"):
        yield Fact("credential", "raw-key" if is_raw else "x509", packet)
        yield Fact("mutual", client.count("CertificateVerify"), _packet_of(client, "Certificate"))
    for side in handshake.sides:
        if (message := side.find("Certificate")) and (chain := Cursor(message.body).vector(3)):
            cursor, sizes_B = Cursor(chain), []
            while cursor and not chain.startswith(b"\x30"):
                sizes_B.append(len(cursor.vector(3)))
            sizes_B = sizes_B or [len(chain)]
            yield Fact(f"{side.name}_chain_B", sum(sizes_B), message.packet)
            for position, size_B in enumerate(sizes_B[:9], 1):
                yield Fact(f"{side.name}_certificate_{position}_B", size_B, message.packet)
    signature_B = _server_key_exchange(handshake)[1]
    yield from _signature(server, signature_B, _packet_of(server, "ServerKeyExchange"))
    if message := client.find("CertificateVerify"):
        yield from _signature(client, _signature_B(handshake, Cursor(message.body)), message.packet)
    if (message := client.find("ClientKeyExchange")) and key_exchange(handshake) != "none":
        cursor, suite = Cursor(message.body), handshake.suite
        if suite and suite.uses_psk:
            cursor.vector(2)
        share_B = len(cursor.vector(1 if suite and suite.key_exchange.startswith("EC") else 2))
        yield Fact("client_share_B", share_B, message.packet)
        # The secret is encrypted to the server's key, so it has the size of that key's signatures.
        if key_exchange(handshake) == "RSA" and (name := signature_name(share_B)):
            yield Fact("server_signature", name, message.packet)
    if message := server.find("CertificateStatus"):
        yield Fact("ocsp_staple_B", len(message.body), message.packet)
    if message := server.find("NewSessionTicket"):
        yield Fact("ticket_B", len(Cursor(message.body, 4).vector(2)), message.packet)
    elif is_resumed and (ticket := client.hello.extensions.get(hello.SESSION_TICKET)):
        yield Fact("ticket_B", len(ticket), handshake.first)


def _version_13(handshake: Handshake, packet: Packet) -> Iterator[Fact]:
    client = handshake.client
    _name_messages(handshake)
    if early := [record for record in client.records if record.label == "early data"]:
        yield Fact("early_data_B", sum(record.size_B for record in early), early[0].packets[0])
    if handshake.uses_psk_13:
        yield from _pre_shared_key(handshake, packet)
    else:
        yield Fact("resumed", False, packet)
        yield from _certificates_13(handshake, packet)
    # After early data, what the server sends first may be its reply.
    if handshake.first.is_tcp and not early:
        yield from _tickets_13(handshake)


def _pre_shared_key(handshake: Handshake, packet: Packet) -> Iterator[Fact]:
    """A ticket has an age, and a key that was installed has none (RFC 8446, 4.2.11)."""
    client, server = handshake.sides
    identities = Cursor(Cursor(client.hello.extensions.get(hello.PRE_SHARED_KEY, b"")).vector(2))
    identity, age = b"", 0
    for _ in range(int.from_bytes(server.hello.extensions[hello.PRE_SHARED_KEY][:2]) + 1):
        identity, age = identities.vector(2), identities.number(4)
    if not identity:
        return
    yield Fact("resumed", age > 0, packet)
    yield Fact("ticket_B" if age else "psk_identity_B", len(identity), handshake.first)
    if not age:
        yield Fact("credential", "psk", packet)


def _certificates_13(handshake: Handshake, packet: Packet) -> Iterator[Fact]:
    client, sizes = handshake.client, handshake.sizes
    # The server's choice is encrypted, so the type is known only if the client gave it none.
    offered = client.hello.extensions.get(hello.SERVER_CERTIFICATE_TYPE, b"\1\0")[1:]
    if len(offered) == 1:
        yield Fact("credential", "raw-key" if offered == _RAW_PUBLIC_KEY else "x509", packet)
    finished = client.encrypted[-1]
    is_mutual = sum(r.body_B for r in client.encrypted) > sizes.finished_B + hello.SMALLEST_PROOF_B
    if not sizes.is_padded(handshake.server.encrypted) or finished.body_B == sizes.finished_B:
        yield Fact("mutual", is_mutual, finished.packets[-1])
    for side in handshake.sides:
        first_of = {record.label: record.packets[0] for record in reversed(side.encrypted)}
        chain_B = _message_body_B(side, "Certificate", sizes)
        verify_B = _message_body_B(side, "CertificateVerify", sizes)
        if chain_B and verify_B and side.is_size_known:
            chain_B -= _CERTIFICATE_FRAMING_13_B
            yield Fact(f"{side.name}_chain_B", chain_B, first_of["Certificate"])
            yield from _signature(side, verify_B - 4, first_of["CertificateVerify"])
        elif side.is_size_known and (side is not client or is_mutual):
            text_B = sum(record.body_B - sizes.overhead_B for record in side.encrypted)
            yield Fact(f"{side.name}_encrypted_B", text_B, side.encrypted[0].packets[0])


def _tickets_13(handshake: Handshake) -> Iterator[Fact]:
    """What a server sends before it has any request is taken to be tickets."""
    client, server = handshake.sides
    sizes, unasked = handshake.sizes, server.later
    if client.later:
        request_seq = client.later[0].packets[0].seq
        if client.later[0].packets[0] is client.records[-1].packets[-1]:
            return
        unasked = [r for r in unasked if (request_seq - r.packets[0].ack) % 2**32 < 2**31]
    if unasked and (size_B := unasked[0].body_B - sizes.overhead_B) >= _SMALLEST_TICKET_MESSAGE_B:
        packet = unasked[0].packets[0]
        yield Fact("ticket_message_B", size_B, packet)
        if len(server.later) > len(unasked):
            yield Fact("tickets", sum(r.body_B == unasked[0].body_B for r in unasked), packet)


def _name_messages(handshake: Handshake) -> None:
    """Label the encrypted records, where each message has records of its own."""
    (client, server), sizes = handshake.sides, handshake.sizes
    proof = ["Certificate", "CertificateVerify"]
    _name(client, sizes, [["Certificate"], proof])
    request = ["CertificateRequest"] if len(client.encrypted) > 1 else []
    rest = [] if handshake.uses_psk_13 else request + proof
    _name(server, sizes, [["EncryptedExtensions", *rest]])


def _message_body_B(side: Side, name: str, sizes: Sizes) -> int:
    """The size of an encrypted message without its header, or 0 if its records are unknown."""
    bodies_B = [each.body_B - sizes.overhead_B for each in side.encrypted if each.label == name]
    # Each DTLS fragment repeats the header.
    headers = len(bodies_B[:1] if side.encrypted[0].packets[0].is_tcp else bodies_B)
    return sum(bodies_B) - headers * sizes.message_header_B


def _name(side: Side, sizes: Sizes, choices: list[list[str]]) -> None:
    *records, last = side.encrypted
    if not records or last.body_B != sizes.finished_B:
        return
    # A datagram that came after Finished was lost or late, and its place is unknown.
    times_s = [record.time_s for record in side.encrypted]
    if not last.packets[0].is_tcp and max(times_s) > times_s[-1]:
        return
    if last.packets[0].is_tcp:
        fragments = set(filter(sizes.is_full, records))
    else:
        full_B = max(_SMALLEST_FULL_DATAGRAM_B, *(r.packets[0].payload_B for r in side.records))
        last_in = {record.packets[0]: record for record in side.records}
        fragments = {record for packet, record in last_in.items() if packet.payload_B == full_B}
    # A message goes on after a full fragment, unless it just happens to fill one.
    for going_on in (fragments, set()):
        numbers = list(accumulate((record not in going_on for record in records[:-1]), initial=0))
        for names in choices:
            if len(names) == numbers[-1] + 1:
                for record, number in zip(records, numbers, strict=True):
                    record.label = names[number]
                return
