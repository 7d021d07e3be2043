"""The ``[radio]``, ``[usage]``, ``[battery]``, ``[energy]`` and ``[budget]`` tables."""

from dataclasses import dataclass

from ..algorithms.policies import POLICIES
from .device_tables import Device
from .keys import key
from .link_tables import Network


@dataclass(frozen=True)
class Radio:
    """The device's radio."""

    preset: str = key("ethernet", "The radio whose figures fill this table.")
    link: str = key("ethernet", "The kind of link that it serves.")
    chip: str = key("", "The part.")
    sleep: str = key("psm", "How a cellular modem sleeps.", choices=("psm", "edrx"))
    release_assistance: bool = key(False, "Whether the modem asks for an early release.")
    coverage_level: int = key(0, "The cellular coverage level.", maximum=2)
    tx_dBm: float | None = key(None, "Transmit power.", "dBm", minimum=-40, maximum=33)
    rated_dBm: float | None = key(None, "The power of transmit_mA.", "dBm", minimum=-40)
    max_dBm: float | None = key(None, "The highest transmit power.", "dBm", minimum=-40)
    supply_V: float | None = key(None, "The voltage of these currents.", "V", above=0)
    transmit_mA: float | None = key(None, "Current while sending.", "mA")
    transmit_floor_mA: float | None = key(None, "The same at the lowest power.", "mA")
    receive_mA: float | None = key(None, "Current while receiving.", "mA")
    waiting_mA: float | None = key(None, "Current while connected and idle.", "mA")
    peak_mA: float | None = key(None, "The highest pulse.", "mA")
    air_up_kbps: float | None = key(None, "Rate on the air while sending.", "kbit/s", above=0)
    air_down_kbps: float | None = key(None, "The same while receiving.", "kbit/s", above=0)
    packet_overhead_B: float = key(0.0, "What the link adds to a packet.", "B")
    wake_mJ: float = key(0.0, "Energy to wake and connect.", "mJ")
    tail_s: float = key(0.0, "How long it stays connected afterwards.", "s")
    tail_mA: float = key(0.0, "Current during that time.", "mA")
    sleep_uA: float | None = key(None, "Current while asleep.", "µA")
    edrx_uA: float | None = key(None, "Mean current in eDRX.", "µA")


@dataclass(frozen=True)
class Usage:
    """How the product uses its connection."""

    reports_per_day: float = key(6.0, "Connections a day.", above=0)
    payload_B: int = key(300, "Data of one report.", "B")
    price_per_MB: float | None = key(None, "The price of data.")
    full_handshake_every: int = key(1, "Reports for each full handshake.", minimum=1)
    years: float = key(10.0, "The product's life.", "years", above=0)


@dataclass(frozen=True)
class Battery:
    """The cell."""

    preset: str = key("ls33600", "The cell whose figures fill this table.")
    capacity_mAh: float | None = key(None, "Rated capacity.", "mAh", above=0)
    voltage_V: float | None = key(None, "Nominal voltage.", "V", above=0)
    usable_pct: float = key(70.0, "The share that can be drawn.", "%", above=0, maximum=100)
    self_discharge_pct_per_year: float = key(1.0, "Capacity lost a year.", "%", maximum=100)
    max_continuous_mA: float | None = key(None, "The highest steady current.", "mA")
    max_pulse_mA: float | None = key(None, "The highest pulse.", "mA")
    shelf_life_years: float | None = key(None, "How long it keeps.", "years")


@dataclass(frozen=True)
class Energy:
    """A measurement that replaces the energy model."""

    handshake_mJ: float | None = key(None, "Measured energy of a handshake.", "mJ")


@dataclass(frozen=True)
class Budget:
    """The product's limits."""

    ram_KiB: float | None = key(None, "RAM for TLS.", "KiB", above=0)
    flash_KiB: float | None = key(None, "Flash for TLS.", "KiB", above=0)
    handshake_s: float | None = key(None, "Connect and handshake, 95th percentile.", "s", above=0)
    battery_years: float | None = key(None, "The shortest battery life.", "years", above=0)
    data_MB: float | None = key(None, "IP bytes both ways over the life.", "MB", above=0)
    policy: str = key("secure", "Which algorithms are allowed.", choices=tuple(POLICIES))
    min_level: int | None = key(None, "NIST level of the weakest part.", maximum=5)


def default_radio(device: Device, network: Network) -> str:
    """The radio preset where ``[radio]`` names none."""
    radios = {"nb-iot": "nrf9160-nb-iot", "lte-m": "nrf9160-lte-m", "ble": "nrf52840-ble"}
    return radios.get(network.preset, "ethernet")
