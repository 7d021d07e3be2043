"""A scenario as the parameters of an address, and back.

A key is the parameter ``table.key``. What a form has no field for, such as a user's own
algorithms or a graded value, travels as TOML in ``scenario.extra``, and a parameter replaces
its key there. ``scenario`` is the scenario's name.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import tomli_w

from ...data.bundled import bundled_path
from ...data.errors import InputError
from ...planner.scenario import Scenario, load_scenario, parse_scenario, scenario_keys
from ..address import Address, url

EXTRA = "scenario.extra"
KEYS = {key.path: key for key in scenario_keys() if key.shape != "mapping"}
EXAMPLES = {
    "tracker": "Tracker",
    "meter": "Meter",
    "water-meter": "Water meter",
    "ble-sensor": "BLE sensor",
    "gateway": "Gateway",
}
_EXTRA_NAME = "The extra TOML"


def as_text(value: Any) -> str:
    """A value as an address holds it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def parameters_of(scenario: Scenario, name: str) -> dict[str, list[str]]:
    """The parameters that stand for ``scenario``."""
    parameters = {"scenario": [name]}
    extra: dict[str, dict[str, Any]] = {}
    for table, written in scenario.given.items():
        for key, value in written.items():
            declared = KEYS.get(f"{table}.{key}")
            if declared is None or isinstance(value, Mapping) or value in ("", []):
                extra.setdefault(table, {})[key] = value
                continue
            if declared.type is str:
                # The form's lists hold the standard spelling, which the file may not.
                value = getattr(getattr(scenario, table), key)
            values = value if isinstance(value, list | tuple) else [value]
            parameters[declared.path] = [as_text(item) for item in values]
    return parameters | ({EXTRA: [tomli_w.dumps(extra)]} if extra else {})


@cache
def example_parameters(name: str) -> Mapping[str, list[str]]:
    """The parameters of a bundled example."""
    return parameters_of(load_scenario(bundled_path("examples", f"{name}.toml")), name)


def scenario_parameters(address: Address) -> dict[str, list[str]]:
    """The part of an address that is the scenario."""
    return {
        name: values
        for name, values in address.parameters.items()
        if "." in name or name == "scenario"
    }


def scenario_link(address: Address, path: str, **parameters: str | None) -> str:
    """A link to ``path`` with the address's scenario."""
    return url(path, **scenario_parameters(address), **parameters)


def with_scenario(address: Address, example: str) -> Address:
    """``address``, on ``example`` if its address holds no scenario."""
    if scenario_parameters(address):
        return address if address.text("scenario") else address.changed(scenario="unnamed")
    return address.changed(**example_parameters(example))


def scenario_of(address: Address) -> Scenario:
    """The scenario of an address. It can name no file of the machine that serves it."""
    keys = {
        name: values if len(values) > 1 else values[0]
        for name, values in scenario_parameters(address).items()
        if name not in ("scenario", EXTRA)
    }
    extra = address.text(EXTRA)
    return parse_scenario(extra if extra.strip() else {}, _EXTRA_NAME, keys)


def parameter_at_fault(error: InputError) -> str:
    """The parameter that a scenario's error is about."""
    named = (path for path in re.findall(r"\w+\.\w+", error.problem) if path in KEYS)
    return EXTRA if error.path else next(named, "")


def scenario_key(address: Address) -> tuple[object, ...]:
    """What a result of the scenario depends on, for a cache."""
    keys = sorted((name, *values) for name, values in scenario_parameters(address).items())
    return (address.store.path, address.store.version, *keys)
