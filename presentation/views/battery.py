"""How long does the battery last, and what would change that?"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from math import inf, log10
from typing import Any

from ...data.formatting import number
from ...data.row import Row
from ...models.data_plan import plan_years
from ...planner.handshakes import today_of
from ...planner.levers import RESUMING_EVERY
from ...planner.outlook import Outlook, battery_outlook
from ...planner.scenario import ScenarioSource
from ...planner.search.what_if import WhatIf
from ..limits_plot import margins_chart
from ..notices import first_caveats, noticed, say, sentence
from ..parts import Chart, LazyParts, Words
from ..plot import Figure, Plot, Point, inert, log_axis
from ..product import (
    baseline_name,
    basis_parts,
    causes_table,
    product_note,
    study_scenario,
)
from ..study import Study
from ..theme import NEUTRAL, PALETTE, protocol_colour, protocol_look
from ..value_tables import shelf_life_caption, side_by_side
from ..wording import (
    baseline_words,
    capitalised,
    combination_words,
    handshake_words,
    range_words,
    rounded,
    standing_words,
    within_shelf_life,
)
from .choice import with_one_handshake

_WORDS = Words(__file__)

QUESTION = "How long does the battery last with this handshake, and what would change that?"

_ASSUMED = "An assumed value is not from a datasheet. Any key can be set in the scenario file."
_TABLES = ("energy", "usage", "radio", "battery", "network", "device")

_BASELINE = {"color": NEUTRAL, "dash": "dashdot"}
_PATTERNS = ("", "/", ".", "x", "")
_BAND = "rgba(128,134,145,0.18)"


def battery_life_study(
    scenario: ScenarioSource | Outlook = None,
    overrides: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Study:
    """The battery life of one combination, by default in the bundled water meter.

    Where the scenario leaves the combination open, it is the one that ``decision_study`` picks.
    ``scenario`` may be a finished outlook.

    ``keys`` replace scenario keys by their bare name, such as ``rtt_ms=600`` or ``kex="x25519"``.
    """
    if isinstance(scenario, Outlook) and not (overrides or keys):
        outlook = scenario
    else:
        source = scenario.scenario if isinstance(scenario, Outlook) else scenario
        outlook = battery_outlook(with_one_handshake(study_scenario(source, overrides, keys)))
    first, basis, *rest = answer_of(outlook)
    scenario, row = outlook.scenario, outlook.row
    compared = {"As planned": row, baseline_name(scenario): outlook.baseline}

    def graded(rows: Iterable[Row], field: str = "battery_years") -> list[Row]:
        return [{"evidence": row["evidence"].get(field), **one} for one in rows]

    def chart(name: str, draw: Callable[[Outlook], Figure], rows: list[Row]) -> Chart:
        return _WORDS.chart(name, partial(draw, outlook), rows, years=scenario.usage.years)

    options, shelf_life = graded(outlook.options), shelf_life_caption(scenario, outlook.options)
    aged = [{**r, "battery_years": _aged_years(outlook, r["battery_years"])} for r in options]
    energy = graded(outlook.parts, "report_mJ")
    parts: LazyParts = {
        "values": side_by_side("Values", scenario, compared, outlook.baseline),
        "causes": causes_table(scenario, compared),
        "lifetime": chart("lifetime", lifetime_plot, graded(outlook.rates)),
        "shares": chart("shares", causes_plot, list(outlook.causes)),
        "margins": lambda: margins_chart(WhatIf(scenario, row), "As planned"),
        "energy": chart("energy", energy_parts_plot, energy),
        "energy_table": _WORDS.table("energy_table", energy),
        "sensitivity": chart("sensitivity", sensitivity_plot, graded(outlook.sensitivities)),
        "options": _WORDS.table("options", aged, options, shelf_life=shelf_life),
        "data": chart("data", data_plan_plot, graded(_data_plan_rows(outlook), "data_MB")),
        "scenario": product_note(scenario),
        **basis_parts(scenario, [row], _TABLES, _ASSUMED),
    }
    caveats = chain(map(sentence, row["obstacles"]), noticed(WhatIf(scenario, row)))
    return Study(
        "Battery life",
        QUESTION,
        "\n\n".join([first, basis, " ".join(rest)]).strip(),
        parts,
        map(sentence, row["warnings"]),
        filter(None, map(row["evidence"].get, ("report_mJ", "battery_years", "data_MB"))),
        caveats=first_caveats(caveats),
        measure_next=sentence(outlook.measure_next) if outlook.measure_next else None,
        brief=["values"],
        passes=row["passes"],
        scenarios=dict(zip(compared, (scenario, today_of(scenario)), strict=True)),
    )


def answer_of(outlook: Outlook) -> list[str]:
    """The lifetime, what uses it up, what it depends on, and the data."""
    return [*_lifetime(outlook), *_causes(outlook), *_inputs(outlook), *_data(outlook)]


def _lifetime(outlook: Outlook) -> tuple[str, str]:
    scenario = outlook.scenario
    row, baseline = (within_shelf_life(one, scenario) for one in (outlook.row, outlook.baseline))
    per_day, standing = scenario.usage.reports_per_day, standing_words(row)
    basis = f"That is at {per_day:,g} reports a day over {combination_words(row)}."
    basis += f" It {standing}." * bool(standing)
    if row["battery_years"] is None:
        cost = f"{rounded(row, 'report_mJ')} mJ" if row["report_mJ"] else "an unknown energy"
        no_cell = scenario.battery.capacity_mAh is None
        lead = "There is no battery" if no_cell else "The battery life is unknown"
        return f"{lead}; a report costs {cost} over {handshake_words(row)}.", basis
    life = f"The battery lasts {rounded(row, 'battery_years')} years"
    if row["battery_years"] == scenario.battery.shelf_life_years:
        life += " (its shelf life)"
    elif ends := range_words(row, "battery_years"):
        life += f" (likely {ends})"
    if baseline["battery_years"]:
        life += f", against {rounded(baseline, 'battery_years')} {baseline_words(scenario)}"
    return f"{life}.", basis


def _causes(outlook: Outlook) -> Iterator[str]:
    row = outlook.row
    if outlook.scenario.usage.keeps_session:
        per_day = row["handshakes_per_day"]
        if per_day >= 1:
            yield f"The kept session needs {number(per_day)} handshakes a day."
        else:
            yield f"The kept session needs a handshake every {number(1 / per_day)} days."
    shares = {one["cause"].lower(): one["share_pct"] for one in outlook.causes if one["share_pct"]}
    if shares and row["battery_years"] is not None:
        words = [
            f"{cause} ({f'{pct:.0f}' if pct >= 1 else 'under 1'}%)"
            for cause, pct in sorted(shares.items(), key=lambda item: -item[1])
        ]
        yield say("battery-causes", row=row, causes=words)


def _aged_years(outlook: Outlook, years: float | None) -> float | None:
    """A cell that has charge left is still at its end when it has aged."""
    return years and min(years, outlook.scenario.battery.shelf_life_years or inf)


def _inputs(outlook: Outlook) -> Iterator[str]:
    driver = outlook.row["battery_driver"]
    for place, one in enumerate(outlook.sensitivities):
        low, high = (_aged_years(outlook, one[end]) for end in ("low_years", "high_years"))
        if low is None or high is None or low == high:
            continue
        words = f"the {one['label']} ({one['key']}, {number(low)} to {number(high)} years)"
        if place == 0:
            yield f"The input that moves it most is {words}."
        elif one["key"] == driver:
            yield f"Of the assumed values of device, radio and cell, it is {words}."


def _data(outlook: Outlook) -> Iterator[str]:
    row, usage, plan_MB = outlook.row, outlook.scenario.usage, outlook.scenario.budget.data_MB
    if row["data_MB"] is None:
        return
    words = say("battery-data", row=row, usage=usage)
    if plan_MB is None:
        yield f"{words}."
    else:
        lasts = plan_years(plan_MB, row["data_MB"], usage.years)
        yield f"{words}; the plan of {plan_MB:,g} MB lasts {number(lasts)} years."


def lifetime_plot(outlook: Outlook) -> Figure:
    """Lifetime against reports a day, with its range, resumption and the baseline."""
    plot = Plot("Reports per day", "Battery life (years)")
    if not outlook.rates:
        return plot.figure
    scenario, protocol = outlook.scenario, outlook.row["protocol"]
    colour = protocol_colour(protocol)

    def curve(field: str, rows: Iterable[Row] = outlook.rates) -> list[Point]:
        return [(r["reports_per_day"], _aged_years(outlook, r[field])) for r in rows]

    band = curve("high_years") + curve("low_years")[::-1]
    plot.line("Likely range", band, {"width": 0}, fill="toself", fillcolor=_BAND)
    resuming, hover = f"Resuming, 1 in {RESUMING_EVERY} full", "%{y:.3g} years at %{x:.3g} a day"
    for field, name, line in (
        ("classical_years", baseline_name(scenario), _BASELINE),
        ("resuming_years", resuming, {"color": colour, "dash": "dash"}),
        ("battery_years", "As planned", {"color": colour, "width": 3}),
    ):
        if any(row[field] for row in outlook.rates):
            plot.line(name, curve(field), line, hovertemplate=hover)
    own = {**outlook.row, "reports_per_day": scenario.usage.reports_per_day}
    marker = protocol_look(protocol, size=12)
    plot.points("", curve("battery_years", [own]), marker, hovertemplate=hover)
    plot.limit(scenario.budget.battery_years, "Target", side="bottom left")
    plot.limit(scenario.battery.shelf_life_years, "Shelf life", NEUTRAL)
    rates = [row["reports_per_day"] for row in outlook.rates]
    across = log_axis(rates) | {"range": [log10(rates[0]), log10(rates[-1])]}
    return plot.finish(xaxis=across, yaxis_rangemode="tozero")


def causes_plot(outlook: Outlook) -> Figure:
    """Each cause's share of the energy and of the data, over the service life."""
    plot, totals = Plot("Share over the service life (%)", height_px=200), outlook.row
    for cause, colour, pattern in zip(outlook.causes, PALETTE, _PATTERNS, strict=False):
        bars = [
            (100 * cause[field] / totals[field], name, f"{number(cause[field])} {unit}")
            for field, name, unit in (("energy_J", "Energy", "J"), ("data_MB", "Data", "MB"))
            if cause[field] and totals[field]
        ]
        plot.bars(cause["cause"], bars, colour, pattern, hovertemplate="%{hovertext}, %{x:.0f}%")
    return plot.finish(xaxis_range=[0, 100], yaxis_autorange="reversed")


