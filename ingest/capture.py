"""Records a board's runs from a serial port or a pyserial URL."""

import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from io import FileIO
from pathlib import Path
from threading import Event
from typing import Literal

import serial

from ..data import limits
from ..data.errors import InputError
from .labels import labels_for_name
from .records import Run
from .run_builder import RunBuilder
from .serial_log import feed_port_line

Ending = Literal["complete", "timeout", "stopped", "port lost", "full"]

_POLL_S = 0.1
_DRAIN_S = 0.5
_NAMES_IN_A_RUN = 1_000
_UP_TO_LINE_END = re.compile(rb"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")


@dataclass(frozen=True, slots=True)
class Capture:
    """What was recorded, and why the recording ended. ``path`` is None if no byte came."""

    path: Path | None
    runs: list[Run]
    ending: Ending
    received_B: int
    detail: str = ""

    @property
    def finished_runs(self) -> int:
        """The runs that the board brought to an end, well or not."""
        return sum(map(_is_finished, self.runs))


def _is_finished(run: Run) -> bool:
    return run.status in ("ok", "failed")


class _Recorder:
    """Writes bytes to the file as they come, and follows the runs in them."""

    def __init__(
        self, file: FileIO, wanted_runs: int | None, on_run: Callable[[Run], None] | None
    ) -> None:
        self.builder = RunBuilder()
        self.received_B = 0
        self.progress_at = time.monotonic()
        self._file, self._wanted_runs, self._on_run = file, wanted_runs, on_run
        self._finished_runs = self._reported_runs = 0
        self._names_seen: set[str] = set()
        self._line = bytearray()
        self._line_number = 1

    @property
    def complete(self) -> bool:
        return self._wanted_runs is not None and self._finished_runs >= self._wanted_runs

    def take(self, chunk: bytes) -> None:
        """Keep ``chunk`` up to the end of the last run wanted. An empty one is a pause."""
        if not chunk and self._line.endswith(b"\r"):
            self._end_line()
        for piece in _UP_TO_LINE_END.findall(chunk):
            if self._line.endswith(b"\r") and piece.strip(b"\r") not in (b"", b"\n"):
                self._end_line()
            if self.complete:
                return
            self._write(piece)
            self._line += piece
            if len(self._line) > limits.LINE_B:
                self._line[2000:-2000] = "\ufffd".encode()  # A result may stand at an end of noise.
            if piece.endswith(b"\n"):
                self._end_line()

    def close(self) -> None:
        self._end_line()
        self.builder.close()
        self._report()

    def _write(self, piece: bytes) -> None:
        while piece:
            written_B = self._file.write(piece)
            self.received_B += written_B
            piece = piece[written_B:]

    def _end_line(self) -> None:
        line = self._line.decode(errors="replace")
        names = feed_port_line(self.builder, line, self._line_number)
        self._line.clear()
        self._line_number += 1
        # Only a new name is progress, so that a board in a reset loop times out too.
        if not self._names_seen.issuperset(names) and len(self._names_seen) < _NAMES_IN_A_RUN:
            self._names_seen.update(names)
            self.progress_at = time.monotonic()
        self._report()

    def _report(self) -> None:
        for run in self.builder.runs[self._reported_runs :]:
            self._reported_runs += 1
            if _is_finished(run):
                self._finished_runs += 1
                self._names_seen.clear()
            if self._on_run:
                self._on_run(run)


def _open(port: str, baud: int) -> serial.Serial:
    try:
        link = serial.serial_for_url(port, baud, timeout=_POLL_S, do_not_open=True)
        if not port.startswith("rfc2217:"):
            link.write_timeout = 5
        link.exclusive = True
        # pyserial throws away waiting input on opening, which may be the start of a run.
        for flush in ("reset_input_buffer", "_reset_input_buffer"):
            setattr(link, flush, lambda: None)
        link.open()
    # pyserial's URL handlers raise KeyError and TypeError for an address that they cannot parse.
    except (OSError, ValueError, OverflowError, KeyError, TypeError) as error:
        raise InputError(
            f"cannot open the port: {getattr(error, 'strerror', None) or error}",
            "Check its name (python -m serial.tools.list_ports), the baud rate, your permission "
            "to use it, and that no terminal has it open.",
            port,
        ) from None
    return link


def create_file(folder: Path, labels: Mapping[str, str]) -> tuple[Path, FileIO]:
    """A new, unbuffered file in ``folder``, with the labels in its name."""
    folder.mkdir(parents=True, exist_ok=True)
    stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")
    attempt = 1
    while True:
        # The letter makes a later capture of the same second sort after the first.
        repeat = f"n{attempt}" if attempt > 1 else ""
        path = folder / f"capture-{stamp}{repeat}{labels_for_name(labels)}.log"
        try:
            return path, FileIO(path, "xb")
        except FileExistsError:
            attempt += 1


def _record(
    link: serial.Serial, recorder: _Recorder, timeout_s: float, send: bytes, stop: Event
) -> tuple[Ending, str]:
    drain_until = None
    while not recorder.complete:
        if drain_until is None and stop.is_set():
            drain_until = time.monotonic() + _DRAIN_S
        try:
            if send:
                link.write(send)
                send = b""
            # Asking for more than is waiting would lose those bytes if the port then vanished.
            chunk = link.read(max(1, link.in_waiting))
        except OSError as error:
            return "port lost", str(error)
        if recorder.received_B + len(chunk) > limits.LOG_OR_MAP_B:
            return "full", f"a log may hold {limits.LOG_OR_MAP_B / 1e6:,.0f} MB"
        try:
            recorder.take(chunk)
        except OSError as error:
            return "full", error.strerror or str(error)
        if drain_until is not None and (not chunk or time.monotonic() > drain_until):
            return "stopped", ""
        if time.monotonic() - recorder.progress_at > timeout_s:
            return "timeout", ""
    return "complete", ""


def capture(
    port: str,
    out: Path,
    *,
    baud: int = 9600,
    runs: int | None = None,
    timeout_s: float = 120.0,
    labels: Mapping[str, str] | None = None,
    send: bytes = b"",
    stop: Event | None = None,
    on_run: Callable[[Run], None] | None = None,
    on_open: Callable[[Path], None] | None = None,
) -> Capture:
    """Record ``port`` into a new file in the folder ``out``.

    Ends when the board has finished ``runs`` runs, after ``timeout_s`` without a new result, when
    ``stop`` is set, or when the port goes. Each byte is in the file before the next is read.
    """
    with _open(port, baud) as link:
        path, file = create_file(out, labels or {})
        with file:
            recorder = _Recorder(file, runs, on_run)
            if on_open:
                on_open(path)
            ending, detail = _record(link, recorder, timeout_s, send, stop or Event())
            os.fsync(file.fileno())
            recorder.close()
    if not recorder.received_B:
        path.unlink()
    ending = "complete" if recorder.complete else ending
    kept = path if recorder.received_B else None
    return Capture(kept, recorder.builder.runs, ending, recorder.received_B, detail)
