"""``pqbudget capture``"""

import signal
from collections import Counter
from itertools import count
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from ..data.errors import InputError
from .options import FormatOption, StoreOption, option
from .output import Format, note, print_rows, warn

if TYPE_CHECKING:
    from ..ingest.capture import Capture

Algorithm = Annotated[str | None, option("ALGORITHM", "For runs whose lines do not name it.")]
Name = Annotated[str | None, option("NAME", "For runs whose lines do not name it.")]


def command(
    port: Annotated[
        str, typer.Argument(help="Such as /dev/ttyACM0, COM3 or socket://localhost:4321.")
    ],
    out: Annotated[Path, option("DIR", "The campaign's folder.")],
    baud: Annotated[int, typer.Option(min=1, help="The port's speed.")] = 9600,
    runs: Annotated[
        int | None,
        typer.Option(min=1, help="Stop after so many finished runs. Default: at Ctrl-C."),
    ] = None,
    timeout: Annotated[float, option("SECONDS", "Stop after so long without a new result.")] = 120,
    protocol: Name = None,
    kex: Algorithm = None,
    auth: Algorithm = None,
    client_auth: Algorithm = None,
    ca: Algorithm = None,
    network: Name = None,
    send: Annotated[str, option("TEXT", r"Send this first; \n and \r end a line.")] = "",
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Record runs from a serial port or pyserial URL, for ingest to read."""
    from ..ingest.capture import capture

    if not timeout > 0:
        raise InputError(f"--timeout is {timeout:g}", "Give a number of seconds above 0.")
    labels = _checked_labels(
        protocol=protocol, kex=kex, auth=auth, client_auth=client_auth, ca=ca, network=network
    )
    stop = Event()
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        # Under nohup, SIGHUP stays ignored.
        if number and (name != "SIGHUP" or signal.getsignal(number) is not signal.SIG_IGN):
            signal.signal(number, lambda *_: stop.set())
    numbers = count(1)
    result = capture(
        port,
        out,
        baud=baud,
        runs=runs,
        timeout_s=timeout,
        labels=labels,
        send=send.replace(r"\n", "\n").replace(r"\r", "\r").encode(errors="replace"),
        stop=stop,
        on_open=lambda path: note(f"Recording {port} to {path}. Ctrl-C stops and keeps all."),
        on_run=lambda run: note(f"run {next(numbers)}: {run.status}"),
    )
    statuses = Counter(run.status for run in result.runs)
    row = {
        "file": str(result.path) if result.path else None,
        "runs": len(result.runs),
        **{key.replace("-", "_"): statuses[key] for key in ("ok", "failed", "reset", "cut-off")},
        "received_B": result.received_B,
        "ending": result.ending,
    }
    print_rows([row], output_format)
    if result.ending != "complete":
        note(_why_it_ended(result, timeout))
        stopped_by_hand = result.ending == "stopped" and result.received_B
        board_is_done = result.ending == "timeout" and result.finished_runs
        if runs is not None or not (stopped_by_hand or board_is_done):
            raise typer.Exit(1)


def _checked_labels(**given: str | None) -> dict[str, str]:
    from ..data.algorithms import find_algorithm
    from ..data.combination import protocol_name
    from ..ingest.labels import canonical_label

    labels = {}
    for key, spelling in given.items():
        label = canonical_label(key, spelling or "")
        if label is None:
            continue
        labels[key] = protocol_name(label) if key == "protocol" else label
        if key not in ("protocol", "network") and find_algorithm(label) is None:
            warn(f"{label!r} is not in the catalogue, and is recorded as typed.")
    return labels


def _why_it_ended(result: "Capture", timeout_s: float) -> str:
    kept = f"Finished runs kept: {result.finished_runs}."
    if result.ending == "stopped":
        return f"Stopped. {kept}"
    if result.ending == "port lost":
        return f"The port was lost ({result.detail}). {kept} Check the cable and capture again."
    if result.ending == "full":
        return f"No more can be written ({result.detail}). {kept} Capture again for the rest."
    timed_out = f"Timed out after {timeout_s:g} s"
    if not result.received_B:
        return f"{timed_out}: the board was silent. Check the port, or reset the board."
    if not result.runs:
        return f"{timed_out}: no [benchmark] line came. The bytes are kept; check --baud."
    return f"{timed_out} without a new result. {kept} For slow runs, raise --timeout."
