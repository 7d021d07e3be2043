"""A prediction. Each output field is declared here once, with its unit and description."""

from dataclasses import dataclass, field, fields
from typing import Any

from ..data.combination import Combination
from ..data.notice import Notice

_PARTS = ("protocol", "kex", "auth", "client_auth", "ca", "implementation")


def _value(unit: str, description: str) -> Any:
    """A predicted number, which is None where it cannot be known."""
    return field(default=None, metadata={"unit": unit, "description": description})


def _about(description: str, **default: Any) -> Any:
    return field(metadata={"description": description}, **default or {"default": None})


@dataclass
class Prediction:
    """What one combination costs in one scenario. Each stage of the predictor fills its fields."""

    combination: Combination
    up_B: int = _value("B", "TLS bytes from the client")
    down_B: int = _value("B", "TLS bytes to the client")
    connect_ms: float | None = _value("ms", "The transport's connect")
    ready_ms: float | None = _value("ms", "From connected until the client may send")
    authenticated_ms: float | None = _value(
        "ms", "From connected until the server is authenticated"
    )
    finished_ms: float | None = _value("ms", "From connected until both ends are done")
    response_ms: float | None = _value("ms", "From connected until the first reply")
    total_p50_ms: float | None = _value(
        "ms", "Connect and ready (a server: finished) under loss, median"
    )
    total_p95_ms: float | None = _value("ms", "The same, 95th percentile")
    crypto_ms: float | None = _value("ms", "Public-key operations on the device")
    ram_B: int | None = _value("B", "RAM for TLS")
    flash_B: int | None = _value("B", "Flash for TLS, with keys and certificates")
    handshake_mJ: float | None = _value("mJ", "Energy of a full handshake")
    report_mJ: float | None = _value("mJ", "Energy of a mean report")
    battery_years: float | None = _value("years", "Battery life")
    battery_driver: str | None = _about("The assumed input that moves battery life most")
    data_MB: float | None = _value("MB", "IP data over the product's life")
    data_cost: float | None = _value("", "The price of that data")
    passes: bool = _about("Whether it meets every limit and has no obstacle")
    binding_limit: str | None = _about("The limit with the least margin")
    outcome: str = _about("`passes`, `too close`, `fails` or `unknown`")
    margin_pct: float | None = _about("The margin on the binding limit, negative past it")
    margins_pct: dict[str, float | None] = _about("The margin on each limit")
    too_close: list[str] = _about("The limits that lie inside their value's range")
    evidence: dict[str, str] = _about("Each value's grade")
    measurements: list[dict[str, Any]] = _about(
        "The papers' and the store's results for this combination", default_factory=list
    )
    obstacles: list[Notice] = _about("Why it cannot work as set up, whatever the limits")
    warnings: list[Notice] = _about("What to know before trusting it, and why a value is missing")
    available: bool | None = _about("Whether a release of the library can do this handshake")
    server_support: str = _about(
        "What the server needs for it: `default`, `setting`, `rebuild`, `no` or `unknown`"
    )
    agreed_kex: str | None = _about("The key exchange that results; empty if the server refuses")
    library: str = _about("The library that the row was costed on")
    handshakes_per_day: float = _value("", "Handshakes a day, full and resumed")
    energy_J: float | None = _value("J", "Energy over the product's life")
    handshakes_J: float | None = _value("J", "Of that, opening and closing sessions")
    reports_J: float | None = _value("J", "Of that, reports, with waking and tail")
    keep_alives_J: float | None = _value("J", "Of that, keep-alives, with waking and tail")
    sleep_J: float | None = _value("J", "Of that, sleep")
    self_discharge_J: float | None = _value("J", "Of that, self-discharge")
    handshakes_MB: float | None = _value("MB", "Of data_MB, opening and closing sessions")
    reports_MB: float | None = _value("MB", "Of data_MB, reports")
    keep_alives_MB: float | None = _value("MB", "Of data_MB, keep-alives")
    updates_J: float | None = _value("J", "Of energy_J, downloading firmware updates")
    updates_MB: float | None = _value("MB", "Of data_MB, downloading firmware updates")
    update_signature: str | None = _about("What signs the firmware, with `[update]`")
    update_signature_B: int | None = _value("B", "The firmware's signature")
    update_header_B: int | None = _value("B", "What signing adds to an image")
    verify_ms: float | None = _value("ms", "Verifying the firmware's signature")
    boot_ms: float | None = _value("ms", "That, and hashing the image")
    bootloader_B: int | None = _value("B", "The bootloader's flash")
    boot_ram_B: int | None = _value("B", "The bootloader's RAM")
    retransmitted_B: int | None = _value("B", "What a full handshake sends again even without loss")
    range: dict[str, list[float]] = _about("Where each true value should lie, nine times in ten")
    measure_next: Notice | None = _about("The measurement that would narrow the binding limit most")

    def row(self) -> dict[str, Any]:
        """The output fields. Rows share ``evidence``: do not change it."""
        parts = self.combination
        row = {name: getattr(parts, name) for name in _PARTS} | vars(self)
        del row["combination"]
        row["credential"] = parts.credential
        row["client_ca"] = parts.client_ca or (parts.client_auth and parts.ca)
        return row


DECLARED = {one.name: one.metadata for one in fields(Prediction) if one.metadata}
VALUES = {name: about["description"] for name, about in DECLARED.items() if "unit" in about}
"""The predicted numbers, with their descriptions."""
OF_THE_BOOTLOADER = (
    *("update_signature_B", "update_header_B", "verify_ms", "boot_ms"),
    *("bootloader_B", "boot_ram_B"),
)