def energy_parts_plot(outlook: Outlook) -> Figure:
    """Each part's share of the daily drain."""
    parts = sorted(outlook.parts, key=lambda part: -part["day_mJ"])
    plot = Plot.of_strips("Share of the daily drain (%)", [part["part"] for part in parts], 30)
    for name, colour, idle in (("Reports", PALETTE[0], False), ("Idle", NEUTRAL, True)):
        bars = [
            (part["share_pct"], place, f"{number(part['day_mJ'])} mJ a day")
            for place, part in enumerate(parts)
            if (part["report_mJ"] is None) == idle
        ]
        plot.bars(name, bars, colour, texttemplate="%{x:.2~r}%", textposition="outside")
    return plot.finish(xaxis_range=[0, 1.2 * (parts[0]["share_pct"] if parts else 100)])


def sensitivity_plot(outlook: Outlook, most: int = 8) -> Figure:
    """The lifetime as each input alone goes from one end of its plausible range to the other."""
    shelf_years = outlook.scenario.battery.shelf_life_years or inf
    inputs = [one for one in outlook.sensitivities[:most] if one["low_years"] < shelf_years]
    is_cut = any(one["high_years"] >= shelf_years for one in inputs)
    labels = [inert(capitalised(one["label"])) for one in inputs]
    title = "Years, up to the shelf life" if is_cut else "Battery life (years)"
    plot = Plot.of_strips(title, labels, 30)
    for name, colour, pattern, assumed in (
        ("Assumed", PALETTE[1], "/", True),
        ("Sourced or given", PALETTE[0], "", False),
    ):
        spans = [
            (place, one["low_years"], min(one["high_years"], shelf_years))
            for place, one in enumerate(inputs)
            if (one["evidence"] == "assumed") == assumed
        ]
        bars = [(high - low, y, f"{number(low)} to {number(high)} years") for y, low, high in spans]
        plot.bars(name, bars, colour, pattern, base=[low for _, low, _ in spans])
    if inputs:
        years = min(outlook.row["battery_years"], shelf_years)
        plot.figure.add_vline(years, line={"color": NEUTRAL, "width": 2})
    elif outlook.sensitivities:
        plot.label("No input alone brings it<br>below the shelf life.", 0.5, 0.5, yref="paper")
        plot.finish(xaxis={"visible": False, "range": [0, 1]})
    return plot.figure


