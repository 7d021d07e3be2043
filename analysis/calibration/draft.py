"""A scenario that calibration fills in, one value at a time, and its text as TOML."""

import os
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.notice import Notice, obstacle, warning
from ...data.presets import FIGURE_PARTS, GradedValue
from ...planner.device_models import OwnBenchmarks
from ...planner.scenario import Scenario, scenario_keys
from ...planner.scenario.tables import DECLARATIONS, PRESET_KIND

GUESSED = "guessed"
"""The source of a value that no file shows."""
POOR_FIT_PCT, NO_FIT_PCT = 10, 25
_NAMED_BY = {"device": ("device", "preset"), "library": ("handshake", "library")}
_GO_WITH_THE_PRESET = ("device.clock_MHz", "device.timings")
_NAMES_A_DEVICE = ("device.preset", "device.core", "device.clock_MHz", "device.cycle_factor")


class RefusedFitError(Exception):
    """No scenario of a real product explains the data. The notice names the likely cause."""

    def __init__(self, code: str, **facts: Hashable) -> None:
        super().__init__(code)
        self.notice = obstacle(f"refused-{code}", **facts)


class Finding(NamedTuple):
    """A value for a key, and where it comes from. Without a source it is a guess."""

    value: Any
    evidence: Grade = Grade.ASSUMED
    source: str = GUESSED
    range: tuple[float, float] | None = None
    errors: Mapping[str, Any] = {}
    """``n``, ``held_out`` and the errors of the fit behind it."""

    def written(self) -> dict[str, Any]:
        """As a scenario holds it."""
        parts = self._asdict() | {"evidence": self.evidence.value}
        return {name: parts[name] for name in FIGURE_PARTS if parts.get(name) is not None}


class Draft:
    """The user's scenario, with what the measurements have shown so far."""

    def __init__(self, scenario: Scenario) -> None:
        self.base = self.scenario = scenario
        self.findings: dict[str, Finding] = {}
        self.before: dict[str, Any] = {}
        """What each finding replaced."""
        self.results: list[Notice] = []
        """How well each part of the model now matches."""
        self.notes: list[Notice] = []
        self.own_benchmarks: OwnBenchmarks | None = None
        """The benchmarks that the scenario names."""

    def put(self, findings: Mapping[str, Finding]) -> None:
        """Sets keys that are only valid together."""
        before = {key: self.scenario.figure(key).value for key in findings}
        self.change({key: finding.written() for key, finding in findings.items()})
        self.findings |= findings
        self.before = {key: None if old == () else old for key, old in before.items()} | self.before

    def offer(self, key: str, finding: Finding) -> None:
        """Sets a key, unless the scenario cannot hold the value."""
        try:
            self.put({key: finding})
        except InputError:
            self.note("unusable-value", key=key, value=finding.value)

    def change(self, keys: Mapping[str, Any]) -> None:
        """Sets keys that are no finding."""
        self.scenario = self.scenario.vary(keys)

    def typed(self, *keys: str) -> bool:
        """Whether the user's scenario names any of these keys."""
        paths = (key.split(".") for key in keys)
        return any(name in self.base.given.get(table, ()) for table, name in paths)

    def is_stated(self, key: str) -> bool:
        """Whether the user gave the key's value, or named a preset that has it."""
        table, _, name = key.partition(".")
        naming_key = ".".join(_NAMED_BY.get(table, (table, "preset")))
        if self.typed(key):
            return self.base.figure(key).source != GUESSED
        if key == "tcp.preset":  # The device's preset names it.
            return self.is_stated("device.tcp_preset")
        if table == "library" and not self.typed(naming_key):
            naming_key = "today.library"
        in_preset = name in self.base.figures_of(table) or name.endswith(("rtt_ms", "_kbps"))
        return in_preset and key != naming_key and self.is_stated(naming_key)

    @property
    def names_device(self) -> bool:
        """Whether the user said what the device is."""
        return any(self.typed(key) and self.is_stated(key) for key in _NAMES_A_DEVICE)

    def note(self, code: str, /, **facts: Hashable) -> None:
        """Adds a warning, once."""
        if (notice := warning(f"calibrate-{code}", **facts)) not in self.notes:
            self.notes.append(notice)

    def result(self, code: str, /, **facts: Hashable) -> None:
        """Says how well a part of the model now matches."""
        self.results.append(warning(f"calibrated-{code}", **facts))


