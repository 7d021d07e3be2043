"""What do we change first, what does each step cost, and how sure is that?"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain, islice
from typing import Any

from ...data.combination import PSK, RAW_KEY, Combination
from ...data.formatting import listed
from ...data.row import Row
from ...data.sources import sources
from ...data.store import StoreLike
from ...models.protocols import PROTOCOLS
from ...planner.budget import LIMITS
from ...planner.fields import VALUES
from ...planner.plan import FULL, KEY_EXCHANGE, RESEARCH, STAGES, TODAY, plan_steps
from ...planner.scenario import Scenario, ScenarioSource, load_scenario
from ...planner.search.what_if import WhatIf
from ..limits_plot import limits_chart
from ..notices import (
    DEFAULTS,
    PRODUCT_RISKS,
    Verdict,
    blockers,
    first_caveats,
    standards,
    too_close,
)
from ..parts import Note, Part, Table
from ..product import (
    product_note,
    source_names,
    study_scenario,
)
from ..study import Study
from ..value_tables import (
    grades_of,
    one_a_line,
    side_by_side,
)
from ..wording import cost_words, credential_words, missed_limits
from .prediction import WithMeasurements

STAGE_LABELS = {
    TODAY: "Today",
    KEY_EXCHANGE: "1. Key exchange",
    FULL: "2. Full",
    RESEARCH: "Research",
}

QUESTION = "What do we change first, what does each step cost, and how sure is that?"

_SIGNATURES = ("Decision", "Name", "Date", "Signature")


class Plan(list[Row]):
    """One prediction for today, and one for each later stage and NIST level."""

    def __init__(self, scenario: Scenario, store: StoreLike = None) -> None:
        self.scenario, self._store = scenario, store
        steps = plan_steps(scenario, store)
        self.scenarios = [step.scenario for step in steps]
        """For each row, a scenario that ``predict`` turns into that row."""
        rows = [
            {"stage": step.stage, "level": step.level}
            | WithMeasurements(step.scenario, store).add_to(step.prediction.row())
            for step in steps
        ]
        super().__init__(row | _against(row, rows[0]) for row in rows)

    @property
    def rows(self) -> list[Row]:
        """The rows as a plain list."""
        return list(self)

    @property
    def passes(self) -> bool:
        """Whether any step that a product could ship meets the limits."""
        return any(row["passes"] for row in self if row["stage"] in (KEY_EXCHANGE, FULL))

    @cached_property
    def leads(self) -> dict[str, Row]:
        """Each stage's first row that passes, if possible with no weaker key exchange than now."""
        catalogue = self.scenario.catalogue
        now = catalogue[self[0]["kex"]]

        def merit(row: Row) -> tuple[bool, bool]:
            kex = catalogue[row["kex"]]
            is_as_strong = (kex.level or 0) >= (now.level or 0) and kex.hybrid >= now.hybrid
            return row["passes"], is_as_strong

        by_stage = {stage: [row for row in self if row["stage"] == stage] for stage in STAGES}
        return {stage: max(rows, key=merit) for stage, rows in by_stage.items() if rows}

    @cached_property
    def glance(self) -> Verdict:
        """The answer, at most three caveats, and the measurement to take next."""
        return verdict_of(
            {
                stage: WhatIf(self.scenario_of(row), row, self._store)
                for stage, row in self.leads.items()
            },
            self.scenario,
        )

    @property
    def verdict(self) -> list[str]:
        """``glance`` as sentences. The first is the answer."""
        return self.glance.sentences

    @property
    def warnings(self) -> list[str]:
        """Of the leading rows that a product could ship."""
        shipped = [
            self.leads[stage] for stage in (TODAY, KEY_EXCHANGE, FULL) if stage in self.leads
        ]
        unused = ["[energy] describes one handshake, so the plan models energy instead."]
        found = unused * bool(self.scenario.energy.given)
        return list(dict.fromkeys(found + [text for row in shipped for text in row["warnings"]]))

    def scenario_of(self, row: Row) -> Scenario:
        """The scenario of one of the rows."""
        return self.scenarios[self.index(row)]

    @property
    def distinct_rows(self) -> list[Row]:
        """Every step. One that is the best at several levels stands once, at the highest."""
        distinct = {(row["stage"], Combination.of(row)): row for row in self}
        return sorted(distinct.values(), key=self.index)


