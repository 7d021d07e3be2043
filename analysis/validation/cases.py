"""Predicts a row of a bundled data set, with the evaluator that answers ``predict``."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from ...data.combination import Combination
from ...data.errors import InputError
from ...models.compute import operation_ms
from ...models.memory import workspace
from ...models.protocols import PROTOCOLS
from ...models.transports.types import SHORT_MESSAGE_B, Outcome
from ...models.wire import Operation
from ...models.wire.messages import HEADER_B
from ...planner.boot import Boot
from ...planner.costs import Costs
from ...planner.device_models import OwnBenchmarks
from ...planner.evaluator import Evaluator
from ...planner.fields import VALUES
from ...planner.prediction import Predictor
from ...planner.ranges.cpu import CpuUncertainty
from ...planner.ranges.link import TIMES
from ...planner.scenario import Scenario
from .dataset import Values

Benchmarks = Callable[[Scenario], OwnBenchmarks]

_LINK_INPUTS = ("rtt_ms", "down_kbps", "up_kbps", "loss_pct")
_WHOLE_BYTES = ("client_hello_B", "certificate_request_B", "certificate_overhead_B")
_OF_A_LIFETIME = [name for name in VALUES if name.endswith(("J", "MB", "_years"))]


@dataclass(frozen=True)
class Case:
    """What a row asks for. Cases that share a ``scenario`` object share their work."""

    scenario: Scenario
    combination: Combination
    fields: Sequence[str]
    """The prediction is the sum of these."""
    row: Mapping[str, Any]
    plus: float = 0.0
    """What the source counts beyond the fields."""
    benchmarks: Benchmarks | None = None

    def evaluator(self, values: Values | None = None) -> Evaluator:
        """With these constants in place of the presets' own."""
        return _evaluator(self.scenario, self.benchmarks, tuple((values or {}).items()))

    def inputs(self) -> dict[str, float]:
        """The size and the link that it tests. Their extremes are the validated range."""
        evaluator, found = self.evaluator(), {}
        if "operations" not in self.row and "size_B" not in self.row:
            handshake = evaluator.costs.handshake(self.combination)
            found["total_B"] = float(handshake.up_B + handshake.down_B)
        if self.fields[0] in (*TIMES, "client_finished_ms"):
            found |= {name: getattr(evaluator.link, name) for name in _LINK_INPUTS}
        return found

    def range(self, left_out: str) -> list[float]:
        """The range that ``predict`` gives, from the errors on boards other than ``left_out``."""
        (field,) = self.fields
        if field == "operation_ms":
            return _operation_range_ms(self.evaluator(), self)
        ranges = _predictor(self.evaluator(), left_out).predict(self.combination).range
        if field == "client_finished_ms":
            return list(map(max, ranges["ready_ms"], ranges["authenticated_ms"]))
        return ranges[field]


def predict_cases(cases: Sequence[Case], values: Values) -> list[float]:
    """Each case's value, with the constants in place of its presets' own.

    The wire model counts whole bytes, which would leave a fit no slope to follow. So a constant
    that lies between two whole numbers is interpolated.
    """
    fractions = {key: value % 1 for key, value in values.items() if key.key in _WHOLE_BYTES}
    whole = {key: value - fractions.get(key, 0) for key, value in values.items()}
    predicted = below = [_predict(case, whole) for case in cases]
    for key, fraction in fractions.items():
        above = [_predict(case, whole | {key: whole[key] + 1}) for case in cases]
        steps = zip(predicted, below, above, strict=True)
        predicted = [size + fraction * (high - low) for size, low, high in steps]
    return predicted


@lru_cache(maxsize=256)
def _evaluator(
    scenario: Scenario, benchmarks: Benchmarks | None, values: tuple[Any, ...]
) -> Evaluator:
    varied = scenario.vary({key.path: value for key, value in values}) if values else scenario
    return Evaluator(varied, own=benchmarks(varied) if benchmarks else None)


@lru_cache(maxsize=64)
def _predictor(evaluator: Evaluator, left_out: str = "") -> Predictor:
    return Predictor(evaluator.scenario, own=evaluator.own, left_out=left_out)


def _predict(case: Case, values: Values) -> float:
    evaluator, total = case.evaluator(values), case.plus
    for field in case.fields:
        if (value := _value(evaluator, case, field)) is None:
            raise InputError(
                f"the model has no {field} for {', '.join(case.combination.algorithms)}",
                "Leave the row out, or add the missing values to the catalogue.",
            )
        total += value
    return total


def _value(evaluator: Evaluator, case: Case, field: str) -> float | None:
    if field in _OTHER_FIELDS:
        return _OTHER_FIELDS[field](evaluator, case)
    if field in _OF_A_LIFETIME:
        value: float | None = getattr(_predictor(evaluator).estimate(case.combination), field)
        return value
    if hasattr(Outcome, field):
        sizes_B = (int(case.row.get(name, SHORT_MESSAGE_B)) for name in ("request_B", "reply_B"))
        outcome = evaluator.outcome(case.combination, *sizes_B)
        return outcome and float(getattr(outcome, field))
    return evaluator.value(case.combination, field)


