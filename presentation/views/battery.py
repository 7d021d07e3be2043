"""How long does the battery last, and what would change that?"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from math import inf, log10
from typing import Any

from ...data.formatting import listed, number
from ...data.row import Row
from ...models.data_plan import plan_years
from ...planner.handshakes import today_of
from ...planner.levers import RESUMING_EVERY
from ...planner.outlook import Outlook, battery_outlook
from ...planner.scenario import ScenarioSource
from ...planner.search.what_if import WhatIf
from ..limits_plot import margins_chart
from ..notices import first_caveats, noticed, sentence
from ..parts import Chart, Part, Table
from ..product import (
    assumptions_table,
    baseline_name,
    causes_table,
    product_note,
    sources_note,
    study_scenario,
    transport_tables,
)
from ..render import titled
from ..study import Study
from ..theme import NEUTRAL, PALETTE, Figure, inert, new_plot, protocol_colour, protocol_marker
from ..value_tables import shelf_life_caption, side_by_side
from ..wording import (
    baseline_words,
    combination_words,
    handshake_words,
    range_words,
    rounded,
    standing_words,
    within_shelf_life,
)
from .choice import with_one_handshake

QUESTION = "How long does the battery last with this handshake, and what would change that?"

_TABLES = ("energy", "usage", "radio", "battery", "network", "device")

LIMIT_COLOUR = PALETTE[5]
_BAND = "rgba(128,134,145,0.18)"
_ROW_PX = 30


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
    no_energy = "The energy is unknown; the warnings say why."
    no_life = "" if outlook.rates else "There is no battery life to draw."
    scenario, row = outlook.scenario, outlook.row
    compared = {"As planned": row, baseline_name(scenario): outlook.baseline}
    parts: dict[str, Part | Callable[[], Part]] = {
        "values": side_by_side("Values", scenario, compared, outlook.baseline),
        "causes": causes_table(scenario, compared),
        "lifetime": Chart(
            "Lifetime against report rate",
            lambda: lifetime_plot(outlook),
            "The marker is this product. Towards the left, sleep and self-discharge set the "
            "lifetime; towards the right, the cost of a report does.",
            no_life,
            _graded(outlook.rates, row, "battery_years"),
        ),
        "shares": Chart(
            f"Energy and data by cause, over {scenario.usage.years:g} years",
            lambda: causes_plot(outlook),
            instead="" if outlook.causes else no_energy,
            data=outlook.causes,
        ),
        "margins": lambda: margins_chart(WhatIf(scenario, row), "As planned"),
        "energy": Chart(
            "Where the energy goes",
            lambda: energy_parts_plot(outlook),
            instead="" if outlook.parts else no_energy,
            data=_graded(outlook.parts, row, "report_mJ"),
        ),
        "energy_table": Table(
            "Energy by part",
            outlook.parts,
            titled(
                "part handshake_mJ report_mJ day_mJ share_pct", handshake_mJ="Full handshake (mJ)"
            ),
            "A mean report holds waking, payload, the connected tail and its share of handshakes.",
            no_energy,
        ),
        "sensitivity": Chart(
            "What moves the lifetime",
            lambda: sensitivity_plot(outlook),
            "One input at a time. Currents of silicon vary by a quarter, and the cell by a tenth "
            "to a fifth; the link and whatever the field decides are halved and doubled.",
            no_life,
            _graded(outlook.sensitivities, row, "battery_years"),
        ),
        "options": Table(
            "What if",
            outlook.options,
            titled("change battery_years report_mJ handshakes_per_day data_MB"),
            shelf_life_caption(scenario, outlook.options),
            empty="Only a modelled energy can follow a change of design.",
            data=_graded(outlook.options, row, "battery_years"),
        ),
        "data": Chart(
            "Data against the plan",
            lambda: data_plan_plot(outlook),
            "IP bytes both ways, with headers, acknowledgements and retransmissions.",
            "The data is unknown; the warnings say why." if row["data_MB"] is None else "",
            data_plan_rows(outlook),
        ),
        "scenario": product_note(scenario),
        "assumptions": assumptions_table(
            scenario,
            (*_TABLES, *transport_tables([row["protocol"]])),
            "An assumed value is not from a datasheet. Any key can be set in the scenario file.",
        ),
        "sources": sources_note(scenario, [row]),
    }
    fields = ("report_mJ", "battery_years", "data_MB")
    grades = filter(None, (row["evidence"].get(field) for field in fields))
    answer = "\n\n".join([first, basis, " ".join(rest)]).strip()
    caveats = chain(map(sentence, row["obstacles"]), noticed(WhatIf(scenario, row)))
    scenarios = dict(zip(compared, (scenario, today_of(scenario)), strict=True))
    warnings = map(sentence, row["warnings"])
    return Study(
        "Battery life",
        QUESTION,
        answer,
        parts,
        warnings,
        grades,
        caveats=first_caveats(caveats),
        measure_next=row["measure_next"] and sentence(row["measure_next"]),
        brief=["values"],
        passes=row["passes"],
        scenarios=scenarios,
    )


def _graded(rows: Iterable[Row], prediction: Row, field: str) -> list[Row]:
    return [{"evidence": prediction["evidence"].get(field), **row} for row in rows]


def answer_of(outlook: Outlook) -> list[str]:
    """The lifetime, what uses it up, what it depends on, and the data."""
    return [*_lifetime(outlook), *_causes(outlook), *_inputs(outlook), *_data(outlook)]


def _lifetime(outlook: Outlook) -> Iterator[str]:
    scenario = outlook.scenario
    row, baseline = (within_shelf_life(one, scenario) for one in (outlook.row, outlook.baseline))
    per_day, standing = scenario.usage.reports_per_day, standing_words(row)
    basis = f"That is at {per_day:,g} reports a day over {combination_words(row)}."
    basis += f" It {standing}." * bool(standing)
    if row["battery_years"] is None:
        cost = (
            "an unknown energy" if row["report_mJ"] is None else f"{rounded(row, 'report_mJ')} mJ"
        )
        no_cell = scenario.battery.capacity_mAh is None
        lead = "There is no battery" if no_cell else "The battery life is unknown"
        yield f"{lead}; a report costs {cost} over {handshake_words(row)}."
        yield basis
        return
    life = f"The battery lasts {rounded(row, 'battery_years')} years"
    if row["battery_years"] == scenario.battery.shelf_life_years:
        life += " (its shelf life)"
    elif ends := range_words(row, "battery_years"):
        life += f" (likely {ends})"
    if baseline["battery_years"]:
        life += f", against {rounded(baseline, 'battery_years')} {baseline_words(scenario)}"
    yield f"{life}."
    yield basis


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
        yield (
            f"A mean report costs {number(row['report_mJ'])} mJ, and the energy goes to "
            f"{listed(words, 'and')}."
        )


def _inputs(outlook: Outlook) -> Iterator[str]:
    driver = outlook.row["battery_driver"]
    for place, one in enumerate(outlook.sensitivities):
        swing = f"{number(one['low_years'])} to {number(one['high_years'])} years"
        words = f"the {one['label']} ({one['key']}, {swing})"
        if place == 0:
            yield f"The input that moves it most is {words}."
        elif one["key"] == driver:
            yield f"Of the assumed values of device, radio and cell, it is {words}."


def _data(outlook: Outlook) -> Iterator[str]:
    row, usage, plan_MB = outlook.row, outlook.scenario.usage, outlook.scenario.budget.data_MB
    if row["data_MB"] is None:
        return
    words = (
        f"Over {usage.years:g} years it moves {number(row['data_MB'])} MB, which costs "
        f"{row['data_cost']:,.2f} at {usage.price_per_MB:g} a megabyte"
    )
    if plan_MB is None:
        yield f"{words}."
    else:
        lasts = plan_years(plan_MB, row["data_MB"], usage.years)
        yield f"{words}; the plan of {plan_MB:,g} MB lasts {number(lasts)} years."


def _bars_px(count: int) -> int:
    return 110 + _ROW_PX * max(count, 2)


def _limit_line(figure: Figure, y: float | None, text: str, colour: str, side: str) -> None:
    if y is not None:
        figure.add_hline(
            y,
            line={"color": colour, "dash": "dot", "width": 1.5},
            annotation={"text": text, "font": {"color": colour}},
            annotation_position=side,
        )


def _within_shelf_life(outlook: Outlook, years: Iterable[float | None]) -> list[float | None]:
    """A cell that has charge left is still at its end when it has aged."""
    shelf_years = outlook.scenario.battery.shelf_life_years or inf
    return [one and min(one, shelf_years) for one in years]


def lifetime_plot(outlook: Outlook) -> Figure:
    """Lifetime against reports a day, with its range, resumption and the baseline."""
    figure = new_plot("Reports per day", "Battery life (years)")
    rates = {
        name: [row[name] for row in outlook.rates] for row in outlook.rates[:1] for name in row
    }
    if not rates:
        return figure
    x, protocol = rates["reports_per_day"], outlook.row["protocol"]
    colour = protocol_colour(protocol)
    figure.add_scatter(
        x=x + x[::-1],
        y=_within_shelf_life(outlook, rates["high_years"] + rates["low_years"][::-1]),
        name="Likely range",
        mode="none",
        fill="toself",
        fillcolor=_BAND,
        hoverinfo="skip",
    )
    for field, name, line in (
        ("classical_years", baseline_name(outlook.scenario), {"color": NEUTRAL, "dash": "dashdot"}),
        (
            "resuming_years",
            f"Resuming, 1 in {RESUMING_EVERY} full",
            {"color": colour, "dash": "dash"},
        ),
        ("battery_years", "As planned", {"color": colour, "width": 3}),
    ):
        if any(rates[field]):
            hover = "%{y:.3g} years at %{x:.3g} a day"
            figure.add_scatter(
                x=x,
                y=_within_shelf_life(outlook, rates[field]),
                name=name,
                mode="lines",
                line=line,
                hovertemplate=hover,
            )
    figure.add_scatter(
        x=[outlook.scenario.usage.reports_per_day],
        y=_within_shelf_life(outlook, [outlook.row["battery_years"]]),
        marker={"color": colour, "size": 12, "symbol": protocol_marker(protocol)},
        mode="markers",
        showlegend=False,
        hovertemplate="%{y:.3g} years<extra></extra>",
    )
    _limit_line(
        figure, outlook.scenario.budget.battery_years, "Target", LIMIT_COLOUR, "bottom left"
    )
    _limit_line(
        figure, outlook.scenario.battery.shelf_life_years, "Shelf life", NEUTRAL, "top right"
    )
    ticks = [m * 10.0**e for e in range(-7, 8) for m in (1, 3)]
    figure.update_xaxes(
        type="log", range=[log10(x[0]), log10(x[-1])], tickvals=ticks, tickformat=",~g"
    )
    return figure.update_yaxes(rangemode="tozero")


def causes_plot(outlook: Outlook) -> Figure:
    """Each cause's share of the energy and of the data, over the service life."""
    figure = new_plot("Share over the service life (%)", height_px=200)
    units = {"energy_J": ("Energy", "J"), "data_MB": ("Data", "MB")}
    for cause, colour, pattern in zip(
        outlook.causes, PALETTE, ("", "/", ".", "x", ""), strict=False
    ):
        known = [field for field in units if cause[field] and outlook.row[field]]
        figure.add_bar(
            name=cause["cause"],
            orientation="h",
            marker={"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay"}},
            x=[100 * cause[field] / outlook.row[field] for field in known],
            y=[units[field][0] for field in known],
            customdata=[f"{number(cause[field])} {units[field][1]}" for field in known],
            hovertemplate="%{customdata}, %{x:.0f}%",
        )
    figure.update_xaxes(range=[0, 100])
    figure.update_yaxes(autorange="reversed")
    return figure.update_layout(barmode="stack", legend={"traceorder": "normal"})


