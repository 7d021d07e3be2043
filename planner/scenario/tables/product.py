"""``[usage]``, ``[battery]``, ``[energy]`` and ``[budget]``: the product's life and limits."""

from collections.abc import Iterator
from dataclasses import dataclass

from ....data.algorithms.policies import POLICIES
from ....models.applications import APPLICATIONS
from ....models.battery import SECONDS_PER_DAY
from ..keys import Known, Problem, Table, key

_MOST_B = 10_000_000


@dataclass(frozen=True)
class Usage(Table):
    """``[usage]``: a report is one request and its reply."""

    reports_per_day: float = key(6.0, "Reports a day.", minimum=1e-6, maximum=10_000_000)
    payload_B: int = key(300, "What the client sends in a report.", maximum=_MOST_B)
    price_per_MB: float = key(0.02, "Price of data, in any currency.")
    full_handshake_every: int = key(1, "Resumption: one handshake in N is full.", minimum=1)
    years: float = key(10.0, "The life over which energy and data are counted.", above=0)
    session: str = key(
        "per-report", "Opened for each report, or kept open.", choices=("per-report", "kept")
    )
    reconnects_per_day: float = key(0.0, "Kept sessions lost, other than to the NAT.")
    keep_alive_s: float = key(0.0, "Idle time before a keep-alive. 0: none.")
    application: str = key("none", "Adds its framing.", choices=tuple(APPLICATIONS))
    reply_B: int = key(64, "What the server answers. 0: only any ACK.", maximum=_MOST_B)
    topic_B: int = key(16, "The MQTT topic or CoAP path.", maximum=255)

    @property
    def keeps_session(self) -> bool:
        """Whether a session stays open between reports."""
        return self.session == "kept"

    @property
    def report_interval_s(self) -> float:
        """From one report's start to the next."""
        return SECONDS_PER_DAY / self.reports_per_day

    def problems(self, known: Known) -> Iterator[Problem]:
        if 0 < self.keep_alive_s < 1:
            yield "keep_alive_s", "the period is under a second", "Give seconds, or 0 for none."


@dataclass(frozen=True)
class Battery(Table):
    """``[battery]``: the device's battery."""

    preset_kind = "batteries"

    preset: str = key("ls33600", "Battery preset, or mains.")
    cells: int = key(1, "Cells in parallel.", minimum=1)
    capacity_mAh: float | None = key(None, "A cell's nominal capacity.", above=0)
    voltage_V: float = key(3.6, "Nominal voltage.", above=0)
    usable_pct: float = key(70.0, "Capacity after cold, ageing and cut-off.", above=0, maximum=100)
    self_discharge_pct_per_year: float = key(1.0, "Nominal capacity lost a year.", maximum=100)
    max_pulse_mA: float | None = key(None, "A cell's highest pulse.", above=0)
    max_continuous_mA: float | None = key(None, "A cell's highest steady current.", above=0)
    shelf_life_years: float | None = key(None, "A cell's shelf life.", above=0)


_MEASUREMENTS = ("handshake_mJ", "report_mJ", "trace", "campaign")


@dataclass(frozen=True)
class Energy(Table):
    """``[energy]``: a measured energy that replaces the modelled one."""

    handshake_mJ: float | None = key(None, "A full handshake, without waking and tail.", above=0)
    report_mJ: float | None = key(None, "A mean report, from sleep to sleep.", above=0)
    trace: str | None = key(None, "A power trace file.", names_file=True)
    campaign: str | None = key(None, "An ingested campaign of power traces.")
    covers: str | None = key(
        None, "What a trace's event spans. Default: handshake.", choices=("handshake", "report")
    )
    supply_V: float | None = key(None, "Voltage of a current-only trace.", above=0, maximum=100)
    marker: str | None = key(None, "Pin that is high during an event, such as D0.")
    threshold_mA: float | None = key(None, "Without a marker: an event's least current.", above=0)
    merge_gap_s: float | None = key(None, "Longest pause within an event.")

    @property
    def given(self) -> list[str]:
        """The keys that hold a measurement."""
        return [name for name in _MEASUREMENTS if getattr(self, name) is not None]

    def problems(self, known: Known) -> Iterator[Problem]:
        given = self.given
        if len(given) > 1 and given != ["handshake_mJ", "report_mJ"]:
            yield given[-1], f"cannot be used with {given[0]}", "Keep one of the two."
        for name in ("covers", "supply_V"):
            if getattr(self, name) is not None and self.trace is None and self.campaign is None:
                yield name, "describes a trace or a campaign", "Name one, or remove the key."
        for name in ("marker", "threshold_mA", "merge_gap_s"):
            if getattr(self, name) is not None and self.trace is None:
                yield name, "describes a trace", "Name one, or remove the key."
        if self.marker is not None and self.threshold_mA is not None:
            yield "threshold_mA", "cannot be used with marker", "Keep one of the two."


@dataclass(frozen=True)
class Budget(Table):
    """``[budget]``: the product's limits. One that is left out does not apply."""

    ram_KiB: float | None = key(None, "Most RAM for TLS.", above=0)
    flash_KiB: float | None = key(None, "Most flash for TLS.", above=0)
    handshake_s: float | None = key(None, "Longest connect and handshake (p95).", above=0)
    battery_years: float | None = key(None, "Shortest battery life.", above=0)
    data_MB: float | None = key(None, "Most IP data, both ways, over usage.years.", above=0)
    boot_s: float | None = key(None, "Longest check of the firmware at boot.", above=0)
    bootloader_KiB: float | None = key(None, "Most flash for the bootloader.", above=0)
    policy: str = key("secure", "Allowed algorithms.", choices=tuple(POLICIES))
    post_quantum: str = key(
        "all", "With key-exchange, signatures may stay classical.", choices=("all", "key-exchange")
    )
    min_level: int = key(1, "Lowest NIST level; 0 allows classical algorithms.", maximum=5)
