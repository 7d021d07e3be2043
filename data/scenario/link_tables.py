"""The ``[network]`` and ``[tcp]`` tables."""

from dataclasses import dataclass

from .keys import key


@dataclass(frozen=True)
class Network:
    """The link between the device and its peer."""

    preset: str = key("broadband", "The link whose figures fill this table.")
    rtt_ms: float | None = key(None, "Round-trip time.", "ms", maximum=600_000)
    down_kbps: float | None = key(None, "Rate towards the client.", "kbit/s", minimum=0.01)
    up_kbps: float | None = key(None, "Rate from the client.", "kbit/s", minimum=0.01)
    loss_pct: float = key(0.0, "Packets lost, each way.", "%", maximum=99)


@dataclass(frozen=True)
class Tcp:
    """The device's TCP stack."""

    preset: str = key("lwip", "The stack whose figures fill this table. Default: the device's.")
    mss_B: int = key(1460, "The largest segment.", "B", minimum=48, maximum=65_495)
    receive_window_B: int = key(65_535, "The window that it offers.", "B", minimum=48)
    server_initial_window_segments: int | None = key(
        None, "The server's first window.", "segments", minimum=1
    )
