"""Validates typed values with pydantic, and words each fault with its line and remedy."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

# Pydantic's validators without its model classes, whose import would slow `predict` by a quarter.
from pydantic_core import SchemaValidator, ValidationError, core_schema

from ...data.algorithms import Catalogue
from ...data.algorithms.catalogue import fold
from ...data.errors import InputError, suggest, suggest_modelled
from ...data.presets import GradedValue, entries_of, figure_of
from ...data.toml_file import TomlFile
from .keys import Key
from .tables import GIVEN, PRESET_KIND, scenario_keys

_SMALLEST_STEP = 1e-9
_LONGEST_LIST = 10_000


class Origin(NamedTuple):
    """Where a scenario's keys were typed, and what they may refer to."""

    file: TomlFile | None = None
    overridden: frozenset[tuple[str, ...]] = frozenset()
    may_name_files: bool = True

    def error(self, problem: str, remedy: str, *keys: str) -> InputError:
        """An error at the line of ``keys``, unless an override has replaced that line."""
        if self.file is None or any(keys[: len(path)] == path for path in self.overridden):
            return InputError(problem, remedy)
        return self.file.error(problem, remedy, *keys)

    @contextmanager
    def at(self, *keys: str, named: bool = False) -> Iterator[None]:
        """Places any error inside at ``keys``. ``named`` puts the key before its words."""
        try:
            yield
        except InputError as error:
            problem = f"{'.'.join(keys)}: {error.problem}" if named else error.problem
            raise self.error(problem, error.remedy, *keys) from None


def as_table(written: Any, origin: Origin, *path: str) -> Mapping[str, Any]:
    """``written``, if it is a table."""
    if isinstance(written, Mapping):
        return written
    name = ".".join(path)
    below = 'preset = "..."' if name in PRESET_KIND and name != "library" else "its keys"
    remedy = f"Write [{name}] on a line of its own, and {below} below it."
    raise origin.error(f"{name} must be a table", remedy, *path)


def unknown_key(name: str, table: str, known: list[str]) -> InputError:
    """The error for a key that ``table`` lacks, which another table may have."""
    homes = [f"[{key.table}]" for key in scenario_keys() if key.name == name]
    remedy = f"It belongs in {' or '.join(homes)}." if homes else suggest(name[:80], known, 30)
    return InputError(f"{table} has no key {name[:80]!r}", remedy)


def checked_figures(
    keys: Mapping[str, Key], written: Any, catalogue: Catalogue, origin: Origin, *path: str
) -> dict[str, GradedValue]:
    """What the user typed in the table at ``path``, checked against ``keys``."""
    figures = {}
    for name, value in as_table(written, origin, *path).items():
        with origin.at(*path, name):
            key = keys.get(name.partition(".")[0])
            if key is None or (key.shape != "mapping" and key.name != name):
                raise unknown_key(name, f"[{'.'.join(path)}]", list(keys))
            if key.names_file and not origin.may_name_files:
                remedy = "Drop the key, or run this scenario from the command line."
                raise InputError(f"{key.path} names a file, which an upload may not", remedy)
            entries = entries_of(name, value) if key.shape == "mapping" else [(name, value)]
            for entry, item in entries:
                label = ".".join((*path, entry))
                figure = figure_of(label, item, GIVEN)
                spelt = _entry_name(key, entry, catalogue) if key.shape == "mapping" else name
                given = not (isinstance(item, Mapping) and "evidence" in item)
                figure = figure._replace(value=check(key, figure.value, label), given=given)
                figures[spelt] = figure._replace(own=True, range=_range_of(key, figure, label))
    return figures


def _range_of(key: Key, figure: GradedValue, label: str) -> tuple[Any, Any] | None:
    if figure.range is None:
        return None
    if key.type is str or key.shape == "list":
        raise InputError(f"{label} cannot have a range", "Remove range.")
    low, high = (check(key, end, f"an end of the range of {label}") for end in figure.range)
    if not low <= figure.value <= high:
        remedy = "Write range = [low, high], with the value between them."
        raise InputError(f"{label} lies outside its range", remedy)
    return low, high


