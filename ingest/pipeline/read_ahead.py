"""Opens a folder's files ahead of their turn, so that the disk works on many at once."""

import os
from collections import deque
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

# Twice this many files may be open, which is far below any system's usual limit.
_BURST_FILES = 24
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_advise = getattr(os, "posix_fadvise", None)


class ReadAhead:
    """Call :meth:`head` once for each of ``names``, in their order, and always :meth:`close`."""

    def __init__(self, folder: Path, names: Iterable[str], head_B: int) -> None:
        self._folder, self._head_B = folder, head_B
        self._unopened = iter(names)
        self._opened: deque[int | None] = deque()
        # A handle spares each file the search for its folder.
        try:
            self._handle = os.open(folder, os.O_RDONLY) if os.open in os.supports_dir_fd else None
        except OSError:
            self._handle = None

    def head(self, name: str) -> bytes:
        """The first ``head_B`` bytes of the next file, which is ``name``."""
        if len(self._opened) <= _BURST_FILES:
            self._opened.extend(map(self._request, islice(self._unopened, _BURST_FILES)))
        descriptor = self._opened.popleft()
        if descriptor is None:
            descriptor = self._open(name)
        try:
            return os.read(descriptor, self._head_B)
        finally:
            os.close(descriptor)

    def close(self) -> None:
        for descriptor in (*self._opened, self._handle):
            if descriptor is not None:
                os.close(descriptor)

    def _open(self, name: str) -> int:
        # Not open(), which makes seven system calls: most of a large campaign's time goes here.
        path = self._folder / name if self._handle is None else name
        return os.open(path, _OPEN_FLAGS, dir_fd=self._handle)

    def _request(self, name: str) -> int | None:
        """None leaves the file, and any error, to its turn."""
        if _advise is None:
            return None
        descriptor = None
        try:
            descriptor = self._open(name)
            _advise(descriptor, 0, self._head_B, os.POSIX_FADV_WILLNEED)
        except OSError:
            pass
        return descriptor
