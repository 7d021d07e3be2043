"""The memory model against measured code, heap and stack."""

from collections.abc import Iterator

from ...data.published import published_rows
from ...models import memory
from ...models.heap import own_credential_B
from ...models.wire import Operation
from ...planner.costs import Costs
from ...planner.scenario import Combination, load_scenario
from .. import papers
from .dataset import Dataset, Observation, read_rows
from .size_cases import Measure, SizeCase, library_constants, predict_sizes, ram_B, size_observation
from .wire_sizes import zephyr_rows

_BY_COMBINATION = "a combination at a time"
_KEMS = ("Kyber512", "NTRU-HPS-2048-509", "LightSaber")
_SIGNATURES = ("Dilithium2", "Falcon-512", "Rainbow-I-Classic")
_EMPTY_CONTEXT_B = 819
_HEAP = {"base_heap_B": 10_000, "key_copies": 1, "certificate_copies": 1.5, "signature_copies": 1}


def datasets() -> list[Dataset]:
    """Code and RAM of two papers and of today's wolfSSL."""
    return [_gonzalez_code(), _gonzalez_memory(), *_zephyr_heap(), _tasopoulos(), _wolfssl_code()]


def _code_B(costs: Costs, chosen: Combination) -> float | None:
    return costs.full(chosen).footprint.code_B


def _session_heap_B(costs: Costs, chosen: Combination) -> float | None:
    """The source leaves out the context, except for the root's key."""
    own, heap_B = costs.setup(chosen).client, costs.full(chosen).footprint.heap_B
    return heap_B and heap_B - _EMPTY_CONTEXT_B - (own_credential_B(own) if own else 0)


def _stack_B(costs: Costs, chosen: Combination) -> float | None:
    return costs.full(chosen).footprint.stack_B


def _gonzalez_rows(column: str, measure: Measure) -> list[Observation]:
    given = {"handshake": {"library": "gonzalez2022"}, "device": {"preset": "efm32gg11"}}
    scenario = load_scenario(given)
    return [
        size_observation(
            1000 * row[column], SizeCase(scenario, papers.gonzalez_combination(row), measure)
        )
        for row in published_rows("gonzalez2022-handshakes")
    ]


def _gonzalez_code() -> Dataset:
    starts = {f"full_code_B.{name}": 50_000.0 for name in _KEMS}
    starts |= {f"public_code_B.{name}": 10_000.0 for name in (*_KEMS, *_SIGNATURES)}
    return Dataset(
        "gonzalez2022-code",
        "pqc_code_B",
        "gonzalez2022: Table 5",
        [row._replace(inputs={}) for row in _gonzalez_rows("pqc_code_kB", _code_B)],
        predict_sizes,
        library_constants("gonzalez2022", starts),
        fields=("flash_B",),
        note="One size for each algorithm in each of its uses. Every algorithm is in many rows, "
        "so this tests new combinations, not new algorithms.",
        scope={"library": "gonzalez2022"},
        held_out_by=_BY_COMBINATION,
    )


def _gonzalez_memory() -> Dataset:
    return Dataset(
        "gonzalez2022-memory",
        "ram_B",
        "gonzalez2022: Table 5",
        _gonzalez_rows("peak_memory_kB", ram_B),
        predict_sizes,
        library_constants("gonzalez2022", _HEAP | {"signature_heap_B": 3000}),
        fields=("ram_B",),
        note="Counted as the paper counts: its stack is pqm4's figure, not a measurement, and "
        "its nine Rainbow rows hold no heap.",
        scope={"library": "gonzalez2022"},
        held_out_by=_BY_COMBINATION,
    )


def _zephyr_heap() -> Iterator[Dataset]:
    rows: dict[bool, list[Observation]] = {False: [], True: []}
    for row, scenario, chosen in zephyr_rows():
        signs_on_the_heap = row["auth"] == "mutual" and row["chain"] in ("rsa3072", "falcon512")
        case = SizeCase(scenario, chosen._replace(implementation="small-stack"), _session_heap_B)
        rows[signs_on_the_heap].append(size_observation(int(row["dut_heap_peak"]), case))
    yield Dataset(
        "wolfssl-zephyr-heap",
        "heap_B",
        "frauschi2026",
        rows[False],
        predict_sizes,
        note="The heap alone, with the constants of rw612-ram, which is the same build. It adds "
        "P-256, a hybrid, RSA and SLH-DSA. The model's steps were chosen with these rows in view.",
    )
    yield Dataset(
        "wolfssl-zephyr-heap-signing",
        "heap_B",
        "frauschi2026",
        rows[True],
        predict_sizes,
        note="The same, where signing with RSA or Falcon raises the heap.",
    )


def _tasopoulos() -> Dataset:
    scenario = load_scenario({"handshake": {"library": "tasopoulos2022"}})
    costs = Costs(scenario)
    rows = [
        (row, SizeCase(scenario, papers.tasopoulos_combination(row), _stack_B))
        for row in published_rows("tasopoulos2022-handshakes")
    ]
    return Dataset(
        "tasopoulos2022-memory",
        "stack_B",
        "tasopoulos2022: Tables 1 to 4",
        [
            size_observation(row["static_B"] + row["bss_B"], case)
            for row, case in rows
            if _stack_B(costs, case.combination) is not None and case.combination.auth != "RSA-2048"
        ],
        predict_sizes,
        note="Stack and static buffers, without the rows whose stack the catalogue lacks, and "
        "RSA, which works on the heap. The SPHINCS+ row lists 800 B, less than Kyber512 needs.",
    )


def _wolfssl_code() -> Dataset:
    """What one algorithm changes in wolfSSL's small build with a pre-shared key and X25519."""
    scenario = load_scenario({"handshake": {"library": "tasopoulos2022"}})
    builds = {row["configuration"]: int(row["flash_B"]) for row in read_rows("wolfssl-flash.csv")}

    def growth(*operations: tuple[str, str]) -> Measure:
        def growth_B(costs: Costs, _: Combination) -> float | None:
            before, after = (
                memory.workspace(
                    [Operation(costs.catalogue[name], verb) for name, verb in linked],
                    "fast",
                    costs.library,
                ).code_B
                for linked in ([("X25519", "decaps")], operations)
            )
            return after and before and after - before

        return growth_B

    measures = {
        "psk-p256": growth(("P-256", "decaps")),
        "psk-mldsa-verify": growth(("X25519", "decaps"), ("ML-DSA-44", "verify")),
    }
    return Dataset(
        "wolfssl-code",
        "added_code_B",
        "wolfssl-manual",
        [
            Observation(
                name,
                builds[name] - builds["psk-x25519"],
                SizeCase(scenario, scenario.combination(), measure),
            )
            for name, measure in measures.items()
        ],
        predict_sizes,
        note="Only two builds in portable C, less the one with X25519, from pqm4's code sizes.",
    )
