"""The product as a form: a few fields that matter most, and a folded section for each table.

Every key has one field. An empty field shows its default, in italics. A folded section
lists what it sets, and loads its fields when it is opened.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from dash import dcc, html

from ...presentation.key_labels import LABELS, PART_LABELS, SHAPE_KEYS, TABLE_LABELS, label_of
from .. import controls, widgets
from ..address import Address, url
from ..page import Content, Panel
from .fields import Fields
from .parameters import EXAMPLES, EXTRA, KEYS, NEW_PRODUCT, example_parameters, scenario_parameters
from .picks import Pick

USUAL_FIELDS = (
    *("device.preset", "network.preset", "today.library", "today.protocol", "today.mutual"),
    *("budget.policy", "budget.ram_KiB", "budget.flash_KiB", "budget.handshake_s"),
    *("budget.battery_years", "battery.preset", "usage.reports_per_day"),
)

_HALF_WIDTH_LETTERS = 18
_OTHER = "Other keys"
_OTHER_LABEL = "Your own algorithms, presets or graded values, as TOML. A field overrides its key"
_HINTS = {
    "today": ["The chain's shape, the credential and the library also hold for the new handshake."],
    "handshake": ["Leave these empty to let pqbudget choose. Naming some limits its search."],
}
_DROP_HINT = "Drop or pick a scenario, a capture, a build's configuration or a certificate"
_PICK_HINT = "These change what you look at, and not your product. "

Properties = dict[str, Any]


class _Section(NamedTuple):
    name: str
    heading: str
    labels: dict[str, str]
    """By parameter."""
    hint: Sequence[Content] = ()


class Form:
    """The form of one page, which shows the keys ``first`` unfolded."""

    def __init__(
        self, page: str, first: Sequence[str] = USUAL_FIELDS, picks: Sequence[Pick] = ()
    ) -> None:
        self.page, self.picks = page, picks
        self._first = first
        self._stages = [Panel(f"{page}-{one.heading}", partial(self._tabs, one)) for one in picks]
        # Invisible. It keeps the lists, defaults, errors and summaries current.
        self._updater = Panel(f"{page}-form", self._updates, waiting="")
        self.panels = (*self._stages, self._updater)

    def beside(self, address: Address, answer: Content, picture: Content, rest: Content) -> Content:
        """The form beside the results; on a narrow screen, between the picture and the rest."""
        fields = Fields(address, self.picks)
        picks = [
            html.Div([tabs.slot(address), self._folded(section, fields)], className="pick")
            for section, tabs in zip(map(self._pick_section, self.picks), self._stages, strict=True)
        ]
        form = [*self._top(fields), html.H3("More settings"), *self._folded_sections(fields)]
        to_form = html.A("Edit the product ↓", href="#form", className="to-form")
        return [
            html.Div([to_form, *picks, answer, picture], className="lead"),
            html.Section(form, className="card form beside", id="form"),
            html.Div([rest, self._updater.slot(address)], className="rest"),
        ]

    def above(self, address: Address, beside_heading: Content) -> Content:
        """The form as a bar across the page."""
        fields = Fields(address)
        summary = html.Span(self._summary_of_all(fields), id={"summary": ""})
        more = html.Details(
            [html.Summary(["More settings", summary]), html.Div(self._folded_sections(fields))],
            open=not fields.errors.keys() <= self._first_labels(fields).keys(),
            className="more",
        )
        content = [*self._top(fields, beside_heading), more]
        form = html.Section(content, className="card form above", id="form")
        return html.Div([form, self._updater.slot(address)])

    def _tabs(self, pick: Pick, address: Address) -> Content:
        stages, path = pick.stages(address), f"/{self.page}"
        links = {stages[one]: address.link(path, **pick.at_stage(one)) for one in stages}
        return widgets.tabs(pick.heading, links, stages.get(pick.stage(address), ""))

    def unfold(self, address: Address, name: str) -> Content:
        """The fields of one section."""
        fields = Fields(address, self.picks)
        sections = (*self._sections(fields), *map(self._pick_section, self.picks))
        return next((_inputs(one, fields) for one in sections if one.name == name), None)

    def _top(self, fields: Fields, *beside_heading: Content) -> list[Content]:
        """The product's name and buttons, and the fields that matter most."""
        starts = {label: example_parameters(name) for name, label in EXAMPLES.items()}
        starts["New product"] = NEW_PRODUCT
        links = [html.A(label, href=url(f"/{self.page}", **starts[label])) for label in starts]
        examples = html.Details([html.Summary("Examples"), html.Div(links)], className="menu")
        load = controls.drop_zone("Add files", url("/upload/scenario", page=self.page), _DROP_HINT)
        save = widgets.download(f"{self.page}/scenario.toml", "Save")
        title = html.H2(_title(fields.address), id="scenario-title")
        heading = [title, widgets.buttons({}, load, save, examples), *beside_heading]
        first = _inputs(_Section("", "", self._first_labels(fields)), fields)
        return [html.Div(heading, className="form-heading"), *first]

    def _first_labels(self, fields: Fields) -> dict[str, str]:
        shown = _labels(fields)
        twins = (_twin(path) if path not in shown else path for path in self._first)
        return {path: shown[path] for path in twins}

    def _sections(self, fields: Fields) -> Iterator[_Section]:
        first, tables = self._first_labels(fields), dict[str, dict[str, str]]()
        for path, label in _labels(fields).items():
            if path not in first:
                tables.setdefault(_section_of(path, fields), {})[path] = label
        for table in dict.fromkeys((*TABLE_LABELS, *tables)):
            if table in tables:
                heading = TABLE_LABELS.get(table, table.capitalize())
                yield _Section(table, heading, tables[table], _HINTS.get(table, ()))
        yield _Section(_OTHER, _OTHER, {EXTRA: _OTHER_LABEL})

    def _pick_section(self, pick: Pick) -> _Section:
        labels = {pick.prefix + part: label for part, label in PART_LABELS.items()}
        file = f"/download/{self.page}/{pick.file_name}"
        save = html.A("Save this handshake for predict", href=file, download="")
        return _Section(f"pick {pick.heading}", "Other algorithms", labels, [_PICK_HINT, save])

    def _folded_sections(self, fields: Fields) -> list[Content]:
        return [self._folded(section, fields) for section in self._sections(fields)]

    def _folded(self, section: _Section, fields: Fields) -> Content:
        """A section with a wrong field is open from the start."""
        stated = html.Span(_summary(section, fields), id={"summary": section.name})
        heading: Content = [section.heading, stated]
        if not fields.errors.keys().isdisjoint(section.labels):
            return html.Details([html.Summary(heading), *_inputs(section, fields)], open=True)
        place = {"path": f"/{self.page}", "name": section.name}
        waiting = html.P("Loading…", className="hint")
        summary = html.Summary(heading, id={"type": "unfold", **place})
        return html.Details([summary, html.Div(waiting, id={"type": "section", **place})])

    def _summary_of_all(self, fields: Fields) -> str:
        return " · ".join(filter(None, (_summary(one, fields) for one in self._sections(fields))))

    def _updates(self, address: Address) -> Content:
        fields = Fields(address, self.picks)
        sections = [*self._sections(fields), *map(self._pick_section, self.picks)]
        updates: list[tuple[Any, Properties]] = [
            ("scenario-title", {"children": _title(address)}),
            ({"summary": ""}, {"children": self._summary_of_all(fields)}),
            *(({"summary": one.name}, {"children": _summary(one, fields)}) for one in sections),
        ]
        for name in dict.fromkeys((*KEYS, *(name for one in sections for name in one.labels))):
            kind = "parameter" if name in fields.choices else "typed"
            kind = "paragraph" if name == EXTRA else kind
            updates.append(({kind: name}, _changing(name, fields)))
        return dcc.Store(id={"updates": self.page}, data=updates)


