"""Text as people save it: any common encoding and line ending."""

import codecs

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def guess_encoding(head: bytes) -> str:
    """The codec for a file that starts with ``head``."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:2048:2], head[1:2048:2]
    for zeros, letters, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros) and letters.count(0) < 0.1 * len(letters):
            return encoding
    return "utf-8"


def decode_text(raw: bytes) -> str:
    """Decode ``raw``, with every line ending as ``\\n``. Stray bytes become U+FFFD.

    Line numbers everywhere count the ``\\n`` of this text, from 1.
    """
    text = raw.decode(guess_encoding(raw), errors="replace")
    if "\r" in text:
        # A terminal that adds its own CR to a board's CRLF writes CR CR LF.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text
