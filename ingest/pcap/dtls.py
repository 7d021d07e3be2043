"""Follows a handshake over UDP.

DTLS 1.3 encrypts record numbers too, so only sizes and order tell a flight from its retransmission.
Within one transmission of a flight, only the fragments that fill a datagram share a size.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from . import hello
from .handshake import FailedError, Handshake, Record, Side, Sizes, UnfinishedError
from .hello import ALERT, CHANGE_CIPHER_SPEC, HANDSHAKE, message_name
from .packets import Fragments, Packet

_WITH_CONNECTION_ID, _ACK = 25, 26
_HEADER_B, _MESSAGE_HEADER_B = 13, 12
_UNIFIED, _HAS_ID, _LONG_SEQUENCE, _HAS_LENGTH, _EPOCH = 0x20, 0x10, 0x08, 0x04, 0x03
_EARLY_EPOCH, _HANDSHAKE_EPOCH = 1, 2
_RECORD_NUMBER_B = 16
_LONGEST_PARTIAL_ACK = 16
_SMALLEST_FRAGMENT_B = 200
_RECORDS_WITHOUT_ACK = 3


@dataclass(slots=True)
class _Message:
    parts: Fragments
    packet: Packet | None = None
    """The one that completed it."""
    records: list[Record] = field(default_factory=list)


def follow(packets: list[Packet], first: Packet, now_s: float) -> Handshake:
    """The handshake in the datagrams between two ports."""
    handshake = Handshake(packets, first)
    try:
        _follow(handshake)
    except UnfinishedError as error:
        handshake.stop(error, now_s)
    for packet in packets:
        packet.retransmitted_B = 0
    for record in handshake.client.extra + handshake.server.extra:
        if record.label != "ACK":
            record.packets[0].retransmitted_B += record.size_B
    return handshake


def _follow(handshake: Handshake) -> None:
    client, server = handshake.sides
    sent = [packet for packet in handshake.packets if packet.from_client]
    received = [packet for packet in handshake.packets if not packet.from_client]
    # The hellos give the length of the connection IDs, which the later records need.
    problems = [_read_clear(client, sent), _read_clear(server, received)]
    if failure := next((p for p in problems if isinstance(p, FailedError)), None):
        raise failure
    handshake.check_hellos()
    if problem := next(filter(None, problems), None):
        raise problem
    for side, peer, packets in ((client, server, sent), (server, client, received)):
        id_B = peer.hello.connection_id_B or 0
        side.later = [record for p in packets for record in _records(p, id_B) if record.epoch]
    if server.hello.is_version_13:
        _find_finished_13(handshake)
    else:
        for side in handshake.sides:
            _take_finished(side)
        _check_last_messages(handshake)
    end_s = max(side.records[-1].time_s for side in handshake.sides)
    if any(len(p.data) < p.payload_B and p.time_s <= end_s for p in handshake.packets):
        raise UnfinishedError("whole datagrams")


def _records(packet: Packet, id_B: int) -> Iterator[Record]:
    """A datagram's records. Those with DTLS 1.3's short header get the content type 0."""
    data, start = packet.data, 0
    while start < len(data):
        kind = data[start]
        if kind & 0xE0 == _UNIFIED:
            at = start + 1 + (id_B if kind & _HAS_ID else 0) + (2 if kind & _LONG_SEQUENCE else 1)
            body_at = at + (2 if kind & _HAS_LENGTH else 0)
            body_B = int.from_bytes(data[at:body_at]) if body_at > at else packet.payload_B - at
            kind, epoch = 0, kind & _EPOCH or 4
        elif CHANGE_CIPHER_SPEC <= kind <= _ACK:
            body_at = start + _HEADER_B + (id_B if kind == _WITH_CONNECTION_ID else 0)
            body_B = int.from_bytes(data[body_at - 2 : body_at])
            epoch = int.from_bytes(data[start + 3 : start + 5])
        else:
            return
        end = body_at + body_B
        if body_at > len(data) or end > packet.payload_B or body_B < 0:
            return
        body = b"" if epoch else data[body_at:end]
        yield Record(kind, end - start, body_B, body, [packet], 0, epoch)
        start = end


def _read_clear(side: Side, packets: list[Packet]) -> UnfinishedError | None:
    """Take a side's unencrypted records, each fragment once."""
    messages: dict[tuple[int, int], _Message] = {}
    change: Record | None = None
    problem: UnfinishedError | None = None
    for record in _clear_records(packets):
        if record.content_type == HANDSHAKE:
            if not _take_fragments(record, messages):
                side.extra.append(record)
        elif record.content_type == CHANGE_CIPHER_SPEC and change is None:
            change = record
        elif record.content_type == ALERT:
            record.label = "Alert"
            side.records.append(record)
            problem = problem or side.failure(record)
        else:
            side.add_extra("ACK" if record.content_type == _ACK else "ChangeCipherSpec", record)
    expected = 0
    for (sequence, kind), message in sorted(messages.items()):
        for record in message.records:
            side.add(record.label, record)
        name = side.add_message(kind, message.parts.joined(), message.packet, is_datagram=True)
        for record in message.records:
            record.label = record.label.replace(message_name(kind), name)
        if sequence > expected or not message.packet:
            problem = problem or UnfinishedError(f"a part of the {side.name}'s messages")
        expected = sequence + 1
    if change:
        side.add("ChangeCipherSpec", change)
    return problem