def _twin(path: str) -> str:
    """The same key in the other one of ``[today]`` and ``[handshake]``."""
    table, _, name = path.partition(".")
    return f"{'handshake' if table == 'today' else 'today'}.{name}"


def _is_shared(path: str) -> bool:
    return KEYS[path].table in ("today", "handshake") and KEYS[path].name in SHAPE_KEYS


def _labels(fields: Fields) -> dict[str, str]:
    """Each field's label, by its key. A key of the product's shape gets a field in one table only.

    That is the table that states it, and else today's, unless only the other table is in use.
    """
    given, labels = fields.scenario.given, {}
    usual = "handshake" if given.get("handshake") and not given.get("today") else "today"
    for path in dict.fromkeys((*LABELS, *KEYS)):
        key, label = KEYS[path], label_of(KEYS[path])
        if not _is_shared(path):
            if fields.is_stated(path) or not key.names_file:
                labels[path] = label
        elif fields.is_stated(path) and fields.is_stated(_twin(path)):
            labels[path] = f"{label}, {'today' if key.table == 'today' else 'new'}"
        elif fields.is_stated(path) or (key.table == usual and not fields.is_stated(_twin(path))):
            labels[path] = label
    return labels


def _section_of(path: str, fields: Fields) -> str:
    is_only_field = _is_shared(path) and not fields.is_stated(_twin(path))
    return "today" if is_only_field else KEYS[path].table


