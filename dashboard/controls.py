"""Inputs. Each stands for one parameter of the address, and is empty when that is absent."""

from collections.abc import Iterable, Mapping
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ..data import limits
from .address import Address
from .page import Content

Options = Mapping[str, str] | Iterable[str]

MOST_FILES = 20_000
TOO_LARGE = (
    f"An upload may hold at most {limits.UPLOAD_B / 1e6:.0f} MB and {MOST_FILES:,} files. "
    "Zip the files, or run `pqbudget ingest` on them."
)

_LIST = {
    "searchable": True,
    "selectFirstOptionOnChange": True,
    "nothingFoundMessage": "Nothing by that name",
    "maxDropdownHeight": 340,
    # A form has thousands of options in all, so a list is drawn only while it is open.
    "comboboxProps": {"keepMounted": False, "width": "max-content", "position": "bottom-start"},
}


def entries(
    options: Options, chosen: Iterable[str] = (), groups: Mapping[str, str] | None = None
) -> list[dict[str, Any]]:
    """``options`` as a list's entries. A value in ``groups`` stands under that heading."""
    labels = dict(options) if isinstance(options, Mapping) else {name: name for name in options}
    # An unknown value from the address stays visible, so that the visitor can remove it.
    labels |= {value: value for value in chosen if value and value not in labels}
    grouped: dict[str, list[dict[str, Any]]] = {"": []}
    for value, label in labels.items():
        heading = (groups or {}).get(value, "")
        grouped.setdefault(heading, []).append({"value": value, "label": label})
    return grouped.pop("") + [{"group": name, "items": items} for name, items in grouped.items()]


def select(
    address: Address,
    parameter: str,
    label: str,
    options: Options,
    default: str = "",
    **properties: Any,
) -> Content:
    """One of ``options``. Without a default it can be cleared."""
    value = address.text(parameter, default)
    return dmc.Select(
        id={"parameter": parameter},
        label=label,
        value=value or None,
        clearable=not default,
        allowDeselect=False,
        clearButtonProps={"aria-label": f"Clear {label}"},
        **{"data": entries(options, [value]), **_LIST, **properties},
    )


def several(
    address: Address,
    parameter: str,
    label: str,
    options: Options,
    placeholder: str = "All",
    **properties: Any,
) -> Content:
    """Any of ``options``."""
    values = list(dict.fromkeys(address.values(parameter)))
    return dmc.MultiSelect(
        id={"parameter": parameter},
        label=label,
        value=values,
        placeholder=placeholder,
        clearable=True,
        clearButtonProps={"aria-label": f"Clear {label}"},
        **{"data": entries(options, values), **_LIST, **properties},
    )


def typed(address: Address, parameter: str, label: str, **properties: Any) -> Content:
    """Free text. Numbers are typed here too, so that a wrong one gets the usual message."""
    return dmc.TextInput(
        id={"typed": parameter},
        name=parameter,
        label=label,
        value=address.text(parameter),
        debounce=True,
        autoComplete="off",
        **properties,
    )


def paragraph(
    address: Address, parameter: str, label: str, default: str, **properties: Any
) -> Content:
    """Several lines of code, taken when the visitor leaves the box."""
    return dmc.Textarea(
        id={"paragraph": parameter},
        name=parameter,
        label=label,
        value=address.text(parameter, default),
        debounce=True,
        autosize=True,
        minRows=4,
        spellCheck=False,
        className="code",
        **properties,
    )


def drop_zone(label: str, address: str) -> Content:
    """A button that sends the files picked with it, or dropped on it, to ``address``."""
    data: dict[str, Any] = {
        "data-address": address,
        "data-most-bytes": limits.UPLOAD_B,
        "data-too-large": TOO_LARGE,
    }
    return html.Button(label, className="drop", **data)


def bar(*controls: Content) -> Content:
    """Controls side by side, wrapping on a narrow screen."""
    return html.Div(list(controls), className="controls")
