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

_CODE = {"autosize": True, "minRows": 4, "spellCheck": False, "className": "code"}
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
    address: Address, name: str, label: str, options: Options, default: str = "", **more: Any
) -> Content:
    """One of ``options``. Without a default it can be cleared."""
    value = address.text(name, default)
    about = _list(name, label, entries(options, [value])) | more
    return dmc.Select(value=value or None, clearable=not default, allowDeselect=False, **about)


def several(address: Address, name: str, label: str, options: Options, **more: Any) -> Content:
    """Any of ``options``."""
    values = list(dict.fromkeys(address.values(name)))
    about = _list(name, label, entries(options, values)) | {"placeholder": "All"} | more
    return dmc.MultiSelect(value=values, clearable=True, **about)


def _list(name: str, label: str, data: list[dict[str, Any]]) -> dict[str, Any]:
    clear = {"clearButtonProps": {"aria-label": f"Clear {label}"}}
    return _LIST | clear | {"id": {"parameter": name}, "label": label, "data": data}


def typed(address: Address, name: str, label: str, **more: Any) -> Content:
    """Free text. Numbers are typed here too, so that a wrong one gets the usual message."""
    about = {"id": {"typed": name}, "name": name, "label": label, "value": address.text(name)}
    return dmc.TextInput(debounce=True, autoComplete="off", **about, **more)


def paragraph(address: Address, name: str, label: str, default: str, **more: Any) -> Content:
    """Several lines of code, taken when the visitor leaves the box."""
    about = {"id": {"paragraph": name}, "name": name, "label": label, **_CODE, **more}
    return dmc.Textarea(value=address.text(name, default), debounce=True, **about)


def drop_zone(label: str, address: str, title: str | None = None) -> Content:
    """A button that sends the files picked with it, or dropped on it, to ``address``."""
    data: dict[str, Any] = {
        "data-address": address,
        "data-most-bytes": limits.UPLOAD_B,
        "data-too-large": TOO_LARGE,
    }
    return html.Button(label, className="drop", title=title, **data)


def bar(*controls: Content) -> Content:
    """Controls side by side, wrapping on a narrow screen."""
    return html.Div(list(controls), className="controls")