def _data_plan_rows(outlook: Outlook) -> list[Row]:
    """The data used after each tenth of the service life, beside the baseline's and the plan."""
    totals_MB = {"data_MB": outlook.row["data_MB"], "baseline_MB": outlook.baseline["data_MB"]}
    return [
        {"years": outlook.scenario.usage.years * tenth / 10}
        | {name: total_MB and total_MB * tenth / 10 for name, total_MB in totals_MB.items()}
        | {"plan_MB": outlook.scenario.budget.data_MB}
        for tenth in range(11)
        if totals_MB["data_MB"] is not None
    ]


def data_plan_plot(outlook: Outlook) -> Figure:
    """Data used over the years, against the prepaid plan."""
    plot, rows = Plot("Years in service", "Data used (MB)", 320), _data_plan_rows(outlook)
    for name, field, line in (
        (baseline_name(outlook.scenario), "baseline_MB", _BASELINE),
        ("As planned", "data_MB", {"color": protocol_colour(outlook.row["protocol"]), "width": 3}),
    ):
        if points := [(row["years"], row[field]) for row in rows if row[field] is not None]:
            plot.line(name, points, line, hovertemplate="%{y:,.1f} MB after %{x:.3g} years")
    plan_MB = outlook.scenario.budget.data_MB
    plot.limit(plan_MB, "Plan", side="top left")
    most_MB = max(plan_MB or 0, outlook.row["data_MB"] or 0, outlook.baseline["data_MB"] or 0)
    return plot.finish(yaxis_range=[0, 1.12 * most_MB or 1])
