"""The scenario: one TOML file that drives the commands, the notebooks and the dashboard."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ...data.algorithms import Catalogue
from ...data.combination import Combination
from ...data.errors import InputError, suggest
from ...data.evidence import Grade, weakest
from ...data.presets import GradedValue, Presets, overridden
from ...data.sources import cite
from ...data.toml_file import TomlFile, parse_toml, read_toml
from .additions import own_catalogue, own_presets
from .keys import Key, Known
from .overrides import apply_overrides
from .product_shape import inherited
from .tables import DECLARATIONS, GIVEN, PRESET_KIND, Tables, build_table, scenario_keys, table_keys
from .tables.handshake import SEARCHED, with_defaults
from .validation import Origin, as_table, checked_figures, unknown_key

__all__ = ["Combination", "Key", "Scenario", "ScenarioSource", "scenario_keys"]

_ADDITIONS = ("algorithms", *PRESET_KIND.values())
_PAIR = ("today", "handshake")
_NOTHING: Mapping[str, Any] = {}


class _Table(NamedTuple):
    values: Any
    figures: Mapping[str, GradedValue]
    written: Mapping[str, Any]
    context: tuple[Any, ...]
    """All else that it was resolved from."""
    is_changed: bool


class Scenario(Tables):
    """Every input of a prediction. Treat it as immutable, and :meth:`vary` it."""

    def __init__(
        self,
        given: Mapping[str, Any],
        origin: Origin,
        folder: Path | None = None,
        like: "Scenario | None" = None,
    ) -> None:
        self.given = given
        """The keys as they were typed."""
        self.name = origin.file.name if origin.file else "scenario"
        self.folder = folder or Path()
        """Where the paths in its keys start."""
        self._origin = origin
        self._check_tables()
        if like and all(given.get(name) is like.given.get(name) for name in _ADDITIONS):
            self.catalogue: Catalogue = like.catalogue
            self.presets: Presets = like.presets
            self._tables: dict[str, _Table] = dict(like._tables)
        else:
            self.catalogue = own_catalogue(given.get("algorithms", {}), origin)
            self.presets = own_presets(given, self.catalogue, origin)
            self._tables = {}
        self._shared: Mapping[str, Mapping[str, Any]] = (
            like._shared
            if like and self._tables and all(given.get(one) is like.given.get(one) for one in _PAIR)
            else self._product_shape()
        )
        for table in DECLARATIONS:
            setattr(self, table, self._resolve(table))

    def __repr__(self) -> str:
        return f"Scenario({self.given!r})"

    @property
    def on_battery(self) -> bool:
        """Whether the user named a battery or a battery life, and the battery has a capacity."""
        is_named = self.given.get("battery") or self.budget.battery_years
        return bool(is_named and self.battery.capacity_mAh)

    @property
    def switches_library(self) -> bool:
        """Whether the target runs on another library than today's handshake."""
        return self.today.library != self.handshake.library

    @property
    def measures_target(self) -> bool:
        """Whether ``[energy]`` would describe the target, and not today's handshake."""
        return not self.given.get("today") and "kex" in self.given.get("handshake", {})

    def vary(self, overrides: Mapping[str, Any]) -> "Scenario":
        """This scenario with other keys, as ``{"network.rtt_ms": 100}`` or nested.

        None removes a key, and a number or truth value may be given as text.
        """
        given, paths = apply_overrides(self.given, overrides)
        origin = self._origin._replace(overridden=self._origin.overridden | paths)
        return Scenario(given, origin, self.folder, like=self)

    def to_toml(self) -> str:
        """The typed keys as a scenario file, which loads as the same scenario."""
        import tomli_w

        order = [name for name in (*DECLARATIONS, *_ADDITIONS) if self.given.get(name)]
        return tomli_w.dumps({name: self.given[name] for name in order})

    def combination(self) -> Combination:
        """The one combination to predict, with a default for each key left out."""
        for name in SEARCHED:
            if len(getattr(self.handshake, name)) > 1:
                problem = f"handshake.{name} lists several choices, but a prediction is of one"
                remedy = "Keep one, or run `pqbudget choose` to search them."
                raise self.error(problem, remedy, "handshake", name)
        return with_defaults(self.handshake, self.catalogue)

    def typed(self, path: str) -> Any:
        """What was typed for a key such as ``network.rtt_ms``, in the key's type."""
        value: Any = self.given
        for name in path.split(".", 2):
            value = value[name]
        return value[0] if isinstance(value, list) and len(value) == 1 else value

    def error(self, problem: str, remedy: str, *keys: str) -> InputError:
        """An error placed at the line of a key, such as ``"handshake", "kex"``."""
        return self._origin.error(problem, remedy, *keys)

    def figure(self, path: str) -> GradedValue:
        """The value of a key such as ``battery.capacity_mAh``, with its grade and source."""
        table, _, name = path.partition(".")
        found = self._tables[table].figures.get(name)
        return found or GradedValue(getattr(self._tables[table].values, name))

    def states(self, table: str) -> bool:
        """Whether the table names a preset, or gives a key another value than it had."""
        return self._tables[table].is_changed

    def figures_of(self, table: str) -> Mapping[str, GradedValue]:
        """The keys of a table that were typed, or that its preset sets."""
        return self._tables[table].figures

    def figures(self) -> list[dict[str, Any]]:
        """A row for every number that the tables hold, and every setting that has a source."""
        rows = []
        for table, resolved in self._tables.items():
            for key in table_keys(table).values():
                entries = [name for name in resolved.figures if name.startswith(f"{key.name}.")]
                for name in entries if key.shape == "mapping" else [key.name]:
                    figure = self.figure(f"{table}.{name}")
                    is_figure = key.type in (int, float) or figure.source not in (GIVEN, "typical")
                    if is_figure and figure.value not in (None, ()):
                        rows.append(
                            {"key": f"{table}.{name}", "value": figure.value, "unit": key.unit}
                            | {"evidence": figure.evidence, "source": cite(figure.source)}
                            | {"note": figure.note, "description": key.description}
                        )
        return rows

    def _check_tables(self) -> None:
        known = [*DECLARATIONS, *_ADDITIONS]
        for name, written in self.given.items():
            if name in known:
                as_table(written, self._origin, name)
                continue
            with self._origin.at(name):
                if not isinstance(written, Mapping):
                    raise unknown_key(name, "the top level of a scenario", known)
                raise InputError(f"there is no table [{name[:80]}]", suggest(name[:80], known, 20))

    def _product_shape(self) -> Mapping[str, Mapping[str, Any]]:
        stated = []
        for table in _PAIR:
            figures = self._typed(table, self.given.get(table, _NOTHING))
            typed = {name: figure.value for name, figure in figures.items()}
            stated.append({**DECLARATIONS[table].implied(typed), **typed})
        shared = inherited(stated[0], stated[1], Known(self.catalogue, self.presets))
        return dict(zip(_PAIR, shared, strict=True))

    def _typed(self, table: str, written: Mapping[str, Any]) -> dict[str, GradedValue]:
        """The written keys, checked and in their standard spelling."""
        keys, known = table_keys(table), Known(self.catalogue, self.presets)
        figures = checked_figures(keys, written, self.catalogue, self._origin, table)
        typed = {name: figures[name].value for name in keys if name in figures}
        for name in typed:
            with self._origin.at(table, name, named=True):
                typed[name] = DECLARATIONS[table].spelt(name, typed, known)
            figures[name] = figures[name]._replace(value=typed[name])
        return figures

    def _resolve(self, table: str) -> Any:
        declaration, written = DECLARATIONS[table], self.given.get(table, _NOTHING)
        default_preset, shared = declaration.default_preset(self), self._shared.get(table, _NOTHING)
        applying = declaration.applying(written, self)
        context, before = (default_preset, shared, applying), self._tables.get(table)
        if before and before.written is written and before.context == context:
            return before.values
        keys, known = table_keys(table), Known(self.catalogue, self.presets)
        figures = self._typed(table, applying)
        usual: Mapping[str, GradedValue] = {}
        if declaration.preset_kind:
            named = figures["preset"].value if "preset" in figures else default_preset
            with self._origin.at(table, "preset", named=True):
                preset = self.presets.get(
                    declaration.preset_kind, keys["preset"].default if named is None else named
                )
            usual = preset.figures
            if "preset" in keys:
                figures["preset"] = GradedValue(preset.name, Grade.ASSUMED, GIVEN)
        before_typing = {name: key.default for name, key in keys.items()}
        before_typing |= {name: figure.value for name, figure in usual.items()}
        changed = {k: one.value for k, one in figures.items() if one.value != before_typing.get(k)}
        is_changed = "preset" in written or bool(changed.keys() - {"preset"})
        for name, value in {**shared, **declaration.implied(changed)}.items():
            figures.setdefault(name, GradedValue(value, Grade.ASSUMED, GIVEN, given=True))
        figures = overridden(usual, figures)
        values = build_table(table, figures)
        for name, problem, remedy in values.problems(known):
            named = problem if f"{table}.{name}" in problem else f"{table}.{name}: {problem}"
            raise self.error(named, remedy, table, name)
        self._tables[table] = _Table(values, figures, written, context, is_changed)
        return values


