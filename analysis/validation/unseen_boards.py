"""Each board's handshakes, predicted from its core and clock and from the other boards."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from ...data.algorithms.libraries import benchmarks, timings_of
from ...models.compute import durations
from ...planner.costs import Costs
from ...planner.device_models import OwnBenchmarks
from ...planner.network import Network
from ...planner.scenario import Scenario
from . import board_times, rw612
from .board_speeds import core_values
from .cases import Case, predict_cases, predicted
from .coverage import ranges_without
from .dataset import Dataset, Observation, Values
from .size_cases import predict_sizes

_PAPERS = {
    "efm32gg11": ("gonzalez2022", "The round trips and the window were inferred from these rows."),
    "stm32f439": ("tasopoulos2022", "Both roles."),
    "nrf52840": (
        "schoeffel2022",
        "The link's timing is fitted to these rows, and assembly stands in for the accelerator.",
    ),
}
_GIVEN = "Given the core, clock, library, certificate sizes, TCP and link."
_RELEASE = {"handshake.library": "wolfssl-5.9.4"}
_OTHER_BUILD = (
    "The library's values are the release's, in the emulator, while the board ran a development "
    "build that signs with Falcon in less time and RAM."
)


def datasets() -> list[Dataset]:
    """The RW612, and the boards of three papers."""
    described = _described("rw612", "Cortex-M33", 260) | _RELEASE
    times = rw612.time_rows(described)
    return [
        Dataset(
            "unseen-rw612-times",
            "first_reply_ms",
            rw612.SOURCE,
            times,
            predict_cases,
            note=f"{_GIVEN} {_OTHER_BUILD} The board also lacks the DSP extension, and takes "
            "about 40 ms more for each handshake than the others.",
            ranges=ranges_without("rw612"),
        ),
        Dataset(
            "unseen-rw612-times-benchmarked",
            "first_reply_ms",
            rw612.SOURCE,
            times,
            _predict_with_benchmark,
            note=f"{_GIVEN} Also given its times of single operations, as from timings_file.",
            ranges=ranges_without("rw612", benchmark=_benchmark),
        ),
        Dataset(
            "unseen-rw612-ram",
            "ram_B",
            rw612.SOURCE,
            rw612.ram_rows(described),
            predict_sizes,
            note=f"{_GIVEN} {_OTHER_BUILD} The model's steps were chosen with these rows in view.",
            ranges=ranges_without("rw612", "ram_B"),
        ),
        *_papers(),
    ]


def _described(board: str, core: str, clock_MHz: float) -> dict[str, Any]:
    """The core's preset, as it would be without ``board``."""
    return {"device.preset": None, "device.core": core, "device.clock_MHz": clock_MHz} | {
        f"device.{key}": {"value": value, "evidence": "assumed"}
        for key, value in core_values(core, clock_MHz, without=board).items()
    }


def _benchmark(scenario: Scenario) -> OwnBenchmarks:
    rows = [row for row in benchmarks() if row.platform == "rw612"]
    timings = {
        key: timing._replace(note="wolfssl")
        for key, timing in timings_of(rows, rows[0].clock_MHz).items()
        if key[1] == "small-stack"
    }
    return OwnBenchmarks(timings, scenario.catalogue)


def _predict_with_benchmark(cases: Sequence[Case], _: Values) -> list[float]:
    @cache
    def models(scenario: Scenario) -> tuple[Costs, Network]:
        return Costs(scenario, _benchmark(scenario)), Network(scenario)

    return [predicted(case, *models(case.scenario)) for case in cases]


def _papers() -> Iterator[Dataset]:
    seen = [one for one in board_times.datasets() if one.metric != "crypto_ms"]
    for board, (paper, remark) in _PAPERS.items():
        rows = [row for one in seen if one.scope["device"] == board for row in one.observations]
        yield Dataset(
            f"unseen-{board}-times",
            "handshake_ms",
            paper,
            list(_without_the_board(rows, paper)),
            predict_cases,
            note=f"{_GIVEN} Without the algorithms that only this paper timed. {remark}",
            ranges=ranges_without(board),
        )


def _without_the_board(rows: list[Observation], paper: str) -> Iterator[Observation]:
    @cache
    def costs_of(seen: Scenario) -> Costs:
        device = seen.device
        keys = _described(device.preset, device.core, device.clock_MHz)
        return Costs(seen.vary(keys | {"tcp.preset": seen.tcp.preset, "library.code": "pqm4"}))

    for row in rows:
        costs, chosen = costs_of(row.case.scenario), row.case.combination
        times = [
            one
            for operation in costs.timed(chosen).operations
            for one in durations(operation, chosen.implementation, costs.endpoints.processor)
        ]
        if all(one.time_ms and paper not in one.source for one in times):
            label = f"{row.label}, as {costs.scenario.device.role}"
            yield row._replace(label=label, case=row.case._replace(scenario=costs.scenario))