def rounded(value: float, digits: int = 4) -> float:
    """To significant digits."""
    return float(f"{value:.{digits}g}")


def source_of(files: list[str]) -> str:
    """The first file, for a value's ``source``."""
    more = len(set(files)) - 1
    return files[0] + (f" and {more} more" if more else "")


def preset_keys(draft: Draft) -> list[str]:
    """The fitted keys of the device and the library, which a preset can hold."""
    keys = (key for key in draft.findings if key.partition(".")[0] in _NAMED_BY)
    return [key for key in keys if not key.startswith(("device.timings_", "device.preset"))]


def scenario_text(draft: Draft, folder: Path, preset: str | None = None) -> str:
    """The file to save in ``folder``. With ``preset``, the fitted constants form presets."""
    given = {name: dict(table) for name, table in draft.scenario.given.items()}
    for key in (key for key in scenario_keys() if key.names_file):
        table = key.path.partition(".")[0]
        if name := draft.scenario.figure(key.path).value:
            given[table][key.name] = _relative(draft.scenario.folder / name, folder)
    presets = _move_into_presets(draft, given, preset) if preset else []
    tables = [table_text(f"[{name}]", given.pop(name)) for name in DECLARATIONS if given.get(name)]
    own = tomli_w.dumps({name: table for name, table in given.items() if table})
    return "\n".join(filter(None, [*tables, own, *presets]))


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.resolve().as_posix()


def _move_into_presets(draft: Draft, given: dict[str, dict[str, Any]], name: str) -> list[str]:
    texts = []
    for table, (naming_table, naming_key) in _NAMED_BY.items():
        paths = [path for path in preset_keys(draft) if path.startswith(f"{table}.")]
        if not paths:
            continue
        paths += [path for path in _GO_WITH_THE_PRESET if path.startswith(f"{table}.")]
        keys = [key for path in paths if (key := path.partition(".")[2]) in given[table]]
        # A second calibration builds on what the first one was based on.
        earlier = given.get(PRESET_KIND[table], {}).pop(name, {})
        base = getattr(getattr(draft.scenario, naming_table), naming_key)
        moved = {"based_on": base, **earlier, **{key: given[table].pop(key) for key in keys}}
        given.setdefault(naming_table, {})[naming_key] = name
        texts.append(preset_text(PRESET_KIND[table], name, moved))
    return texts


def preset_text(kind: str, name: str, figures: Mapping[str, object]) -> str:
    """The table ``[kind.name]``."""
    return table_text(tomli_w.dumps({kind: {name: {}}}).strip(), figures)


def table_text(heading: str, figures: Mapping[str, object]) -> str:
    """A table under a heading such as ``[network]``."""
    return "\n".join([heading, *(_pair(*item) for item in figures.items())]) + "\n"


def _pair(key: str, value: object) -> str:
    if isinstance(value, GradedValue):
        parts = ((part, getattr(value, part)) for part in FIGURE_PARTS)
        value = {part: text for part, text in parts if text not in ("", None) or part == "value"}
    if not isinstance(value, Mapping):
        lines = tomli_w.dumps({key: value}, indent=0).splitlines()
        return lines[0] + " ".join(lines[1:-1]).removesuffix(",") + "]" * (len(lines) > 1)
    inline = ", ".join(_pair(*item) for item in value.items())
    return f"{_pair(key, 0).removesuffix('0')}{{ {inline} }}"