def _entry_name(key: Key, entry: str, catalogue: Catalogue) -> str:
    algorithm = entry.partition(".")[2]
    if not algorithm:
        remedy = f'Write {key.name} = {{ "ML-DSA-44" = 4 }}.'
        raise InputError(f"{key.path} must give a number for each algorithm", remedy)
    with Origin().at(key.path, named=True):
        return f"{key.name}.{catalogue.get(algorithm).name}"


def check(key: Key, value: Any, label: str) -> Any:
    """``value`` in its key's type. For a mapping key, ``value`` is one entry's."""
    is_list = key.shape == "list"
    items = value if is_list and isinstance(value, list | tuple) else [value]
    try:
        valid = _validator(key._replace(default=None)).validate_python(items)
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            problem = f"{label} has {len(items):,} items"
            raise InputError(problem, f"Give at most {_LONGEST_LIST:,}.") from None
        raise _refusal(key, items[int(fault["loc"][0])], label, fault["type"]) from None
    return tuple(valid) if is_list else valid[0]


@cache
def _validator(key: Key) -> SchemaValidator:
    lowest = key.minimum if key.above is None else key.above + _SMALLEST_STEP
    number = core_schema.float_schema(strict=True, allow_inf_nan=False, ge=lowest, le=key.maximum)
    schemas: dict[type, list[core_schema.CoreSchema]] = {
        bool: [core_schema.bool_schema(strict=True)],
        str: [core_schema.str_schema(strict=True, strip_whitespace=True)],
        float: [number],
        int: [number, core_schema.int_schema()],
    }
    steps = schemas[key.type]
    if key.choices and key.type is str:
        spelt = {fold(choice): str(choice) for choice in key.choices}
        steps.append(core_schema.no_info_plain_validator_function(lambda t: spelt.get(fold(t), t)))
    if key.choices:
        steps.append(core_schema.literal_schema([key.type(choice) for choice in key.choices]))
    item = core_schema.chain_schema(steps)
    return SchemaValidator(core_schema.list_schema(item, max_length=_LONGEST_LIST))


def _refusal(key: Key, value: Any, label: str, fault: str) -> InputError:
    """Pydantic's ``fault`` as a problem and a remedy."""
    # Pydantic also refuses the type of an integer that is too large for a float.
    wrong_type = fault.endswith("_type") and (key.type in (bool, str) or type(value) is not int)
    problem = f"{label} {'is' if wrong_type else 'cannot be'} {_shown(value)}"
    choices = ", ".join(map(str, key.choices))
    if key.type is bool:
        return InputError(problem, "Give true or false, without quotes.")
    if key.type is str and isinstance(value, str) and choices:
        return InputError(problem, suggest_modelled(value[:80], key.choices))
    if key.type is str:
        return InputError(problem, f"Use one of: {choices}." if choices else "Give text in quotes.")
    least = f"{key.minimum:,f}".rstrip("0").rstrip(".")
    lowest = f"from {least}" if key.above is None else f"above {key.above:g} and up"
    allowed = f"among {choices}" if choices else f"{lowest} to {key.maximum:,.13g}"
    remedy = f"Give a {'whole ' if key.type is int else ''}number {allowed}"
    remedy += f" ({key.unit})" if key.unit else ""
    remedy += ", without quotes or a unit." if isinstance(value, str) else "."
    return InputError(f"{problem}, not a number" if wrong_type else problem, remedy)


def _shown(value: Any) -> str:
    if isinstance(value, Mapping | list | tuple):
        return "a table" if isinstance(value, Mapping) else "a list"
    if isinstance(value, int) and abs(value) > 10**40:
        return "that large"
    text = str(value).lower() if isinstance(value, bool) else repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
