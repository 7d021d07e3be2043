"""Named sets of values, such as those of a device, a library or a network."""

import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from .algorithms.catalogue import fold
from .bundled import reference_path
from .errors import InputError, suggest, suggest_modelled
from .evidence import Grade

KINDS = (
    "devices",
    "libraries",
    "builds",
    "servers",
    "networks",
    "tcp_stacks",
    "radios",
    "batteries",
)
ABOUT_A_PRESET = ("description", "based_on", "aliases")
FIGURE_PARTS = ("value", "range", "evidence", "source", "note")

_BY_CLOCK = {"handshake_overhead_ms": -1, "byte_us": -1, "packet_ms": -1, "active_mA": 1}

Table = Mapping[str, Any]


class GradedValue(NamedTuple):
    """A value, how far it can be trusted, and where it comes from."""

    value: Any
    evidence: Grade = Grade.ASSUMED
    source: str = "typical"
    note: str = ""
    given: bool = False
    """Whether the user typed it and named no grade."""
    own: bool = False
    """Whether it comes from the user's scenario, and not from a bundled preset."""
    range: tuple[Any, Any] | None = None
    """Where the true value should lie nine times in ten, if that is stated."""

    def scaled(self, factor: float) -> "GradedValue":
        """The value and its range times ``factor``."""
        ends = self.range and (self.range[0] * factor, self.range[1] * factor)
        return self._replace(value=self.value * factor, range=ends)


class Preset(NamedTuple):
    """Values by key. An entry of a mapping stands as ``key.entry``."""

    name: str
    description: str
    figures: Mapping[str, GradedValue]
    aliases: tuple[str, ...] = ()


def figure_of(label: str, written: Any, source: str) -> GradedValue:
    """A bare value, or one written as ``{ value, range, evidence, source, note }``."""
    if not (isinstance(written, Mapping) and "value" in written):
        return GradedValue(written, Grade.ASSUMED, source)
    for name, text in written.items():
        if name not in FIGURE_PARTS:
            raise InputError(f"{label} has no part {name!r}", suggest(name, FIGURE_PARTS))
        if name not in ("value", "range") and not isinstance(text, str):
            raise InputError(f"the {name} of {label} is not text", "Put it in quotes.")
    grade = written.get("evidence", Grade.ASSUMED)
    if grade not in tuple(Grade):
        raise InputError(f"the evidence of {label} cannot be {grade!r}", suggest(grade, Grade))
    value, ends = written["value"], written.get("range")
    if ends is not None and not (isinstance(ends, list | tuple) and len(ends) == 2):
        raise InputError(f"the range of {label} is not two values", "Write range = [low, high].")
    return GradedValue(
        tuple(value) if isinstance(value, list) else value,
        Grade(grade),
        written.get("source", source),
        written.get("note", ""),
        range=(ends[0], ends[1]) if ends else None,
    )


def entries_of(name: str, written: Any) -> Iterator[tuple[str, Any]]:
    """A key as written, or each ``key.entry`` where it holds a mapping."""
    if isinstance(written, Mapping) and "value" not in written:
        yield from ((f"{name}.{entry}", value) for entry, value in written.items())
    else:
        yield name, written


def overridden(
    base: Mapping[str, GradedValue], own: Mapping[str, GradedValue]
) -> dict[str, GradedValue]:
    """``own`` over ``base``. A new clock scales the CPU times and the current of ``base``."""
    figures = dict(base)
    if "clock_MHz" in base and "clock_MHz" in own:
        faster = own["clock_MHz"].value / base["clock_MHz"].value
        for key, power in _BY_CLOCK.items():
            if key in base and faster != 1:
                figures[key] = base[key].scaled(faster**power)
    return figures | dict(own)


class Presets:
    """The bundled presets under their fitted constants, and a user's own."""

    def __init__(self, own: Mapping[str, Mapping[str, Preset]] | None = None) -> None:
        self._own = own or {}

    def of(self, kind: str) -> Mapping[str, Preset]:
        """Every preset of a kind, by name."""
        own = self._own.get(kind)
        return {**_bundled(kind), **own} if own else _bundled(kind)

    def find(self, kind: str, spelling: str) -> Preset | None:
        """The preset that ``spelling`` means, ignoring case and punctuation."""
        presets = self.of(kind)
        if spelling in presets:
            return presets[spelling]
        wanted = fold(spelling)
        named = (one for one in presets.values() if fold(one.name) == wanted)
        aliased = (one for one in presets.values() if wanted in map(fold, one.aliases))
        return next(named, None) or next(aliased, None)

    def get(self, kind: str, spelling: str) -> Preset:
        """Like :meth:`find`, but a wrong name is an error."""
        found = self.find(kind, spelling)
        if found is None:
            problem = f"{spelling[:80]!r} is not among the {kind.replace('_', ' ')}"
            raise InputError(problem, suggest_modelled(spelling[:80], self.of(kind)))
        return found

    def adding(self, kind: str, preset: Preset) -> "Presets":
        """These presets and one more, which replaces any of its name."""
        return Presets({**self._own, kind: {**self._own.get(kind, {}), preset.name: preset}})


def bundled_presets() -> Presets:
    """The presets that ship with the package."""
    return Presets()


@cache
def _fitted() -> list[Table]:
    paths = sorted(reference_path("calibration").glob("*.toml"))
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in paths]


@cache
def _bundled(kind: str) -> Mapping[str, Preset]:
    text = reference_path("presets", f"{kind}.toml").read_text(encoding="utf-8")
    tables = tomllib.loads(text)

    @cache
    def build(name: str) -> Preset:
        table = tables[name]
        figures = build(table["based_on"]).figures if "based_on" in table else {}
        for layer in (table, *(file.get(kind, {}).get(name, {}) for file in _fitted())):
            own = {
                entry: figure_of(entry, value, "typical")
                for key, written in layer.items()
                if key not in ABOUT_A_PRESET
                for entry, value in entries_of(key, written)
            }
            figures = overridden(figures, own)
        return Preset(name, table.get("description", ""), figures, tuple(table.get("aliases", ())))

    return {name: build(name) for name in tables}
