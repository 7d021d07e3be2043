"""Notices in words, and the caveats that could change a decision, most important first.

A notice's sentence is a ``str.format`` template in any file of ``notices/``, under its code. Line
breaks count as spaces. A tuple reads "a, b and c", or with ``{names:or}`` "a, b or c", and a fact
may be another notice. ``{count:# run}`` reads "2 runs", and ``_FORMATS`` has further formats.
Templates name keys as a scenario file does; ``with_labels`` gives a page's.
"""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from string import Formatter
from typing import Any, NamedTuple

from ..analysis.labels import algorithm_names
from ..data.formatting import counted, listed, number
from ..data.notice import Notice, Severity, caveat
from ..data.row import Row
from ..models.protocols import PROTOCOLS
from ..planner.budget import LIMITS, limits_of
from ..planner.lifetime.draw import missing_figures
from ..planner.search.what_if import WhatIf
from .wording import (
    duration,
    first_few,
    limits_words,
    missed_limits,
    range_words,
    rounded,
    within_shelf_life,
)

MOST_CAVEATS = 3
_SHARE_OF_NAT_TIMEOUT = 0.9
_RARE_PER_DAY = 1 / 365
_FORMATS: dict[str, Callable[[Any], str]] = {"number": number, "ms": duration, "few": first_few}


class Sentence(str):
    """A notice in words. ``topic`` is the name of its template's file."""

    notice: Notice
    topic: str


class _Facts(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Notice):
            return sentence(value)
        if format_spec in _FORMATS:
            return _FORMATS[format_spec](value)
        if format_spec.startswith("# "):
            return counted(value, format_spec[2:])
        if isinstance(value, tuple | list):
            return listed([self.format_field(one, "") for one in value], format_spec or "and")
        return format(value, format_spec)


@cache
def templates() -> dict[str, tuple[str, str]]:
    """Each code's topic and template."""
    return {
        code: (path.stem, " ".join(template.split()))
        for path in sorted(Path(__file__).with_suffix("").glob("*.toml"))
        for code, template in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }


@lru_cache(maxsize=4096, typed=True)
def sentence(notice: Notice | str) -> str:
    """``notice`` in words. Text that is already worded stays as it is."""
    if isinstance(notice, str):
        return notice
    words = Sentence(say(notice.code, **dict(notice.facts)))
    words.notice, words.topic = notice, templates()[notice.code][0]
    return words


def say(code: str, /, **facts: Any) -> str:
    """The template of ``code``, filled in."""
    return _Facts().format(templates()[code][1], **facts).rstrip()


def worded(row: dict[str, Any]) -> dict[str, Any]:
    """A prediction's row, with its notices changed to sentences."""
    for field in ("obstacles", "warnings"):
        row[field] = list(map(sentence, row[field]))
    row["measure_next"] = row["measure_next"] and sentence(row["measure_next"])
    return row


def notices_of(row: Row) -> list[Notice]:
    """The notices of a row, whether or not it is worded."""
    found = (one.notice if isinstance(one, Sentence) else one for one in row["warnings"])
    return [one for one in found if isinstance(one, Notice)]


class Verdict(NamedTuple):
    """An answer at a glance."""

    answer: str
    caveats: list[str]
    measure_next: str | None

    @property
    def sentences(self) -> list[str]:
        """The answer, the caveats, and the measurement to take next."""
        return [self.answer, *self.caveats, *filter(None, [self.measure_next])]


def first_caveats(caveats: Iterable[str]) -> list[str]:
    """The first three that differ. Later ones are never worked out."""
    found: dict[str, None] = {}
    for text in caveats:
        found[text] = None
        if len(found) == MOST_CAVEATS:
            break
    return list(found)


def blockers(what_if: WhatIf) -> Iterator[str]:
    """Why the row cannot ship as it is, and what would mend that."""
    row = what_if.row
    yield from map(sentence, row["obstacles"])
    yield from (sentence(one) for one in notices_of(row) if one.code == "not-available")
    if not missed_limits(row):
        return
    missed = limits_words(row, what_if.scenario, missed_limits(row))
    if what_if.nearest_miss is None:
        remedy = _unknown_battery(what_if) or "Give the missing value"
        yield f"It cannot pass on {missed}. {remedy}, or remove the limit."
        return
    looser, *others = what_if.nearest_miss.changes
    changes = listed([one.text for one in (*others[:2], looser)], "or")
    yield f"It misses on {missed}. To pass, {changes}."


def _unknown_battery(what_if: WhatIf) -> str | None:
    """What the scenario lacks for a battery life, if that is the unknown value."""
    scenario = what_if.scenario
    if what_if.row["margins_pct"].get("battery_years", 0) is not None:
        return None
    if scenario.battery.capacity_mAh is None:
        return "The product is on mains: name a battery in battery.preset"
    missing = list(missing_figures(scenario))
    if any(key.startswith("device.") for key in missing):
        return f"The device {scenario.device.preset} has no currents: name yours in device.preset"
    return f"Give {listed(missing)}" if missing else None


