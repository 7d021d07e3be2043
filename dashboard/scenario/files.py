"""Adds dropped files, or a stored capture, to the product on screen."""

from collections.abc import Sequence
from pathlib import Path

from ...data.errors import InputError
from ...data.formatting import listed
from ...data.limits import SCENARIO_B
from ...planner.scenario import parse_scenario
from ...presentation.key_labels import label_of, with_labels
from ...presentation.views.calibration import calibrate, starting_scenario
from ..address import Address
from .fields import Fields
from .parameters import KEYS, parameters_of, scenario_of, scenario_parameters


def _on(address: Address, parameters: dict[str, list[str]]) -> Address:
    others = dict.fromkeys(scenario_parameters(address))
    return address.changed(**(others | parameters))


def with_files(address: Address, paths: Sequence[Path]) -> tuple[Address, list[str]]:
    """``address`` with the files in its product, and lines that say what changed.

    A scenario file replaces the product. All others add to it, as in ``calibrate --scenario``.
    """
    scenarios = [path for path in paths if path.suffix.lower() == ".toml"]
    others = [path for path in paths if path not in scenarios]
    if len(scenarios) > 1:
        raise InputError("A product is one scenario file", "Drop just one TOML file.")
    for path in scenarios:
        with path.open("rb") as file:
            product = parse_scenario(file.read(SCENARIO_B + 1), path.name)
        if not any(product.given.values()):
            raise InputError(
                "This scenario states nothing", "Your product is unchanged.", path.name
            )
        address = Address(address.store, parameters_of(product, path.stem))
    if not others:
        return address, []
    product = scenario_of(address)
    result = calibrate(others, scenario=product, store=address.store)
    added = _on(address, parameters_of(result.scenario, address.text("scenario", "unnamed")))
    # A file that only confirms a stated value changes its source, and not its field.
    before, after = Fields(address), Fields(added)
    changed = [
        f"{label_of(key)} = {value}"
        for path, key in KEYS.items()
        if (value := after.set_to(path)) and value != before.set_to(path)
    ]
    names = listed([path.name for path in others])
    lines = [f"Added {names} to the product. Changed: {' · '.join(changed) or 'no field'}."]
    return added, lines + [with_labels(text) for text in (result.verdict, *result.warnings)]


def with_stored_capture(address: Address) -> Address:
    """``address`` with the captures of ``add=CAMPAIGN`` and ``add_file=ID`` in its product."""
    if not (campaign := address.text("add")):
        return address
    file_id = int(text) if (text := address.text("add_file")).lstrip("-").isdecimal() else None
    result = starting_scenario(campaign, address.store, file_id, scenario=scenario_of(address))
    parameters = parameters_of(result.scenario, address.text("scenario", campaign))
    return _on(address, parameters).changed(add=None, add_file=None)