def energy_parts_plot(outlook: Outlook) -> Figure:
    """Each part's share of the daily drain."""
    parts = sorted(outlook.parts, key=lambda part: part["day_mJ"])
    figure = new_plot("Share of the daily drain (%)", height_px=_bars_px(len(parts)))
    for name, colour, idle in (("Reports", PALETTE[0], False), ("Idle", NEUTRAL, True)):
        some = [part for part in parts if (part["report_mJ"] is None) == idle]
        figure.add_bar(
            name=name,
            orientation="h",
            marker_color=colour,
            x=[part["share_pct"] for part in some],
            y=[part["part"] for part in some],
            text=[
                f"{part['share_pct']:.2g}%" if part["share_pct"] < 99 else "100%" for part in some
            ],
            customdata=[number(part["day_mJ"]) for part in some],
            textposition="outside",
            cliponaxis=False,
            hovertemplate="%{y}: %{customdata} mJ a day<extra></extra>",
        )
    widest_pct = max((part["share_pct"] for part in parts), default=100)
    figure.update_xaxes(range=[0, 1.2 * widest_pct])
    figure.update_yaxes(categoryorder="array", categoryarray=[part["part"] for part in parts])
    return figure.update_layout(barmode="overlay")


def sensitivity_plot(outlook: Outlook, most: int = 8) -> Figure:
    """The lifetime as each input alone goes from one end of its plausible range to the other."""
    shelf_years = outlook.scenario.battery.shelf_life_years or inf
    inputs: list[dict[str, Any]] = [
        one | {end: min(one[end], shelf_years) for end in ("low_years", "high_years")}
        for one in outlook.sensitivities[:most][::-1]
        if one["low_years"] < shelf_years
    ]
    figure = new_plot("Battery life (years)", height_px=_bars_px(len(inputs)))
    labels = {one["key"]: inert(one["label"][0].upper() + one["label"][1:]) for one in inputs}
    for name, colour, pattern, assumed in (
        ("Assumed", PALETTE[1], "/", True),
        ("Sourced or given", PALETTE[0], "", False),
    ):
        some = [one for one in inputs if (one["evidence"] == "assumed") == assumed]
        figure.add_bar(
            name=name,
            orientation="h",
            marker={"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay"}},
            base=[one["low_years"] for one in some],
            x=[one["high_years"] - one["low_years"] for one in some],
            y=[labels[one["key"]] for one in some],
            customdata=[
                f"{number(one['low_years'])} to {number(one['high_years'])} years" for one in some
            ],
            hovertemplate="%{y}: %{customdata}<extra></extra>",
        )
    if inputs:
        years = outlook.row["battery_years"]
        figure.add_vline(min(years, shelf_years), line={"color": NEUTRAL, "width": 2})
    if any(one["high_years"] == shelf_years for one in inputs):
        figure.update_xaxes(title="Years, up to the shelf life")
    if outlook.sensitivities and not inputs:
        figure.add_annotation(
            text="No input alone brings it<br>below the shelf life.", showarrow=False
        )
        figure.update_xaxes(visible=False).update_yaxes(visible=False)
    figure.update_yaxes(categoryorder="array", categoryarray=list(labels.values()))
    return figure.update_layout(barmode="overlay")


