"""The records around messages and application data."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from . import Flight, Framing, Handshake, Message
from .messages import HEADER_B, RECORD_CONTENT_B

FRAGMENT_HEADER_B = 12
_NOT_HANDSHAKE_MESSAGES = ("ChangeCipherSpec", "ACK")


class Records(NamedTuple):
    """What one end's records add to their content."""

    plain_B: int
    protected_B: int
    datagram_B: int | None = None
    """DTLS: the largest record. Each fragment of a message then has a longer header."""
    least_content_B: int = 0
    """Shorter content is padded."""
    content_B: int = RECORD_CONTENT_B
    """The most plaintext in a record."""
    joins: bool = False
    """Whether a flight's encrypted messages share their records."""

    def size_B(self, content_B: int) -> int:
        """Application data in as few records as hold it. No data needs no record."""
        if not content_B:
            return 0
        return self._wrapped_B(max(content_B, self.least_content_B), self.protected_B)

    def message_B(self, message: Message) -> int:
        """A message in records of its own. No limit is agreed before ClientHello."""
        if message.name == "ClientHello" and self.content_B < RECORD_CONTENT_B:
            return self._replace(content_B=RECORD_CONTENT_B).message_B(message)
        record_B = self.protected_B if message.protected else self.plain_B
        if self.datagram_B is None or message.name in _NOT_HANDSHAKE_MESSAGES:
            return self._wrapped_B(message.body_B, record_B)
        return self._wrapped_B(message.body_B - HEADER_B, record_B + FRAGMENT_HEADER_B)

    def _wrapped_B(self, content_B: int, added_B: int) -> int:
        room_B = self.content_B
        if self.datagram_B is not None:
            room_B = min(room_B, self.datagram_B - added_B)
        return content_B + added_B * (-(-content_B // room_B) or 1)


def limited(
    records: tuple[Records, Records], framing: Framing, is_13: bool
) -> tuple[Records, Records]:
    """The client's and the server's records, within the sizes that the two agree on."""
    client, server = records
    agreed_B = (framing.honours_max_fragment and framing.fragment_B(is_13)) or RECORD_CONTENT_B
    joins = framing.joins_records and is_13 and server.datagram_B is None
    server = server._replace(content_B=min(agreed_B, framing.max_record_B or agreed_B), joins=joins)
    return client._replace(content_B=agreed_B), server


@lru_cache(maxsize=32_768)
def _sized(message: Message, size_B: int) -> Message:
    framing_B = message.parts.framing_B + size_B - message.size_B
    return replace(message, size_B=size_B, parts=message.parts._replace(framing_B=framing_B))


@lru_cache(maxsize=32_768)
def _flight_in_records(flight: Flight, records: Records) -> Flight:
    sized, joined_B = [], 0
    for message in flight:
        if records.joins and message.protected:
            size_B = records.size_B(joined_B + message.body_B) - records.size_B(joined_B)
            joined_B += message.body_B
        else:
            size_B = records.message_B(message)
        sized.append(_sized(message, size_B))
    return tuple(sized)


def framed(handshake: Handshake, records: tuple[Records, Records]) -> Handshake:
    """The handshake in the client's and the server's records."""
    flights, ready_after, obstacle = handshake
    each = [_flight_in_records(flight, records[index % 2]) for index, flight in enumerate(flights)]
    return Handshake(tuple(each), ready_after, obstacle)
