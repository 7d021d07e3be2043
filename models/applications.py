"""What an application protocol sends inside a session. Sizes leave out the (D)TLS records."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple


class Turn(NamedTuple):
    """A request, and the reply that the client waits for. A reply of 0 B is none."""

    request_B: int
    reply_B: int
    times: int = 1


class Dialogue(NamedTuple):
    """The turns of a report, of a keep-alive, and of opening a session after its handshake."""

    report: tuple[Turn, ...]
    keep_alive: Turn
    opening: tuple[Turn, ...] = ()
    unanswered_B: tuple[int, int] = (0, 0)
    """Sent up and down once in a session, without a wait."""
    needs_stream: bool = False
    ack_timeout_ms: float = inf
    """After this, a client with the default settings repeats its request."""


def _plain(payload_B: int, reply_B: int, _topic_B: int, _on_datagrams: bool) -> Dialogue:
    return Dialogue((Turn(payload_B, reply_B),), keep_alive=Turn(1, 1))


_MQTT_CONNECT_B = 10 + 2 + 23
"""The variable header, and the longest client identifier that every broker must accept."""


def _mqtt_packet_B(remaining_B: int) -> int:
    """A type byte, and the remaining length at 7 bits a byte."""
    return 1 + max(1, -(-remaining_B.bit_length() // 7)) + remaining_B


def _mqtt(payload_B: int, reply_B: int, topic_B: int, _on_datagrams: bool) -> Dialogue:
    """MQTT 3.1.1. A report is a PUBLISH at QoS 1. A reply is one at QoS 0, after the PUBACK."""
    empty_B, ack_B = _mqtt_packet_B(0), _mqtt_packet_B(2)
    publish_B = _mqtt_packet_B(2 + topic_B + 2 + payload_B)
    answer_B = _mqtt_packet_B(2 + topic_B + reply_B) if reply_B else 0
    return Dialogue(
        (Turn(publish_B, ack_B + answer_B),),
        keep_alive=Turn(empty_B, empty_B),
        opening=(Turn(_mqtt_packet_B(_MQTT_CONNECT_B), ack_B),),
        unanswered_B=(empty_B, 0),
        needs_stream=True,
    )


_COAP_HEADER_B = 4
_COAP_STREAM_HEADER_B = 2
_COAP_TOKEN_B = 4
_COAP_ACK_TIMEOUT_MS = 2000
_COAP_BASE_MESSAGE_B = 1152
_COAP_BLOCK_B = 1024
_COAP_BLOCK_OPTION_B = 3
_COAP_BEFORE_PAYLOAD_B = 2 + 1
"""A Content-Format option and the payload marker."""


def _coap_length_B(length: int) -> int:
    """What a length takes beyond its 4 bits."""
    return 0 if length < 13 else 1 if length < 269 else 2 if length < 65_805 else 4


def _csm_B(received_B: int) -> int:
    """The signal that opens CoAP over TCP. It names the size of a large message to receive."""
    option_B = 1 + -(-received_B.bit_length() // 8)
    return _COAP_STREAM_HEADER_B + option_B * (received_B > _COAP_BASE_MESSAGE_B)


def _coap(payload_B: int, reply_B: int, path_B: int, on_datagrams: bool) -> Dialogue:
    """A confirmable POST whose ACK holds the response (RFC 7252), or CoAP over TCP (RFC 8323).

    On datagrams, a payload over 1,024 B goes in blocks, with a round trip each (RFC 7959). On TCP,
    a request over 1,152 B waits until the server's CSM has allowed its size.
    """

    def message_B(options_B: int, content_B: int) -> int:
        body_B = options_B + (content_B and _COAP_BEFORE_PAYLOAD_B + content_B)
        stream_B = _COAP_STREAM_HEADER_B + _coap_length_B(body_B)
        return (_COAP_HEADER_B if on_datagrams else stream_B) + _COAP_TOKEN_B + body_B

    def turn(up_B: int, down_B: int, block_B: int = 0, times: int = 1) -> Turn:
        uri_B = path_B and 1 + _coap_length_B(path_B) + path_B
        return Turn(message_B(uri_B + block_B, up_B), message_B(block_B, down_B), times)

    if not on_datagrams:
        report, signal_B = turn(payload_B, reply_B), _COAP_STREAM_HEADER_B
        ping, csm_B = Turn(signal_B, signal_B), (_csm_B(report.reply_B), _csm_B(report.request_B))
        if report.request_B > _COAP_BASE_MESSAGE_B:
            return Dialogue((report,), ping, opening=(Turn(*csm_B),))
        return Dialogue((report,), ping, unanswered_B=csm_B)
    more_up, more_down = (max(size_B - 1, 0) // _COAP_BLOCK_B for size_B in (payload_B, reply_B))
    option_B = _COAP_BLOCK_OPTION_B if more_up or more_down else 0
    turns = (
        turn(payload_B - more_up * _COAP_BLOCK_B, reply_B - more_down * _COAP_BLOCK_B, option_B),
        turn(_COAP_BLOCK_B, 0, option_B, more_up),
        turn(0, _COAP_BLOCK_B, option_B, more_down),
    )
    return Dialogue(
        tuple(one for one in turns if one.times),
        Turn(_COAP_HEADER_B, _COAP_HEADER_B),
        ack_timeout_ms=_COAP_ACK_TIMEOUT_MS,
    )


APPLICATIONS: dict[str, Callable[[int, int, int, bool], Dialogue]] = {
    "none": _plain,
    "mqtt": _mqtt,
    "coap": _coap,
}
"""Each takes the sizes of payload, reply and topic, and whether datagrams carry them."""
