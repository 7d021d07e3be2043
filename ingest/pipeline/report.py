"""What an ingest did, and what it warns of."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ...data.algorithms import bundled_catalogue
from ...data.combination import find_protocol, protocol_name
from ...data.errors import InputError
from ..faults import shown
from ..records import RunLabels


@dataclass
class CampaignSummary:
    """Counts of files, and of the runs in the files that were added or replaced.

    ``moved`` files are among the ``unchanged`` ones. ``new_runs`` were not stored before, and
    ``displaced_runs`` have left the store.
    """

    campaign: str
    evidence: str | None = None
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: int = 0
    rejected: int = 0
    runs: int = 0
    failed_runs: int = 0
    moved: int = 0
    displaced_runs: int = 0
    new_runs: int = 0

    @property
    def read(self) -> int:
        return self.added + self.replaced + self.unchanged


@dataclass
class IngestSummary:
    """``skipped`` pairs a file with the reason. A rejected file's error names it and its line."""

    campaigns: list[CampaignSummary] = field(default_factory=list)
    rejected: list[InputError] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    routine: set[str] = field(default_factory=set)
    """The warnings that matter only where the campaign is kept."""

    def of(self, campaign: str) -> CampaignSummary:
        """The counts of ``campaign``."""
        for counts in self.campaigns:
            if counts.campaign == campaign:
                return counts
        self.campaigns.append(CampaignSummary(campaign))
        return self.campaigns[-1]

    def reject(self, campaign: str, error: InputError) -> None:
        self.of(campaign).rejected += 1
        # An error's traceback would keep the whole file's text alive.
        self.rejected.append(InputError(error.problem, error.remedy, error.path, error.line))

    def rows(self) -> list[dict[str, Any]]:
        """One row a campaign."""
        return [asdict(counts) for counts in self.campaigns]


_KINDS = {"kex": "kem", "ca": "signature"}
_MOST_NAMED = 20


def unknown_names(places: dict[RunLabels, str]) -> list[str]:
    """A warning for each name that the catalogue lacks, since most are typing mistakes."""
    unknown: dict[str, tuple[str, str]] = {}
    for combination, place in places.items():
        for key, name in combination._asdict().items():
            find = find_protocol if key == "protocol" else bundled_catalogue().find
            if name and key != "network" and not find(name):
                unknown.setdefault(name, (key, place))
    warnings = [
        f"{place}: the {key} {shown(name)} is not in the catalogue, and is kept as written. "
        f"{_remedy(key, name)}"
        for name, (key, place) in list(unknown.items())[:_MOST_NAMED]
    ]
    if len(unknown) > _MOST_NAMED:
        warnings.append(f"{len(unknown) - _MOST_NAMED:,} more names are not in the catalogue")
    return warnings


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
