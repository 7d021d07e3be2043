"""What do we change first, what does each step cost, and how sure is that?"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from math import ceil
from typing import Any

from ...data.algorithms.types import NO_KEX
from ...data.combination import PSK
from ...data.sources import sources
from ...data.store import StoreLike
from ...models.protocols import PROTOCOLS
from ...planner.plan import BOOT, FULL, KEY_EXCHANGE, RESEARCH, TODAY
from ...planner.scenario import ScenarioSource, load_scenario
from ...planner.search.what_if import WhatIf
from ..limits_plot import limits_chart
from ..notices import PRODUCT_RISKS, RISKS, Verdict, defaults, first_caveats, say, standards
from ..parts import Note, Part, Table, Words
from ..product import product_note, source_names, study_scenario
from ..study import Study
from ..value_tables import grades_of, one_a_line, side_by_side
from ..wording import (
    capitalised,
    cost_words,
    credential_words,
    limit_names,
    missed_limits,
    one_sentence,
    standing_words,
)
from .boot import boot_fits, boot_line, boot_parts
from .steps import NO_CHANGE, Row, Steps

_WORDS = Words(__file__)

QUESTION = "What do we change first, what does each step cost, and how sure is that?"
STAGE_LABELS: dict[str, str] = _WORDS["stages"]

_SIGNATURES = ("Decision", "Name", "Date", "Signature")


class Plan(Steps):
    """One prediction for today, and one for each later stage and NIST level."""

    @property
    def passes(self) -> bool:
        """Whether a step meets the limits, and a firmware signature those of the bootloader."""
        return super().passes and boot_fits(self)

    @property
    def columns(self) -> dict[str, Row]:
        """Today and the recommended steps, by label."""
        return {STAGE_LABELS[stage]: row for stage, row in self.leads.items() if stage != RESEARCH}

    @cached_property
    def glance(self) -> Verdict:
        """The answer, at most three caveats, and the measurement to take next."""
        rows = [self.leads[one] for one in (KEY_EXCHANGE, FULL, BOOT) if one in self.leads]
        rows = rows or self[:1]
        of_steps = _caveats(list(map(self.what_if, rows)))
        caveats = first_caveats(chain(islice(of_steps, 1), _today_misses(self), of_steps))
        deciding = next((row for row in rows if row["outcome"] != "passes"), rows[-1])
        return Verdict(_headline(self), caveats, deciding["measure_next"])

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

    The stages are ``today``, ``boot``, ``key-exchange``, ``full`` and ``research``. Each row also
    says what it changes, and whether it is ``recommended``. The list has a ``verdict``.
    """
    return Plan(load_scenario(scenario, overrides), store)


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
    product, verdict, columns = steps.scenario, steps.glance, steps.columns
    every = [
        row | {"stage": STAGE_LABELS[row["stage"]], "level": row["level"] or None}
        for row in steps.distinct_rows
    ]
    cited = [sources()[name].citation.rstrip(".") for name in source_names(product, steps)]
    kemtls = {"research": Note("", _kemtls_line(steps, *steps.kemtls))} if steps.kemtls else {}
    changes = boot_parts(product, steps) | _changes(steps)
    titles = {"\n".join((label, *_parts_of(row))): row for label, row in columns.items()}
    parts: dict[str, Part] = {
        "summary": side_by_side("The steps", product, columns, steps[0]),
        "firmware": Note("", boot_line(product, steps)),
        **kemtls,
        **changes,
        "plot": limits_chart("The steps against the limits", product, titles),
        "scenario": product_note(product),
        "steps": one_a_line("Every row", product, every, {"stage": "Stage", "level": "Level"}),
        "sources": Note("Sources", f"{'; '.join(dict.fromkeys(cited))}.", is_small=True),
        "signatures": Table("Review", [dict.fromkeys(_SIGNATURES, "\xa0")]),
    }
    return Study(
        "Migration plan",
        QUESTION,
        verdict.answer,
        parts,
        steps.warnings,
        grades_of(product, columns.values()),
        caveats=verdict.caveats,
        measure_next=verdict.measure_next,
        brief=("summary", "firmware", *kemtls, "caveats", *changes),
        passes=steps.passes,
        scenarios={"Product": product},
    )


