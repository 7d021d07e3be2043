"""Battery: how long does it last?"""

from dataclasses import replace

from ...data.formatting import number
from ...planner.outlook import Outlook, battery_outlook
from ...presentation.key_labels import with_labels
from ...presentation.parts import Table
from ...presentation.study import Study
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


@remembered
def _outlook(address: Address) -> Outlook:
    return battery_outlook(ONLY.scenario(address), store=address.store)


@remembered
def _study(address: Address) -> Study:
    return battery_life_study(_outlook(address))


def _stat(outlook: Outlook, field: str) -> Content:
    (label, unit), row = _HEADLINES[field], within_shelf_life(outlook.row, outlook.scenario)
    grade, ends = row["evidence"].get(field), range_words(row, field, joint="–")
    if field == "handshakes_per_day" and 0 < row[field] < 1:
        return widgets.stat("A handshake every", f"{number(1 / row[field])} days", grade, "", field)
    return widgets.stat(label, f"{rounded(row, field)} {unit}", grade, ends, field)


def _key_values(address: Address) -> Content:
    outlook = _outlook(address)
    known = (field for field in _HEADLINES if outlook.row[field] is not None)
    return widgets.stats(*(_stat(outlook, field) for field in known))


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
