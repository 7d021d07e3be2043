"""The one handshake that Battery shows, and the two of Handshake.

A pick travels beside the product's keys, so that looking at a stage or a row changes no product.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ...analysis.labels import KEM_PROTOCOL, SIGNATURE_PROTOCOL
from ...data.errors import InputError
from ...models.protocols import PROTOCOLS
from ...planner.handshakes import today_of, with_picks
from ...planner.plan import FULL, KEY_EXCHANGE, TODAY, Migration
from ...planner.scenario import Combination, Scenario
from ...presentation.views.plan import STAGE_LABELS, Plan, plan
from ..address import Address
from ..page import remembered
from .parameters import product_only, scenario_of

NEW = "handshake"
STAGES = STAGE_LABELS | {NEW: "New handshake"}
"""What a pick starts from: the chains, the library, and the parts that are left empty."""
_PARTS = ("stage", *Combination._fields)
_ALGORITHMS = {"kex", "auth", "ca", "client_auth"}
_plan = remembered(lambda address: plan(scenario_of(address), store=address.store))
_migration = remembered(lambda address: Migration(scenario_of(address), address.store))


def plan_of(address: Address) -> Plan:
    """The plan of the address's product, which all pages share."""
    return _plan(product_only(address))


class Pick(NamedTuple):
    """A handshake whose parts are the parameters ``PREFIX + part``."""

    prefix: str
    heading: str
    file_name: str
    """Of the scenario that predicts it."""
    is_rival: bool = False
    """Whether it starts as today's handshake, or else with the other kind of authentication."""

    def stages(self, address: Address) -> dict[str, str]:
        """The label of each stage that the product has."""
        own = {NEW: "Other protocol" if self.is_rival else STAGES[NEW]}
        planned = (TODAY, *_migration(product_only(address)).stages)
        return {stage: STAGES[stage] for stage in planned} | own

    def stage(self, address: Address) -> str:
        """The stage that it starts from: the plan's last step, unless the product names its own."""
        product = scenario_of(address)
        names_own = _ALGORITHMS & set(product.given.get("handshake", ()))
        if not product.given.get("today") or (names_own and not self.is_rival):
            default = NEW
        elif self.is_rival:
            default = TODAY
        else:
            is_wanted = product.budget.post_quantum != KEY_EXCHANGE
            default = FULL if is_wanted and FULL in self.stages(address) else KEY_EXCHANGE
        return address.choice(f"{self.prefix}stage", STAGES, default)

    def parts(self, address: Address) -> dict[str, str]:
        """The parts that the visitor picked."""
        picked = {part: address.text(self.prefix + part) for part in Combination._fields}
        return {part: name for part, name in picked.items() if name}

    def base(self, address: Address) -> Scenario:
        """The scenario of the stage's row that has the picked parts, or else of its leading row."""
        product, stage = scenario_of(address), self.stage(address)
        if stage == NEW:
            return product
        if stage == TODAY:
            return today_of(product)
        migration = _migration(product_only(address))
        is_as_recommended = stage in migration.stages and not self.parts(address)
        if is_as_recommended and (step := migration.recommended(stage)):
            return step.scenario
        steps = plan_of(address)
        rows = [row for row in (*steps.leads.values(), *steps) if row["stage"] == stage]
        if not rows:
            problem = f"The plan of this product has no stage “{STAGE_LABELS[stage]}”"
            raise InputError(problem, "Pick another one above.")
        if stage in steps.reached and not self.parts(address):
            return today_of(product)
        row = next((row for row in rows if self.parts(address).items() <= row.items()), rows[0])
        return steps.scenario_of(row)

    def scenario(self, address: Address) -> Scenario:
        """The product with this one handshake, ready for ``predict``."""
        base, protocol = self.base(address), ""
        if self.is_rival and self.stage(address) == NEW:
            own = PROTOCOLS[with_picks(base, {}).combination().protocol]
            protocol = SIGNATURE_PROTOCOL if own.auth_kind == "kem" else KEM_PROTOCOL
        return with_picks(base, self.parts(address), protocol)

    def to_toml(self, address: Address) -> str:
        """That scenario as a file."""
        return self.scenario(address).to_toml()

    def parameters(self, row: Mapping[str, Any]) -> dict[str, str | None]:
        """The parameters that pick a row of a plan or a ranking.

        A recommended row goes by its stage alone, so that it follows an edit of the product.
        """
        stage = row.get("stage", NEW)
        is_lead = stage == TODAY or row.get("recommended")
        parts = {} if is_lead else Combination.of(row)._asdict()
        return {self.prefix + part: name for part, name in (parts | {"stage": stage}).items()}

    def at_stage(self, stage: str) -> dict[str, str | None]:
        """The changes of an address that show a stage as it is, without any earlier pick."""
        return {self.prefix + part: None for part in _PARTS} | {f"{self.prefix}stage": stage}

    def taken_from(self, other: "Pick", address: Address) -> Address:
        """``address`` with the parts that another page picked as ``other`` renamed to these."""
        if any(address.text(self.prefix + part) for part in _PARTS):
            return address.changed(**{other.prefix + part: None for part in _PARTS})
        moved = {self.prefix + part: address.values(other.prefix + part) for part in _PARTS}
        return self.taken_from(other, address.changed(**moved)) if any(moved.values()) else address


ONLY = Pick("", "Handshake", "picked.toml")
A = Pick("a_", "A", "scenario-a.toml")
B = Pick("b_", "B", "scenario-b.toml", is_rival=True)
PICK_PARAMETERS = [pick.prefix + part for pick in (ONLY, A, B) for part in _PARTS]


def row_links(address: Address, row: Mapping[str, Any]) -> dict[str, str]:
    """The addresses of a row's battery life, and of its handshake beside today's."""
    return {
        "Battery": product_only(address).link("/battery", **ONLY.parameters(row)),
        "Handshake": product_only(address).link("/handshake", **A.parameters(row), b_stage=TODAY),
    }
