"""The error of each kind of evidence for a CPU time, on boards that were left out."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ...data.algorithms import bundled_catalogue
from ...data.algorithms.libraries import Benchmark, benchmarks, timings_of
from ...models.compute import Processor, operation_ms
from ...models.wire import Operation
from ...planner.device_models import OwnBenchmarks, device_processor
from ...planner.scenario import Scenario, load_scenario
from .board_speeds import core_factor, overheads, speeds, typical, typical_overheads
from .dataset import Dataset, Observation, Values

_SOURCE = "wolfssl-boards; frauschi2026"
_RELEASE = "wolfssl-5.9.4"
_TYPICAL_HANDSHAKES_B = (2000, 7500, 14_000, 25_000)
_ProcessorFor = Callable[[Benchmark], Processor]


def datasets() -> list[Dataset]:
    """Single operations of wolfSSL on six boards, and the fixed costs of three."""
    rows = benchmarks()
    with_peers = [row for row in rows if core_factor(row.core, row.platform)]
    return [
        _dataset("same-core", with_peers, _same_core, "From the other boards with its core."),
        _dataset(
            "other-core",
            [row for row in rows if row.core != "Cortex-M0+"],
            _other_core,
            "From the boards with another core, the Cortex-M0+ aside.",
        ),
        _dataset("pqm4", with_peers, _pqm4, "From the catalogue's cycles of other code."),
        _dataset(
            "own-scaled",
            with_peers,
            _own_scaled,
            "From the board's times of the other algorithms, as from timings_file.",
        ),
        Dataset(
            "overheads-other-board",
            "cycles",
            "gonzalez2022; tasopoulos2022; frauschi2026",
            list(_overhead_rows()),
            lambda cases, _: [_cycles(typical_overheads(board), size_B) for board, size_B in cases],
            note="A board's fitted cost of a handshake and its bytes, at four sizes, from the "
            "other two boards.",
        ),
    ]


def _dataset(
    kind: str, rows: Sequence[Benchmark], processor_for: _ProcessorFor, note: str
) -> Dataset:
    def predict(cases: Sequence[Benchmark], _: Values) -> list[float]:
        return [_time_ms(row, processor_for(row)) for row in cases]

    observations = [
        Observation(
            " ".join(
                filter(None, (row.platform, row.algorithm, row.implementation, row.operation))
            ),
            row.time_ms,
            row,
            row.platform,
        )
        for row in rows
    ]
    return Dataset(f"operations-{kind}", "time_ms", _SOURCE, observations, predict, note=note)


def _time_ms(row: Benchmark, processor: Processor) -> float:
    name = "decaps" if row.operation == "agree" else row.operation
    operation = Operation(bundled_catalogue()[row.algorithm], name)
    return operation_ms(operation, row.implementation or "fast", processor) or 0.0


@cache
def _scenario(core: str, clock_MHz: float, cycle_factor: float | None, code: str) -> Scenario:
    device = {"core": core, "clock_MHz": clock_MHz, "cycle_factor": cycle_factor}
    return load_scenario({"device": device, "library": {"code": code}})


def _unseen(row: Benchmark, code: str) -> Scenario:
    return _scenario(row.core, row.clock_MHz, core_factor(row.core, row.platform), code)


def _same_core(row: Benchmark) -> Processor:
    return device_processor(_unseen(row, _RELEASE))


def _pqm4(row: Benchmark) -> Processor:
    return device_processor(_unseen(row, "pqm4"))


def _other_core(row: Benchmark) -> Processor:
    others = [one for one in speeds().values() if one.core not in (row.core, "Cortex-M0+")]
    factor = typical(one.cycle_factor for one in others)
    return device_processor(_scenario(row.core, row.clock_MHz, factor, _RELEASE))


def _own_scaled(row: Benchmark) -> Processor:
    scenario = _unseen(row, _RELEASE)
    rest = [
        one
        for one in benchmarks()
        if one.platform == row.platform and one.algorithm != row.algorithm
    ]
    timings = {
        key: timing._replace(note="wolfssl")
        for key, timing in timings_of(rest, row.clock_MHz).items()
    }
    return device_processor(scenario, OwnBenchmarks(timings, scenario.catalogue))


def _cycles(costs: tuple[float, float], size_B: int) -> float:
    of_handshake, of_byte = costs
    return of_handshake + of_byte * size_B


def _overhead_rows() -> Iterator[Observation]:
    for board, costs in overheads().items():
        for size_B in _TYPICAL_HANDSHAKES_B:
            label = f"{board}, {size_B:,} B"
            yield Observation(label, round(_cycles(costs, size_B)), (board, size_B), board)
