"""How does the link change the cost of a handshake, and which protocol wins where?"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ...analysis.labels import KEM_PROTOCOL, combination_label
from ...data.evidence import Grade
from ...data.formatting import listed
from ...models.protocols import PROTOCOLS
from ...planner.handshakes import today_of, with_written
from ...planner.scenario import Scenario, ScenarioSource
from ...planner.sweeps import MOMENTS, Race, Sweep, sweep
from ..notices import say
from ..parts import Chart, Note, Part, Table, Words
from ..product import assumptions_table, causes_table, study_scenario, transport_tables
from ..study import Study
from ..wording import duration, range_words, rate
from .choice import with_one_handshake
from .prediction import predict
from .rivals import rivals_study
from .sweeps import AXES, UNTIL, map_chart, names_of, sweep_plot, who_leads, who_leads_where

_WORDS = Words(__file__)

QUESTION = "How does the link change the cost of a handshake, and which protocol wins where?"

_DEFAULT = {"device": {"preset": "nrf9160"}, "network": {"preset": "nb-iot"}}
_SWEEPS = _WORDS["sweeps"]
_PLANNED, _TODAY = "planned", "today"
_JUMP_RATIO = 1.5


def network_cost_study(
    scenario: ScenarioSource = None,
    overrides: Mapping[str, Any] | None = None,
    first: str = "",
    second: str = "",
    **keys: Any,
) -> Study:
    """Two combinations over round trip, rate, loss, and TCP's window or DTLS's timer.

    The default scenario is an nRF9160 client on NB-IoT, where only the server authenticates.
    ``first`` and ``second`` are ``planned``, ``today``, or ``PROTOCOL/KEX/AUTH/CA/CLIENT`` or its
    beginning. They default to ``kemtls`` and ``pqtls``; for a product on DTLS or without
    certificates, to ``planned`` and ``today``. ``keys`` replace scenario keys by their bare name.
    """
    loaded = study_scenario(scenario or _DEFAULT, overrides, keys)
    rivals = rivals_study(loaded)
    planned = (_entrant(loaded, name) for name in (_PLANNED, _TODAY))
    defaults = rivals.scenarios.values() if _could_use_kemtls(loaded) else planned
    pairs = zip((first, second), defaults, strict=True)
    one, other = (_entrant(loaded, written) if written else default for written, default in pairs)
    race = Race(one, other)
    scenarios = dict(zip(names_of(race), (one, other), strict=True))
    predicted = {name: predict(scenario) for name, scenario in scenarios.items()}
    rows = list(predicted.values())
    tables = transport_tables(row["protocol"] for row in rows)
    keys_here = (key for key in AXES if _SWEEPS[key].get("needs") in (None, *tables))
    sweeps = {key: sweep(race, key) for key in keys_here}
    parts: dict[str, Part] = {"link": _link_table(race, rows)}
    # The advice concerns the binding limit, and here that should be the time.
    only_timed = predict(one.vary({"budget": None}), {"budget.handshake_s": 1})
    parts["crossings"] = _crossings_table(sweeps)
    for key, axis in AXES.items():
        title, swept, method = f"Against {axis.name}", sweeps.get(key), _SWEEPS[key]["method"]
        parts[_SWEEPS[key]["part"]] = (
            Chart(title, partial(sweep_plot, swept), f"{_findings(swept)} {method}")
            if swept
            else Note("", f"Neither handshake has a {axis.name} to vary.")
        )
    parts |= {f"map_{field.removesuffix('_ms')}": map_chart(race, field) for field in MOMENTS}
    parts["rivals"] = Note(rivals.title, rivals.answer)
    parts |= {name: rivals.parts[name] for name in ("networks", "times")}
    parts["causes"] = causes_table(loaded, predicted)
    peer = "The device's peer runs Linux's TCP." if "tcp" in tables else ""
    parts["assumptions"] = assumptions_table(loaded, ("network", *tables), peer)
    grades = [Grade.MODELLED, *(row["evidence"][field] for row in rows for field in MOMENTS)]
    return Study(
        "Network cost",
        QUESTION,
        _answer(race, sweeps["rtt_ms"]),
        parts,
        _warnings(race, rows),
        grades,
        measure_next=only_timed["measure_next"],
        brief=["link"],
        scenarios=scenarios,
        product=loaded,
    )


def _could_use_kemtls(scenario: Scenario) -> bool:
    """Whether the product has KEMTLS's transport and credential, so that it is like for like."""
    kemtls = PROTOCOLS[KEM_PROTOCOL]
    protocols = scenario.handshake.protocol or scenario.today.protocol or (KEM_PROTOCOL,)
    credentials = scenario.handshake.credential or scenario.today.credential or kemtls.credentials
    same_transport = any(PROTOCOLS[name].transport == kemtls.transport for name in protocols)
    return same_transport and any(one in kemtls.credentials for one in credentials)


