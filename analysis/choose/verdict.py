"""A search's result as sentences. The first is the answer."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..lifetime.budget import LIMITS, limits_of
from ..lifetime.cautions import weak_cell
from .ranking import Row
from .wording import combination_words, cost_words, limit_words, listed, number

if TYPE_CHECKING:
    from .choice import Choice

_PROTOCOL_CAVEATS = {
    "kemtls": "KEMTLS is not a standard: it is a research protocol with an individual IETF draft.",
    "kemtls-pdk": "KEMTLS is not a standard: it is a research protocol with an individual IETF "
    "draft. KEMTLS-PDK also needs the server's key stored on the client beforehand, and a way to "
    "replace it, whose cost is not counted here.",
    "tls12": "Post-quantum TLS 1.2 is not a standard: only research libraries offer it.",
}


def verdict_of(choice: "Choice") -> list[str]:
    """The answer, the margins, and what to know before acting on them."""
    if not choice.rows:
        return [_nothing_allowed(choice)]
    sentences = _of_a_pass(choice, choice.best) if choice.best else _of_a_miss(choice)
    return [*sentences, *_caveats(choice, choice.rows[0]), *weak_cell(choice.scenario)]


def _nothing_allowed(choice: "Choice") -> str:
    budget = choice.scenario.budget
    reasons = f": {'; '.join(choice.exclusions)}" if choice.exclusions else ""
    return (
        f'No combination is allowed by policy "{budget.policy}" with min_level '
        f"{budget.min_level}{reasons}. Name other algorithms in [handshake], or change the policy "
        "or min_level in [budget]."
    )


def _cost(choice: "Choice", row: Row, brief: bool = False) -> str:
    return cost_words(row, choice.objective == "report_mJ", brief)


def _against_baseline(choice: "Choice", row: Row) -> str:
    classical = _cost(choice, choice.baseline, brief=True)
    return f"{_cost(choice, row)}, against {classical} for classical TLS 1.3 on P-256"


def _limits(choice: "Choice", row: Row, keys: list[str]) -> str:
    bounds = limits_of(choice.scenario.budget)
    return listed([limit_words(row, LIMITS[key], bounds[LIMITS[key]]) for key in keys])


def _missed(row: Row) -> list[str]:
    return [key for key, margin in row["margins_pct"].items() if margin is None or margin < 0]


def _of_a_pass(choice: "Choice", best: Row) -> Iterator[str]:
    lead = "Best fit, but too close to call" if best["too_close"] else "Best fit"
    yield f"{lead}: {combination_words(best)}, at {_against_baseline(choice, best)}."
    count = f"{choice.passing_count:,} of {choice.searched_count:,} combinations pass"
    aim = "least energy" if choice.objective == "report_mJ" else "shortest handshake"
    if best["binding_limit"] is None:
        yield f"[budget] sets no limit, so {count}, and the one with the {aim} leads."
        return
    binding = _limits(choice, best, [best["binding_limit"]])
    if best["too_close"]:
        yield f"{count}, none by more than the model's error. Its binding limit is {binding}."
        yield f"Measure before you commit: {_too_close(choice, best)}."
    else:
        yield (
            f"{count}, and of those that clear the model's error it has the {aim}. "
            f"Its binding limit is {binding}."
        )


def _too_close(choice: "Choice", row: Row) -> str:
    words = f"{_limits(choice, row, row['too_close'])} could fall on either side"
    if "battery_years" not in row["too_close"]:
        return words
    low, high = number(row["battery_low_years"]), number(row["battery_high_years"])
    return f"{words}, as the likely range is {low} to {high} years"


def _of_a_miss(choice: "Choice") -> Iterator[str]:
    row, miss = choice.rows[0], choice.nearest_miss
    yield (
        f"No combination passes; the nearest miss is {combination_words(row)}, "
        f"at {_against_baseline(choice, row)}."
    )
    closest = f"The closest of {choice.searched_count:,}" if choice.searched_count > 1 else "It"
    yield f"{closest} {'fails' if miss else 'cannot pass'} on {_limits(choice, row, _missed(row))}."
    if miss is None:
        yield "A limit on an unknown figure never passes: supply the figure, or drop the limit."
        return
    smallest, *others = miss.changes
    yield f"The smallest change that makes it pass: {smallest.text}."
    if others:
        yield f"Or keep the limits and {listed([change.text for change in others], 'or')}."
    if all(key in row["too_close"] for key in _missed(row)):
        yield f"The miss is too close to call: {_too_close(choice, row)}."


def _caveats(choice: "Choice", row: Row) -> Iterator[str]:
    catalogue = choice.scenario.catalogue
    names = dict.fromkeys(filter(None, (row["kex"], row["auth"], row["client_auth"], row["ca"])))
    algorithms = [catalogue[name] for name in names]
    is_classical = all(algorithm.classical for algorithm in algorithms)
    if row["protocol"] != "tls13" and not (row["protocol"] == "tls12" and is_classical):
        yield _PROTOCOL_CAVEATS[row["protocol"]]
    if row["protocol"] != "tls13":
        yield _standard_choice(choice)
    if unsettled := [f"{a.name} ({a.status})" for a in algorithms if a.status != "standard"]:
        yield f'In no final standard: {listed(unsettled)}. policy = "nist" leaves such out.'
    if classical := [algorithm.name for algorithm in algorithms if algorithm.classical]:
        yield f"A quantum computer would break {listed(classical)}."
    if stateful := [algorithm.name for algorithm in algorithms if algorithm.stateful]:
        yield (
            f"The holder of a stateful key ({listed(stateful)}) can sign only so many times, and "
            "must never use a state twice."
        )


def _standard_choice(choice: "Choice") -> str:
    row = choice.best_standard
    if row is None:
        return (
            "The scenario leaves TLS 1.3 out of the search; allow it to see the best choice there."
        )
    words = f"{combination_words(row)}, at {_cost(choice, row)}"
    if not row["passes"]:
        missed = _limits(choice, row, _missed(row))
        return f"No TLS 1.3 choice passes; the nearest is {words}, and it fails on {missed}."
    close = f"; {_too_close(choice, row)}" if row["too_close"] else ""
    return f"The best TLS 1.3 choice is {words}{close}."