def _clear_records(packets: list[Packet]) -> Iterator[Record]:
    for packet in packets:
        for record in _records(packet, 0):
            if not record.epoch:
                yield record
            elif record.content_type in (0, _WITH_CONNECTION_ID):
                break


def _take_fragments(record: Record, messages: dict[tuple[int, int], _Message]) -> bool:
    """Returns whether the record brings anything new."""
    body, names, owner = record.body, [], None
    while len(body) >= _MESSAGE_HEADER_B:
        kind, sequence = body[0], int.from_bytes(body[4:6])
        offset, part_B = int.from_bytes(body[6:9]), int.from_bytes(body[9:12])
        if is_first := (sequence, kind) not in messages:
            messages[sequence, kind] = _Message(Fragments(int.from_bytes(body[1:4])))
        message = messages[sequence, kind]
        data, body = body[_MESSAGE_HEADER_B:][:part_B], body[_MESSAGE_HEADER_B + part_B :]
        if message.parts.put(offset, data) or is_first:
            owner = owner or message
            if message.parts.contiguous_B == message.parts.size_B:
                message.packet = record.packets[0]
        names.append(message_name(kind))
    record.label = ", ".join(names)
    if owner:
        owner.records.append(record)
    return owner is not None


def _take_finished(side: Side) -> None:
    """Up to DTLS 1.2, Finished is the first encrypted record after ChangeCipherSpec."""
    changes = [r for r in side.records + side.extra if r.label == "ChangeCipherSpec"]
    candidates = [r for r in side.later if r.content_type in (HANDSHAKE, _WITH_CONNECTION_ID)]
    if not changes or not candidates:
        raise UnfinishedError(f"the {side.name}'s Finished")
    finished = candidates[0]
    side.add("Finished", finished)
    # A connection ID hides the type, but each repeated Finished follows a ChangeCipherSpec.
    repeats = [r for r in candidates[1:] if r.body_B == finished.body_B][: len(changes) - 1]
    side.add_extra("Finished", *repeats)
    side.later = [r for r in side.later if r is not finished and r not in repeats]


def _check_last_messages(handshake: Handshake) -> None:
    """Message numbers show a gap, but not that a side's last messages are missing."""
    client, server = handshake.sides
    chain = client.find("Certificate")
    is_full = client.find("ClientKeyExchange") or server.find("ServerHelloDone")
    for side, name, is_due in (
        (server, "ServerHelloDone", is_full),
        (client, "ClientKeyExchange", is_full),
        (client, "CertificateVerify", chain and any(chain.body)),
        (server, "NewSessionTicket", hello.SESSION_TICKET in server.hello.extensions),
    ):
        if is_due and not side.find(name):
            raise UnfinishedError(f"the {side.name}'s {name}")


def _find_finished_13(handshake: Handshake) -> None:
    """Move each side's flight, and the server's ACK, from ``later`` into the handshake."""
    client, server = handshake.sides
    sizes = handshake.sizes
    client.add("early data", *(record for record in client.later if record.epoch == _EARLY_EPOCH))
    sent = _flight_records(client, sizes, acks_from_s=float("-inf"))
    answer_s = sent[0].time_s if sent else float("inf")
    received = _flight_records(server, sizes, acks_from_s=answer_s)
    try:
        if not sent or not received:
            raise UnfinishedError(f"the {'client' if received else 'server'}'s Finished")
        if len(sent) == 1:
            client.refuse_alert(sent, sizes)
        finished = next((r for r in sent if r.body_B == sizes.finished_B), sent[-1])
        closing = _closing_records(server, finished, sizes)
    except UnfinishedError:
        for side, records in ((client, sent), (server, received)):
            first = _transmissions(records, sizes)[0]
            side.add("encrypted", *first)
            side.add_extra("encrypted", *records[len(first) :])
        raise
    server_is_near = _is_server_near(handshake, answer_s)
    _take_flight(handshake, server, received, answer_s, server_is_near)
    _take_flight(handshake, client, sent, closing[-1].time_s, not server_is_near)
    server.flight += 2
    for record in closing:
        server.add("ACK" if _is_ack(record, sizes) else "encrypted", record)
    taken = set(handshake.records)
    for side in handshake.sides:
        side.later = [record for record in side.later if record not in taken]


