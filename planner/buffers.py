"""Whether each message fits the device's record buffers, its heap and its library's limits."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from ..data.combination import Combination
from ..data.notice import Notice, caveat, obstacle
from ..models.applications import APPLICATIONS
from ..models.protocols import PROTOCOLS
from ..models.wire import SIDES, Flight
from ..models.wire.messages import HEADER_B, RECORD_CONTENT_B
from ..models.wire.records import FRAGMENT_HEADER_B
from .costs import Costs, Full

HEAP_HEADROOM = 1.25
"""A judgement. It covers the allocator's own bytes, fragmentation and the model's error."""
_TIGHT_HEAP = 1.1
_STEP_B = 1024
_FRAGMENT_LENGTHS_B = (512, 1024, 2048, 4096)
"""The values of max_fragment_length (RFC 6066)."""
_BUFFER_KEYS = ("record_in_B", "record_out_B")
_DATA, _FLIGHT, _FRAGMENT = "application data", "joined flight", "max_fragment_length"


class Item(NamedTuple):
    """Something that must fit a buffer in one piece."""

    size_B: int
    name: str


class Traffic(NamedTuple):
    """The largest pieces in one direction."""

    message: Item
    """A handshake message. Smaller records do not help: it is put together in the same buffer."""
    record: Item
    """A record of application data, or of several messages."""
    record_limit_B: int
    """The most plaintext that the sender puts in a record."""


class Buffers:
    """The limits of one scenario's build and library."""

    def __init__(self, costs: Costs) -> None:
        self._costs, self._scenario = costs, costs.scenario
        self._build, self._library = costs.scenario.build, costs.scenario.library
        self._side = SIDES.index(costs.scenario.device.role)
        self._sizes_B = {key: size for key in _BUFFER_KEYS if (size := getattr(self._build, key))}

    def obstacles(self, combination: Combination, full: Full) -> Iterator[Notice]:
        """What does not fit, with the setting to raise and its value."""
        limit_B = self._message_limit_B(combination)
        if self._sizes_B or limit_B:
            received, sent = self._traffic(combination)
            if limit_B and (longest := max(received.message, sent.message)).size_B > limit_B:
                library = self._scenario.handshake.library
                about = {"library": library, "limit_B": limit_B, **longest._asdict()}
                yield obstacle("message-over-limit", **about)
                return
            for key, (item, size_B) in self._too_small(received, sent).items():
                about = {"key": key, "now_B": self._sizes_B[key], "value_B": size_B}
                yield obstacle("buffer-too-small", **about, **item._asdict())
            yield from self._of_the_library(combination, received, sent)
        heap_B, need_B = self._build.heap_B, full.footprint.heap_B
        if heap_B and need_B and need_B > heap_B:
            yield obstacle("heap-too-small", **self._heap_facts(need_B))

    def warnings(self, combination: Combination, full: Full) -> Iterator[Notice]:
        """A heap with little room left, and a fragment length that does not do its job."""
        heap_B, need_B = self._build.heap_B, full.footprint.heap_B
        if heap_B and need_B and need_B <= heap_B < _TIGHT_HEAP * need_B:
            yield caveat("heap-tight", **self._heap_facts(need_B))
        is_asked = self._build.max_fragment_B and PROTOCOLS[combination.protocol].is_13
        if is_asked and not self._library.max_fragment_in_tls13:
            yield caveat("fragment-length-ignored", library=self._scenario.handshake.library)

    def raised(self, combination: Combination) -> dict[str, int | None]:
        """The overrides of ``[build]`` with which the handshake fits. None removes a key."""
        received, sent = self._traffic(combination)
        too_small = self._too_small(received, sent)
        found: dict[str, int | None] = {f"build.{key}": too_small[key][1] for key in too_small}
        if self._is_unsplit(combination, sent):
            lengths_B = (one for one in _FRAGMENT_LENGTHS_B if one >= sent.message.size_B)
            found["build.max_fragment_B"] = next(lengths_B, None)
        if found:  # Larger buffers can need a larger heap.
            return found | raised_buffers(Costs(self._scenario.vary(found)), combination)
        heap_B, need_B = self._build.heap_B, self._costs.full(combination).footprint.heap_B
        is_short = heap_B and need_B and need_B > heap_B
        return {"build.heap_B": _rounded_up_B(HEAP_HEADROOM * (need_B or 0))} if is_short else {}

    def _message_limit_B(self, combination: Combination) -> int | None:
        library, catalogue = self._library, self._costs.catalogue
        keys = filter(None, (combination.auth, combination.ca, combination.client_auth))
        if library.post_quantum_lifts_limit and not all(catalogue[key].classical for key in keys):
            return None
        return library.max_message_B

    def _too_small(self, received: Traffic, sent: Traffic) -> dict[str, tuple[Item, int]]:
        """By key: the piece that overflows the buffer, and a size that holds it."""
        found = {}
        asked = Item(self._build.max_fragment_B or 0, _FRAGMENT)
        for key, traffic in zip(_BUFFER_KEYS, (received, sent), strict=True):
            largest = max(traffic.message, traffic.record, asked)
            if largest.size_B > self._sizes_B.get(key, largest.size_B):
                found[key] = largest, _rounded_up_B(largest.size_B)
        return found

    def _of_the_library(
        self, combination: Combination, received: Traffic, sent: Traffic
    ) -> Iterator[Notice]:
        library, about = self._library, {"library": self._scenario.handshake.library}
        on_datagrams = PROTOCOLS[combination.protocol].on_datagrams
        if self._is_unsplit(combination, sent):
            limit = {"limit_B": sent.record_limit_B, **sent.message._asdict()}
            yield obstacle("message-not-split", **about, **limit)
        is_split = not on_datagrams and received.message.size_B > received.record_limit_B
        if is_split and not library.joins_messages:
            limit = {"limit_B": received.record_limit_B, **received.message._asdict()}
            yield obstacle("message-not-joined", **about, **limit)
        limit_B = library.max_datagram_data_B if on_datagrams else library.max_record_data_B
        if limit_B and (size_B := max(received.record, sent.record).size_B) > limit_B:
            yield obstacle("data-over-limit", **about, size_B=size_B, limit_B=limit_B)

    def _is_unsplit(self, combination: Combination, sent: Traffic) -> bool:
        """Whether the device would send a longer record than it agreed to."""
        is_over = sent.record_limit_B < min(sent.message.size_B, RECORD_CONTENT_B)
        can_split = self._library.splits_messages or PROTOCOLS[combination.protocol].on_datagrams
        return is_over and not can_split

    def _heap_facts(self, need_B: float) -> dict[str, int | None]:
        return {"need_B": round(need_B), "now_B": self._build.heap_B} | {
            "value_B": _rounded_up_B(HEAP_HEADROOM * need_B),
            "buffers_B": round(self._costs.library.buffers.fixed_B),
        }

    def _traffic(self, combination: Combination) -> tuple[Traffic, Traffic]:
        """What the device receives and sends. A cached chain comes whole when it has changed."""
        costs, usage = self._costs, self._scenario.usage
        protocol = PROTOCOLS[combination.protocol]
        flights, on_datagrams = costs.handshake(combination).flights, protocol.on_datagrams
        if (setup := costs.setup(combination)).cached:
            flights = protocol.full(setup._replace(cached=False), costs.framing).flights
        up, down = list(flights[::2]), list(flights[1::2])
        if costs.tickets:
            down.append((protocol.ticket(costs.ticket_B(combination)),))
        application = APPLICATIONS[usage.application]
        turns = application(usage.payload_B, usage.reply_B, usage.topic_B, on_datagrams).report
        data_B = max(turn.request_B for turn in turns), max(turn.reply_B for turn in turns)
        header_B = on_datagrams * (FRAGMENT_HEADER_B - HEADER_B)
        found = []
        for side, own in enumerate((up, down)):
            records = protocol.records(costs.framing)[side]
            message = max(Item(one.body_B + header_B, one.name) for flight in own for one in flight)
            record = Item(min(data_B[side], records.content_B), _DATA)
            if side == self._side and not on_datagrams:
                record = Item(0, _DATA)  # Its own stream is written in pieces that fit.
            elif side and costs.framing.joins_records and not on_datagrams:
                joined_B = min(max(map(_joined_B, own)), records.content_B)
                record = max(record, Item(joined_B, _FLIGHT))
            found.append(Traffic(message, record, records.content_B))
        return found[1 - self._side], found[self._side]


def raised_buffers(costs: Costs, combination: Combination) -> dict[str, int | None]:
    """The overrides of ``[build]`` that a handshake needs. Empty if it fits already."""
    return Buffers(costs).raised(combination)


def _joined_B(flight: Flight) -> int:
    """The longer of its records, where all plain messages share one and all encrypted ones one."""
    return max(sum(one.body_B for one in flight if one.protected is kind) for kind in (True, False))


def _rounded_up_B(size_B: float) -> int:
    return ceil(size_B / _STEP_B) * _STEP_B