def _headline(steps: Plan) -> str:
    """It names one step: the next. What is post-quantum already is said first."""
    today, row = steps[0], steps.next_step
    if row is None and KEY_EXCHANGE in steps.reached:
        return steps.opening
    if row is None:
        remedy = "change budget.policy, or what [handshake] names"
        return f"The policy allows no step from today's {_protocol(today)}: {remedy}."
    opening = ""
    if KEY_EXCHANGE in steps.reached:
        opening = "Your key exchange is already post-quantum; for authentication, "
    elif today["credential"] == PSK:
        opening = "Your pre-shared key is already post-quantum; for forward secrecy, "
    advice, name = steps.advice(row), _new_part(row, today)
    if advice.wait:
        # The hardware that ships now must hold the later step too.
        reserve = _reserve_words(steps.advice(steps.leads.get(FULL, row)).reserve)
        wordings = [
            f"wait: your server cannot take {name} yet, so {reserve}",
            f"wait for your server, and {reserve}",
        ]
    elif not row["passes"]:
        wordings = [f"the next step is {name}, but it {standing_words(row)}"]
        wordings.append(f"{name} {standing_words(row)}")
    else:
        action = f"switch to {row['library']} for {name}" if advice.switch else f"move to {name}"
        if row["server_support"] in ("no", "rebuild"):
            action = f"upgrade your server and {action}"
        elif row["server_support"] == "unknown":
            action = f"if the other end accepts it, {action}"
        is_conditional = advice.switch or row["server_support"] not in ("default", "setting")
        standing = standing_words(row, "would then meet" if is_conditional else "fits")
        if row["available"] is False:
            standing = "no library release offers yet"
        whole = action + (standing and f", which {standing}")
        cost = (row, steps.scenario, steps.what_if(row).on_battery)
        wordings = [f"{whole}, at {cost_words(*cost, brief)}" for brief in (False, True)]
        wordings += [whole, whole.replace(name, name.split()[0]), action]
    sentences = (f"{opening}{wording}." for wording in wordings)
    return one_sentence(*map(capitalised, sentences))


def _protocol(row: Row) -> str:
    return PROTOCOLS[row["protocol"]].label


def _new_part(row: Row, today: Row) -> str:
    """What a step brings, for a headline or a title."""
    if row["stage"] == FULL:
        return f"{row['auth']} signatures"
    moves = row["protocol"] != today["protocol"]
    return f"{row['kex']} in {_protocol(row)}" if moves else str(row["kex"])


def _parts_of(row: Row) -> list[str]:
    if row["stage"] == BOOT:
        return ["Firmware signed with", row["update_signature"]]
    kex = "no key exchange" if row["kex"] == NO_KEX.name else row["kex"]
    return [kex, f"{_protocol(row)}, {credential_words(row)}"]


def _reserve_words(reserve: Mapping[str, float | None]) -> str:
    more = [
        f"{ceil(size_B / 1024)} KiB more {name}"
        for name, size_B in (("RAM", reserve.get("ram_B")), ("flash", reserve.get("flash_B")))
        if size_B and size_B > 0
    ]
    return f"reserve {' and '.join(more) or 'no more memory'}"


def _kemtls_line(steps: Plan, research: Row, twin: Row) -> str:
    on_battery = steps.what_if(research).on_battery
    cost = cost_words(research, steps.scenario, on_battery)
    other = cost_words(twin, steps.scenario, on_battery, brief=True)
    return (
        f"{_protocol(research)}, which no library offers, would give {cost}, against {other} for "
        f"post-quantum {_protocol(twin)}, both over TCP."
    )


def _changes(steps: Plan) -> dict[str, Note]:
    """The instructions of each step. What an earlier step has said is not repeated."""
    notes: dict[str, Note] = {}
    said: set[str] = {"", NO_CHANGE}
    for label, row in steps.columns.items():
        if row["stage"] in (TODAY, BOOT):
            continue
        advice, left = steps.advice(row), steps.changes_in_turn(row)
        either_way = " That is enough for either library." if advice.switch else ""
        topics = {
            "Today": steps.opening,
            "Why": advice.why,
            "By when": advice.when,
            "Wait": advice.wait,
            "Library": advice.switch,
            "Firmware": left["firmware_change"],
            "Server": left["server_change"],
            "PKI": row["pki_change"],
            "Hardware": f"To be safe, {_reserve_words(advice.reserve)} than today.{either_way}",
            "Proof": advice.proof,
            "Later": advice.retire,
        }
        items = [f"{topic}: {text}" for topic, text in topics.items() if text not in said]
        said |= set(topics.values())
        if settings := row["settings"]:
            items.append(f"All settings for this step, for {advice.settings_file}:")
        name = "changes" if row is steps.next_step else f"changes_{row['stage']}"
        notes[name] = Note(f"{label}: {_new_part(row, steps[0])}", items=items, code=settings)
    none = {"changes": Note("The handshake", "There is no step to take.")}
    return notes if "changes" in notes else none | notes


def _today_misses(steps: Plan) -> Iterator[str]:
    """A product that ships today probably fits its memory, so then the description is wrong."""
    today = steps[0]
    missed = [key for key in missed_limits(today) if key in ("ram_KiB", "flash_KiB")]
    if missed and steps.next_step and today["measure_next"]:
        yield say("today-misses", limits=limit_names(missed), advice=today["measure_next"])


def _caveats(steps: Sequence[WhatIf]) -> Iterator[str]:
    """What holds for several steps is said once."""
    said: set[str] = set()
    of_handshake = [step for step in steps if step.row["stage"] != BOOT]
    for kind in (*RISKS, standards, defaults):
        asked = of_handshake[-1:] if kind is standards else steps
        found = ((step.row["stage"], text) for step in asked for text in kind(step))
        for stage, text in islice(found, 1 if kind in PRODUCT_RISKS else None):
            if text not in said:
                said.add(text)
                is_general = len(steps) == 1 or kind is defaults
                yield text if is_general else f"{STAGE_LABELS[stage]}: {text}"