ScenarioSource = Scenario | Mapping[str, Any] | str | PathLike[str] | None


def load_scenario(
    source: ScenarioSource = None, overrides: Mapping[str, Any] | None = None
) -> Scenario:
    """A scenario from a TOML file or a mapping of its tables; without either, the defaults.

    ``overrides`` replace keys, as ``{"network.rtt_ms": 100}`` or nested. None removes a key.
    """
    if isinstance(source, Scenario):
        return source.vary(overrides) if overrides else source
    if source is None or isinstance(source, Mapping):
        return _loaded(source or {}, overrides, Path())
    return _loaded(read_toml(source), overrides, Path(source).parent)


def parse_scenario(
    source: str | bytes | Mapping[str, Any],
    name: str = "scenario.toml",
    overrides: Mapping[str, Any] | None = None,
) -> Scenario:
    """A scenario from an upload's text or a form's keys. However varied, it may name no file."""
    return _loaded(source if isinstance(source, Mapping) else parse_toml(source, name), overrides)


def _loaded(
    source: TomlFile | Mapping[str, Any],
    overrides: Mapping[str, Any] | None,
    folder: Path | None = None,
) -> Scenario:
    """Without a ``folder``, the scenario may name no file."""
    if isinstance(source, TomlFile):
        file, tables = source, source.data
    else:
        file, tables = None, apply_overrides({}, source)[0]
    given, overridden = apply_overrides(tables, overrides or {})
    return Scenario(given, Origin(file, overridden, may_name_files=folder is not None), folder)


