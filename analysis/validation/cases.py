"""Predicts a measured time the way ``predict`` would, from a scenario and algorithm names."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from ...data.errors import InputError
from ...models.protocols import PROTOCOLS
from ...models.transports.types import Outcome
from ...planner.costs import Costs
from ...planner.network import Network, link_of
from ...planner.scenario import Combination, Scenario
from .dataset import Observation, Values
from .size_cases import total_B

_TIMES: Mapping[str, Callable[[Outcome], float]] = {
    **{name: attrgetter(name) for name in Outcome._fields if name.endswith("_ms")},
    "total_ms": lambda outcome: outcome.connect_ms + outcome.ready_ms,
    "total_response_ms": lambda outcome: outcome.connect_ms + outcome.response_ms,
}


class Case(NamedTuple):
    """One value of one combination. Cases that share a ``scenario`` object share their work."""

    scenario: Scenario
    combination: Combination
    field: str


def combination_of(
    scenario: Scenario, protocol: str, kex: str, auth: str, ca: str, client_auth: str | None = None
) -> Combination:
    """A combination from a source's own spellings."""
    get, kind = scenario.catalogue.get, PROTOCOLS[protocol].auth_kind
    client = get(client_auth, kind).name if client_auth else None
    return Combination(
        protocol, get(kex, "kem").name, get(auth, kind).name, get(ca, "signature").name, client
    )


def observation(label: str, observed: float, case: Case, group: str = "") -> Observation:
    """A measurement, with the link and the size that it validates."""
    link = link_of(case.scenario)
    inputs = {name: getattr(link, name) for name in ("rtt_ms", "down_kbps", "up_kbps")}
    inputs["total_B"] = total_B(Costs(case.scenario), case.combination)
    if case.field.startswith("total_p"):
        inputs["loss_pct"] = link.loss_pct
    return Observation(label, observed, case, group, inputs)


def predict_cases(cases: Sequence[Case], values: Values) -> list[float]:
    """Each case's value, with the constants in place of its presets' own."""
    overrides = {key.path: value for key, value in values.items()}

    @cache
    def models(scenario: Scenario) -> tuple[Costs, Network]:
        varied = scenario.vary(overrides) if overrides else scenario
        return Costs(varied), Network(varied)

    return [predicted(case, *models(case.scenario)) for case in cases]


def predicted(case: Case, costs: Costs, network: Network) -> float:
    """The case's value, from models that are already set up."""
    transport = network.transport(case.combination.protocol)
    timed = costs.timed(case.combination)
    value = timed.crypto_ms
    if timed.conversation and case.field in _TIMES:
        value = _TIMES[case.field](transport.run(timed.conversation))
    elif timed.conversation and case.field != "crypto_ms":
        value = getattr(transport.under_loss(timed.conversation), case.field)
    if value is None:
        names = ", ".join(case.combination.algorithms)
        raise InputError(
            f"the model has no {case.field} for {names}",
            "Give the algorithms' cycles in the scenario, under [algorithms.NAME].",
        )
    return value
