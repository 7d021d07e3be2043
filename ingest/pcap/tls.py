"""Follows a handshake over TCP.

TLS 1.3 encrypts Finished. In a record of its own, its size follows from the cipher suite. Where a
library joins messages or pads records, TCP's ACKs show what each side had seen when it answered.
"""

from itertools import pairwise

from . import hello
from .handshake import FailedError, Handshake, MissedError, Record, Side, Sizes, UnfinishedError
from .hello import ALERT, APPLICATION_DATA, CHANGE_CIPHER_SPEC, HANDSHAKE, message_name
from .packets import ACK, FIN, RST, SYN, Packet
from .tcp_stream import SSLV2_HELLO, Stream, data_seq, distance


def follow(packets: list[Packet], first: Packet, now_s: float) -> Handshake:
    """The handshake in a connection's packets. ``first`` starts with one side's hello."""
    sent = [packet for packet in packets if packet.from_client]
    received = [packet for packet in packets if not packet.from_client]
    up = Stream(sent, received, _start(sent, first, hello.CLIENT_HELLO))
    down = Stream(received, sent, _start(received, first, hello.SERVER_HELLO))
    handshake = Handshake(packets, first)
    try:
        _follow(handshake, up, down)
        if _start_is_missing(sent, up):
            raise MissedError("the client's first bytes")
    except UnfinishedError as error:
        for side, stream in zip(handshake.sides, (up, down), strict=True):
            side.is_missed, side.is_unfinished = stream.is_missed, stream.is_unfinished
        handshake.stop(_explained(error, packets, up, down), now_s)
    for side, stream in zip(handshake.sides, (up, down), strict=True):
        stream.mark_retransmissions(side.records[-1].end if side.records else 0)
    if handshake.client.records:
        handshake.first = handshake.client.records[0].packets[0]
    return handshake


def _start(packets: list[Packet], first: Packet, hello_type: int) -> int:
    """Where a side's TLS begins, which after STARTTLS is not where its stream does."""
    if first.from_client == (hello_type == hello.CLIENT_HELLO):
        return data_seq(first)
    starts = (p for p in packets if p.payload_B and hello.tls_hello_type(p.data) == hello_type)
    found = next(starts, None)
    return data_seq(found) if found else first.ack


def _start_is_missing(sent: list[Packet], up: Stream) -> bool:
    """Whether the client sent something before this hello, and the capture has none of it."""
    if not sent[0].flags & SYN or sent[0].flags & ACK or not distance(sent[0].seq + 1, up.base):
        return False
    return not any(packet.payload_B and distance(packet.seq, up.base) < 0 for packet in sent)


def _follow(handshake: Handshake, up: Stream, down: Stream) -> None:
    client, server = handshake.sides
    failures = [_read_side(server, down, server), _read_side(client, up, server)]
    if failure := next(filter(None, failures), None):
        raise failure
    handshake.check_hellos()
    if server.hello.is_version_13:
        _find_finished_13(handshake, up, down)
        return
    for side in handshake.sides:
        if side.records[-1].label != "Finished":
            raise UnfinishedError(f"the {side.name}'s Finished")


def _read_side(side: Side, stream: Stream, server: Side) -> FailedError | None:
    """Take a side's records up to Finished, or in TLS 1.3 up to the encrypted ones."""
    pending, is_encrypted, records = b"", False, stream.records()
    for record in records:
        kind = record.content_type
        if kind == HANDSHAKE and is_encrypted:
            side.add("Finished", record)
            break
        if kind == HANDSHAKE:
            # Early data that a HelloRetryRequest made void lies between the two hellos.
            side.add("early data", *side.later)
            side.later.clear()
            pending = _take_messages(side, record, pending + record.body)
        elif kind == SSLV2_HELLO:
            side.add("ClientHello", record)
            side.add_message(hello.CLIENT_HELLO, b"", record.packets[-1], is_datagram=False)
        elif kind == ALERT:
            if record.body_B != 2 and not is_encrypted:
                break
            side.add("Alert", record)
            if failure := side.failure(record):
                return failure
        elif kind == APPLICATION_DATA or side.later:
            side.later.append(record)
        elif kind == CHANGE_CIPHER_SPEC:
            side.add("ChangeCipherSpec", record)
            is_encrypted = server.hello.suite is not None and not server.hello.is_version_13
        else:
            side.add("Heartbeat", record)
    else:
        if not is_encrypted and len(rest := pending + stream.unfinished_body) > 4:
            side.add_message(rest[0], rest[4:], None, is_datagram=False)
    return None


def _take_messages(side: Side, record: Record, data: bytes) -> bytes:
    """Take the whole messages in ``data``, which ends with ``record``, and return the rest."""
    side.add("", record)
    names = []
    while len(data) >= (end := 4 + int.from_bytes(data[1:4])):
        names.append(side.add_message(data[0], data[4:end], record.packets[-1], is_datagram=False))
        data = data[end:]
    if data:
        names.append(message_name(data[0]))
    record.label = ", ".join(names)
    return data


def _explained(error: UnfinishedError, packets: list[Packet], *streams: Stream) -> UnfinishedError:
    """A connection that closes early has failed, unless the capture missed a part of it."""
    if isinstance(error, FailedError | MissedError):
        return error
    if any(stream.is_damaged for stream in streams):
        return MissedError(f"{error}: some bytes are not TLS records")
    closing = next((packet for packet in packets if packet.flags & (FIN | RST)), None)
    if not closing or any(stream.is_missed for stream in streams):
        return error
    verb = "reset" if closing.flags & RST else "closed"
    who = "client" if closing.from_client else "server"
    return FailedError(f"the {who} {verb} the connection in packet {closing.number}")


