"""What do we change first, what does each step cost, and how sure is that?"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from ...data.combination import PSK
from ...data.formatting import listed
from ...data.row import Row
from ...data.sources import sources
from ...data.store import StoreLike
from ...models.protocols import PROTOCOLS
from ...planner.budget import LIMITS
from ...planner.plan import FULL, KEY_EXCHANGE, RESEARCH, TODAY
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
from ..steps import Steps
from ..study import Study
from ..value_tables import (
    grades_of,
    one_a_line,
    side_by_side,
)
from ..wording import cost_words, credential_words, missed_limits

STAGE_LABELS = {
    TODAY: "Today",
    KEY_EXCHANGE: "1. Key exchange",
    FULL: "2. Full",
    RESEARCH: "Research",
}

QUESTION = "What do we change first, what does each step cost, and how sure is that?"

_SIGNATURES = ("Decision", "Name", "Date", "Signature")


class Plan(Steps):
    """The steps, with their answer."""

    @cached_property
    def glance(self) -> Verdict:
        """The answer, at most three caveats, and the measurement to take next."""
        if KEY_EXCHANGE in self.reached:
            return Verdict(self.opening, [], None)
        return verdict_of(
            {stage: self.what_if(row) for stage, row in self.leads.items()},
            self.scenario,
        )

    @property
    def verdict(self) -> list[str]:
        """``glance`` as sentences. The first is the answer."""
        return self.glance.sentences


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
    caveats = first_caveats(_caveats(steps))
    return Verdict(f"{'; '.join(clauses)}.", caveats, deciding.row["measure_next"])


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
            {
                "stage": "Stage",
                "firmware_change": "Firmware",
                "server_change": "Server",
                "pki_change": "PKI",
            },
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
