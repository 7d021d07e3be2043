"""Time, RAM and flash of wolfSSL on an NXP RW612."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from ...models.memory import workspace
from ...models.wire import Operation
from ...planner.costs import Costs
from ...planner.scenario import Combination, Scenario, load_scenario
from .board_times import TIME_FIELDS
from .cases import Case, observation, predict_cases
from .dataset import Constant, Dataset, Observation, read_rows
from .size_cases import Measure, SizeCase, library_constants, predict_sizes, ram_B, size_observation

SOURCE = "frauschi2026"
BOARD = {"device.preset": "rw612"}
_HELD_OUT_BY = "each pair of key exchange and signature"
_ETHERNET_RTT_MS = 0.5
_BUFFER_B = 32_768
_BUILDS = {"default": "fast", "smallmem": "small-stack"}
_LINKED = {
    "ML-KEM-768": {"encap": "encaps", "full": "keygen decaps"},
    "ML-DSA-44": {"verify": "verify", "sign": "sign", "full": "sign verify"},
    "Falcon-512": {"verify": "verify", "sign": "sign"},
}
"""The source's images that match what a handshake links, and the operations that link them."""


def datasets() -> list[Dataset]:
    """The board as its preset describes it, and what other code would have predicted."""
    times = Dataset(
        "rw612-times",
        "first_reply_ms",
        SOURCE,
        time_rows(BOARD),
        predict_cases,
        (
            Constant("devices", "rw612", "handshake_overhead_ms", 10),
            Constant("devices", "rw612", "byte_us", 1),
        ),
        TIME_FIELDS,
        note="From the board's own times of single operations. The TCP buffers were inferred "
        "with all rows in view.",
        scope={"device": "rw612", "library": "wolfssl", "tcp": "zephyr-4"},
        held_out_by=_HELD_OUT_BY,
    )
    ram = Dataset(
        "rw612-ram",
        "ram_B",
        SOURCE,
        ram_rows(BOARD),
        predict_sizes,
        library_constants("wolfssl", {"base_heap_B": 5000, "certificate_heap_B": 1000}),
        fields=("ram_B",),
        note="Heap, context and stack, from the board's own memory of single operations. The "
        "model's steps, base_stack_B and Falcon's key object were chosen with all rows in view.",
        scope={"library": "wolfssl"},
        held_out_by=_HELD_OUT_BY,
    )
    ram_of_pqm4 = Dataset(
        "rw612-ram-pqm4",
        "ram_B",
        SOURCE,
        ram_rows(BOARD | {"handshake.library": "tasopoulos2022"}),
        predict_sizes,
        note="The error where pqm4's stack stands in for a library's own code.",
    )
    return [times, ram, ram_of_pqm4, *_flash()]


def time_rows(device: Mapping[str, Any]) -> list[Observation]:
    """From connected to the first reply, on a board with the keys ``device``."""
    return [
        observation(
            f"{label}, {row['rtt_ms']} ms",
            round(float(row["first_reply_ms"]) - float(row["connect_ms"]), 3),
            Case(scenario, chosen, "response_ms"),
            f"{chosen.kex} / {chosen.auth}",
        )
        for row, label, scenario, chosen in _handshakes(device)
    ]


def ram_rows(device: Mapping[str, Any]) -> list[Observation]:
    """Each handshake once, since its memory is the same at every RTT."""
    parts = ("heap_peak_B", "context_heap_B", "stack_B")
    return [
        size_observation(
            sum(int(row[part]) for part in parts), SizeCase(scenario, chosen, ram_B), label
        )._replace(group=f"{chosen.kex} / {chosen.auth}")
        for row, label, scenario, chosen in _handshakes(device)
        if row["rtt_ms"] == "0"
    ]


def _handshakes(
    device: Mapping[str, Any],
) -> Iterator[tuple[dict[str, str], str, Scenario, Combination]]:
    base = load_scenario(
        {"handshake.library": "wolfssl", "handshake.implementation": "small-stack"}
        | {"network.preset": "ethernet", "tcp.preset": "zephyr-4"}
        | {"tcp.receive_window_B": _BUFFER_B, "tcp.send_buffer_B": _BUFFER_B}
        | {"usage.payload_B": 64, **device}
    )

    @cache
    def scenario(role: str, rtt_ms: str, server_B: str, client_B: str, issuer_B: str) -> Scenario:
        return base.vary(
            {"device.role": role, "network.rtt_ms": float(rtt_ms) + _ETHERNET_RTT_MS}
            | {"handshake.server_chain_B": [int(server_B), int(issuer_B)]}
            | {"handshake.client_chain_B": [int(client_B), int(issuer_B)]}
        )

    for row in read_rows("rw612-handshakes.csv"):
        auth, mutual = row["auth"], row["mutual"] == "1"
        chosen = Combination(
            "tls13", row["kex"], auth, auth, auth if mutual else None, "small-stack"
        )
        label = f"{row['role']}, {row['kex']} / {auth}{', mutual' * mutual}"
        keys = ("role", "rtt_ms", "server_B", "client_B", "intermediate_B")
        yield row, label, scenario(*(row[key] for key in keys)), chosen


def _flash() -> list[Dataset]:
    return [
        Dataset(
            "rw612-flash",
            "code_B",
            SOURCE,
            _flash_rows("wolfssl"),
            predict_sizes,
            note="The library's code sizes are taken from these rows.",
            in_sample=True,
        ),
        Dataset(
            "rw612-flash-emulated",
            "code_B",
            SOURCE,
            _flash_rows("wolfssl-5.9.4"),
            predict_sizes,
            fields=("flash_B",),
            note="From a build of the release for a Cortex-M4, so the error of another build. "
            "It covers the algorithms' code, not the TLS library's.",
            scope={"library": "wolfssl"},
        ),
        Dataset(
            "rw612-flash-pqm4",
            "code_B",
            SOURCE,
            _flash_rows("pqm4"),
            predict_sizes,
            note="The error where pqm4's code stands in for a library's own.",
        ),
    ]


def _flash_rows(code: str) -> list[Observation]:
    scenario = load_scenario({"handshake.library": "wolfssl", "library.code": code})
    return [
        Observation(
            f"{row['algorithm']}, {row['linked']}, {row['profile']}",
            int(row["flash_B"]),
            SizeCase(scenario, scenario.combination(), _code_of(row["algorithm"], name, build)),
        )
        for row in read_rows("rw612-flash.csv")
        if (build := _BUILDS.get(row["profile"]))
        and (name := _LINKED.get(row["algorithm"], {}).get(row["linked"]))
    ]


def _code_of(algorithm: str, names: str, implementation: str) -> Measure:
    def code_B(costs: Costs, _: Combination) -> float | None:
        operations = [Operation(costs.catalogue[algorithm], name) for name in names.split()]
        linked_B = workspace(operations, implementation, costs.library).code_B
        return linked_B and linked_B - costs.library.keccak_flash_B

    return code_B