def _find_finished_13(handshake: Handshake, up: Stream, down: Stream) -> None:
    """Move each side's records through Finished from ``later`` into the handshake."""
    client, server = handshake.sides
    sizes = handshake.sizes
    if hello.EARLY_DATA in client.hello.extensions:
        _take_early_data(client, server.records[-1].end, down, sizes)
    sent = [record for record in client.later if record.content_type == APPLICATION_DATA]
    received = [record for record in server.later if record.content_type == APPLICATION_DATA]
    try:
        client.refuse_alert(sent, sizes)
        last = _client_finished(sent, received, up, sizes)
    except UnfinishedError:
        if len(received) == 1:
            server.refuse_alert(received, sizes)
        for side in handshake.sides:
            _take(side, len(side.later), "encrypted")
        raise
    seen_B = down.acknowledged_B(last.packets[0])
    flight = [record for record in received if record.end <= seen_B] or received
    _take(server, server.later.index(_server_finished(handshake, flight, seen_B)) + 1, "Finished")
    _take(client, client.later.index(last) + 1, "Finished")
    if sizes.is_padded(sent) and not handshake.uses_psk_13 and len(flight) > 4:
        client.is_size_known = server.is_size_known = False
        handshake.notes.append("padding hides where the handshake ends")
    _check_refusal(handshake, up, sizes)


def _take(side: Side, count: int, last_label: str) -> None:
    for number, record in enumerate(side.later[:count], 1):
        if record.content_type == APPLICATION_DATA:
            side.add(last_label if number == count else "encrypted", record)
            side.encrypted.append(record)
        else:
            side.add("ChangeCipherSpec", record)
    del side.later[:count]


def _take_early_data(client: Side, server_hello_end: int, down: Stream, sizes: Sizes) -> None:
    """Early data ends with EndOfEarlyData. If it is refused, it ends with the server's answer."""
    records = client.later
    end_B = sizes.message_header_B + sizes.overhead_B
    pairs = [(a.body_B, b.body_B) for a, b in pairwise(records)]
    is_accepted = (end_B, sizes.finished_B) in pairs
    if is_accepted:
        count = pairs.index((end_B, sizes.finished_B))
    else:
        count = sum(down.acknowledged_B(r.packets[0]) < server_hello_end for r in records)
    for record in records[:count]:
        client.add("early data", record)
        record.flight = 1
    if is_accepted:
        client.add("EndOfEarlyData", records[count])
    del records[: count + is_accepted]


def _client_finished(sent: list[Record], answers: list[Record], up: Stream, sizes: Sizes) -> Record:
    # At most Certificate and CertificateVerify come first, and each ends in a short record.
    ends = [record for record in sent if not sizes.is_full(record)][:3]
    if finished := next((record for record in ends if record.body_B == sizes.finished_B), None):
        return finished
    if sizes.is_padded(sent):
        ends = sent[:3]
    if ends and ends[0].body_B > sizes.finished_B:
        is_answered = any(
            record.body_B != sizes.alert_B and up.acknowledged_B(record.packets[0]) >= ends[0].end
            for record in answers
        )
        if len(ends) == 3 or (is_answered and not up.is_missed):
            return ends[0]
    raise UnfinishedError("the client's Finished")


def _server_finished(handshake: Handshake, flight: list[Record], seen_B: int) -> Record:
    """``flight`` is what the client had seen. It may end with tickets or data sent early."""
    sizes, notes = handshake.sizes, handshake.notes
    needed_B = 1 if handshake.uses_psk_13 else hello.SMALLEST_PROOF_B
    before_B, candidates = 0, []
    for previous, record in pairwise(flight):
        before_B += previous.body_B - sizes.overhead_B
        if record.body_B == sizes.finished_B and before_B >= needed_B:
            candidates.append((sizes.is_full(previous), record.end, record))
    if candidates:
        return min(candidates)[2]
    last = next((record for record in flight if not sizes.is_full(record)), None)
    is_padded = sizes.is_padded(flight)
    # The first encrypted record may hold more than EncryptedExtensions.
    alone_B = sizes.finished_B if handshake.uses_psk_13 else hello.LARGEST_EXTENSIONS_B
    if last and flight[0].body_B > alone_B and not is_padded:
        if last is not flight[-1]:
            notes.append("the server joins its messages; its first record is taken as all")
        return last
    if not flight or flight[-1].end < seen_B:
        raise UnfinishedError("the server's Finished")
    if is_padded:
        handshake.server.is_size_known = len(flight) <= (2 if handshake.uses_psk_13 else 4)
        notes.append("the records are padded, which hides the messages' sizes")
    return flight[-1]


def _check_refusal(handshake: Handshake, up: Stream, sizes: Sizes) -> None:
    """A server that refuses the client's certificate answers the Finished with an alert."""
    client, server = handshake.sides
    if len(client.encrypted) < 2 or not server.later or server.later[0].body_B != sizes.alert_B:
        return
    alert = server.later[0].packets[0]
    if up.acknowledged_B(alert) <= client.records[-1].end:
        problem = "the server answered the client's certificate with an encrypted alert"
        raise FailedError(f"{problem} in packet {alert.number}")
