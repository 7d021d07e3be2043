"""Sorts the shares of a build into groups, by rules that a user can change."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum, auto
from fnmatch import translate
from functools import cache, lru_cache, partial

from ...data.bundled import reference_path
from ...data.errors import suggest
from ...data.toml_file import TomlFile, read_toml
from ..records import Size
from . import names

POST_QUANTUM = "post-quantum"
TLS = "tls"
HEAP_STACK = "heap-stack"
OTHER = "other"
PADDING = "(padding)"
COMPRESSION = "(saved by compression)"
UNNAMED = "(no symbol)"

Rules = Mapping[str, Sequence[str]]

_FIELDS = ("library", "object", "symbol", "data", "section")
_FIELD = re.compile(r"([a-z]{2,}):(?!:)\s*(.*)", re.DOTALL)


class Kind(IntEnum):
    """What a share holds."""

    CODE = auto()
    DATA = auto()
    UNKNOWN = auto()
    RESERVED = auto()
    FILLER = auto()


# Source, symbol, section, kind, flash_B, ram_B and line. Large maps have a million of them.
Share = tuple[str, str | None, str | None, Kind, int | None, int | None, int | None]
_Test = Callable[[str], object]
# A group's name, and its tests by what they are tried on: a field, or an object's file or path.
_Group = tuple[str, dict[str, _Test]]
# For the shares of one source and section: their library and object, the tests of their symbols
# with the group that each stands for, and the group of those that fail all.
_Plan = tuple[str | None, str | None, list[tuple[_Test, str]], str | None]


def rules_in(file: TomlFile) -> dict[str, tuple[str, ...]]:
    """The checked ``[groups]`` table of a campaign.toml or a rules file."""
    table = file.data.get("groups", {})
    example = 'Write [groups], and under it lines like post-quantum = ["libkem.a"].'
    if not isinstance(table, dict):
        raise file.error("groups is not a table", example, "groups")
    rules = {}
    for group, value in table.items():
        patterns = [value] if isinstance(value, str) else value
        if not isinstance(patterns, list) or not all(isinstance(p, str) for p in patterns):
            raise file.error(f"{group} is not a list of patterns", example, "groups", group)
        for index, pattern in enumerate(patterns):
            field = _FIELD.match(pattern)
            if field and field[1] not in _FIELDS:
                problem = f"{field[1]!r} in {pattern!r} is nothing that a pattern can match"
                raise file.error(problem, suggest(field[1], _FIELDS), "groups", group, index)
        rules[group] = tuple(patterns)
    return rules


def assign_groups(shares: list[Share], rules: Rules) -> list[Size]:
    """Each share as a size, in the first group that claims it. ``rules`` precede the bundled."""
    own = [_compile(name, tuple(patterns)) for name, patterns in rules.items()]
    groups = [*own, *_bundled_groups()]
    plan = cache(partial(_plan, groups))
    sizes: list[Size] = []
    unclaimed = defaultdict(list)
    votes: Counter[tuple[str, str]] = Counter()
    for source, symbol, section, kind, flash_B, ram_B, line in shares:
        library, object_name, tests, group = plan(source, section, kind)
        if tests and symbol:
            folded = symbol.lower()
            for test, claimant in tests:
                if test(folded):
                    group = claimant
                    break
        if object_name:
            if kind is Kind.CODE and symbol:
                votes[source, group or OTHER] += 1
            if group is None:
                unclaimed[source].append(len(sizes))
        sizes.append(
            Size(library, object_name, symbol, section, group or OTHER, flash_B, ram_B, line)
        )
    # Static functions and tables carry no prefix: they follow most of their object's functions.
    for (source, majority), count in votes.items():
        if majority in (POST_QUANTUM, TLS) and count > 1 and count >= votes[source, OTHER]:
            for index in unclaimed.pop(source, ()):
                sizes[index] = sizes[index]._replace(group=majority)
    return sizes


def _plan(groups: list[_Group], source: str, section: str | None, kind: Kind) -> _Plan:
    library, path = names.library_and_object("" if names.is_link_time_object(source) else source)
    if kind in (Kind.RESERVED, Kind.FILLER):
        return library, path, [], HEAP_STACK if kind is Kind.RESERVED else OTHER
    facts = {"library": library, "section": section}
    if path:
        facts |= {"file": path.rpartition("/")[2], "path": "/" + path.lstrip("/")}
    tried_on_symbols = ("data", "symbol") if kind is Kind.DATA else ("symbol",)
    tests: list[tuple[_Test, str]] = []
    for name, own in groups:
        if any(fact and field in own and own[field](fact.lower()) for field, fact in facts.items()):
            return library, path, tests, name
        tests += [(own[field], name) for field in tried_on_symbols if field in own]
    if kind is Kind.UNKNOWN:
        # It may be a function, so it passes for data only when nothing else claims it.
        tests += [(own["data"], name) for name, own in groups if "data" in own]
    return library, path, tests, None


@cache
def _bundled_groups() -> list[_Group]:
    file = read_toml(reference_path("size_groups.toml"), "grouping rules")
    return [_compile(name, patterns) for name, patterns in rules_in(file).items()]


@lru_cache(maxsize=64)
def _compile(name: str, patterns: tuple[str, ...]) -> _Group:
    globs = defaultdict(list)
    for pattern in patterns:
        prefixed = _FIELD.match(pattern)
        fields = [prefixed[1]] if prefixed else ["library", "object", "symbol"]
        glob = (prefixed[2] if prefixed else pattern).lower().replace("\\", "/")
        for field in fields:
            if field != "object":
                globs[field].append(glob)
            elif "/" in glob:
                globs["path"].append(f"*/{glob.strip('/')}{'/*' * glob.endswith('/')}")
            else:
                globs["file"].append(glob)
    return name, {field: _matcher(own) for field, own in globs.items()}


def _matcher(globs: list[str]) -> _Test:
    """A test for any of ``globs``. Most are plain words or endings, which are quick to find."""
    words = [glob[1:-1] for glob in globs if re.fullmatch(r"\*[^*?\[]+\*", glob)]
    endings = tuple(glob[1:] for glob in globs if re.fullmatch(r"\*[^*?\[]+", glob))
    rest = [glob for glob in globs if not re.fullmatch(r"\*[^*?\[]+\*?", glob)]
    matches = re.compile("|".join(map(translate, rest)) or "(?!)").match
    if not words:
        return lambda text: text.endswith(endings) or matches(text)
    contains = re.compile("|".join(map(re.escape, words))).search
    return lambda text: contains(text) or text.endswith(endings) or matches(text)
