"""Streams the frames of a pcap or pcapng file.

dpkt parses the headers. Its own readers are not used, because they drop a frame's original length
and apply the first interface's link type and clock to all interfaces.
"""

import gzip
import struct
import zlib
from collections.abc import Iterator
from typing import IO, cast

import dpkt
from dpkt import pcap, pcapng

from ...data import limits
from ...data.errors import InputError
from . import BYTE_ORDERS, GZIP, PCAP_LITTLE_ENDIAN, PCAPNG

_LARGEST_BLOCK_B = 16_000_000
_NUMBERED_BLOCKS = (9, 0xBAD, 0x40000BAD)
"""Journal entries and custom blocks hold no packet, but Wireshark gives them a number."""

Frame = tuple[int, float, int, int, bytes, int]
"""Number, seconds since the first frame, interface, link type, saved bytes, original length."""
_Interface = tuple[int, int, int]
"""Link type, ticks a second, and the offset of its times in seconds."""
_DAMAGE = (dpkt.Error, struct.error, zlib.error, gzip.BadGzipFile, UnicodeDecodeError)


class Frames:
    """Iterate once. Afterwards, ``fault`` says why the reading ended early, if it did.

    ``snapped`` counts the frames that the snap length cut, and ``link_type`` is the last one's.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        is_compressed = stream.read(2) == GZIP
        stream.seek(0)
        self._stream = cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_compressed else stream
        self._read_B = 0
        self.format = "pcap"
        self.count = self.snapped = self.link_type = 0
        self.fault: str | None = None

    def __iter__(self) -> Iterator[Frame]:
        try:
            start = self._read(4)
            self.format = "pcapng" if start == PCAPNG else "pcap"
            for frame in self._pcapng(start) if start == PCAPNG else self._pcap(start):
                _, _, _, self.link_type, saved, original_B = frame
                self.snapped += len(saved) < original_B
                yield frame
        except (EOFError, *_DAMAGE) as error:
            what = "file is cut off" if isinstance(error, EOFError) else "capture is damaged"
            place = f"after packet {self.count}" if self.count else "before its first packet"
            self.fault = f"the {what} {place}"

    def _read(self, size_B: int, may_end: bool = False) -> bytes:
        if not 0 <= size_B <= _LARGEST_BLOCK_B:
            raise dpkt.UnpackError
        data = self._stream.read(size_B)
        if len(data) < size_B and (data or not may_end):
            raise EOFError
        self._read_B += size_B
        if self._read_B > limits.CAPTURE_B:
            problem = f"it unpacks to more than the limit of {limits.CAPTURE_B / 1e6:,.0f} MB"
            raise InputError(problem, "Split it with `editcap -c`.")
        return data

    def _pcap(self, start: bytes) -> Iterator[Frame]:
        kind = pcap.LEFileHdr if start in PCAP_LITTLE_ENDIAN else pcap.FileHdr
        header = kind(start + self._read(kind.__hdr_len__ - len(start)))
        packet_header = pcap.MAGIC_TO_PKT_HDR.get(int.from_bytes(start))
        if packet_header is None:
            raise dpkt.UnpackError
        layout = struct.Struct(packet_header.__hdr_fmt__)
        tick_s = 1e-9 if header.magic == pcap.TCPDUMP_MAGIC_NANO else 1e-6
        link_type, first_s = header.linktype & 0xFFFF, None
        while raw := self._read(layout.size, may_end=True):
            seconds, ticks, saved_B, original_B = layout.unpack(raw)[:4]
            if not saved_B or original_B > _LARGEST_BLOCK_B:
                raise dpkt.UnpackError
            data = self._read(saved_B)
            first_s = seconds if first_s is None else first_s
            self.count += 1
            yield self.count, seconds - first_s + ticks * tick_s, 0, link_type, data, original_B

    def _pcapng(self, start: bytes) -> Iterator[Frame]:
        interfaces: list[_Interface] = []
        first_s = None
        for kind, order, block in self._blocks(start):
            if kind == pcapng.PCAPNG_BT_SHB:
                interfaces = []
            elif kind == pcapng.PCAPNG_BT_IDB:
                interfaces.append(_interface(block, order))
            elif kind in (pcapng.PCAPNG_BT_EPB, pcapng.PCAPNG_BT_PB):
                layout = order + ("5I" if kind == pcapng.PCAPNG_BT_EPB else "H2x4I")
                index, high, low, saved_B, original_B = struct.unpack_from(layout, block, 8)
                if index >= len(interfaces) or saved_B > len(block) - 32:
                    raise dpkt.UnpackError
                link_type, ticks_per_s, offset_s = interfaces[index]
                seconds, ticks = divmod(high << 32 | low, ticks_per_s)
                first_s = seconds + offset_s if first_s is None else first_s
                time_s = seconds + offset_s - first_s + ticks / ticks_per_s
                self.count += 1
                yield self.count, time_s, index, link_type, block[28 : 28 + saved_B], original_B
            elif kind == pcapng.PCAPNG_BT_SPB:
                raise InputError("its packets have no times", "Record it with tcpdump or dumpcap.")
            elif kind in _NUMBERED_BLOCKS:
                self.count += 1

    def _blocks(self, start: bytes) -> Iterator[tuple[int, str, bytes]]:
        order = "<"
        head = start + self._read(8)
        while head:
            if head.startswith(PCAPNG):
                order = BYTE_ORDERS.get(head[8:], order)
            kind, size_B = struct.unpack_from(order + "II", head)
            block = head + self._read(size_B - len(head))
            if block[-4:] != head[4:8]:
                raise dpkt.UnpackError
            yield kind, order, block
            head = self._read(12, may_end=True)


def _interface(block: bytes, order: str) -> _Interface:
    kind = pcapng.InterfaceDescriptionBlockLE if order == "<" else pcapng.InterfaceDescriptionBlock
    description = kind(block)
    options = {option.code: option.data for option in description.opts}
    (resolution,) = struct.unpack("B", options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, b"\6"))
    (offset_s,) = struct.unpack(order + "q", options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, bytes(8)))
    base = 2 if resolution & 0x80 else 10
    return description.linktype, base ** (resolution & 0x7F), offset_s
