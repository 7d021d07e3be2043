import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

from pqbudget import ingest_paths
from pqbudget.data.errors import InputError
from pqbudget.data.text import decode_text
from pqbudget.ingest import serial_log
from pqbudget.ingest.capture import capture
from pqbudget.ingest.detect import read_bytes
from pqbudget.ingest.records import RunLabels

tty = pytest.importorskip("tty")

HALF = b"[benchmark]cycles_connect:5000000000\r\n"
RUN = HALF + b"[benchmark_cmd]finish_success:y\r\n"
BOOT = b"\xff\x00\xfe*** Booting Zephyr OS ***\r\n"


class Board:
    """The far end of a pseudo-terminal."""

    def __init__(self):
        self.end, self._port_end = os.openpty()
        tty.setraw(self._port_end)
        self.port = os.ttyname(self._port_end)
        self.unplugged = threading.Event()
        self._threads = []

    def print(self, raw):
        os.write(self.end, raw)

    def print_slowly(self, pieces, pause_s):
        def work():
            for piece in pieces:
                if self.unplugged.wait(pause_s):
                    return
                self.print(piece)

        self._threads.append(threading.Thread(target=work))
        self._threads[-1].start()

    def unplug(self):
        if not self.unplugged.is_set():
            self.unplugged.set()
            for thread in self._threads:
                thread.join()
            os.close(self.end)
            os.close(self._port_end)


@pytest.fixture
def board():
    board = Board()
    yield board
    board.unplug()


def read_back(path):
    return serial_log.read(decode_text(path.read_bytes()), path.as_posix()).runs


def test_runs_after_megabytes_without_a_newline_can_be_ingested(board, tmp_path):
    board.print_slowly([b"x" * 11_000_000, RUN * 3], 0)
    result = capture(board.port, tmp_path / "night", runs=3)
    assert (result.ending, result.received_B) == ("complete", 11_000_000 + 3 * len(RUN))
    [counts] = ingest_paths(tmp_path / "night").campaigns
    assert (counts.rejected, counts.runs, counts.failed_runs) == (0, 3, 0)
    assert [len(run.measurements) for run in result.runs] == [1, 1, 1]


def test_garbage_and_resets_are_survived_and_kept_byte_for_byte(board, tmp_path):
    wanted = BOOT + HALF + BOOT + RUN + b"\x80\x1b[0m\r\n" + RUN.replace(b":y", b":n") + RUN
    board.print(wanted + RUN)
    labels = {"protocol": "kemtls", "kex": "Kyber512", "network": "lab_2/4.5G"}
    result = capture(board.port, tmp_path, runs=3, labels=labels)
    assert (result.ending, result.path.read_bytes()) == ("complete", wanted)
    runs = read_back(result.path)
    assert [run.status for run in runs] == ["reset", "ok", "failed", "ok"]
    assert [run.status for run in result.runs] == ["reset", "ok", "failed", "ok"]
    assert {run.combination for run in runs} == {RunLabels(**labels)}


@pytest.mark.parametrize("line_end", [b"\r\n", b"\n", b"\r", b"\r\r\n"])
def test_lines_may_come_a_byte_at_a_time(board, tmp_path, line_end):
    raw = RUN.replace(b"\r\n", line_end) * 2
    board.print_slowly([bytes([byte]) for byte in raw], 0.0005)
    result = capture(board.port, tmp_path, runs=2, timeout_s=20)
    assert result.ending == "complete"
    assert [run.line for run in read_back(result.path)] == [1, 3]


def test_a_silent_board_times_out_and_leaves_no_file(board, tmp_path, cli):
    result = cli("capture", board.port, "--out", "logs", "--timeout", "0.2", status=1)
    assert "the board was silent" in result.stderr
    assert not list((tmp_path / "logs").iterdir())


@pytest.mark.parametrize("babble", [b"\xf8\x80", b"waiting\r\n", BOOT + HALF])
def test_a_board_that_never_finishes_times_out(board, tmp_path, babble):
    board.print(babble)
    board.print_slowly([babble] * 3000, 0.01)
    result = capture(board.port, tmp_path, runs=1, timeout_s=0.3)
    assert (result.ending, result.finished_runs) == ("timeout", 0)
    assert 0 < result.received_B < 2000 * len(babble)
    assert read_bytes(b"?", result.path.as_posix()).format == "capture"


def test_a_run_may_outlast_the_timeout_while_it_prints_new_results(board, tmp_path):
    board.print_slowly([b"[benchmark]step_%d:1\n" % step for step in range(15)] + [RUN], 0.1)
    assert capture(board.port, tmp_path, runs=1, timeout_s=1.2).ending == "complete"


def test_earlier_captures_stay(board, tmp_path):
    for _ in range(3):
        board.print(RUN)
        capture(board.port, tmp_path, runs=1)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [RUN] * 3


@pytest.mark.parametrize(
    ("how", "ending"),
    [("SIGINT", "stopped"), ("SIGTERM", "stopped"), ("SIGKILL", None), ("cable", "port lost")],
)
def test_an_interrupted_capture_loses_nothing(board, tmp_path, how, ending):
    flags = "--runs 5 --protocol pqtls --kex mlkem768 --client-auth mldsa44 --format json"
    command = [sys.executable, "-m", "pqbudget", "capture", board.port, "--out", tmp_path]
    raw = RUN + HALF[:-2]
    board.print(raw)
    with subprocess.Popen(
        [*command, *flags.split(), "--send", r"go\n"], stdout=-1, stderr=-1, text=True
    ) as process:
        deadline = time.monotonic() + 60
        while sum(path.stat().st_size for path in tmp_path.glob("*.log")) < len(raw):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        assert select.select([board.end], [], [], 10)[0] and os.read(board.end, 9) == b"go\n"
        board.unplug() if how == "cable" else process.send_signal(getattr(signal, how))
        printed, messages = process.communicate(timeout=60)
    assert "Traceback" not in messages
    if ending:
        assert (process.returncode, json.loads(printed)[0]["ending"]) == (1, ending)
    (path,) = tmp_path.glob("*.log")
    assert path.read_bytes() == raw
    named = RunLabels("tls13", "ML-KEM-768", client_auth="ML-DSA-44")
    assert [(run.status, run.combination) for run in read_back(path)] == [
        ("ok", named),
        ("cut-off", named),
    ]


def test_a_url_keeps_what_is_sent_on_connecting(tmp_path):
    def serve():
        with server.accept()[0] as connection:
            connection.sendall(RUN * 2)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        result = capture(f"socket://127.0.0.1:{server.getsockname()[1]}", tmp_path)
    assert (result.ending, result.path.read_bytes()) == ("port lost", RUN * 2)


def test_a_port_that_cannot_be_opened_is_named(tmp_path):
    (tmp_path / "plain").touch()
    for port in (str(tmp_path / "missing"), str(tmp_path / "plain"), "nonsense://", "socket://"):
        with pytest.raises(InputError, match="cannot open the port") as caught:
            capture(port, tmp_path / "logs")
        assert caught.value.path == port
    assert not (tmp_path / "logs").exists()