def too_close(what_if: WhatIf) -> Iterator[str]:
    """The limits that lie inside their value's range. A row that clearly fails has none to tell."""
    row = within_shelf_life(what_if.row, what_if.scenario)
    bounds = limits_of(what_if.scenario.budget)
    close = [
        f"{limit.label} is likely {range_words(row, limit.field, limit.field_per_unit)} "
        f"{limit.unit}, and the limit is {bounds[limit]:g}"
        for limit in map(LIMITS.__getitem__, row["too_close"])
    ]
    missed = set(missed_limits(row))
    if close and missed <= set(row["too_close"]) and not row["obstacles"]:
        yield f"{'It may still fit' if missed else 'Too close to call'}: {'; '.join(close)}."


def noticed(what_if: WhatIf) -> Iterator[str]:
    """The row's own caveats. Advice to send keep-alives comes with what they would cost."""
    for notice in notices_of(what_if.row):
        if notice.code.startswith("nat-ends-"):
            yield " ".join([sentence(notice), *_with_keep_alives(what_if, notice)])
        elif notice.severity is Severity.CAVEAT and notice.code != "not-available":
            yield sentence(notice)


def _with_keep_alives(what_if: WhatIf, notice: Notice) -> Iterator[str]:
    facts: dict[str, Any] = dict(notice.facts)
    period_s, row = int(_SHARE_OF_NAT_TIMEOUT * facts["timeout_s"]), what_if.row
    field, unit = ("battery_years", "years of battery") if what_if.on_battery else ("data_MB", "MB")
    if row[field] and period_s:
        both = (what_if.predict({"usage.keep_alive_s": period_s}), row)
        after, before = (rounded(within_shelf_life(one, what_if.scenario), field) for one in both)
        yield f"A keep-alive every {period_s:,} s gives {after} {unit}, not {before}."


def _poor_coverage(what_if: WhatIf) -> Iterator[str]:
    poor = what_if.in_poor_coverage if what_if.row["passes"] else None
    if poor and (missed := missed_limits(poor)):
        words = limits_words(poor, what_if.scenario, missed)
        yield f"In poor coverage (radio.coverage_level = 1) it misses on {words}."
    elif poor and poor["obstacles"]:
        cause = sentence(poor["obstacles"][0])
        yield f"In poor coverage (radio.coverage_level = 1) it cannot work. {cause}"


def _timer_edge(what_if: WhatIf) -> Iterator[str]:
    if jump := what_if.jump:
        there, here = (rounded(row, "total_p95_ms", 1000) for row in (jump.row, what_if.row))
        yield sentence(caveat("timer-edge", rtt_ms=number(jump.rtt_ms), there_s=there, here_s=here))


def defaults(what_if: WhatIf) -> Iterator[str]:
    """Defaults that shape every step alike."""
    scenario, row, battery = what_if.scenario, what_if.row, what_if.scenario.battery
    is_default = not scenario.figure("usage.reconnects_per_day").given
    if scenario.usage.keeps_session and is_default and row["handshakes_per_day"] < _RARE_PER_DAY:
        yield sentence(caveat("never-reconnects"))
    if scenario.on_battery and row["battery_years"] and not scenario.given.get("battery"):
        yield sentence(caveat("default-battery", name=battery.preset, mAh=battery.capacity_mAh))


PRODUCT_RISKS = (noticed, _poor_coverage, _timer_edge)
"""These come from the product, its library and its link, so one step's mention is enough."""
RISKS = (blockers, too_close, *PRODUCT_RISKS)


def standards(what_if: WhatIf) -> Iterator[str]:
    """What the protocol's and the algorithms' standing means for a product."""
    row, catalogue = what_if.row, what_if.scenario.catalogue
    algorithms = [catalogue[name] for name in dict.fromkeys(algorithm_names(row))]
    classical = [one.name for one in algorithms if one.classical and one.components]
    protocol = PROTOCOLS[row["protocol"]]
    if protocol.caveat and not (protocol.standard and all(one.classical for one in algorithms)):
        yield protocol.caveat
    kex = catalogue[row["kex"]]
    if not (kex.classical or kex.hybrid or what_if.scenario.states("server")):
        yield sentence(caveat("kem-alone", kex=kex.name))
    if drafts := [f"{one.name} ({one.status})" for one in algorithms if one.status != "standard"]:
        yield sentence(caveat("no-final-standard", names=tuple(drafts)))
    if classical:
        yield sentence(caveat("classical", names=tuple(classical)))
    if stateful := [one.name for one in algorithms if one.stateful]:
        yield f"{listed(stateful)} is stateful: it signs only so often, and must not reuse a state."