def data_plan_rows(outlook: Outlook) -> list[dict[str, Any]]:
    """The data used after each tenth of the service life, beside the baseline's and the plan."""
    totals_MB = {"data_MB": outlook.row["data_MB"], "baseline_MB": outlook.baseline["data_MB"]}
    return [
        {"years": outlook.scenario.usage.years * tenth / 10}
        | {name: total_MB and total_MB * tenth / 10 for name, total_MB in totals_MB.items()}
        | {"plan_MB": outlook.scenario.budget.data_MB}
        | {"evidence": outlook.row["evidence"].get("data_MB")}
        for tenth in range(11)
    ]


def data_plan_plot(outlook: Outlook) -> Figure:
    """Data used over the years, against the prepaid plan."""
    figure = new_plot("Years in service", "Data used (MB)", height_px=320)
    rows, colour = data_plan_rows(outlook), protocol_colour(outlook.row["protocol"])
    for name, field, line in (
        (baseline_name(outlook.scenario), "baseline_MB", {"color": NEUTRAL, "dash": "dashdot"}),
        ("As planned", "data_MB", {"color": colour, "width": 3}),
    ):
        if rows[0][field] is not None:
            figure.add_scatter(
                x=[row["years"] for row in rows],
                y=[row[field] for row in rows],
                name=name,
                mode="lines",
                line=line,
                hovertemplate="%{y:,.1f} MB after %{x:.3g} years",
            )
    plan_MB = outlook.scenario.budget.data_MB
    _limit_line(figure, plan_MB, "Plan", LIMIT_COLOUR, "top left")
    most_MB = max(plan_MB or 0, outlook.row["data_MB"] or 0, outlook.baseline["data_MB"] or 0)
    return figure.update_yaxes(range=[0, 1.12 * most_MB or 1])
