"""What could change a decision, most important first."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...analysis.labels import algorithm_names
from ...data.formatting import listed, number
from ...models.protocols import PROTOCOLS
from ...planner.availability import NOT_AVAILABLE
from ...planner.budget import LIMITS, limits_of
from ...planner.lifetime.draw import missing_figures
from ...planner.lifetime.warnings import BUSY, weak_cell
from ...planner.search.what_if import WhatIf
from ..wording import limits_words, missed_limits, range_words, rounded

MOST_CAVEATS = 3
_MANY_REPEATS = 0.5
"""The share of a handshake's bytes from which retransmitting them matters."""
_RARE_PER_DAY = 1 / 365
_RELEASE = "wolfssl-5.9.4"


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
    for caveat in caveats:
        found[caveat] = None
        if len(found) == MOST_CAVEATS:
            break
    return list(found)


def blockers(what_if: WhatIf) -> Iterator[str]:
    """Why the row cannot ship as it is, and what would mend that."""
    row = what_if.row
    yield from row["obstacles"]
    yield from (one for one in row["warnings"] if one.startswith(NOT_AVAILABLE))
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
    """The limits that lie inside their value's range."""
    row, bounds = what_if.row, limits_of(what_if.scenario.budget)
    close = [
        f"{limit.label} is likely {range_words(row, limit.field, limit.field_per_unit)} "
        f"{limit.unit}, and the limit is {bounds[limit]:g}"
        for limit in map(LIMITS.__getitem__, row["too_close"])
    ]
    if close:
        may_fit = set(missed_limits(row)) == set(row["too_close"]) and not row["obstacles"]
        yield f"{'It may still fit' if may_fit else 'Too close to call'}: {'; '.join(close)}."


def _overload(what_if: WhatIf) -> Iterator[str]:
    if BUSY in what_if.row["warnings"]:
        yield BUSY
    if what_if.on_battery:
        yield from weak_cell(what_if.scenario)


def _poor_coverage(what_if: WhatIf) -> Iterator[str]:
    poor = what_if.in_poor_coverage if what_if.row["passes"] else None
    if poor and (missed := missed_limits(poor)):
        words = limits_words(poor, what_if.scenario, missed)
        yield f"In poor coverage (radio.coverage_level = 1) it misses on {words}."
    elif poor and poor["obstacles"]:
        yield f"In poor coverage (radio.coverage_level = 1) it cannot work. {poor['obstacles'][0]}"


def _early_timer(what_if: WhatIf) -> Iterator[str]:
    row = what_if.row
    if row["obstacles"] or (row["retransmitted_B"] or 0) < _MANY_REPEATS * (
        row["up_B"] + row["down_B"]
    ):
        return
    yield from (one for one in row["warnings"] if "initial_rto_ms" in one)


def _timer_edge(what_if: WhatIf) -> Iterator[str]:
    if jump := what_if.jump:
        yield (
            f"The RTT lies beside a retransmission timer's edge: at {number(jump.rtt_ms)} ms the "
            f"handshake takes {rounded(jump.row, 'total_p95_ms', 1000)} s, not "
            f"{rounded(what_if.row, 'total_p95_ms', 1000)} s."
        )


def _released_library(what_if: WhatIf) -> Iterator[str]:
    row = what_if.row
    if row["passes"] and any(_RELEASE in one for one in row["warnings"]):
        released = what_if.predict({"library.code": _RELEASE})
        if missed := missed_limits(released):
            yield (
                "These values are of a development build of wolfSSL. The release misses on "
                f"{limits_words(released, what_if.scenario, missed)}. To plan for it, set "
                f'handshake.library = "{_RELEASE}".'
            )


def _session_times_out(what_if: WhatIf) -> Iterator[str]:
    if what_if.scenario.usage.session == "kept":
        yield from (one for one in what_if.row["warnings"] if one.startswith("The NAT ends"))


def _never_reconnects(what_if: WhatIf) -> Iterator[str]:
    scenario, per_day = what_if.scenario, what_if.row["handshakes_per_day"]
    is_default = not scenario.figure("usage.reconnects_per_day").given
    if scenario.usage.session == "kept" and is_default and (per_day or 0) < _RARE_PER_DAY:
        yield (
            "The session is taken never to drop, so handshakes cost almost no battery or data. "
            "Set usage.reconnects_per_day."
        )


def _default_battery(what_if: WhatIf) -> Iterator[str]:
    battery = what_if.scenario.battery
    if (
        what_if.on_battery
        and what_if.row["battery_years"]
        and not what_if.scenario.given.get("battery")
    ):
        yield (
            f"No battery is named, so the years are for the default cell, {battery.preset} "
            f"({battery.capacity_mAh:,.0f} mAh). Set battery.preset."
        )


DEFAULTS = (_session_times_out, _never_reconnects, _default_battery)
"""Defaults that shape every step alike."""
PRODUCT_RISKS = (_released_library, _overload, _early_timer, _poor_coverage, _timer_edge)
"""These come from the product, its library and its link, so one step's mention is enough."""


def standards(what_if: WhatIf) -> Iterator[str]:
    """What the protocol's and the algorithms' standing means for a product."""
    row, catalogue = what_if.row, what_if.scenario.catalogue
    algorithms = [catalogue[name] for name in dict.fromkeys(algorithm_names(row))]
    classical = [one.name for one in algorithms if one.classical and one.components]
    protocol = PROTOCOLS[row["protocol"]]
    if protocol.caveat and not (protocol.standard and all(one.classical for one in algorithms)):
        yield protocol.caveat
    if drafts := [f"{one.name} ({one.status})" for one in algorithms if one.status != "standard"]:
        yield f'In no final standard: {listed(drafts)}. Set policy = "nist" to leave these out.'
    if classical:
        yield f"A quantum computer would break {listed(classical)}."
    if stateful := [one.name for one in algorithms if one.stateful]:
        yield f"{listed(stateful)} is stateful: it signs only so often, and must not reuse a state."