def _is_ack(record: Record, sizes: Sizes, most_numbers: int = 1000) -> bool:
    numbers, rest = divmod(record.body_B - sizes.overhead_B - 2, _RECORD_NUMBER_B)
    return not rest and 0 < numbers <= most_numbers


def _flight_records(side: Side, sizes: Sizes, acks_from_s: float) -> list[Record]:
    """The records of the handshake's epoch, less the ACKs for a part of the peer's flight."""
    records: list[Record] = []
    for record in side.later:
        if record.epoch != _HANDSHAKE_EPOCH:
            continue
        may_end_message = bool(records) and records[-1].body_B >= _SMALLEST_FRAGMENT_B
        may_be_ack = record.time_s >= acks_from_s and not may_end_message
        if may_be_ack and _is_ack(record, sizes, _LONGEST_PARTIAL_ACK):
            side.add_extra("ACK", record)
        else:
            records.append(record)
    return records


def _closing_records(server: Side, finished: Record, sizes: Sizes) -> list[Record]:
    """What the server sent after the client's Finished, through its ACK."""
    after = [record for record in server.later if record.time_s >= finished.time_s]
    data = [record for record in after if record.epoch > _HANDSHAKE_EPOCH]
    server.refuse_alert(data, sizes)
    for count, record in enumerate(data[:_RECORDS_WITHOUT_ACK], 1):
        if _is_ack(record, sizes):
            return data[:count]
    if data and (acks := [record for record in after if record.label == "ACK"]):
        server.extra.remove(acks[-1])
        return acks[-1:]
    raise UnfinishedError("the server's ACK")


def _is_server_near(handshake: Handshake, answer_s: float) -> bool:
    """Whether the server answers sooner than the client, as seen where the capture was taken."""
    hellos = [m.packet.time_s for m in handshake.client.messages if m.name == "ClientHello"]
    times_s = [packet.time_s for packet in handshake.packets if not packet.from_client]
    turn_s = hellos[1] if len(hellos) > 1 else answer_s
    before_s = max((time_s for time_s in times_s if time_s <= turn_s), default=turn_s)
    return times_s[0] - hellos[0] < turn_s - before_s


def _take_flight(
    handshake: Handshake, side: Side, records: list[Record], answer_s: float, is_near: bool
) -> None:
    sizes = handshake.sizes
    flight = _without_repeats(records, answer_s, is_near, sizes)
    if flight is None:
        flight, side.is_size_known = _transmissions(records, sizes)[0], False
        handshake.notes.append(f"encryption hides which of the {side.name}'s records are repeats")
    finished = next((r for r in flight if r.body_B == sizes.finished_B), None)
    if finished is None and flight[-1].body_B < sizes.finished_B + 2 * sizes.message_header_B:
        raise UnfinishedError(f"the {side.name}'s Finished")
    finished = finished or flight[-1]
    side.encrypted = [*(record for record in flight if record is not finished), finished]
    side.add("encrypted", *side.encrypted[:-1])
    side.add("Finished", finished)
    taken = set(flight)
    side.add_extra("encrypted", *(record for record in records if record not in taken))


def _transmissions(records: list[Record], sizes: Sizes) -> list[list[Record]]:
    """The records, split after each Finished."""
    ends = [at for at, record in enumerate(records[:-1], 1) if record.body_B == sizes.finished_B]
    return [records[start:end] for start, end in pairwise([0, *ends, len(records)])]


def _without_repeats(
    records: list[Record], answer_s: float, is_near: bool, sizes: Sizes
) -> list[Record] | None:
    """One copy of each record of a flight, or None if the sizes leave that open."""
    transmissions = _transmissions(records, sizes)
    full_B = max(_SMALLEST_FRAGMENT_B, *(record.body_B for record in records))

    def short_sizes(group: list[Record]) -> list[int]:
        return sorted(record.body_B for record in group if record.body_B != full_B)

    distinct = sorted(set(short_sizes(records)))
    # Next to the sender nothing is lost yet, so its first transmission is whole.
    if is_near and short_sizes(transmissions[0]) == distinct:
        return transmissions[0]
    # The peer answers only once it has the whole flight.
    arrived = [record for record in records if record.time_s <= answer_s]
    if arrived and short_sizes(arrived) == distinct:
        return arrived
    whole = [group for group in transmissions if short_sizes(group) == distinct]
    if len(whole) < 2 and not (whole and arrived and whole[0][-1].time_s >= arrived[-1].time_s):
        return None
    # Keep the first copy of each size, so that the times are those of the first arrival.
    wanted = [record.body_B for record in max(whole, key=len)]
    flight = []
    for record in records:
        if record.body_B in wanted:
            wanted.remove(record.body_B)
            flight.append(record)
    return flight