def _ram_B(evaluator: Evaluator, case: Case) -> float | None:
    """Not rounded, so that a fit can follow its slope."""
    footprint = evaluator.costs.full(case.combination).footprint
    return footprint.heap_B and footprint.stack_B and footprint.heap_B + footprint.stack_B


def _leaf_B(evaluator: Evaluator, case: Case) -> float | None:
    chain = evaluator.costs.setup(case.combination).server
    return chain.leaf.size_B if chain else None


def _message_B(evaluator: Evaluator, case: Case) -> float:
    """The body of the handshake message that the row names."""
    flights = evaluator.costs.handshake(case.combination).flights
    sizes_B = {one.name: one.body_B - HEADER_B for flight in flights for one in flight}
    return sizes_B[case.row["message"]]


def _public_key_bytes_B(evaluator: Evaluator, case: Case) -> float:
    keys_B, ciphertexts_B, signatures_B, _, _ = evaluator.costs.handshake(case.combination).parts
    return keys_B + ciphertexts_B + signatures_B


def _udp_B(evaluator: Evaluator, case: Case) -> float:
    """The handshake with its retransmissions, and one request and reply."""
    protocol, framing = PROTOCOLS[case.combination.protocol], evaluator.costs.framing
    parts = ("up_B", "down_B", "retransmitted_B")
    return (
        sum(evaluator.value(case.combination, part) or 0 for part in parts)
        + protocol.request_B(int(case.row["request_payload_B"]), framing)
        + protocol.reply_B(int(case.row["reply_payload_B"]), framing)
    )


def _operations(evaluator: Evaluator, cell: str) -> list[Operation]:
    """From a cell such as ``ML-KEM-768:keygen ML-KEM-768:decaps``."""
    pairs = (one.split(":") for one in cell.split())
    return [Operation(evaluator.costs.catalogue[name], verb) for name, verb in pairs]


def _added_code_B(evaluator: Evaluator, case: Case) -> float | None:
    """What ``operations`` add to an image with ``base_operations``, or else with SHA-3 alone."""
    library, implementation = evaluator.costs.library, case.combination.implementation
    before_B, after_B = (
        workspace(_operations(evaluator, case.row.get(name, "")), implementation, library).code_B
        for name in ("base_operations", "operations")
    )
    return after_B and after_B - (before_B or library.keccak_flash_B)


@lru_cache(maxsize=256)
def _costs_without(evaluator: Evaluator, board: str, cycle_factor: float) -> Costs:
    """The row's board gives nothing to the speeds of cores, builds and accelerators."""
    speed = {"device.cycle_factor": {"value": cycle_factor, "evidence": "assumed"}}
    return Costs(evaluator.scenario.vary(speed), evaluator.own, left_out=board)


def _operation_ms(evaluator: Evaluator, case: Case) -> float | None:
    (operation,) = _operations(evaluator, case.row["operations"])
    costs = _costs_without(evaluator, case.row["group"], case.row["cycle_factor"])
    return operation_ms(operation, case.combination.implementation, costs.device.processor)


_cpu_uncertainty = lru_cache(maxsize=256)(CpuUncertainty)


def _operation_range_ms(evaluator: Evaluator, case: Case) -> list[float]:
    (operation,), board = _operations(evaluator, case.row["operations"]), case.row["group"]
    cpu = _cpu_uncertainty(_costs_without(evaluator, board, case.row["cycle_factor"]), board)
    below_ms, above_ms = cpu.of_operation(operation, case.combination.implementation)
    time_ms = _operation_ms(evaluator, case) or 0.0
    return [time_ms - below_ms, time_ms + above_ms]


def _overhead_cycles(evaluator: Evaluator, case: Case) -> float:
    """The cost of a handshake of ``size_B`` beyond its operations, at a ``cycle_factor`` of 1."""
    device, size_B = evaluator.scenario.device, int(case.row["size_B"])
    time_us = 1000 * device.handshake_overhead_ms + device.byte_us * size_B
    return time_us * device.clock_MHz / device.cycle_factor


def _with_a_slow_peer(field: str, evaluator: Evaluator, case: Case) -> float | None:
    """The server is the same microcontroller, so its computing delays the handshake."""
    scenario = evaluator.scenario
    delay_ms = Costs(scenario.vary({"device.role": "server"})).timed(case.combination).crypto_ms
    delayed = Evaluator(scenario.vary({"network.server_delay_ms": delay_ms}))
    return _value(delayed, case, field)


def _of_the_bootloader(evaluator: Evaluator, case: Case) -> float | None:
    value: float | None = Boot(evaluator.scenario).values.get(case.fields[0])
    return value


_OTHER_FIELDS: dict[str, Callable[[Evaluator, Case], float | None]] = {
    "ram_B": _ram_B,
    "two_devices_ms": partial(_with_a_slow_peer, "client_finished_ms"),
    "two_devices_mJ": partial(_with_a_slow_peer, "handshake_mJ"),
    "leaf_B": _leaf_B,
    "message_B": _message_B,
    "public_key_bytes_B": _public_key_bytes_B,
    "udp_B": _udp_B,
    "added_code_B": _added_code_B,
    "operation_ms": _operation_ms,
    "overhead_cycles": _overhead_cycles,
    **dict.fromkeys(("verify_ms", "bootloader_B", "update_header_B"), _of_the_bootloader),
}
"""What sources measured that is not a field of the evaluator or of a prediction."""
