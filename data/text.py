"""Text as people save it: any common encoding and line ending."""

import codecs
import re
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Not any printable run: Japanese and Chinese in UTF-16 are made of printable bytes too.
_WORD_OR_NUMBER = re.compile(r"[a-z]{5}|[0-9]{3}")
# A terminal that adds its own CR to a board's CRLF writes CR CR LF.
_LINE_ENDING = re.compile(r"\r\r?\n|\r")
_JUDGED_B = 65_536


def guess_encoding(head: bytes) -> str:
    """The codec for a file that starts with ``head``.

    A serial port's noise can look like a byte order mark or like UTF-16, so such a hint holds
    only if it reveals as many words and numbers as UTF-8 does.
    """
    hinted = [encoding for mark, encoding in _BYTE_ORDER_MARKS if head.startswith(mark)]
    if hinted == ["utf-8-sig"]:
        return "utf-8-sig"
    even, odd = head[0:2048:2], head[1:2048:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros) and letters.count(0) < 0.1 * len(letters):
            hinted.append(encoding)
    if not hinted:
        return "utf-8"

    def legibility(encoding: str) -> int:
        return len(_WORD_OR_NUMBER.findall(head[:_JUDGED_B].decode(encoding, "replace")))

    return max([*hinted, "utf-8"], key=legibility)


def decode_text(raw: bytes) -> str:
    """Decode ``raw``, with every line ending as ``\\n``. Stray bytes become U+FFFD.

    Line numbers everywhere count the ``\\n`` of this text, from 1.
    """
    return "".join(text_pieces(BytesIO(raw), len(raw)))


def text_pieces(stream: BinaryIO, piece_B: int) -> Iterator[str]:
    """The text of ``stream`` as :func:`decode_text` gives it, in pieces that are not empty."""
    stream.seek(0)
    encoding = guess_encoding(stream.read(_JUDGED_B))
    stream.seek(0)
    held = ""
    for piece in codecs.iterdecode(iter(lambda: stream.read(piece_B), b""), encoding, "replace"):
        # A CR at the end may be the start of a CRLF.
        text = held + piece
        held = "\r" * (text.endswith("\r") + text.endswith("\r\r"))
        if text := text.removesuffix(held):
            yield _LINE_ENDING.sub("\n", text) if "\r" in text else text
    if held:
        yield "\n" * len(held)
