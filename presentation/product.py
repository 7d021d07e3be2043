"""What the views of a product share: its scenario in words, its assumptions and its sources."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..analysis.labels import algorithm_names
from ..data.algorithms import Algorithm
from ..data.bundled import bundled_path
from ..data.errors import InputError
from ..data.formatting import listed, readable
from ..data.row import Row
from ..data.sources import cite, source_ids
from ..models.protocols import PROTOCOLS
from ..planner.budget import limits_of
from ..planner.lifetime import by_cause
from ..planner.network import link_of
from ..planner.scenario import (
    Key,
    Scenario,
    ScenarioSource,
    evidence_of,
    load_scenario,
    scenario_keys,
)
from ..planner.scenario.tables import GIVEN, PRESET_KIND, table_keys
from ..planner.scenario.tables.handshake import SEARCHED
from .key_labels import LABELS, TABLE_LABELS, value_label
from .parts import Note, Part, Table
from .render import titled
from .wording import duration, rate

_SETTINGS = ("preset", "library")
_NO_BARE_NAMES = ("today.", "dtls.initial_rto_ms")
"""These share their names with keys of ``[handshake]`` and ``[tcp]``."""
_SETTINGS_OF = {"tcp": "tcp", "udp": "dtls"}

_ALWAYS_STATED = {
    "handshake": ("library",),
    "usage": ("reports_per_day", "payload_B", "years", "session"),
    "budget": ("policy",),
}
_IN_THE_OPENING = {"preset", "rtt_ms", "down_kbps", "up_kbps"}
_ORDER = ("device", "network", "usage", "battery", "radio", "today", "handshake", "budget")


def study_scenario(
    source: ScenarioSource, overrides: Mapping[str, Any] | None, keys: Mapping[str, Any]
) -> Scenario:
    """The scenario of a study, by default the bundled water meter.

    ``keys`` are scenario keys without their table, such as ``rtt_ms``. None or "" changes nothing.
    """
    if overrides is not None and not isinstance(overrides, Mapping):
        raise InputError("overrides is not a table", 'Write it as {"network.rtt_ms": 600}.')
    paths = {
        key.name: key.path
        for key in scenario_keys()
        if key.name not in _SETTINGS and not key.path.startswith(_NO_BARE_NAMES)
    }
    paths |= {name: f"{name}.preset" for name in ("device", "network", "battery")}
    paths["library"] = "handshake.library"
    changes = {paths.get(k, k): value for k, value in keys.items() if value not in (None, "")}
    source = source or bundled_path("examples", "water-meter.toml")
    return load_scenario(source, {**(overrides or {}), **changes})


def transport_tables(protocols: Iterable[str]) -> list[str]:
    """The scenario's tables for whatever carries ``protocols``."""
    return list(dict.fromkeys(_SETTINGS_OF[PROTOCOLS[name].transport] for name in protocols))


def product_note(scenario: Scenario) -> Note:
    """The scenario in plain words."""
    return Note("The product", items=product_lines(scenario))


def causes_table(scenario: Scenario, named_rows: Mapping[str, Row]) -> Table:
    """Energy and data over the product's life, for each cause and each of the predictions."""
    rows = [
        {"handshake": name, **cause}
        | {"share_pct": cause["share_pct"] and round(cause["share_pct"], 1)}
        for name, row in named_rows.items()
        for cause in by_cause(row)
    ]
    columns = titled("handshake cause energy_J share_pct data_MB evidence")
    title = f"Energy and data by cause, over {scenario.usage.years:g} years"
    return Table(title, rows, columns, empty="They are unknown; the warnings say why.")


def baseline_name(scenario: Scenario) -> str:
    """What a table calls the handshake that others are compared with."""
    return "Today" if scenario.given.get("today") else "Classical"


def assumptions_table(scenario: Scenario, tables: Sequence[str], caption: str) -> Table:
    """The values of ``tables``, in that order: the given ones, the assumed ones, the rest."""
    rows = [
        row | {"evidence": evidence_of(scenario, row["key"])}
        for row in scenario.figures()
        if row["key"].partition(".")[0] in tables and row["value"] != 0
    ]
    for row in rows:
        source = scenario.figure(row["key"]).source
        row["source"] = {"typical": "no reliable source"}.get(source, source)
    rows.sort(key=lambda row: tables.index(row["key"].partition(".")[0]))
    rows.sort(key=lambda row: {"given": 0, "assumed": 1}.get(row["evidence"], 2))
    return Table("Assumptions", rows, titled("key value unit evidence source note"), caption)


