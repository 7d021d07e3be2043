"""A user's own benchmarks of the algorithms, which override the catalogue's values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from ..data.algorithms import Algorithm, Catalogue, Implementation, Timing
from ..data.algorithms.builds import SYMMETRIC
from ..data.algorithms.types import OPERATIONS, PerOperation
from ..data.errors import InputError
from ..data.evidence import Grade
from ..data.notice import Notice, warning
from ..data.row import Row
from ..data.store import StoreLike, open_store
from .device_models import OwnBenchmarks
from .scenario import Scenario

_RSA_OPERATIONS = {"private": "sign", "public": "verify"}
_USED_METRICS = ("time_ms", "cycles", "stack_B", "text_B")
_TOOLS = "pqm4, wolfSSL, Mbed TLS, mlkem-native, liboqs or openssl speed"
_MOST_NAMES = 6
_MOST_FILE_WARNINGS = 3
_Samples = dict[tuple[str | None, str], list[float]]
"""The values of one implementation, by operation and metric."""


def own_benchmarks(scenario: Scenario, store: StoreLike = None) -> OwnBenchmarks | None:
    """What ``device.timings_file`` or ``device.timings_campaign`` holds, if either is set."""
    device = scenario.device
    if device.timings_file is None and device.timings_campaign is None:
        return None
    key = "timings_campaign" if device.timings_file is None else "timings_file"
    name = getattr(device, key)
    try:
        if device.timings_file is None:
            opened = open_store(store)
            evidence = opened.campaign(name).evidence
            rows = opened.rows("SELECT * FROM primitives WHERE campaign = ?", [name])
            return _figures(scenario, name, rows, evidence)
        from ..ingest.detect import read_file

        reading = read_file(scenario.folder / name)
        rows = [primitive._asdict() for primitive in reading.primitives]
        return _figures(scenario, name, rows, Grade.MEASURED, reading.warnings)
    except InputError as error:
        if error.line is not None:
            raise
        problem = f"device.{key}: {name}: {error.problem}"
        raise scenario.error(problem, error.remedy, "device", key) from None


def _figures(
    scenario: Scenario,
    source: str,
    rows: Sequence[Row],
    evidence: Grade,
    of_file: Sequence[str] = (),
) -> OwnBenchmarks:
    from ..ingest.benchmarks.names import symmetric_us_per_B

    catalogue, clock_MHz = scenario.catalogue, scenario.device.clock_MHz
    found, unknown = _by_algorithm(rows, catalogue)
    timings: dict[tuple[str, str], Timing] = {}
    used: dict[str, None] = {}
    caveats: dict[Notice, None] = {}
    for name, by_label in found.items():
        algorithm = catalogue[name]
        if algorithm.hybrid:
            continue
        implementations = dict(algorithm.implementations)
        for role, label in _roles(algorithm, by_label, clock_MHz).items():
            time_ms = _times_ms(algorithm, by_label[label], clock_MHz)
            if any(time_ms):
                caveats |= dict.fromkeys(_caveats(source, name, by_label[label], time_ms))
                is_accelerated = label.endswith("-hw")
                timings[name, role] = Timing(time_ms, evidence, source, label, is_accelerated)
            if memory := _memory(algorithm, role, by_label[label]):
                implementations[role] = replace(memory, source=f"{source}; {memory.source}")
            if any(time_ms) or memory:
                used[name] = None
        if implementations != algorithm.implementations:
            catalogue = catalogue.adding(replace(algorithm, implementations=implementations))
    symmetric_us = symmetric_us_per_B(rows)
    used |= dict.fromkeys(name for name in symmetric_us if name in SYMMETRIC)
    if not used:
        problem = "it holds no benchmark of an algorithm in the catalogue"
        if others := [*unknown, *found]:
            problem += f" that can be used, only {_listed(others)}"
        raise InputError(problem, f"Give the output of {_TOOLS}.")
    names = ", ".join(used) if len(used) <= _MOST_NAMES else f"{len(used)} algorithms"
    warnings = [warning("own-benchmarks", names=names, file=source, clock_MHz=clock_MHz), *caveats]
    if unknown:
        warnings.append(warning("benchmarks-unknown", names=_listed(unknown), file=source))
    if unused := [name for name in found if name not in used]:
        warnings.append(warning("benchmarks-unused", names=_listed(unused), file=source))
    for text in of_file[:_MOST_FILE_WARNINGS]:
        warnings.append(warning("in-file", file=source, text=text))
    if len(of_file) > _MOST_FILE_WARNINGS:
        warnings.append(warning("more-in-file", file=source))
    return OwnBenchmarks(timings, catalogue, tuple(warnings), symmetric_us)


def _by_algorithm(
    rows: Iterable[Row], catalogue: Catalogue
) -> tuple[dict[str, dict[str, _Samples]], list[str]]:
    """The values by algorithm and implementation, and the names that the catalogue lacks."""
    found: dict[str, dict[str, _Samples]] = {}
    unknown: dict[str, None] = {}
    for row in rows:
        operation = _RSA_OPERATIONS.get(row["operation"], row["operation"])
        signs = operation in ("sign", "verify")
        algorithm = catalogue.find(row["algorithm"], "signature" if signs else None)
        if algorithm and row["value"] > 0:
            by_label = found.setdefault(algorithm.name, {})
            samples = by_label.setdefault(row["implementation"] or "", {})
            samples.setdefault((operation, row["metric"]), []).append(row["value"])
        elif not algorithm and row["metric"] in _USED_METRICS:
            unknown[row["algorithm"]] = None
    return found, list(unknown)


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more} more" if more > 0 else "")


def _roles(
    algorithm: Algorithm, by_label: Mapping[str, _Samples], clock_MHz: float
) -> dict[str, str]:
    """The quickest implementation counts as fast, and one named for its stack as small-stack."""

    def slowness(label: str) -> tuple[int, float]:
        times_ms = _times_ms(algorithm, by_label[label], clock_MHz)
        return times_ms[1:].count(None), sum(filter(None, times_ms[1:]))

    small = [label for label in by_label if "stack" in label]
    labels = {"fast": [one for one in by_label if one not in small] or small, "small-stack": small}
    return {role: min(labels[role], key=slowness) for role in labels if labels[role]}


def _times_ms(algorithm: Algorithm, samples: _Samples, clock_MHz: float) -> PerOperation:
    def time_ms(operation: str) -> float | None:
        if (operation, "time_ms") in samples:
            return fmean(samples[operation, "time_ms"])
        cycles = samples.get((operation, "cycles"))
        return fmean(cycles) / (clock_MHz * 1000) if cycles else None

    keygen, forward, back = map(time_ms, OPERATIONS[algorithm.kind])
    agree = time_ms("agree")
    # Mbed TLS times one end's two steps together, or both ends' steps as a "full handshake".
    if one_end := time_ms("keygen+agree") or (time_ms("full handshake") or 0) / 2:
        agree = agree if agree and agree < one_end else one_end / 2
        keygen = keygen or one_end - agree
    if agree:
        return keygen, forward or (keygen or agree) + agree, back or agree
    return keygen, forward, back


def _caveats(file: str, name: str, samples: _Samples, time_ms: PerOperation) -> Iterator[Notice]:
    """What a benchmark times only together, so that a single step's time is not measured."""
    timed = {operation for operation, metric in samples if metric in ("time_ms", "cycles")}
    keygen, _, back = time_ms
    if timed & {"keygen+agree", "full handshake"} and "keygen" not in timed and keygen == back:
        yield warning("keygen-and-agreement-together", file=file, name=name)
    if "encaps+decaps" in timed and "decaps" not in timed:
        yield warning("encaps-and-decaps-together", file=file, name=name)


def _memory(algorithm: Algorithm, role: str, samples: _Samples) -> Implementation | None:
    """The catalogue's implementation with the measured stack and code, if any were measured."""

    def largest(operation: str | None, metric: str) -> int | None:
        values = samples.get((operation, metric))
        return round(max(values)) if values else None

    known = algorithm.implementation(role)
    stacks = [largest(operation, "stack_B") for operation in OPERATIONS[algorithm.kind]]
    text_B = largest(None, "text_B")
    if not any(stacks) and text_B is None:
        return None
    first, second, third = (new or old for new, old in zip(stacks, known.stack_B, strict=True))
    known = replace(known, stack_B=(first, second, third), own_stack=any(stacks))
    if text_B is None:
        return known
    data_B, bss_B = largest(None, "data_B") or 0, largest(None, "bss_B") or 0
    return replace(known, code_B=text_B + data_B, static_B=data_B + bss_B, own_code=True)
