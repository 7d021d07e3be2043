"""A combination, its values and its limits, in words."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from math import inf

from ..analysis.labels import algorithms_label
from ..data.algorithms.types import NO_KEX
from ..data.combination import PSK, RAW_KEY
from ..data.formatting import listed, number, readable
from ..data.row import Row
from ..models.protocols import PROTOCOLS
from ..planner.budget import LIMITS, Limit, limits_of
from ..planner.scenario import Scenario
from .render import read_asset

_ROLES: dict[str, str] = read_asset("labels.toml")["roles"]
_TOGETHER: dict[str, str] = read_asset("labels.toml")["roles_together"]
MOST_WORDS = 25
_NARROW_SHARE = 0.04
"""A range narrower than this share of its value supports a third digit."""


def one_sentence(*wordings: str) -> str:
    """The first of ``wordings`` that is short enough for a headline, or else the last."""
    return next((one for one in wordings if len(one.split()) <= MOST_WORDS), wordings[-1])


def capitalised(words: str) -> str:
    """With a capital first letter. Unlike ``str.capitalize``, it leaves RAM as it is."""
    return words[:1].upper() + words[1:]


def first_few(names: Iterable[str], most: int = 3) -> str:
    """The first few distinct names, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - most
    return listed([*distinct[:most], *[f"{more:,} more"] * (more > 0)])


def handshake_words(row: Row) -> str:
    """The protocol and each algorithm once, for a headline."""
    names = [name for name in dict.fromkeys(map(row.get, _ROLES)) if name and name != NO_KEX.name]
    names += ["a pre-shared key"] * (row["credential"] == PSK)
    return f"{PROTOCOLS[row['protocol']].label} with {listed(names)}"


def limit_names(keys: Sequence[str]) -> str:
    """Up to two limits by name, and more of them by their number."""
    return listed([LIMITS[key].label for key in keys]) if len(keys) < 3 else f"{len(keys)} limits"


def standing_words(row: Row, fits: str = "fits") -> str:
    """How a prediction stands, as a sentence's predicate. Nothing that is blocked "fits"."""
    if row["obstacles"]:
        return "cannot work as set up"
    if missed := [key for key, margin_pct in row["margins_pct"].items() if (margin_pct or 0) < 0]:
        return f"misses on {limit_names(missed)}"
    if unknown := missed_limits(row):
        return f"cannot be checked on {limit_names(unknown)}"
    if row["too_close"]:
        return f"is too close to call on {limit_names(row['too_close'])}"
    return f"{fits} your limits" if row["margins_pct"] else ""


def combination_words(row: Row) -> str:
    """The protocol and every algorithm with its role."""
    roles_of: dict[str, list[str]] = {}
    for key, role in _ROLES.items():
        name = row.get(key)
        if name and name != NO_KEX.name and not (key == "client_ca" and name == row["ca"]):
            roles_of.setdefault(name, []).append(role)
    held = {name: ", ".join(roles) for name, roles in roles_of.items()}
    parts = [f"{name} ({_TOGETHER.get(roles, roles)})" for name, roles in held.items()]
    parts += ["a pre-shared key"] * (row.get("credential") == PSK)
    raw = " as raw keys" if row.get("credential") == RAW_KEY else ""
    code = " in small-stack code" if row["implementation"] == "small-stack" else ""
    return f"{PROTOCOLS[row['protocol']].label} with {listed(parts)}{raw}{code}"


def credential_words(row: Row) -> str:
    """How the ends authenticate, in a table's cell."""
    if row["credential"] == PSK:
        return "pre-shared key"
    # A role is named only where its algorithm is not the expected one.
    expected = {"ca": row["auth"], "client_auth": row["auth"], "client_ca": row["ca"]}
    unexpected = (role for role, name in expected.items() if row[role] not in (None, name))
    others = [f"{_ROLES[role]} {row[role]}" for role in unexpected]
    return ", ".join((row["auth"], *others, *["raw"] * (row["credential"] == RAW_KEY)))


def baseline_words(scenario: Scenario) -> str:
    """What follows the baseline's value in a comparison."""
    return "today" if scenario.given.get("today") else "with classical algorithms"


def short_name(row: Row) -> str:
    """A label: protocol, then key exchange / server key / CA / client key."""
    return f"{PROTOCOLS[row['protocol']].label} {algorithms_label(row)}"


def rounded_value(row: Row, field: str, per_unit: float = 1) -> float:
    """A value to the digits that its range supports. One without a range keeps them all."""
    low, high = row["range"].get(field) or (0, 0)
    value = float(row[field] / per_unit)
    return value if low == high else _to_digits(value, _digits(row, field), ROUND_HALF_EVEN)


