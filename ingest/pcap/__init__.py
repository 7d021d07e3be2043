"""Finds the TLS and DTLS handshakes in a packet capture, without keys.

This module only recognises a capture, so that other files do not pay for loading the reader.
"""

import zlib

GZIP = b"\x1f\x8b"
PCAPNG = b"\n\r\r\n"
# Microseconds, nanoseconds, and the longer packet headers of Alexey Kuznetzov's tcpdump.
PCAP_BIG_ENDIAN = (b"\xa1\xb2\xc3\xd4", b"\xa1\xb2\x3c\x4d", b"\xa1\xb2\xcd\x34")
PCAP_LITTLE_ENDIAN = tuple(magic[::-1] for magic in PCAP_BIG_ENDIAN)
BYTE_ORDERS = {b"\x1a\x2b\x3c\x4d": ">", b"\x4d\x3c\x2b\x1a": "<"}


def is_capture(head: bytes) -> bool:
    """Whether a file that starts with ``head`` is pcap or pcapng, as it is or in gzip."""
    if head.startswith(GZIP):
        try:
            head = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(head, 12)
        except zlib.error:
            return False
    if head.startswith(PCAPNG):
        # Text may start with these line ends too, but it holds no zero byte.
        return head[8:12] in BYTE_ORDERS or b"\0" in head or not head[:64].isascii()
    return head.startswith(PCAP_BIG_ENDIAN + PCAP_LITTLE_ENDIAN)
