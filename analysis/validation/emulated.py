"""The bundled campaign of the reference firmware, as rows of a data set.

The model is given what a build is known by before it meets a network: its certificates' sizes
and its instruction counts. It has to find the bytes, and all the waiting and overlap.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from ...data.algorithms import Timing
from ...data.algorithms.types import POSITION
from ...data.bundled import bundled_path
from ...data.campaign import FILE_NAME
from ...data.evidence import Grade
from ...data.toml_file import read_toml
from ...ingest import records, serial_log
from ...planner.device_models import OwnBenchmarks
from ...planner.scenario import Scenario
from ..labels import LABELLED_PARTS

CAMPAIGN = "qemu-cortex-m4"
_CHAINS = ("server_chain_B", "client_chain_B")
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


def rows() -> Iterator[dict[str, Any]]:
    """Each build on each link, with the means of the metrics that its runs logged."""
    folder = bundled_path("firmware-logs", CAMPAIGN)
    manifest = read_toml(folder / FILE_NAME).data
    logged, instruction_ms = _mean_metrics(folder), manifest["instruction_ns"] / 1e6
    for build in manifest["builds"]:
        labels = {key: build.get(key) for key in LABELLED_PARTS}
        keys = {f"handshake.{key}": value for key, value in labels.items() if value}
        keys |= {f"handshake.{key}": tuple(build[key]) for key in _CHAINS if key in build}
        keys |= {f"tcp.{key}": manifest["tcp"][key] for key in _TCP_KEYS}
        for network, link in manifest["links"].items():
            means = logged[records.RunLabels(**labels, network=network)]
            operations_ms = {
                name: means[metric] * instruction_ms
                for name in _OPERATIONS
                if (metric := f"instructions_op_{name}") in means
            }
            # What is counted outside the operations is spread evenly over the bytes.
            other_ms = means["instructions_handshake"] * instruction_ms - sum(
                operations_ms.values()
            )
            yield {
                "label": f"{' / '.join(filter(None, labels.values()))} on {network}",
                **keys,
                **{f"network.{key}": value for key, value in link.items()},
                "device.byte_us": 1000 * other_ms / (means["bytes_send"] + means["bytes_received"]),
                "benchmarks": partial(_benchmarks, build, operations_ms),
                **dict.fromkeys(("request_B", "reply_B"), _LINE_B),
                **means,
            }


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


def _benchmarks(
    build: Mapping[str, Any], operations_ms: Mapping[str, float], scenario: Scenario
) -> OwnBenchmarks:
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
    return OwnBenchmarks(timings, scenario.catalogue)
