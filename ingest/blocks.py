"""Reads text in blocks, so that an endless line is refused before it fills the memory."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import BinaryIO

from ..data import limits
from ..data.errors import InputError
from ..data.text import text_pieces

# No longer than a line may be, so only a block's first line can be over the limit.
_BLOCK_B = limits.LINE_B
_END_LENGTH = 2_000


def text_blocks(stream: BinaryIO, shortened: list[int] | None = None) -> Iterator[tuple[int, str]]:
    """Blocks of whole lines from the stream's start, each with the number of its first line.

    A line over the limit is refused, unless ``shortened`` is there to take its number: then only
    its two ends are kept, since a result may stand at an end of the noise.
    """
    line, block = 1, ""
    for piece, after in pairwise(chain(text_pieces(stream, _BLOCK_B), [""])):
        unfinished, block = block, block + piece
        length = len(unfinished) + len(piece.partition("\n")[0])
        if length > limits.LINE_B:
            if shortened is None:
                raise line_too_long(line)
            if line not in shortened:
                shortened.append(line)
            block = f"{block[:_END_LENGTH]}\ufffd{block[length - _END_LENGTH :]}"
        end = block.rfind("\n") + 1 if after else len(block)
        if end:
            yield line, block[:end]
        line, block = line + block.count("\n"), block[end:]


def line_blocks(stream: BinaryIO, skip: int = 0) -> Iterator[tuple[int, bytes]]:
    """Like :func:`text_blocks`, as UTF-8 that ends in ``\\n``, without the first ``skip`` lines."""
    for line, text in text_blocks(stream):
        block, skipped = text.removesuffix("\n").encode() + b"\n", max(0, skip + 1 - line)
        if rest := block.split(b"\n", skipped)[-1]:
            yield line + skipped, rest


def line_too_long(line: int, name: str | None = None) -> InputError:
    """The refusal of a file for one of its lines."""
    problem = f"this line is over the limit of {limits.LINE_B / 1e6:.0f} MB for a line"
    remedy = "Check that the file is a text log, map or trace, or delete the line."
    return InputError(problem, remedy, name, line)
