"""A grade for each field: modelled, or assumed where it depends mainly on an assumption."""

from collections.abc import Mapping
from functools import cache

from ..data.evidence import Grade, weakest
from ..models.compute import durations
from ..models.operation_memory import needs
from ..models.wire import Operation
from .costs import Costs, Timed
from .evaluator import Session
from .fields import VALUES
from .ranges.uncertainty import Uncertainty
from .scenario import Combination, Scenario, grade_of_keys

_APART = ("connect_ms", "crypto_ms")
_TIMES = {name for name in VALUES if name.endswith("_ms")} - {*_APART} | {"retransmitted_B"}
_ON_THE_LINK = ("connect_ms", *_TIMES)
_MEMORY = {"ram_B": "library.base_heap_B", "flash_B": "library.base_flash_B"}
_TRAFFIC = ("data_MB", "data_cost", "handshakes_MB")
_MAINLY_SHARE = 0.1
"""A value depends on assumed TCP settings where plausible others move it by more than this."""
_DELAYS = ("network.rtt_ms", "network.connection_interval_ms")
_RATES = ("network.down_kbps", "network.up_kbps")
_AMPLE_KBPS = 10_000
"""From this rate on, a handshake's time hardly depends on it."""
_FIRM = {Grade.MEASURED, Grade.PUBLISHED, Grade.EMULATED, Grade.MODELLED}


def speed_grade(scenario: Scenario) -> Grade:
    """The grade of turning cycles into the device's time."""
    return grade_of_keys(scenario, "device.clock_MHz", "device.cycle_factor")


def _grade_of_set_keys(scenario: Scenario, *keys: str) -> Grade:
    return grade_of_keys(scenario, *(one for one in keys if scenario.figure(one).value is not None))


class Grades:
    """Grades for one scenario."""

    def __init__(self, costs: Costs, of_lifetime: Mapping[str, Grade]) -> None:
        self._costs, self._of_lifetime = costs, of_lifetime
        self._of_operation = cache(self._grade_operation)
        self._by_field = cache(self._spell_out)

    def of(
        self,
        combination: Combination,
        timed: Timed,
        session: Session | None,
        uncertainties: Mapping[str, Uncertainty],
    ) -> dict[str, str]:
        """The grade of every value in a prediction."""
        weak: dict[str, Grade] = {}
        for operation in timed.operations:
            for name, grade in self._of_operation(operation, combination.implementation).items():
                weak[name] = grade if weak.get(name) is not Grade.SYNTHETIC else weak[name]
        if any(self._costs.catalogue[one].evidence not in _FIRM for one in combination.algorithms):
            weak |= dict.fromkeys(("up_B", "down_B", *_TIMES, *_MEMORY), Grade.ASSUMED)
        is_cpu_bound = session and 2 * session.crypto_ms > session.outcome.authenticated_ms
        if "crypto_ms" in weak and is_cpu_bound:
            weak |= dict.fromkeys(_TIMES, weak["crypto_ms"])
        for found in filter(None, map(uncertainties.get, ("response_ms", "data_MB"))):
            if max(found.below.stack, found.above.stack) > _MAINLY_SHARE:
                weak = dict.fromkeys((*_TIMES, *_TRAFFIC), Grade.ASSUMED) | weak
        return self._by_field(frozenset(weak.items()))

    def _grade_operation(self, operation: Operation, implementation: str) -> dict[str, Grade]:
        """The fields that the operation's values weaken."""
        speed, costs = speed_grade(self._costs.scenario), self._costs
        times = durations(operation, implementation, costs.endpoints.processor)
        grades = [weakest([one.evidence, speed]) if one.cycles else one.evidence for one in times]
        weak = {"crypto_ms": weakest(grades)} if {*grades} - _FIRM else {}
        if {one.evidence for one in needs(operation, implementation, costs.library)} - _FIRM:
            weak |= dict.fromkeys(_MEMORY, Grade.ASSUMED)
        return weak

    def _spell_out(self, weak: frozenset[tuple[str, Grade]]) -> dict[str, str]:
        scenario = self._costs.scenario
        slow = [key for key in _RATES if (scenario.figure(key).value or 0) < _AMPLE_KBPS]
        link = _grade_of_set_keys(scenario, *_DELAYS, *slow)
        grades = dict.fromkeys(VALUES, Grade.MODELLED) | dict.fromkeys(_ON_THE_LINK, link)
        grades |= {name: _grade_of_set_keys(scenario, key) for name, key in _MEMORY.items()}
        of_bytes = dict(weak).get("up_B", Grade.MODELLED)
        for name, grade in self._of_lifetime.items():
            grades[name] = of_bytes if grade is Grade.MODELLED else grade
        grades |= {name: weakest([grades[name], grade]) for name, grade in weak}
        return {name: grade.value for name, grade in grades.items()}