def _entrant(scenario: Scenario, written: str) -> Scenario:
    word = str(written).strip().casefold()
    if word == _TODAY:
        return today_of(scenario)
    return with_one_handshake(scenario) if word == _PLANNED else with_written(scenario, written)


def _answer(race: Race, by_rtt: Sweep) -> str:
    link, own = race.link, race.without_loss()
    first, second = (who_leads(race, result, field) for field, result in own.items())
    where = f"At a round trip of {duration(link.rtt_ms)} and {rate(link.down_kbps)}"
    paragraphs = [f"On this link, {first}.", " ".join((f"{where}, {second}.", *_jump(by_rtt)))]
    if link.loss_pct:
        lossy = race.under_loss()
        verdicts = "; ".join(who_leads(race, result, field) for field, result in lossy.items())
        paragraphs.append(f"That is without loss. At {link.loss_pct:g}% loss, {verdicts}.")
    paragraphs.append(f"Over other round trips: {_findings(by_rtt, opening='until')}")
    paragraphs.append(f"Compared: {' against '.join(_full_names(race))}.")
    return "\n\n".join(paragraphs)


def _full_names(race: Race) -> list[str]:
    catalogue = race.scenarios[0].catalogue
    return [combination_label(one._asdict(), catalogue) for one in race.combinations]


def _jump(by_rtt: Sweep) -> Iterator[str]:
    """Says so where a slightly different round trip gives a far different time."""
    here, results = by_rtt.values.index(by_rtt.own), by_rtt.results["ready_ms"]
    for there in (here - 1, here + 1):
        if not (0 <= there < len(results) and by_rtt.own):
            continue
        each = zip(names_of(by_rtt.race), results[here], results[there], strict=True)
        for name, own_ms, ms in each:
            if own_ms and ms and not 1 / _JUMP_RATIO < own_ms / ms < _JUMP_RATIO:
                yield say("network-jump", rtt_ms=by_rtt.values[there], name=name, time_ms=ms)
                return


def _findings(swept: Sweep, opening: str = "Until") -> str:
    first, second = (f"{UNTIL[field]}, {who_leads_where(swept, field)}." for field in swept.results)
    return f"{opening} {first} Until {second}"


def _link_table(race: Race, rows: list[dict[str, Any]]) -> Table:
    own = race.without_loss() | race.under_loss()
    shown = [
        row
        | {field: result[index] for field, result in own.items()}
        | {"name": _full_names(race)[index], "evidence": row["evidence"]["ready_ms"]}
        | {"likely_ms": range_words(row, "total_p95_ms") or None}
        for index, row in enumerate(rows)
    ]
    start = "after the connect" if all(row["connect_ms"] for row in rows) else "at the first packet"
    return _WORDS.table("link", shown, start=start)


def _crossings_table(sweeps: Mapping[str, Sweep]) -> Table:
    rows = [
        {"input": AXES[key].name, "own": AXES[key].format(swept.own), "until": UNTIL[field]}
        | {"finding": who_leads_where(swept, field), "key": key, "field": field}
        | {"crossings": [crossing.at for crossing in crossings]}
        for key, swept in sweeps.items()
        for field, crossings in swept.crossings.items()
    ]
    return _WORDS.table("crossings", rows)


def _warnings(race: Race, rows: list[dict[str, Any]]) -> Iterator[str]:
    """The predictions' warnings, less those that concern only energy or memory."""
    tables = [one.handshake for one in race.scenarios]
    if all(table.server_chain_B or table.client_chain_B for table in tables):
        yield say("network-fixed-chains")
    first, second = race.combinations
    shared = {"key exchange": first.kex == second.kex, "CA": first.ca == second.ca}
    shared["credential"] = first.credential == second.credential
    shared["client authentication"] = bool(first.client_auth) == bool(second.client_auth)
    differing = [part for part, same in shared.items() if not same]
    if differing and first.protocol != second.protocol:
        yield f"The two also differ in {listed(differing)}, so a lead is not the protocol's alone."
    for warning in (warning for row in rows for warning in row["warnings"]):
        if getattr(warning, "topic", "") not in ("lifetime", "memory"):
            yield warning