def rounded(row: Row, field: str, per_unit: float = 1) -> str:
    """``rounded_value`` as text."""
    return number(rounded_value(row, field, per_unit))


def range_words(
    row: Row, field: str, per_unit: float = 1, joint: str = " to ", limit: float = 0
) -> str:
    """A value's range, or nothing where it has none. It is rounded outwards, to hold the value.

    An end stops at ``limit``, so that rounding does not make a clear outcome look too close.
    """
    low, high = row["range"].get(field) or (0, 0)
    if low == high:
        return ""
    low, high, digits = low / per_unit, high / per_unit, _digits(row, field)
    least = max(_to_digits(low, digits, ROUND_FLOOR), limit if limit <= low else -inf)
    most = min(_to_digits(high, digits, ROUND_CEILING), limit if limit >= high else inf)
    return f"{number(least)}{joint}{number(most)}"


def with_range(row: Row, field: str, per_unit: float = 1, value: str = "", limit: float = 0) -> str:
    """A table's cell: the rounded value, or ``value``, and its range in brackets."""
    ends = range_words(row, field, per_unit, "–", limit)
    return (value or rounded(row, field, per_unit)) + (ends and f" ({ends})")


def _digits(row: Row, field: str) -> int:
    low, high = row["range"][field]
    return 3 if high - low <= _NARROW_SHARE * row[field] else 2


def _to_digits(value: float, digits: int, rounding: str) -> float:
    return float(Context(digits, rounding).create_decimal(f"{value:.12g}"))


def cost_words(row: Row, scenario: Scenario, with_battery: bool, brief: bool = False) -> str:
    """A prediction's time, and its battery life or else its bytes. ``brief`` gives units only."""
    row = within_shelf_life(row, scenario)
    size = f"{number(_to_digits((row['up_B'] + row['down_B']) / 1000, 2, ROUND_HALF_EVEN))} kB"
    time = "" if row["total_p95_ms"] is None else f"{rounded(row, 'total_p95_ms', 1000)} s"
    a_handshake, of_battery = ("", "") if brief else (" a handshake", " of battery")
    if not with_battery or row["battery_years"] is None:
        return f"{time} and {size}{a_handshake}" if time else f"{size}{a_handshake}"
    return f"{time or size}{a_handshake} and {rounded(row, 'battery_years')} years{of_battery}"


def missed_limits(row: Row) -> list[str]:
    """The limits that the row misses, or that cannot be checked."""
    return [key for key, margin in row["margins_pct"].items() if margin is None or margin < 0]


def limits_words(row: Row, scenario: Scenario, keys: list[str]) -> str:
    """Several values against their limits."""
    bounds = limits_of(scenario.budget)
    return listed([_limit_words(row, LIMITS[key], bounds[LIMITS[key]]) for key in keys])


def _limit_words(row: Row, limit: Limit, bound: float) -> str:
    """A value against its limit, with the margin. Three digits tell the two apart."""
    margin_pct = row["margins_pct"][limit.key]
    if margin_pct is None:
        return f"{limit.label} (unknown)"
    side = "to spare" if margin_pct >= 0 else "short" if limit.is_minimum else "over"
    size = f"{abs(margin_pct):,.0f}" if abs(margin_pct) >= 9.5 else f"{abs(margin_pct):.2g}"
    value = number(row[limit.field] / limit.field_per_unit)
    return f"{limit.label} ({value} against {readable(bound)} {limit.unit}, {size}% {side})"


def duration(time_ms: float) -> str:
    """A time in ms or s."""
    return f"{number(time_ms)} ms" if time_ms < 999.5 else f"{number(time_ms / 1000)} s"


def rate(kbps: float) -> str:
    """A rate in kbit/s or Mbit/s."""
    return f"{number(kbps)} kbit/s" if kbps < 999.5 else f"{number(kbps / 1000)} Mbit/s"


def within_shelf_life(row: Row, scenario: Scenario) -> Row:
    """``row`` with its battery life cut at the cell's shelf life: an aged cell is at its end."""
    shelf_years, ends = scenario.battery.shelf_life_years, row["range"].get("battery_years")
    if not (shelf_years and ends and ends[1] > shelf_years):
        return row
    ranges = row["range"] | {"battery_years": [min(end, shelf_years) for end in ends]}
    return {**row, "battery_years": min(row["battery_years"], shelf_years), "range": ranges}
