"""The bundled campaign of the reference firmware. Nothing is fitted to it.

The model is given what a build is known by before it meets a network: its certificates' sizes
and its instruction counts. It has to find the bytes, and all the waiting and overlap.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from ...data.algorithms import Timing
from ...data.algorithms.types import POSITION
from ...data.bundled import bundled_path
from ...data.campaign import FILE_NAME, load_campaign_settings
from ...data.evidence import Grade
from ...ingest import records, serial_log
from ...planner.costs import Costs
from ...planner.device_models import OwnBenchmarks
from ...planner.network import Network
from ...planner.scenario import Combination, Scenario, load_scenario
from ..labels import combination_label
from .cases import Case, combination_of, observation
from .dataset import Dataset, Observation, Values

CAMPAIGN = "qemu-cortex-m4"
_PRESETS = {"library": "reference-firmware", "tcp": "smoltcp"}
_LABELS = ("protocol", "kex", "auth", "ca", "client_auth")
_TCP_KEYS = ("mss_B", "receive_window_B", "send_buffer_B")
_LINE_B = 40
"""The firmware's request, and the reply, in its record."""
_OPERATIONS = {
    "kex_keygen": ("kex", "keygen"),
    "kex_decapsulate": ("kex", "decaps"),
    "ca_verify": ("ca", "verify"),
    "auth_verify": ("auth", "verify"),
    "auth_encapsulate": ("auth", "encaps"),
    "client_sign": ("client_auth", "sign"),
    "client_decapsulate": ("client_auth", "decaps"),
}
_BYTES = {"up_B": "bytes_send", "down_B": "bytes_received"}
_TIMES = {
    "connect_ms": "tcp_connect_ms",
    "ready_ms": "ready_ms",
    "authenticated_ms": "handshake_ms",
    "response_ms": "response_ms",
}
_BYTES_NOTE = "Given the certificates' DER sizes. Falcon and ECDSA signatures vary by a few bytes."
_TIMES_NOTE = (
    "Given each row's instruction counts, so it tests the network and not the compute model. "
    "Linux's probe after a repeated SYN-ACK was modelled with these rows in view."
)


class _Cell(NamedTuple):
    """One combination on one link: the means of its runs, and what the model is given."""

    label: str
    scenario: Scenario
    combination: Combination
    means: Mapping[str, float]
    timings: Mapping[tuple[str, str], Timing]


def datasets() -> list[Dataset]:
    """The bytes each way, and the four times."""
    cells = list(_cells(bundled_path("firmware-logs", CAMPAIGN)))
    return [
        Dataset(
            f"{CAMPAIGN}-{kind}",
            field,
            f"firmware-logs/{CAMPAIGN}",
            [_observation(cell, field, metric) for cell in cells],
            _predict,
            # The reply waits until both ends are done, so its error bears on that moment too.
            fields=(field, "finished_ms") if field == "response_ms" else (field,),
            evidence=Grade.EMULATED,
            note=note,
            scope=_PRESETS,
        )
        for kind, metrics, note in (("bytes", _BYTES, _BYTES_NOTE), ("times", _TIMES, _TIMES_NOTE))
        for field, metric in metrics.items()
    ]


def _observation(cell: _Cell, field: str, metric: str) -> Observation:
    case = Case(cell.scenario, cell.combination, field)
    return observation(cell.label, cell.means[metric], case)._replace(case=(cell, field))


def _predict(cases: Sequence[tuple[_Cell, str]], _: Values) -> list[float]:
    return [_value(cell, field) for cell, field in cases]


def _value(cell: _Cell, field: str) -> float:
    costs = Costs(cell.scenario, OwnBenchmarks(cell.timings, cell.scenario.catalogue))
    timed = costs.timed(cell.combination)
    if field in _BYTES:
        return float(getattr(timed, field))
    assert timed.conversation, "the log times every operation"
    transport = Network(cell.scenario).transport(cell.combination.protocol)
    outcome = transport.run(timed.conversation, _LINE_B, _LINE_B)
    return float(getattr(outcome, field))


def _cells(folder: Path) -> Iterator[_Cell]:
    manifest = load_campaign_settings(folder / FILE_NAME).values
    means = _mean_metrics(folder)
    for build in manifest["builds"]:
        labels = {key: build.get(key) for key in _LABELS}
        for network in manifest["links"]:
            yield _cell(
                manifest, build, network, means[records.RunLabels(**labels, network=network)]
            )


def _mean_metrics(folder: Path) -> dict[records.RunLabels, dict[str, float]]:
    values: dict[records.RunLabels, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("logs/*/*.log")):
        for run in serial_log.read(path.read_text(encoding="utf-8"), path.name).runs:
            for metric, value, *_ in run.measurements:
                if run.status == "ok" and value is not None:
                    values[run.combination][metric].append(value)
    return {
        combination: {metric: fmean(samples) for metric, samples in metrics.items()}
        for combination, metrics in values.items()
    }


def _cell(
    manifest: Mapping[str, Any], build: Mapping[str, Any], network: str, means: Mapping[str, float]
) -> _Cell:
    instruction_ms = manifest["instruction_ns"] / 1e6
    operations_ms = {
        name: means[metric] * instruction_ms
        for name in _OPERATIONS
        if (metric := f"instructions_op_{name}") in means
    }
    other_ms = means["instructions_handshake"] * instruction_ms - sum(operations_ms.values())
    chains = {key: build[key] for key in ("server_chain_B", "client_chain_B") if key in build}
    scenario = load_scenario(
        {
            "handshake": {"library": _PRESETS["library"], **chains},
            "network": manifest["links"][network],
            "tcp": {"preset": _PRESETS["tcp"], **{key: manifest["tcp"][key] for key in _TCP_KEYS}},
            # What is counted outside the operations is spread evenly over the bytes.
            "device": {
                "byte_us": 1000 * other_ms / (means["bytes_send"] + means["bytes_received"]),
                "handshake_overhead_ms": 0,
                "packet_ms": 0,
            },
        }
    )
    names = [build[key] for key in _LABELS if key in build]
    combination = combination_of(scenario, *names)
    label = f"{combination_label(combination._asdict())} on {network}"
    return _Cell(label, scenario, combination, means, _timings(scenario, build, operations_ms))


def _timings(
    scenario: Scenario, build: Mapping[str, Any], operations_ms: Mapping[str, float]
) -> dict[tuple[str, str], Timing]:
    """An algorithm in two roles gets their mean, and a hybrid's parts an equal share each."""
    samples: dict[str, list[list[float]]] = defaultdict(lambda: [[], [], []])
    for name, time_ms in operations_ms.items():
        role, operation = _OPERATIONS[name]
        parts = scenario.catalogue.get(build[role]).components
        for part in parts:
            samples[part.name][POSITION[operation]].append(time_ms / len(parts))
    timings = {}
    for algorithm, times_ms in samples.items():
        first, second, third = (fmean(each) if each else None for each in times_ms)
        timings[algorithm, "fast"] = Timing((first, second, third), Grade.EMULATED, CAMPAIGN)
    return timings
