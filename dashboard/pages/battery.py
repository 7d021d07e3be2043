"""Battery: how long does it last?"""

from ...planner.outlook import Outlook, battery_outlook
from ...presentation.study import Study
from ...presentation.views.battery import battery_life_study
from ...presentation.wording import range_words
from .. import widgets
from ..address import Address
from ..page import Content, remembered
from ..scenario.form import Form
from ..scenario.page import StudyPage
from ..scenario.picks import ONLY, A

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
    (label, unit), row = _HEADLINES[field], outlook.row
    value, grade = row[field], row["evidence"].get(field)
    shelf_years = outlook.scenario.battery.shelf_life_years
    if field == "battery_years" and shelf_years and value > shelf_years:
        return widgets.stat(label, shelf_years, unit, grade, "the cell's shelf life")
    ends = range_words(row, field)
    return widgets.stat(label, float(f"{value:.3g}"), unit, grade, ends and f"likely {ends}")


def _key_values(address: Address) -> Content:
    outlook = _outlook(address)
    known = (field for field in _HEADLINES if outlook.row[field] is not None)
    return widgets.stats(*(_stat(outlook, field) for field in known))


PAGE = StudyPage(
    "battery",
    "Battery",
    "How long does the battery last?",
    _study,
    Form("battery", ("usage", "battery"), (ONLY,)),
    cards=[["lifetime", "energy"], ["shares"], ["margins"], ["sensitivity", "data"], ["options"]],
    folded=["causes", "assumptions"],
    drawn={"values": _key_values},
    downloads={"shares": "causes.csv"}
    | {name: f"{name}.csv" for name in ("lifetime", "energy", "sensitivity", "data", "options")},
    files={"scenario.toml": lambda address: ONLY.scenario(address).to_toml()},
    complete=lambda address: ONLY.taken_from(A, address),
).page()
