"""What a campaign.toml tells the readers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..data.errors import InputError
from ..data.toml_file import TomlFile
from .power.settings import PowerSettings, power_settings_in
from .sizes.groups import rules_in

if TYPE_CHECKING:
    from .line_patterns import LinePatterns

__all__ = ["PowerSettings", "ReadSettings", "settings_from"]


@dataclass(frozen=True)
class ReadSettings:
    """The ``[groups]``, ``[power]`` and ``[patterns]`` tables."""

    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    power: PowerSettings = field(default_factory=PowerSettings)
    patterns: "LinePatterns | None" = None


def settings_from(manifest: TomlFile) -> ReadSettings:
    """The checked settings of a campaign.toml."""
    patterns = None
    if "patterns" in manifest.data:
        from .line_patterns import LinePatterns

        try:
            patterns = LinePatterns.from_table(manifest.data["patterns"], manifest.name)
        except InputError as error:
            raise error.at(manifest.name, manifest.line_of("patterns")) from error
    return ReadSettings(rules_in(manifest), power_settings_in(manifest), patterns)
