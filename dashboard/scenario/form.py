"""The scenario as a form, with a section for each table.

An empty field shows, in italics, the value in use. A folded section lists what it sets.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dash import dcc, html

from ...planner.scenario import Combination
from ...presentation.key_labels import LABELS, PART_LABELS, TABLE_LABELS, label_of
from .. import controls, widgets
from ..address import Address, url
from ..page import Content, Panel
from ..upload import drop_zone
from .fields import Fields
from .parameters import EXAMPLES, EXTRA, KEYS, example_parameters, scenario_parameters
from .picks import Pick

_HALF_WIDTH_LETTERS = 16
_SHORT_PARTS = ("protocol", "implementation")
_PICK_LABELS = {"stage": "Start from"} | dict.fromkeys(_SHORT_PARTS, "") | PART_LABELS
_OTHER = "Other keys"

Properties = dict[str, Any]


class _Section(NamedTuple):
    name: str
    heading: str
    labels: dict[str, str]
    """By parameter."""


class Form:
    """The form of one page. ``saves`` are its scenario files, and ``hints`` go by section."""

    def __init__(
        self,
        page: str,
        unfolded: Sequence[str],
        picks: Sequence[Pick] = (),
        saves: Sequence[tuple[str, str]] = (("Save", "scenario.toml"),),
        hints: Mapping[str, str] | None = None,
    ) -> None:
        self.page, self.picks, self._saves = page, picks, saves
        self._hints = hints or {}
        self._unfolded = [*unfolded, *(pick.heading for pick in picks)]
        self.panel = Panel(f"{page}-form", self._updates, waiting="")
        """Invisible. It keeps the lists, defaults, errors and summaries current."""

    def beside(self, address: Address, lead: Content, *rest: Content) -> Content:
        """The form beside the results; on a narrow screen, between the answer and the rest."""
        form = html.Section(self._content(address), className="card form", id="form")
        parts = [html.Div(lead, className="lead"), form, html.Div(list(rest), className="rest")]
        return [self._starts(), html.Div(parts, className="with-form")]

    def _starts(self) -> Content:
        starts = {label: example_parameters(name) for name, label in EXAMPLES.items()}
        links = [
            html.A(label, href=url(f"/{self.page}", **parameters))
            for label, parameters in (starts | {"Blank": {"scenario": ["new"]}}).items()
        ]
        to_form = html.A("Edit the scenario ↓", href="#form", className="to-form")
        return html.Div(["Start from an example:", *links, to_form], className="buttons examples")

    def _content(self, address: Address) -> list[Content]:
        fields = Fields(address, self.picks)
        saves = [widgets.download(self.page, name, address, label) for label, name in self._saves]
        load = drop_zone("Load a scenario or capture", f"/upload/scenario?page={self.page}")
        return [
            html.H2(_title(address), id="scenario-title"),
            html.Div([load, *saves], className="buttons"),
            *(self._section(section, fields) for section in self._sections(address)),
            widgets.slot(self.panel, address),
        ]

    def _sections(self, address: Address) -> Iterator[_Section]:
        for pick in self.picks:
            labels = {pick.prefix + part: label for part, label in _PICK_LABELS.items()}
            yield _Section(pick.heading, pick.heading, labels)
        keys = [
            KEYS[path] for path in dict.fromkeys((*LABELS, *address.parameters)) if path in KEYS
        ]
        for table in dict.fromkeys(key.table for key in keys):
            labels = {key.path: label_of(key) for key in keys if key.table == table}
            yield _Section(table, TABLE_LABELS.get(table, table), labels)
        label = "Any other key, algorithm or preset, as TOML. A field above overrides it"
        yield _Section(_OTHER, _OTHER, {EXTRA: label})

    def _section(self, section: _Section, fields: Fields) -> Content:
        summary = html.Span(_summary(section, fields), id={"summary": section.name})
        inputs = (_input(name, label, fields) for name, label in section.labels.items())
        hint = widgets.hint(self._hints[section.name]) if section.name in self._hints else None
        return html.Details(
            [html.Summary([section.heading, summary]), hint, controls.bar(*inputs)],
            open=section.name in self._unfolded
            or not fields.errors.keys().isdisjoint(section.labels),
        )

    def _updates(self, address: Address) -> Content:
        fields = Fields(address, self.picks)
        updates: list[tuple[Any, Properties]] = [("scenario-title", {"children": _title(address)})]
        for section in self._sections(address):
            updates.append(({"summary": section.name}, {"children": _summary(section, fields)}))
            for name in section.labels:
                kind = "parameter" if name in fields.options else "typed"
                changing = _changing(name, fields)
                if name in fields.options:
                    changing["data"] = controls.entries(fields.options[name], address.values(name))
                updates.append(({"paragraph" if name == EXTRA else kind: name}, changing))
        return dcc.Store(id={"updates": self.page}, data=updates)


def _title(address: Address) -> str:
    name = address.text("scenario")
    is_edited = name in EXAMPLES and scenario_parameters(address) != example_parameters(name)
    return f"Scenario: {name[:60]}{', edited' * is_edited}"


def _summary(section: _Section, fields: Fields) -> str:
    address = fields.address
    if section.name == _OTHER:
        words = " ".join(address.text(EXTRA).split())[:200]
    else:
        words = " · ".join(
            f"{label.replace(' today', '')}: {value}".removeprefix(f"{section.heading}: ")
            for name, label in section.labels.items()
            if (value := fields.set_to(name))
        )
    return words if fields.errors.keys().isdisjoint(section.labels) else f"⚠ Correct this. {words}"


def _changing(parameter: str, fields: Fields) -> Properties:
    """The properties of an input that depend on other inputs."""
    is_unused, is_set = parameter in fields.unused, bool(fields.address.values(parameter))
    return {
        "placeholder": fields.defaults.get(parameter, ""),
        "error": fields.errors.get(parameter, False),
        "disabled": is_unused and not is_set,
        "description": "This handshake does not use it." if is_unused and is_set else "",
    }


def _input(parameter: str, label: str, fields: Fields) -> Content:
    address, key = fields.address, KEYS.get(parameter)
    options, changing = fields.options.get(parameter), _changing(parameter, fields)
    is_part = key is None or key.name in Combination._fields
    if parameter == EXTRA:
        field = controls.paragraph(address, EXTRA, label, "", error=changing["error"])
    elif options is None:
        joined = address.changed(**{parameter: ", ".join(address.values(parameter))})
        field = controls.typed(joined, parameter, label, **changing)
    elif key and key.table == "handshake" and is_part:
        field = controls.several(address, parameter, label, options, **changing)
    else:
        field = controls.select(address, parameter, label, options, **changing)
    if key is None:
        is_wide = not parameter.endswith(_SHORT_PARTS)
    else:
        is_wide = is_part or any(len(one) > _HALF_WIDTH_LETTERS for one in (options or {}).values())
    title = f"{parameter}: {key.description}" if key else None
    return html.Div(field, title=title, className="wide" if is_wide else None)
