"""The one handshake that Battery shows, and the two of Handshake.

They travel beside the scenario's keys, so that looking at one row does not narrow the search.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...analysis.labels import KEM_PROTOCOL, SIGNATURE_PROTOCOL
from ...data.combination import PSK
from ...data.errors import InputError
from ...models.protocols import PROTOCOLS
from ...planner.handshakes import with_picks
from ...planner.plan import FULL, KEY_EXCHANGE, TODAY, stage_scenarios
from ...planner.scenario import Combination, Scenario
from ...presentation.views.plan import STAGE_LABELS
from ..address import Address
from .parameters import scenario_link, scenario_of

NEW = "handshake"
STAGES = {NEW: "New handshake"} | {
    stage: label if stage == TODAY else f"Plan: {label}" for stage, label in STAGE_LABELS.items()
}
"""What a pick starts from: the chains, the library, and the parts that are left empty."""
_PARTS = ("stage", *Combination._fields)


class Pick(NamedTuple):
    """A handshake whose parts are the parameters ``PREFIX + part``."""

    prefix: str
    heading: str
    is_rival: bool = False
    """Whether it starts as today's handshake, or else with the other kind of authentication."""

    def stage(self, address: Address) -> str:
        """The stage that it starts from."""
        return address.choice(
            f"{self.prefix}stage", STAGES, self._default_stage(scenario_of(address))
        )

    def _default_stage(self, scenario: Scenario) -> str:
        """Without a handshake of its own it follows the plan, to compare like with like."""
        if not scenario.given.get("today"):
            return NEW
        if self.is_rival:
            return TODAY
        if scenario.given.get("handshake", {}).keys() - {"library"}:
            return NEW
        return KEY_EXCHANGE if PSK in scenario.today.credential else FULL

    def base(self, address: Address) -> Scenario:
        """The scenario of its stage."""
        scenario, stage = scenario_of(address), self.stage(address)
        stages = {NEW: scenario} if stage == NEW else stage_scenarios(scenario, address.store)
        if stage not in stages:
            problem = f"The plan of this product has no stage “{STAGE_LABELS[stage]}”"
            raise InputError(problem, "Pick another under “Start from”.")
        return stages[stage].vary({"today": scenario.given.get("today")})

    def scenario(self, address: Address) -> Scenario:
        """The scenario with this handshake alone, as Save writes it."""
        base, protocol = self.base(address), ""
        if self.is_rival and self.stage(address) == NEW:
            own = PROTOCOLS[with_picks(base, {}).combination().protocol]
            protocol = SIGNATURE_PROTOCOL if own.auth_kind == "kem" else KEM_PROTOCOL
        parts = {part: address.text(self.prefix + part) for part in Combination._fields}
        return with_picks(base, parts, protocol)

    def parameters(self, row: Mapping[str, Any]) -> dict[str, str | None]:
        """The parameters that pick a row of a plan or a ranking."""
        parts = Combination.of(row)._asdict() | {"stage": row.get("stage", NEW)}
        return {self.prefix + part: name for part, name in parts.items()}

    def taken_from(self, other: "Pick", address: Address) -> Address:
        """``address`` with the parts that another page picked as ``other`` renamed to these."""
        if any(address.text(self.prefix + part) for part in _PARTS):
            return address.changed(**{other.prefix + part: None for part in _PARTS})
        moved = {self.prefix + part: address.values(other.prefix + part) for part in _PARTS}
        return self.taken_from(other, address.changed(**moved)) if any(moved.values()) else address


ONLY = Pick("", "The handshake")
A = Pick("a_", "Handshake A")
B = Pick("b_", "Handshake B", is_rival=True)


def row_links(address: Address, row: Mapping[str, Any]) -> dict[str, str]:
    """The addresses of a row's battery life, and of its handshake beside today's."""
    return {
        "Battery": scenario_link(address, "/battery", **ONLY.parameters(row)),
        "Handshake": scenario_link(address, "/handshake", **A.parameters(row), b_stage=TODAY),
    }
