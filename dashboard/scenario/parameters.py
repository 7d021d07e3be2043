"""A scenario as the parameters of an address, and back.

A key is the parameter ``table.key``. What a form has no field for, such as a user's own
algorithms or a graded value, travels as TOML in ``scenario.extra``, and a parameter replaces
its key there. ``scenario`` is the scenario's name.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import tomli_w

from ...data.bundled import bundled_path
from ...data.errors import InputError
from ...planner.scenario import Scenario, load_scenario, parse_scenario, scenario_keys
from ..address import Address

EXTRA = "scenario.extra"
KEYS = {key.path: key for key in scenario_keys() if key.shape != "mapping"}
EXAMPLES = {
    "tracker": "Tracker",
    "valve": "Valve with signed updates",
    "meter": "Meter",
    "water-meter": "Water meter",
    "ble-sensor": "BLE sensor",
    "gateway": "Gateway",
}
NEW_PRODUCT = {"scenario": ["new"], "device.preset": ["nrf9160"], "network.preset": ["lte-m-live"]}
_EXTRA_NAME = "Other keys"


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
    given = address.parameters
    return {name: given[name] for name in given if "." in name or name == "scenario"}


def product_only(address: Address) -> Address:
    """``address`` without what picks or filters."""
    return Address(address.store, scenario_parameters(address))


def with_scenario(address: Address, start: Mapping[str, Sequence[str]]) -> Address:
    """``address``, on the product ``start`` if it holds none. A bare example's name loads it."""
    if (name := address.text("scenario")) in EXAMPLES and len(scenario_parameters(address)) == 1:
        return address.changed(**example_parameters(name))
    if scenario_parameters(address):
        return address if address.text("scenario") else address.changed(scenario="unnamed")
    return address.changed(**start)


def scenario_of(address: Address) -> Scenario:
    """The scenario of an address. It can name no file of the machine that serves it."""
    keys = {
        name: values if len(values) > 1 else values[0]
        for name, values in scenario_parameters(address).items()
        if name not in ("scenario", EXTRA)
    }
    extra = address.text(EXTRA)
    return parse_scenario(extra if extra.strip() else {}, _EXTRA_NAME, keys)


def usable_part(address: Address) -> tuple[Scenario, dict[str, InputError]]:
    """The scenario without its wrong parameters, and what is wrong with each of those.

    Of two that contradict each other, the later one is wrong, which is the one edited last.
    """
    with suppress(InputError):
        return scenario_of(address), {}
    good: dict[str, list[str]] = {}
    scenario, errors, good_before = load_scenario(), dict[str, InputError](), -1
    # A parameter may need a later one, as a CA of the user's own needs the extra TOML.
    while good_before < len(good):
        good_before = len(good)
        for name, values in scenario_parameters(address).items():
            if name in good:
                continue
            try:
                scenario = scenario_of(Address(address.store, good | {name: values}))
            except InputError as error:
                errors[name] = error
            else:
                good[name] = values
    return scenario, {name: error for name, error in errors.items() if name not in good}
