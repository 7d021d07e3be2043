"""The studies of a product agree with each other, for every kind of product."""

import re

import pytest
from support import CHECKOUT

from pqbudget import (
    battery_life_study,
    choose,
    decision_study,
    load_scenario,
    network_cost_study,
    plan,
    plan_study,
    predict,
)
from pqbudget.data.combination import Combination
from pqbudget.planner.budget import LIMITS
from pqbudget.planner.search.what_if import WhatIf
from pqbudget.presentation.limits_plot import margins_chart
from pqbudget.presentation.product import product_lines, study_scenario
from pqbudget.presentation.theme import NEUTRAL

RAW_KEYS = {"handshake.credential": "raw-key", "today.credential": "raw-key", "today.ca": None}


def example(name, overrides=None):
    return load_scenario(CHECKOUT / f"examples/{name}.toml", overrides)


@pytest.mark.parametrize(("years", "name"), [(1, "Meets the limit"), (19, "Misses the limit")])
def test_the_plot_draws_a_value_and_its_range_to_the_scale_of_its_limit(years, name):
    limits = dict.fromkeys(f"budget.{key}" for key in LIMITS) | {"budget.battery_years": years}
    steps = plan(example("meter", limits | {"usage.reports_per_day": 100}))
    figure = plan_study(steps).figure("plot")
    (trace,) = (one for one in figure.data if one.name == name and min(one.x) < 1)
    shaded = next(one for one in figure.layout.shapes if one.fillcolor != NEUTRAL)
    years_per_x = years / shaded.x1
    assert trace.x[0] * years_per_x == pytest.approx(steps[0]["battery_years"])
    low_years = (trace.x[0] - trace.error_x.arrayminus[0]) * years_per_x
    assert low_years == pytest.approx(steps[0]["range"]["battery_years"][0])


@pytest.mark.parametrize(("years", "is_drawn"), [(4, True), (0.1, False)])
def test_poor_coverage_is_drawn_where_it_changes_the_outcome(years, is_drawn):
    limits = dict.fromkeys(f"budget.{key}" for key in LIMITS) | {"budget.battery_years": years}
    scenario = example("water-meter", limits)
    figure = margins_chart(WhatIf(scenario, predict(scenario)), "As planned").figure
    assert any("In poor coverage" in one.text for one in figure.layout.annotations) == is_drawn


@pytest.mark.parametrize(("name", "overrides"), [("meter", None), ("tracker", RAW_KEYS)])
def test_decision_and_battery_life_speak_of_one_combination(name, overrides):
    scenario = example(name, overrides)
    choice = choose(scenario, top=1)
    decision, battery, row = decision_study(choice), battery_life_study(scenario), choice.shippable
    assert battery.scenarios["As planned"].combination() == Combination.of(row)
    reasons = decision.table("runners_up").reason.tolist()
    assert reasons[1:-1] == [one["reason"] for one in choice.alternatives]
    assert decision.measure_next == row["measure_next"]
    assert "range of battery life" in battery.parts["measure_next"].text
    assert decision.table("figures")["Best fit"].str.contains("–").any()
    for study in (decision, battery):
        totals = study.table("causes").groupby("handshake", sort=False)[["energy_J", "data_MB"]]
        assert totals.sum().to_numpy().tolist() == [
            pytest.approx([one["energy_J"], one["data_MB"]]) for one in (row, choice.baseline)
        ]
        tables = {key.partition(".")[0] for key in study.table("assumptions").key}
        assert tables & {"tcp", "dtls"} == {"dtls" if name == "meter" else "tcp"}


def test_battery_life_keeps_a_combination_that_cannot_be_searched():
    scenario = example("water-meter", {"handshake.kex": "x25519"})
    planned = battery_life_study(scenario).scenarios["As planned"]
    assert planned.combination() == scenario.combination()


def test_no_headline_outlasts_the_cell():
    scenario = example("meter", {"usage.reports_per_day": 0.1})
    shelf_years = scenario.battery.shelf_life_years
    assert predict(scenario)["battery_years"] > shelf_years
    for make in (plan_study, decision_study, battery_life_study):
        headline = make(scenario).answer.splitlines()[0]
        assert max(map(float, re.findall(r"([\d.]+) years", headline))) == shelf_years


@pytest.mark.parametrize("reports_per_day", [0.2, 1, 3])
def test_no_what_if_and_no_input_outlasts_the_cell(reports_per_day):
    study = battery_life_study(reports_per_day=reports_per_day)
    shelf_years, options = (
        study.scenarios["As planned"].battery.shelf_life_years,
        study.parts["options"],
    )
    assert max(row["battery_years"] for row in options.rows) == shelf_years
    swings = re.findall(r"to ([\d.]+) years", study.answer)
    assert [float(years) for years in swings][:1] == [shelf_years] * (reports_per_day > 1)
    assert "evidence" in options.headings and all(row["evidence"] for row in options.rows)


def test_a_bare_key_changes_the_new_handshake_and_not_todays():
    scenario = study_scenario(example("tracker"), None, {"kex": "ML-KEM-1024"})
    assert (scenario.handshake.kex, scenario.today.kex) == (("ML-KEM-1024",), ("P-256",))


def test_the_default_scenario_is_the_water_meter():
    assert study_scenario("", None, {}).given == example("water-meter").given


def test_the_product_is_told_in_words():
    keys = {"network.mtu_B": 1280, "library.tls12_client_hello_B": 176}
    text = "\n".join(product_lines(example("tracker", keys)))
    assert "tls12 client hello: 176 B" in text
    for words in ("reports per day: 24", "MQTT", "MTU: 1,280 B", "at least 4 years"):
        assert words in text
    assert not re.search(r"[_=\[]", text)


def test_a_datagram_product_is_compared_with_today_and_sweeps_its_own_timer():
    scenario = example("meter")
    study = network_cost_study(scenario)
    link = study.table("link")
    assert list(link.protocol) == ["dtls13", "dtls12"] and set(link.credential) == {"psk"}
    swept = set(study.table("crossings").key)
    assert "initial_rto_ms" in swept and "receive_window_B" not in swept
    own = [
        part
        for name, part in study.parts.items()
        if name not in ("assumptions", "measure_next", "rivals", "networks", "times")
    ]
    assert "TCP" not in study.answer + "".join(part.to_text() for part in own)
