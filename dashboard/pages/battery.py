"""Battery: how long does it last?"""

from dataclasses import replace

from dash import html

from ...data.formatting import number
from ...data.row import Row
from ...planner.outlook import battery_outlook
from ...presentation.key_labels import with_labels
from ...presentation.parts import Table
from ...presentation.views.battery import battery_life_study
from ...presentation.wording import range_words, rounded, within_shelf_life
from .. import widgets
from ..address import Address
from ..page import Content, remembered
from ..scenario.form import Form
from ..scenario.page import StudyPage
from ..scenario.picks import ONLY, A

_FIELDS = (
    *("device.preset", "network.preset", "battery.preset", "battery.cells"),
    *("usage.reports_per_day", "usage.payload_B", "usage.years", "usage.session"),
    *("usage.keep_alive_s", "radio.sleep", "budget.battery_years", "budget.data_MB"),
)
_HEADLINES = {
    "battery_years": ("Battery life", "years"),
    "handshake_mJ": ("A full handshake", "mJ"),
    "report_mJ": ("A mean report", "mJ"),
    "handshakes_per_day": ("Handshakes", "a day"),
    "data_MB": ("Data in its life", "MB"),
}
_outlook = remembered(lambda address: battery_outlook(ONLY.scenario(address), store=address.store))
_study = remembered(lambda address: battery_life_study(_outlook(address)))


def _stat(row: Row, field: str) -> Content:
    (label, unit), ends = _HEADLINES[field], range_words(row, field, joint="–")
    value = f"{rounded(row, field)} {unit}"
    if field == "handshakes_per_day" and 0 < row[field] < 1:
        label, value, ends = "A handshake every", f"{number(1 / row[field])} days", ""
    below = html.Span([ends, " ", widgets.badge(row["evidence"].get(field), field)])
    return html.Div([html.Span(label), html.Strong(value), below], className="stat")


def _key_values(address: Address) -> Content:
    row = within_shelf_life(_outlook(address).row, _outlook(address).scenario)
    known = (field for field in _HEADLINES if row[field] is not None)
    return html.Div([_stat(row, field) for field in known], className="stats")


def _options(address: Address) -> Content:
    table = _study(address).parts["options"]
    assert isinstance(table, Table)
    rows = [{**row, "change": with_labels(row["change"])} for row in table.rows]
    return widgets.part_content(replace(table, rows=rows))


PAGE = StudyPage(
    "battery",
    "Battery",
    "How long does the battery last?",
    _study,
    Form("battery", _FIELDS, [ONLY]),
    cards=[["lifetime", "energy"], ["shares"], ["margins"], ["sensitivity", "data"], ["options"]],
    folded=["causes", "assumptions"],
    drawn={"values": _key_values, "options": _options},
    downloads={"shares": "causes.csv"}
    | {name: f"{name}.csv" for name in ("lifetime", "energy", "sensitivity", "data", "options")},
    in_answer=["values"],
    details_shown=1,
    complete=lambda address: ONLY.taken_from(A, address),
).page("water-meter")
