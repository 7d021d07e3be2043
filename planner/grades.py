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

_BYTES, _CRYPTO, _TIMES, _MEMORY = 1, 2, 4, 8
_APART = ("connect_ms", "crypto_ms")
_FIELDS = {
    _BYTES: ("up_B", "down_B"),
    _TIMES: (
        *(name for name in VALUES if name.endswith("_ms") and name not in _APART),
        "retransmitted_B",
    ),
    _CRYPTO: ("crypto_ms",),
    _MEMORY: ("ram_B", "flash_B"),
}
_SYNTHETIC, _STACK = 16, 32
_TRAFFIC = ("retransmitted_B", "data_MB", "data_cost", "handshakes_MB")
_MAINLY_SHARE = 0.1
"""A value depends on assumed TCP settings where plausible others move it by more than this."""
_AMPLE_KBPS = 10_000
"""From this rate on, a handshake's time hardly depends on it."""
_FIRM = (Grade.MEASURED, Grade.PUBLISHED, Grade.EMULATED, Grade.MODELLED)


def _grade_of_set_keys(scenario: Scenario, table: str, *keys: str) -> Grade:
    is_set = (key for key in keys if scenario.figure(f"{table}.{key}").value is not None)
    return grade_of_keys(scenario, *(f"{table}.{key}" for key in is_set))


def speed_grade(scenario: Scenario) -> Grade:
    """The grade of turning cycles into the device's time."""
    return _grade_of_set_keys(scenario, "device", "clock_MHz", "cycle_factor")


def _link_grade(scenario: Scenario) -> Grade:
    network = scenario.network
    slow = [key for key in ("down_kbps", "up_kbps") if (getattr(network, key) or 0) < _AMPLE_KBPS]
    return _grade_of_set_keys(scenario, "network", "rtt_ms", "connection_interval_ms", *slow)


class Grades:
    """Grades for one scenario. Bits stand for the groups of fields that depend on assumptions."""

    def __init__(self, costs: Costs, of_lifetime: Mapping[str, Grade]) -> None:
        self._costs = costs
        self._of_lifetime = of_lifetime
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
        weak = 0
        for name in combination.algorithms:
            if self._costs.catalogue[name].evidence not in _FIRM:
                weak |= _BYTES | _TIMES | _MEMORY
        for operation in timed.operations:
            weak |= self._of_operation(operation, combination.implementation)
        if weak & _CRYPTO and session and 2 * session.crypto_ms > session.outcome.authenticated_ms:
            weak |= _TIMES
        for found in filter(None, map(uncertainties.get, ("response_ms", "data_MB"))):
            if max(found.below.stack, found.above.stack) > _MAINLY_SHARE:
                weak |= _TIMES | _STACK
        return self._by_field(weak)

    def _grade_operation(self, operation: Operation, implementation: str) -> int:
        speed = speed_grade(self._costs.scenario)
        weak = 0
        for one in durations(operation, implementation, self._costs.endpoints.processor):
            grade = weakest([one.evidence, speed]) if one.cycles else one.evidence
            if grade not in _FIRM:
                weak |= _CRYPTO
            if grade is Grade.SYNTHETIC:
                weak |= _SYNTHETIC
        for need in needs(operation, implementation, self._costs.library):
            if need.evidence not in _FIRM:
                weak |= _MEMORY
        return weak

    def _spell_out(self, weak: int) -> dict[str, str]:
        scenario = self._costs.scenario
        poor = Grade.SYNTHETIC if weak & _SYNTHETIC else Grade.ASSUMED
        grades = {"connect_ms": Grade.MODELLED}
        for group, fields in _FIELDS.items():
            grades |= dict.fromkeys(fields, poor if weak & group else Grade.MODELLED)
        link = _link_grade(scenario)
        for field in ("connect_ms", *_FIELDS[_TIMES]):
            grades[field] = weakest([grades[field], link])
        for field, key in (("ram_B", "base_heap_B"), ("flash_B", "base_flash_B")):
            base = _grade_of_set_keys(scenario, "library", key)
            grades[field] = weakest([grades[field], base])
        for field, grade in self._of_lifetime.items():
            grades[field] = weakest([grade, grades["up_B"]]) if grade is Grade.MODELLED else grade
        for field in _TRAFFIC if weak & _STACK else ():
            grades[field] = weakest([grades[field], Grade.ASSUMED])
        return {field: grade.value for field, grade in grades.items()}