def basis_parts(
    scenario: Scenario, rows: Sequence[Row], tables: Sequence[str], caption: str
) -> dict[str, Part]:
    """What ``rows`` rest on: the values of ``tables`` and of the transport, and the documents."""
    tables = [*tables, *transport_tables(row["protocol"] for row in rows)]
    cited = [f"{name}: {cite(name)}" for name in source_names(scenario, rows)]
    assumptions = assumptions_table(scenario, tables, caption)
    return {"assumptions": assumptions, "sources": Note("Sources", items=cited)}


def source_names(scenario: Scenario, rows: Sequence[Row]) -> list[str]:
    """The sources of the scenario's values and of the rows' algorithms."""
    unused = {*_SETTINGS_OF.values()} - {*transport_tables(row["protocol"] for row in rows)}
    keys = [row["key"] for row in scenario.figures()]
    texts = [scenario.figure(key).source for key in keys if key.partition(".")[0] not in unused]
    for algorithm in algorithms_of(scenario, rows):
        for part in (algorithm, *algorithm.parts):
            texts += [part.source, *(code.source for code in part.implementations.values())]
    return sorted({name for text in texts for name in source_ids(text)} - {"typical", GIVEN})


def algorithms_of(scenario: Scenario, rows: Iterable[Mapping[str, Any]]) -> list[Algorithm]:
    """Every algorithm that ``rows`` use, once."""
    names = (name for row in rows for name in algorithm_names(row))
    return [scenario.catalogue[name] for name in dict.fromkeys(names)]


def product_lines(scenario: Scenario) -> list[str]:
    """A line a table: every key that the scenario sets, and the defaults that shape the answer."""
    lines = []
    for table in dict.fromkeys((*_ORDER, *TABLE_LABELS)):
        if clauses := [*_opening(scenario, table), *_clauses(scenario, table)]:
            lines.append(f"{TABLE_LABELS[table]}: {'; '.join(clauses)}.")
    if own := scenario.given.get("algorithms"):
        lines.append(f"Algorithms with your own values: {listed(list(own))}.")
    return lines


def _opening(scenario: Scenario, table: str) -> Iterator[str]:
    """The preset by its description, and what the keys of the link and the limits come to."""
    named = "preset" in scenario.given.get(table, ()) or table in ("device", "battery")
    if named and (name := getattr(scenario, table).preset):
        preset = scenario.presets.get(PRESET_KIND[table], name)
        yield f"{preset.description} ({name})" if preset.description else name
    if table == "network":
        link = link_of(scenario)
        yield (
            f"{duration(link.rtt_ms)} round trip, {rate(link.down_kbps)} down and "
            f"{rate(link.up_kbps)} up"
        )
    if table == "budget":
        for limit, bound in limits_of(scenario.budget).items():
            side = "at least" if limit.is_minimum else "at most"
            yield f"{limit.label} {side} {bound:,g} {limit.unit}"


def _clauses(scenario: Scenario, table: str) -> Iterator[str]:
    said = _IN_THE_OPENING | {one.key for one in limits_of(scenario.budget) if table == "budget"}
    for name in dict.fromkeys((*_ALWAYS_STATED.get(table, ()), *scenario.given.get(table, ()))):
        key = table_keys(table).get(name)
        if key and name not in said:
            yield f"{_label(key)}: {_value(key, getattr(getattr(scenario, table), name))}"


def _label(key: Key) -> str:
    label = LABELS.get(key.path.replace("today.", "handshake."))
    if not label and key.table == "library":
        # Their descriptions refer to each other, and make no sense alone.
        return key.name.removesuffix("_B").replace("_", " ")
    return _in_a_sentence(label or re.split(r"\. |: ", key.description)[0].rstrip("."))


def _in_a_sentence(words: str) -> str:
    """Without its capital, unless it starts with a name such as CoAP or X.509."""
    first = words.partition(" ")[0]
    return words[0].lower() + words[1:] if first[1:].islower() else words


def _value(key: Key, value: Any) -> str:
    if isinstance(value, tuple):
        return listed([_value(key, one) for one in value], "or" if key.name in SEARCHED else "and")
    if isinstance(value, str):
        if key.name == "protocol":
            return PROTOCOLS[value].label
        words = value_label(value).rpartition(": ")[2]
        return words if words == value else _in_a_sentence(words)
    if isinstance(value, float):
        value = f"{value:,g}"
    unit = key.unit if key.unit and "per_day" not in key.name else ""
    return f"{readable(value)} {unit}".strip()