def _title(address: Address) -> str:
    name = address.text("scenario")
    if name in ("new", "unnamed"):
        return "Your product"
    is_edited = name in EXAMPLES and scenario_parameters(address) != example_parameters(name)
    return f"Product: {name[:60]}{', edited' * is_edited}"


def _summary(section: _Section, fields: Fields) -> str:
    if section.name == _OTHER:
        words = " ".join(fields.address.text(EXTRA).split())[:200]
    else:
        words = " · ".join(
            f"{label}: {value}".removeprefix(f"{section.heading}: ")
            for name, label in section.labels.items()
            if (value := fields.set_to(name))
        )
    return words if fields.errors.keys().isdisjoint(section.labels) else f"⚠ Correct this. {words}"


def _inputs(section: _Section, fields: Fields) -> Content:
    inputs = (_input(name, label, fields) for name, label in section.labels.items())
    hint = widgets.hint(*section.hint) if section.hint else None
    return [hint, controls.bar(*inputs)]


def _changing(parameter: str, fields: Fields) -> Properties:
    """The properties of an input that depend on other inputs."""
    values = fields.address.values(parameter)
    is_unused = parameter in fields.unused
    properties = {
        "placeholder": fields.defaults.get(parameter, ""),
        "error": fields.errors.get(parameter, False),
        "disabled": is_unused and not values,
        "description": "This handshake does not use it." if is_unused and values else "",
    }
    if parameter != EXTRA:
        # A value from a file travels with its source, so the field shows it as its placeholder.
        properties["className"] = "stated" if fields.is_stated(parameter) else ""
    if parameter not in fields.choices:
        return properties
    labels, groups = fields.choices[parameter]
    return properties | {"data": controls.entries(labels, values, groups)}


def _input(parameter: str, label: str, fields: Fields) -> Content:
    address, key = fields.address, KEYS.get(parameter)
    choices, changing = fields.choices.get(parameter), _changing(parameter, fields)
    takes_several = key is not None and key.shape == "list" and key.table != "today"
    if parameter == EXTRA:
        field = controls.paragraph(address, EXTRA, label, "", error=changing["error"])
    elif choices is None:
        joined = address.changed(**{parameter: ", ".join(address.values(parameter))})
        field = controls.typed(joined, parameter, label, **changing)
    elif takes_several and not (_is_shared(parameter) and len(address.values(parameter)) < 2):
        field = controls.several(address, parameter, label, (), **changing)
    else:
        field = controls.select(address, parameter, label, (), **changing)
    longest = max(map(len, choices.labels.values()), default=0) if choices else 0
    is_wide = parameter == EXTRA or takes_several or longest > _HALF_WIDTH_LETTERS
    title = f"{parameter}: {key.description}" if key else None
    return html.Div(field, title=title, className="wide" if is_wide else None)
