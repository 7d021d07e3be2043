"""One firmware on one link: server, relay, emulator and `pqbudget capture`.

It runs as a process of its own in a new network namespace (see ``Job.command``), so that many can
run at once and no packet leaves it. It prints one line for each run that has ended.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from .relay import Direction, Relay

SERVER_HOST = "192.0.2.1"
SERVER_PORT = 4433
QEMU_FLAGS = (
    "-M mps2-an386 -nic none -display none -monitor none -icount shift=6,align=off,sleep=off "
    "-semihosting-config enable=on,target=native"
)
# A namespace inherits the host's congestion control, and would let one run teach the next.
SERVER_TCP = {"tcp_congestion_control": "reno", "tcp_no_metrics_save": "1"}
TUN_NAME = "board"
TUNSETIFF = 0x400454CA
IFF_TUN_NO_PI = 0x1001
PATIENCE_S = 120


@dataclass(frozen=True)
class Job:
    firmware: str
    server: Sequence[str]
    network: str
    rtt_ms: float
    down_kbps: float
    up_kbps: float
    runs: int
    out: str

    def command(self) -> list[str]:
        """Run it in the firmware/ folder."""
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        bench = [sys.executable, "-m", "recorder.bench", json.dumps(asdict(self))]
        return ["unshare", *as_root, "--net", *bench]


def open_link() -> int:
    """Sets up the server's side of the network, and gives the TUN device that leads to it."""
    addresses = ["ip", "-oneline", "address", "show", "up"]
    if subprocess.run(addresses, capture_output=True, check=True).stdout:
        sys.exit("the bench needs a network namespace of its own: start it through record.py")
    for name, value in SERVER_TCP.items():
        Path("/proc/sys/net/ipv4", name).write_text(value)
    with suppress(FileNotFoundError):
        Path("/proc/sys/net/ipv6/conf/default/disable_ipv6").write_text("1")
    tun = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", TUN_NAME.encode(), IFF_TUN_NO_PI))
    script = f"link set lo up\naddress add {SERVER_HOST}/24 dev {TUN_NAME}\nlink set {TUN_NAME} up"
    subprocess.run(["ip", "-batch", "-"], input=script + "\n", text=True, check=True)
    return tun


@contextmanager
def running(
    command: Sequence[str], folder: Path | None = None, keep: Sequence[int] = ()
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=sys.stderr, pass_fds=keep
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def await_listening(server: subprocess.Popen[bytes]) -> None:
    listening = f":{SERVER_PORT:04X} 00000000:0000 0A"
    deadline = time.monotonic() + PATIENCE_S
    while listening not in Path("/proc/net/tcp").read_text():
        if server.poll() is not None or time.monotonic() > deadline:
            sys.exit("the server did not start")
        time.sleep(0.01)


def open_pipe(path: Path) -> int:
    os.mkfifo(path)
    return os.open(path, os.O_RDWR)


def run(job: Job) -> int:
    """Gives the exit status of `pqbudget capture`."""
    tun = open_link()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        serial = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        url = f"socket://127.0.0.1:{serial.getsockname()[1]}"
        flags = ["--out", job.out, "--runs", str(job.runs), "--network", job.network]
        capture = stack.enter_context(
            running([sys.executable, "-m", "pqbudget", "capture", url, *flags])
        )

        # An emulator that falls far behind would let the server's TCP timers run out.
        with suppress(PermissionError):
            os.nice(-10)
        server = stack.enter_context(running(job.server))
        await_listening(server)
        relay = Relay(
            up=Direction(job.rtt_ms / 2, job.up_kbps),
            down=Direction(job.rtt_ms / 2, job.down_kbps),
            tun=tun,
            from_board=open_pipe(folder / "to-relay"),
            to_board=open_pipe(folder / "from-relay"),
        )
        # With wait=on the board does not start before the capture has connected.
        port = f"socket,id=log,fd={serial.fileno()},server=on,wait=on"
        qemu = ["qemu-system-arm", *QEMU_FLAGS.split(), "-kernel", job.firmware]
        qemu += ["-chardev", port, "-serial", "chardev:log"]
        emulator = stack.enter_context(running(qemu, folder, keep=[serial.fileno()]))

        # The server's time to answer is measured by the wall clock, so nothing may come before it.
        with suppress(PermissionError):
            for pid, priority in ((server.pid, 1), (os.getpid(), 2)):
                os.sched_setscheduler(pid, os.SCHED_FIFO, os.sched_param(priority))
        ended = [os.pidfd_open(process.pid) for process in (capture, server, emulator)]
        relay.run(job.runs, ended, on_run=lambda: print("run", flush=True))
        if server.poll() is not None:
            sys.exit("the server stopped")
        return capture.wait(2 * PATIENCE_S)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with suppress(KeyboardInterrupt):
        sys.exit(run(Job(**json.loads(sys.argv[1]))))
    sys.exit(1)