def plan(
    scenario: ScenarioSource = None,
    overrides: Mapping[str, Any] | None = None,
    store: StoreLike = None,
) -> Plan:
    """The migration from ``[today]``, as a list of predictions with a ``stage`` and a ``level``.

    The stages are ``today``, ``key-exchange``, ``full`` and ``research``. Each row also has
    ``against_today``, ``server_change`` and ``pki_change``. The list has a ``verdict``.
    """
    return Plan(load_scenario(scenario, overrides), store)


def _against(row: Row, today: Row) -> Row:
    known = [name for name in VALUES if None not in (row[name], today[name])]
    return {
        "against_today": {name: row[name] - today[name] for name in known},
        "server_change": server_change(row, today),
        "pki_change": pki_change(row),
    }


def verdict_of(leads: Mapping[str, WhatIf], wanted: Scenario) -> Verdict:
    """The answer from each stage's leading row, for the scenario ``wanted``."""
    today, first, full = leads[TODAY], leads.get(KEY_EXCHANGE), leads.get(FULL)
    if first is None:
        return Verdict(
            f"The policy allows no step from today's {_label(today.row)}. "
            "Change policy in [budget], or protocol in [today].",
            [],
            None,
        )

    def cost(lead: WhatIf, brief: bool = True) -> str:
        return cost_words(lead.row, first.scenario, first.on_battery, brief)

    move = f" in {_label(first.row)}" if first.row["protocol"] != today.row["protocol"] else ""
    clauses = [
        f"A key exchange with {first.row['kex']}{move} {_fits(first)}, at "
        f"{cost(first, brief=False)}, against {cost(today)} today"
    ]
    if not move and first.row["kex"] == today.row["kex"]:
        clauses = [
            f"Today's key exchange, {first.row['kex']}, is already post-quantum and "
            f"{_fits(first)}, at {cost(first, brief=False)}"
        ]
    if first.row["credential"] == PSK:
        clauses.append("with the pre-shared key, authentication is then already post-quantum")
    if full:
        key, _, others = credential_words(full.row).partition(", ")
        keys = f"{key} ({others})" if others else key
        clauses.append(f"authentication with {keys} {_fits(full)}, at {cost(full)}")
    if research := leads.get(RESEARCH):
        clauses.append(
            f"{_label(research.row)}, which no library offers, would give {cost(research)}"
        )
    steps = {name: lead for name, lead in (("Step 1", first), ("Step 2", full)) if lead}
    deciding = next(
        (one for one in steps.values() if one.row["outcome"] != "passes"), full or first
    )
    caveats = first_caveats(chain(_unused_keys(wanted, today), _caveats(steps)))
    return Verdict(f"{'; '.join(clauses)}.", caveats, deciding.row["measure_next"])


def _unused_keys(wanted: Scenario, today: WhatIf) -> Iterator[str]:
    """What ``[handshake]`` asks for and ``[today]`` lacks. Every stage follows today."""
    now = today.scenario.handshake
    held = {
        "mutual": today.row["client_auth"] or today.row["credential"] == PSK,
        "intermediates": now.intermediates or now.server_chain_B[1:],
        "client_intermediates": now.client_intermediates or now.client_chain_B[1:],
    }
    if keys := [key for key in held if getattr(wanted.handshake, key) and not held[key]]:
        yield (
            f"The plan keeps today's chains, and ignores {listed([f'handshake.{k}' for k in keys])}"
            f". Set {listed([f'today.{key}' for key in keys])} instead."
        )


def _label(row: Row) -> str:
    return PROTOCOLS[row["protocol"]].label


def _fits(lead: WhatIf) -> str:
    row = lead.row
    if row["obstacles"]:
        return "cannot work as set up"
    if missed := missed_limits(row):
        verb = "misses on" if row["outcome"] == "fails" else "cannot be checked on"
        return f"{verb} {listed([LIMITS[key].label for key in missed])}"
    fits = (
        "probably fits"
        if row["too_close"]
        else "fits"
        if row["binding_limit"]
        else "is the best choice"
    )
    return f"{fits} but needs another library" if row["available"] is False else fits