def evidence_of(scenario: Scenario, dotted_key: str) -> str:
    """A key's grade, or "given" where the user typed its value without one."""
    figure = scenario.figure(dotted_key)
    return "given" if figure.given else figure.evidence


def grade_of_keys(scenario: Scenario, *dotted_keys: str) -> Grade:
    """The grade of a result from these keys. Values that the user gives do not lower it."""
    figures = map(scenario.figure, dotted_keys)
    return weakest([Grade.MODELLED, *(one.evidence for one in figures if not one.given)])


def is_stated(figure: GradedValue, or_published: bool = False) -> bool:
    """Whether the value is of the user's own product: typed bare, or with a firm grade."""
    if or_published and figure.evidence is Grade.PUBLISHED:
        return True
    return figure.given or (figure.own and figure.evidence not in (Grade.ASSUMED, Grade.SYNTHETIC))


def plausible_factors(
    scenario: Scenario, dotted_key: str, default: tuple[float, float]
) -> tuple[float, float]:
    """The least and most that a key may really be, as multiples of its value.

    Its own ``range`` counts first. Otherwise a value that the user states is taken as exact.
    """
    figure = scenario.figure(dotted_key)
    if figure.range and figure.value:
        return figure.range[0] / figure.value, figure.range[1] / figure.value
    return (1.0, 1.0) if is_stated(figure) else default
