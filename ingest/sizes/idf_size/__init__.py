"""The output of ESP-IDF's ``idf.py size``, ``size-components`` and ``size-files``."""

import re

from ....data.errors import InputError
from ...records import Reading
from ...terminal import clean_line, clean_lines, split_lines
from .. import espressif
from ..groups import Rules
from ..layout import recogniser
from ..shares import add_remainder, sum_of, to_reading
from .documents import read_json
from .legacy import read_text
from .report import RUN_AGAIN, Report, symbols_error
from .tables import read_tables, read_tree

TITLE = "the output of idf.py size"

_JSON_KEY = re.compile(
    r'"(?:used_dram|size_diff|ram_st_total|flash_text)": ?\d'
    r'|"free": ?-?\d+,[^{}]{0,300}"(?:parts|name)"'
)
_TEXT_OR_JSON = re.compile(
    r"Used stat(?:ic [DI]| D/I)RAM[:,] *\d+ bytes|Used \[bytes\]|Memory Type Usage Summary"
    r"|Memory Types.{0,20}\n.{0,300}?[─-]{2} "
    r"|(?:Archive|Object) File(?:\W{1,200}Total\b| DRAM )|Symbols within archive: "
    rf"|Per-(?:archive|file) contributions to ELF file|{_JSON_KEY.pattern}"
)
_HINTS = (
    "Used stat", "Used [bytes]", "Memory Type", "Archive File", "Object File", "Symbols within",
    "contributions to ELF",
    '"used_dram"', '"size_diff"', '"ram_st_total"', '"flash_text"', '"parts"',
)  # fmt: skip
HEADING = re.compile(
    r"Total sizes|DRAM \.data size|Used stat(?:ic| D/)|[┏└]|Memory Type(?: Usage|s\b)"
    r'|(?:[|┃] |")(?:Memory Type/Section|Archive File|Object File)|' + _JSON_KEY.pattern
)
_IMAGE = re.compile(r"Total image size: (\d{1,12}) bytes")
recognises = recogniser(dict.fromkeys(_HINTS, _TEXT_OR_JSON))


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes in the last report. Where it gives the image's size, that is ``flash_B``."""
    *earlier, report = _reports(text, name)
    shares = [share for share in report.owners or report.summary if share[4] or share[5]]
    if report.summary:
        flash_B, ram_B = sum_of(report.summary)
        flash_B = flash_B if report.image_B is None else report.image_B
        add_remainder(shares, (flash_B, ram_B), "(not listed)", None)
    else:
        report.warnings.append("the totals add up the rows, and so leave out padding between them")
    reading = to_reading("idf-size", shares, rules, report.warnings)
    reading.totals["ram_capacity_B"] = report.ram_capacity_B or None
    if report.external_ram_B:
        reading.warnings.append(espressif.external_ram_warning(report.external_ram_B))
    if earlier:
        reading.warnings.append(f"the log holds {len(earlier) + 1} reports; the last is read")
    return reading


def _reports(text: str, name: str) -> list[Report]:
    rows = clean_lines(text, name)
    reports = read_text(rows) or read_tables(rows)
    if not reports and "Memory Types" in text:
        reports = read_tree([clean_line("|" + row) for row in split_lines(text, name)])
    if reports:
        last_line = max((share[6] or 0 for share in reports[-1].summary), default=len(rows))
        if image := _IMAGE.search("\n".join(rows[last_line:])):
            reports[-1].image_B = reports[-1].image_B or int(image[1])
        return reports
    if key := _JSON_KEY.search(text):
        return [read_json(text, key.start())]
    if "Symbols within archive" in text:
        raise symbols_error()
    raise InputError("the output of idf.py size is cut off, or in an unknown layout", RUN_AGAIN)
