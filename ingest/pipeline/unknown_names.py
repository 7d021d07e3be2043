"""Warns of algorithms and protocols that the catalogue lacks, since most are slips of the pen."""

from ...data.algorithms import bundled_catalogue
from ...data.combination import find_protocol, protocol_name
from ...data.errors import InputError
from ..faults import shown
from ..records import RunLabels
from .rows import Found, ReadFile

_KINDS = {"kex": "kem", "auth": None, "client_auth": None, "ca": "signature"}
_MOST_NAMED = 20


class UnknownNames:
    """Is told of each file of an ingest. Only distinct combinations are looked up."""

    def __init__(self) -> None:
        self._places: dict[RunLabels, str] = {}

    def note_plain(self, logs: list[Found]) -> None:
        for found in logs:
            self._places.setdefault(found.combination, found.file)

    def note_file(self, read: ReadFile) -> None:
        self.note_plain([read.found])
        # A capture's names come from code points, so they are never mistyped.
        if read.reading.listing is not None:
            return
        for run in read.reading.runs:
            if run.combination not in self._places:
                self._places[run.combination] = f"{read.found.file}: line {run.line}"

    def warnings(self) -> list[str]:
        """One warning a name, with the first place that has it."""
        unknown: dict[str, tuple[str, str]] = {}
        for combination, place in self._places.items():
            for key, name in combination._asdict().items():
                if name and not _is_known(key, name):
                    unknown.setdefault(name, (key, place))
        warnings = [
            f"{place}: the {key} {shown(name)} is not in the catalogue, and is kept as written. "
            f"{_remedy(key, name)}"
            for name, (key, place) in list(unknown.items())[:_MOST_NAMED]
        ]
        if len(unknown) > _MOST_NAMED:
            warnings.append(f"{len(unknown) - _MOST_NAMED:,} more names are not in the catalogue")
        return warnings


def _is_known(key: str, name: str) -> bool:
    if key == "protocol":
        return find_protocol(name) is not None
    return key not in _KINDS or bundled_catalogue().find(name) is not None


def _remedy(key: str, name: str) -> str:
    """What a scenario would be told of the same name."""
    catalogue = bundled_catalogue()
    try:
        if key == "protocol":
            protocol_name(name)
        catalogue.get(name, _KINDS.get(key) or catalogue.likely_kind(name))
    except InputError as error:
        return error.remedy
    return ""