def _caveats(steps: Mapping[str, WhatIf]) -> Iterator[str]:
    """What holds for both steps is said once."""
    said: set[str] = set()
    for kind in (blockers, too_close, *PRODUCT_RISKS, standards, *DEFAULTS):
        names = [*steps][-1:] if kind is standards else steps
        found = ((name, text) for name in names for text in kind(steps[name]))
        for name, text in islice(found, 1 if kind in PRODUCT_RISKS else None):
            if text not in said:
                said.add(text)
                yield f"{name}: {text}" if len(steps) > 1 and kind not in DEFAULTS else text


def server_change(row: Row, today: Row) -> str:
    """What the server must learn for this step."""
    if row["stage"] == TODAY:
        return "None."
    protocol, old = PROTOCOLS[row["protocol"]], PROTOCOLS[today["protocol"]]
    changes = [protocol.label] * (protocol is not old)
    changes += [f"the key exchange {row['kex']}"] * (row["kex"] != today["kex"])
    if row["stage"] != KEY_EXCHANGE:
        changes.append(f"authentication with {credential_words(row)}")
    if not changes:
        return "None."
    words = f"Support {listed(changes)}."
    if protocol.transport != old.transport:
        words += f" {protocol.label} runs on {protocol.transport.upper()} only."
    return f"{words} {protocol.caveat}".rstrip()


def pki_change(row: Row) -> str:
    """Which keys and certificates must be made for this step."""
    if row["stage"] in (TODAY, KEY_EXCHANGE):
        return "None."
    kind = "raw key" if row["credential"] == RAW_KEY else "certificate"
    issued = [f"the server a {kind} with {row['auth']}"]
    issued += [f"each client one with {row['client_auth']}"] * bool(row["client_auth"])
    if row["credential"] == RAW_KEY:
        return f"Give {listed(issued)}, and store each public key at the other end."
    stored = "the server's key" if PROTOCOLS[row["protocol"]].stores_server_key else "its root"
    return (
        f"Set up a CA with {row['ca']}, and store {stored} on each client. Issue {listed(issued)}."
    )


def plan_study(
    scenario: ScenarioSource | Plan = None,
    overrides: Mapping[str, Any] | None = None,
    store: StoreLike = None,
    **keys: Any,
) -> Study:
    """The migration plan of a scenario, by default the bundled water meter, or a finished plan.

    ``keys`` replace scenario keys by their bare name, such as ``rtt_ms=600``.
    """
    if isinstance(scenario, Plan) and not (overrides or keys):
        steps = scenario
    else:
        source = scenario.scenario if isinstance(scenario, Plan) else scenario
        steps = plan(study_scenario(source, overrides, keys), store=store or None)
    product, verdict = steps.scenario, steps.glance
    leads = {STAGE_LABELS[stage]: row for stage, row in steps.leads.items()}
    every = [
        row | {"stage": STAGE_LABELS[row["stage"]], "level": row["level"] or None}
        for row in steps.distinct_rows
    ]
    cited = [sources()[name].citation.rstrip(".") for name in source_names(product, steps)]
    parts: dict[str, Part] = {
        "summary": side_by_side("The steps", product, leads, steps[0]),
        "changes": Table(
            "What changes on the server and in the PKI",
            [row | {"stage": label} for label, row in leads.items()][1:],
            {"stage": "Stage", "server_change": "Server", "pki_change": "PKI"},
        ),
        "scenario": product_note(product),
        "steps": one_a_line(
            "Every NIST level", product, every, {"stage": "Stage", "level": "Level"}, every[0]
        ),
        "plot": limits_chart(
            "The steps against the limits",
            product,
            {
                f"{name}\n{_label(row)}, {row['kex']}\n{credential_words(row)}": row
                for name, row in leads.items()
            },
        ),
        "sources": Note("Sources", f"{'; '.join(dict.fromkeys(cited))}.", is_small=True),
        "signatures": Table("Review", [dict.fromkeys(_SIGNATURES, "\xa0")]),
    }
    return Study(
        "Migration plan",
        QUESTION,
        verdict.answer,
        parts,
        steps.warnings,
        grades_of(product, leads.values()),
        caveats=verdict.caveats,
        measure_next=verdict.measure_next,
        brief=("summary", "changes"),
        passes=steps.passes,
        scenarios={"Product": product},
    )
