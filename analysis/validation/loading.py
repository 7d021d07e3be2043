"""Reads the bundled data sets. ``data/reference/validation/README.md`` describes their files."""

import csv
import json
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache, partial
from typing import Any

from ...data.bundled import reference_path
from ...data.combination import Combination
from ...data.evidence import Grade
from ...planner.scenario import Scenario, load_scenario
from ...planner.scenario.tables import PRESET_KIND, table_keys
from . import boards, emulated
from .cases import Case, predict_cases
from .dataset import Constant, Dataset, Observation

Row = Mapping[str, Any]

_ROWS_FROM_CODE: dict[str, Callable[[], Iterable[Row]]] = {
    "emulated-campaign": emulated.rows,
    **boards.ROWS,
}
_COMBINATION_KEYS = {f"handshake.{name}" for name in Combination._fields}
_LABELS = {one.name for one in fields(Dataset)} - {"observations", "model", "constants"}


@cache
def all_datasets() -> tuple[Dataset, ...]:
    """Every ``[[score]]`` of every TOML file in the folder, by name."""
    found = []
    for path in sorted(reference_path("validation").glob("*.toml")):
        shared = tomllib.loads(path.read_text(encoding="utf-8"))
        for own in shared["score"]:
            scenario = shared.get("scenario", {}) | own.get("scenario", {})
            entry = {"name": path.stem, "rows": path.stem} | shared | own | {"scenario": scenario}
            found.append(_dataset(entry))
    return tuple(sorted(found, key=lambda dataset: dataset.name))


@cache
def read_rows(name: str) -> list[Row]:
    """The rows of ``name.csv`` without their empty cells, or those that code makes."""
    if name in _ROWS_FROM_CODE:
        return list(_ROWS_FROM_CODE[name]())
    with reference_path("validation", f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [{key: cell for key, cell in row.items() if cell} for row in csv.DictReader(file)]


def _dataset(entry: Row) -> Dataset:
    labels = {key: value for key, value in entry.items() if key in _LABELS}
    labels["evidence"] = Grade(entry.get("evidence", Grade.PUBLISHED))
    constants = tuple(_constant(**one) for one in entry.get("fit", ()))
    observations = list(_observations(entry))
    return Dataset(observations=observations, model=predict_cases, constants=constants, **labels)


def _constant(preset: str, key: str, start: float, low: float | None = None) -> Constant:
    table, _, name = key.partition(".")
    least = table_keys(table)[name.partition(".")[0]].minimum if low is None else low
    return Constant(PRESET_KIND[table], preset, name, start, least)


def _observations(entry: Row) -> Iterator[Observation]:
    metric, where = entry["metric"], entry.get("where", {})
    columns = _as_list(entry.get("observed", metric))
    fixed = entry["scenario"] | (
        boards.described(entry["board"]) if {"left_out", "board"} <= set(entry) else {}
    )
    own = partial(boards.benchmarks_of, entry["board"]) if "benchmarked" in entry else None
    base = _scenario(json.dumps(fixed))
    for row in read_rows(entry["rows"]):
        if not (where.items() <= row.items() and columns[0] in row):
            continue
        keys = {key: cell for key, cell in row.items() if "." in key}
        keys |= {key: row[column] for key, column in entry.get("columns", {}).items()}
        chosen = {key: keys.pop(key) for key in list(keys) if key in _COMBINATION_KEYS}
        # Rows that differ only in their algorithms share a scenario, and with it an evaluator.
        scenario = _varied(base, *keys.items())
        case = Case(
            scenario,
            _varied(scenario, *chosen.items()).combination(),
            _as_list(row.get("field") or entry.get("field", metric)),
            row,
            float(row[entry["plus"]]) if "plus" in entry else 0.0,
            row.get("benchmarks", own),
        )
        label = row.get("label") or ", ".join(map(str, (chosen | keys).values()))
        observed = sum(float(row[column]) for column in columns)
        yield Observation(label, observed, case, row.get("group", ""))


@cache
def _scenario(keys_json: str) -> Scenario:
    return load_scenario(json.loads(keys_json))


@cache
def _varied(scenario: Scenario, *keys: tuple[str, Any]) -> Scenario:
    return scenario.vary(dict(keys))


def _as_list(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names
