"""Inputs. Each stands for one parameter of the address, and is empty when that is absent."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

import dash_mantine_components as dmc
from dash import html

from .address import Address
from .page import Content

Options = Mapping[str, str] | Iterable[str]

_LONGEST_UNSEARCHED = 12


def _dropdown(data: Sized) -> Any:
    """A form has thousands of options in all, so a long list is drawn only while it is open."""
    return {"keepMounted": len(data) <= _LONGEST_UNSEARCHED}


def entries(options: Options, chosen: Iterable[str] = ()) -> list[dict[str, str]]:
    """``options`` as a list's entries."""
    labels = dict(options) if isinstance(options, Mapping) else {name: name for name in options}
    # An unknown value from the address stays visible, so that the visitor can remove it.
    labels |= {value: value for value in chosen if value and value not in labels}
    return [{"value": value, "label": label} for value, label in labels.items()]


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
    data = entries(options, [value])
    return dmc.Select(
        id={"parameter": parameter},
        label=label,
        data=data,
        value=value or None,
        searchable=len(data) > _LONGEST_UNSEARCHED,
        clearable=not default,
        allowDeselect=False,
        comboboxProps=_dropdown(data),
        clearButtonProps={"aria-label": f"Clear {label}"},
        **properties,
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
    data = entries(options, values)
    return dmc.MultiSelect(
        id={"parameter": parameter},
        label=label,
        data=data,
        value=values,
        placeholder=placeholder,
        searchable=True,
        comboboxProps=_dropdown(data),
        clearable=True,
        clearButtonProps={"aria-label": f"Clear {label}"},
        nothingFoundMessage="Nothing by that name",
        **properties,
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


def bar(*controls: Content) -> Content:
    """Controls side by side, wrapping on a narrow screen."""
    return html.Div(list(controls), className="controls")
