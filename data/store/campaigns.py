"""What the manifest tells of a campaign, with no need to open its files."""

from dataclasses import dataclass
from typing import Any

from ..campaign import HARNESS_CLOCK_MHZ, HARNESS_CONSTANTS, Constants, constants_of
from ..evidence import Grade, weakest
from .manifest import CampaignEntry


@dataclass(frozen=True)
class Campaign:
    """A campaign in a store. ``settings`` is its campaign.toml.

    ``defaults_taken`` names what campaign.toml left unsaid and was filled in. ``files``,
    ``runs`` and ``sizes`` count the rows of those views.
    """

    name: str
    evidence: Grade
    board: str | None
    clock_MHz: float | None
    bundled: bool
    ingested_at: str | None
    files: int
    runs: int
    sizes: int
    settings: dict[str, Any]
    constants: Constants
    defaults_taken: list[str]


def describe_campaign(entry: CampaignEntry, bundled: bool = False) -> Campaign:
    """The campaign of ``entry``. Where its sources disagree, the later one counts."""
    settings = {key: value for source in entry.sources for key, value in source.settings.items()}
    evidence = weakest(Grade(segment.evidence) for segment in entry.segments)
    defaults_taken = [] if settings.get("evidence") else [f"evidence = {evidence}"]
    clock_MHz = settings.get("clock_MHz")
    defaults = Constants()
    if evidence is not Grade.EMULATED and any(part.harness_layout for part in entry.segments):
        defaults = HARNESS_CONSTANTS
        if clock_MHz is None:
            clock_MHz = HARNESS_CLOCK_MHZ
            defaults_taken.append(f"clock_MHz = {clock_MHz:g}")
        if missing := [key for key in vars(defaults) if key not in settings.get("constants", {})]:
            defaults_taken.append(f"the constants of the paper's firmware ({', '.join(missing)})")

    def count(view: str) -> int:
        return sum(part.rows for part in entry.parts(view))

    return Campaign(
        name=entry.name,
        evidence=evidence,
        board=settings.get("board"),
        clock_MHz=None if clock_MHz is None else float(clock_MHz),
        bundled=bundled,
        ingested_at=entry.ingested_at,
        files=count("files"),
        runs=count("runs"),
        sizes=count("sizes"),
        settings=settings,
        constants=constants_of(settings, defaults),
        defaults_taken=defaults_taken,
    )
