"""The catalogue and the presets as rows, each value with its grade and source."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...data.algorithms import Algorithm
from ...data.algorithms.catalogue import fold
from ...data.algorithms.policies import POLICIES
from ...data.errors import InputError, suggest
from ...data.evidence import Grade, weakest
from ...data.presets import KINDS
from ...data.sources import cite, sources
from ...models.protocols import PROTOCOLS
from ...planner.scenario import Scenario, scenario_keys
from ..parts import Words

_WORDS = Words(__file__)

Row = dict[str, Any]
Rows = list[Row]

_OPERATION_COLUMNS = ("keygen", "encaps_or_sign", "decaps_or_verify")
_PLAIN_COLUMNS = ("name", "kind", "family", "status", "level", "public_key_B", "secret_key_B")


def _algorithms(scenario: Scenario) -> Rows:
    return [
        {key: getattr(one, key) for key in _PLAIN_COLUMNS}
        | {"ciphertext_B": one.output_B if one.kind == "kem" else None}
        | {"signature_B": one.output_B if one.kind == "signature" else None}
        | {"standard": one.standard or None, "parts": [part.name for part in one.parts]}
        | {"stateful": one.stateful, "spellings": list(one.spellings)}
        | {"implementations": {row["implementation"]: row for row in _of_algorithm(one)}}
        | {"evidence": one.evidence.value, "source": cite(one.source), "note": one.note}
        for one in scenario.catalogue
    ]


def _of_algorithm(algorithm: Algorithm) -> Rows:
    return [
        {"algorithm": algorithm.name, "implementation": name, "label": code.label}
        | {f"{op}_cycles": n for op, n in zip(_OPERATION_COLUMNS, code.cycles, strict=True)}
        | {f"{op}_stack_B": n for op, n in zip(_OPERATION_COLUMNS, code.stack_B, strict=True)}
        | {"static_B": code.static_B, "code_B": code.code_B, "evidence": code.evidence.value}
        | {"source": cite(code.source), "note": code.note}
        for name, code in algorithm.implementations.items()
    ]


def _presets(kind: str, scenario: Scenario) -> Rows:
    presets = scenario.presets.of(kind).values()
    keys = list(dict.fromkeys(key for preset in presets for key in preset.figures))
    return [
        {"name": name, "description": description}
        | {key: figures[key].value if key in figures else None for key in keys}
        | {"evidence": {key: figure.evidence.value for key, figure in figures.items()}}
        | {"source": {key: cite(figure.source) for key, figure in figures.items()}}
        for name, description, figures, _ in presets
    ]


def _protocols(_: Scenario) -> Rows:
    return [
        {"name": name, "label": one.post_quantum_label or one.label}
        | {"authenticates_with": one.auth_kind, "standard": one.standard}
        for name, one in PROTOCOLS.items()
    ]


def _policies(_: Scenario) -> Rows:
    return [
        {"name": name, "description": policy.description}
        | {"evidence": policy.evidence.value, "source": cite(policy.source)}
        for name, policy in POLICIES.items()
    ]


def _keys(_: Scenario) -> Rows:
    return [
        {"key": key.path, "unit": key.unit, "default": key.default, "description": key.description}
        for key in scenario_keys()
    ]


def source_rows() -> Rows:
    """Every source that a figure cites."""
    return [source._asdict() for source in sources().values()]


_LISTS: dict[str, Callable[[Scenario], Rows]] = {
    "algorithms": _algorithms,
    "implementations": lambda one: [row for each in one.catalogue for row in _of_algorithm(each)],
    **{kind.replace("_", "-"): partial(_presets, kind) for kind in KINDS},
    "protocols": _protocols,
    "policies": _policies,
    "keys": _keys,
    "sources": lambda _: source_rows(),
}
LISTS = tuple(_LISTS)


def list_name(spelling: str) -> str:
    """The list that ``spelling`` means, in the singular too."""
    wanted = fold(spelling)
    for name in _LISTS:
        if fold(name) in (wanted, f"{wanted}s") or _WORDS["spellings"].get(wanted) == name:
            return name
    raise InputError(f"there is no list of {spelling[:80]!r}", suggest(spelling[:80], _LISTS))


def listing(name: str, scenario: Scenario) -> Rows:
    """Every entry of a list in full, with those that ``scenario`` adds."""
    return _LISTS[list_name(name)](scenario)


def brief_listing(name: str, scenario: Scenario) -> Rows:
    """The columns that fit a terminal. A preset's grade is the weakest of those shown."""
    name, rows = list_name(name), listing(name, scenario)
    if name not in _WORDS["brief"]:
        return rows
    columns = _WORDS["brief"][name].split()
    brief = [{column: row.get(column) for column in columns} for row in rows]
    if "evidence" not in columns:
        for short, row in zip(brief, rows, strict=True):
            grades = [row["evidence"][key] for key in columns[2:] if key in row["evidence"]]
            short |= {"evidence": weakest(grades) if grades else None}
            short |= {"description": row["description"]}
    return brief


def assumption_listing(scenario: Scenario) -> list[Row]:
    """``kind, name, key, value, evidence, source, note``; the assumed values first."""
    rows = [*_of_presets(scenario), *_of_catalogue(scenario)]
    return sorted(rows, key=lambda row: row["evidence"] != Grade.ASSUMED)


def _of_presets(scenario: Scenario) -> Iterator[Row]:
    return (
        {"kind": kind, "name": preset.name, "key": key, "value": figure.value}
        | {"evidence": figure.evidence.value, "source": cite(figure.source), "note": figure.note}
        for kind in KINDS
        for preset in scenario.presets.of(kind).values()
        for key, figure in preset.figures.items()
        if type(figure.value) in (int, float)
    )


def _of_catalogue(scenario: Scenario) -> Iterator[Row]:
    for kind in ("algorithms", "implementations"):
        for row in listing(kind, scenario):
            name = row.get("name") or f"{row['algorithm']} ({row['implementation']})"
            basis = {key: row[key] for key in ("evidence", "source", "note")}
            for key, value in row.items():
                if key.endswith(("_B", "_cycles")) and value is not None:
                    yield {"kind": kind, "name": name, "key": key, "value": value} | basis
