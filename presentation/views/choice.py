"""Which combination should this product ship, and how sure is that?"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from math import inf
from typing import Any

from ...analysis.labels import CLASSICAL, SIGNATURE_PROTOCOL, group_label, group_of
from ...data.combination import Combination
from ...data.errors import InputError
from ...data.formatting import number
from ...data.row import Row
from ...data.store import StoreLike
from ...models.protocols import PROTOCOLS
from ...planner.budget import LIMITS, limits_of
from ...planner.fields import Prediction
from ...planner.handshakes import pinned
from ...planner.scenario import Scenario, ScenarioSource, load_scenario
from ...planner.search.result import Ranking
from ..limits_plot import margins_chart
from ..notices import RISKS, Verdict, defaults, first_caveats, say, sentence, standards
from ..parts import LazyParts, Words
from ..plot import LIMIT_COLOUR, Figure, Plot, Point, inert
from ..product import (
    algorithms_of,
    baseline_name,
    basis_parts,
    causes_table,
    product_note,
    study_scenario,
)
from ..study import Study
from ..theme import NEUTRAL, protocol_colour, protocol_look
from ..value_tables import grades_of, one_a_line, ranking_table, side_by_side
from ..wording import (
    baseline_words,
    capitalised,
    combination_words,
    cost_words,
    handshake_words,
    missed_limits,
    one_sentence,
    rounded,
    short_name,
)
from .prediction import WithMeasurements

_WORDS = Words(__file__)

QUESTION = "Which combination should this product ship, and how sure is that?"

_ASSUMED = "What the scenario gives comes first, then the assumed values."
_TABLES = ("budget", "usage", "energy", "radio", "battery", "network", "device", "library")

_RANKED_ROWS = 20
_MOST_POINTS = 300


class Choice(Ranking):
    """Every allowed combination, ranked, and what to make of them."""

    def __init__(
        self,
        scenario: Scenario,
        store: StoreLike = None,
        top: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self._measurements = WithMeasurements(scenario, store)
        super().__init__(scenario, store, top, progress)

    @cached_property
    def glance(self) -> Verdict:
        """The answer, at most three caveats, and the measurement to take next."""
        return _verdict(self)

    @property
    def verdict(self) -> list[str]:
        """``glance`` as sentences. The first is the answer."""
        return self.glance.sentences

    @property
    def choices(self) -> list[dict[str, Any]]:
        """What can ship, each different choice with the ``reason`` to pick it, and the baseline."""
        today = "today" if self.scenario.given.get("today") else "classical, for scale"
        lead = [self.shippable | {"reason": _reason(self.shippable)}] if self.shippable else []
        return [*lead, *self.alternatives, self.baseline | {"reason": today}]

    def search_warnings(self) -> list[str]:
        """What the scenario names, but the search cannot use as meant."""
        return list(map(sentence, self.search_notices()))

    @cached_property
    def warnings(self) -> list[str]:
        """Of the search, and of its first row."""
        of_row = [text for row in self.first_rows(1) for text in row["warnings"]]
        return list(dict.fromkeys(self.search_warnings() + of_row))

    def _row(self, prediction: Prediction) -> dict[str, Any]:
        return self._measurements.add_to(prediction.row())


def choose(
    source: ScenarioSource = None,
    overrides: Mapping[str, Any] | None = None,
    store: StoreLike = None,
    top: int | None = None,
) -> Choice:
    """Predicts every combination that the scenario allows, and ranks them against its budget.

    Each of ``protocol``, ``kex``, ``auth``, ``ca``, ``client_auth`` and ``implementation`` is
    searched where ``[handshake]`` leaves it out; a list limits the search.

    With ``top``, combinations are predicted only when they could come next, which is much
    quicker and gives the same verdict. ``first_rows(n)`` then ranks on demand, and ``rows``
    holds at least ``top`` rows, and all that pass.
    """
    return Choice(load_scenario(source, overrides), store, None if top is None else max(top, 1))


def _verdict(ranking: Ranking) -> Verdict:
    """One sentence, at most three caveats, and the measurement to take next."""
    row = ranking.shippable
    if row is None:
        reasons = [f"It leaves out: {'; '.join(ranking.exclusions)}."] * bool(ranking.exclusions)
        answer = say("choice-none-allowed", budget=ranking.scenario.budget)
        return Verdict(answer, [*reasons, say("choice-allow-more")], None)
    what_if = ranking.what_if(row)

    def cost(one: Row, brief: bool = True) -> str:
        return cost_words(one, ranking.scenario, what_if.on_battery, brief)

    lead = f"{_lead(ranking, row)} {handshake_words(row)}"
    against = f"against {cost(ranking.baseline)} {baseline_words(ranking.scenario)}"
    answer = one_sentence(
        f"{lead}, at {cost(row)}, {against}.",
        f"{lead}, at {cost(row, brief=False)}.",
        f"{lead}, at {cost(row)}.",
        f"{lead}.",
    )
    risks = (text for kind in (*RISKS, standards) for text in kind(what_if))
    replies = ranking.objective == "response_ms" and row["response_ms"]
    reply = [say("choice-first-reply", time_s=rounded(row, "response_ms", 1000))] if replies else []
    caveats = chain(risks, reply, defaults(what_if))
    return Verdict(answer, first_caveats(caveats), row["measure_next"])


def _lead(ranking: Ranking, row: Row) -> str:
    if missed_limits(row):
        nothing = "Nothing that can ship passes" if ranking.passes else "No combination passes"
        return f"{nothing}; the nearest miss is"
    if row["obstacles"]:
        return "Best fit, but it cannot work as set up:"
    if row["available"] is False:
        return f"Best fit, but {ranking.scenario.handshake.library} cannot do it:"
    return "Best fit, but too close to call:" if row["too_close"] else "Best fit:"


def _reason(row: Row) -> str:
    if not row["passes"]:
        return "the nearest miss"
    return "the best that can ship" if row["available"] else "the best fit"


def decision_study(
    scenario: ScenarioSource | Choice = None,
    overrides: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Study:
    """The verdict on a scenario, by default the bundled water meter, or on a finished search.

    ``keys`` replace scenario keys by their bare name, such as ``rtt_ms=600`` or ``ram_KiB=48``.
    """
    if isinstance(scenario, Choice) and not (overrides or keys):
        choice = scenario
    else:
        source = scenario.scenario if isinstance(scenario, Choice) else scenario
        choice = choose(study_scenario(source, overrides, keys), top=1)
    shortlist = [choice.shippable, *choice.alternatives] if choice.shippable else []
    scenario, first = choice.scenario, choice.shippable or choice.baseline
    name = "Best fit" if first["passes"] else "Nearest miss"
    compared = {name: first} if shortlist else {}
    compared[baseline_name(scenario)] = choice.baseline
    choices = choice.choices
    parts: LazyParts = {
        "scenario": product_note(scenario),
        "margins": lambda: margins_chart(choice.what_if(first), next(iter(compared))),
        "figures": side_by_side("Values", scenario, compared, choice.baseline),
        "causes": causes_table(scenario, compared),
        "runners_up": one_a_line("The choices", scenario, choices, {"reason": "Pick it for"}),
        "ranking": lambda: ranking_table(scenario, choice.first_rows(_RANKED_ROWS)),
        "pareto": _WORDS.chart("pareto", lambda: pareto_plot(choice), None if shortlist else []),
        "algorithms": _WORDS.table("algorithms", [*map(vars, algorithms_of(scenario, shortlist))]),
        **basis_parts(scenario, choices, _TABLES, _ASSUMED),
    }
    in_full = [f"In full: {combination_words(row)}." for row in shortlist[:1]]
    return Study(
        "Decision report",
        QUESTION,
        "\n\n".join([choice.glance.answer, *in_full]),
        parts,
        [*choice.search_warnings(), *first["warnings"]],
        grades_of(scenario, [first]),
        caveats=choice.glance.caveats,
        measure_next=choice.glance.measure_next,
        brief=["runners_up"] * bool(shortlist),
        passes=choice.passes,
        scenarios={"Product": scenario},
    )


def pareto_plot(choice: Choice) -> Figure:
    """The best-ranked rows on two of the budget's keys. A point's ``customdata`` is its rank.

    The axes are the binding memory limit and the value that the ranking optimises.
    """
    leading = choice.first_rows(_MOST_POINTS)
    binding = leading[0]["binding_limit"] if leading else None
    across = LIMITS["flash_KiB" if binding == "flash_KiB" else "ram_KiB"]
    up = LIMITS["battery_years" if choice.objective == "report_mJ" else "handshake_s"]
    x_title, y_title = (f"{capitalised(one.label)} ({one.unit})" for one in (across, up))
    plot = Plot(x_title, y_title, 440)
    most = (up.is_minimum and choice.scenario.battery.shelf_life_years) or inf
    distinct: dict[tuple[object, ...], Row] = {}
    for row in (*(row for row in leading if row["pareto"]), *choice.choices, *leading):
        if len(distinct) == _MOST_POINTS:
            break
        if row[across.field] is not None and row[up.field] is not None:
            distinct.setdefault((row["protocol"], row[across.field], row[up.field]), row)

    def point(row: Row) -> Point:
        x, y = (row[one.field] / one.field_per_unit for one in (across, up))
        name = f"{row.get('reason') or 'rank'} {row.get('rank', '')}<br>{inert(short_name(row))}"
        hover = f"{name}<br>{number(x)} {across.unit}, {number(min(y, most))} {up.unit}"
        return x, min(y, most), hover, row.get("rank")

    def add(rows: Sequence[Row], name: str, marker: dict[str, Any]) -> None:
        if known := [row for row in rows if None not in (row[across.field], row[up.field])]:
            plot.points(name, map(point, known), marker)

    shown = list(distinct.values())
    failing = [row for row in shown if choice.passes and not row["passes"]]
    add(failing, "Fails", {"color": NEUTRAL, "symbol": "x-thin-open", "size": 5, "opacity": 0.5})
    # The standard protocol goes on top, where the crowd of KEM variants cannot hide it.
    for protocol in (CLASSICAL, *reversed(PROTOCOLS)):
        rows = [r for r in shown if group_of(r) == protocol and r["passes"] == choice.passes]
        sizes = [11 if row.get("pareto") else 6 for row in rows]
        opacities = [1 if row.get("pareto") else 0.6 for row in rows]
        marker = protocol_look(protocol, size=sizes, opacity=opacities, line_width=0)
        add(rows, group_label(protocol), marker)
    ring, colour = {"size": 22, "line_width": 2}, protocol_colour(SIGNATURE_PROTOCOL)
    if choice.shippable:
        add(choice.choices[:1], "Best fit", ring | {"symbol": "square-open", "color": colour})
    name = "First in rank" if choice.passes else "Nearest miss"
    add(leading[:1], name, ring | {"symbol": "circle-open", "color": NEUTRAL})
    bounds = limits_of(choice.scenario.budget)
    if across in bounds:
        plot.figure.add_vline(bounds[across], line={"color": LIMIT_COLOUR, "dash": "dot"})
    plot.limit(bounds.get(up), "")
    if any(row[up.field] / up.field_per_unit > most for row in shown):
        plot.limit(most, "Shelf life", NEUTRAL)
    if up.key == "handshake_s":
        plot.figure.update_yaxes(type="log", tickformat="~g", dtick="D2")
    return plot.finish(legend={"itemsizing": "constant", "traceorder": "reversed"})


def with_one_handshake(scenario: Scenario) -> Scenario:
    """The scenario with the combination that ``choose`` says can ship, where it leaves one open.

    It stays as given where nothing can be searched, as with an algorithm that the policy bars.
    """
    try:
        row = choose(scenario, top=1).shippable
    except InputError:
        return scenario
    return pinned(scenario, Combination.of(row)) if row else scenario
