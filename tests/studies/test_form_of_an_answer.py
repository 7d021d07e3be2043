"""An answer has one short sentence, few caveats, and numbers that claim no more than is known."""

import os
import re
import sys
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CHECKOUT

import pqbudget
from pqbudget.cli import output
from pqbudget.data.formatting import number, readable
from pqbudget.planner.prediction import Predictor
from pqbudget.presentation.views.prediction import prediction_study
from pqbudget.presentation.wording import range_words, rounded

METER = CHECKOUT / "examples/meter.toml"
MANY_ALGORITHMS = {
    "today": None,
    "handshake": None,
    "handshake.kex": "X25519MLKEM768",
    "handshake.auth": "ML-DSA-44",
    "handshake.ca": "ML-DSA-87",
    "handshake.client_auth": "ML-DSA-65",
}
PRODUCTS = {
    "fits": {},
    "misses": {"budget.ram_KiB": 4, "budget.flash_KiB": 4},
    "blocked": {"device.ram_KiB": 12},
    "unknown": {"device.preset": "x86"},
    "many algorithms": MANY_ALGORITHMS,
}


def predicted(scenario):
    return prediction_study(pqbudget.predict(scenario), Predictor(scenario))


@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize("make", [predicted, pqbudget.plan_study, pqbudget.decision_study])
def test_a_products_answer_is_short_graded_and_fits_only_if_it_passes(make, product):
    study = make(pqbudget.load_scenario(METER, PRODUCTS[product]))
    assert len(study.headline.split()) <= 25 and ". " not in study.headline
    assert len(study.caveats) <= 3
    assert "fits" not in study.headline or product not in ("misses", "blocked", "unknown")
    assert "modelled" in study.parts[study.brief[0]].to_text()
    assert not re.search(r"\de[-+]\d", study.to_text())


@pytest.mark.parametrize("make", [pqbudget.paper_tables_study, pqbudget.data_quality_study])
@pytest.mark.parametrize("campaign", ["published", "qemu-cortex-m4"])
def test_a_campaigns_answer_is_short(make, campaign):
    assert len(make(campaign).headline.split()) <= 25


def test_explain_adds_to_the_short_answer():
    study = predicted(pqbudget.load_scenario(METER))
    assert "ClientHello" not in study.to_text()
    assert study.to_text(explain=True).startswith(study.to_text())
    assert "ClientHello" in study.to_text(explain=True)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(1e-6, 1e7), st.floats(0.3, 1), st.floats(1.0001, 3), st.sampled_from([1, 1024]))
def test_a_printed_range_holds_its_value(value, below, above, per_unit):
    row = {"x": value, "range": {"x": [value * below, value * above]}}
    texts = (*range_words(row, "x", per_unit).split(" to "), rounded(row, "x", per_unit))
    low, high, shown = (float(text.replace(",", "")) for text in texts)
    assert low <= shown <= high
    assert low * (1 - 1e-9) <= value / per_unit <= high * (1 + 1e-9)


@pytest.mark.parametrize(
    ("ends", "value", "words"),
    [([1360, 1490], "1,400", "1,300 to 1,500"), ([1384, 1399], "1,380", "1,380 to 1,400")],
)
def test_a_narrow_range_supports_a_third_digit(ends, value, words):
    row = {"up_B": 1384, "range": {"up_B": ends}}
    assert (rounded(row, "up_B"), range_words(row, "up_B")) == (value, words)


def test_a_small_number_has_no_exponent():
    assert number(1e-6) == readable(1e-6) == "0.000001"


def test_one_battery_life_is_shown_where_the_cell_ages_first():
    study = pqbudget.decision_study(METER, {"battery.cells": 3})
    assert "20 years" in study.headline
    assert set(study.table("runners_up").battery_years) == {"20"}


def test_a_row_that_fails_is_not_called_the_best_that_can_ship():
    study = pqbudget.decision_study(METER, PRODUCTS["misses"])
    assert study.table("runners_up").reason[0] == "the nearest miss"


def test_long_work_shows_its_progress_at_a_terminal_only(monkeypatch, capsys):
    pty = pytest.importorskip("pty")
    monkeypatch.setattr(output, "_PROGRESS_AFTER_S", 0)
    monkeypatch.setenv("TERM", "xterm")
    with output.progress("Searching"):
        Event().wait(0.05)
    assert capsys.readouterr().err == ""
    controller, terminal = pty.openpty()
    with os.fdopen(controller, "rb", 0) as screen, os.fdopen(terminal, "w") as stderr:
        monkeypatch.setattr(sys, "stderr", stderr)
        shown = b""
        with output.progress("Searching") as advance:
            advance(3, 4)
            while b"75%" not in shown:
                shown += screen.read(4096)
    assert b"Searching" in shown


TLS_12 = {"today.protocol": "tls12", "budget.ram_KiB": 200, "budget.policy": "nist"}


@pytest.mark.parametrize(
    ("keys", "start", "may_fit"),
    [
        ({}, "Move to X25519MLKEM768 in TLS 1.3, which fits your limits", True),
        ({"today.library": "mbedtls"}, "Switch to wolfssl for X25519MLKEM768", False),
        ({"server.preset": "aws-iot"}, "Wait: your server cannot take X25519MLKEM768", False),
        ({"server.preset": "openssl-3.0"}, "Upgrade your server and move to", False),
        ({"budget.ram_KiB": 4}, "The next step is X25519MLKEM768 in TLS 1.3, but it misses", False),
        ({"today.credential": "psk"}, "Your pre-shared key is already post-quantum", True),
        (
            {"today.protocol": "tls13", "today.kex": "X25519MLKEM768"},
            "Your key exchange is already post-quantum; for authentication, move to ML-DSA",
            True,
        ),
    ],
)
def test_a_plans_headline_names_the_next_step_and_what_blocks_it(keys, start, may_fit):
    study = pqbudget.plan_study(pqbudget.load_scenario(None, TLS_12 | keys))
    assert study.headline.startswith(start) and len(study.headline.split()) <= 25
    assert may_fit or "fits" not in study.headline
    assert "KEMTLS" not in study.headline + study.parts["summary"].to_text()
    assert study.to_text().count("KEMTLS") == 1


def test_a_plan_gives_each_steps_settings_as_one_block_to_copy():
    steps = pqbudget.plan(TLS_12)
    text = pqbudget.plan_study(steps).to_text()
    for stage in ("key-exchange", "full"):
        settings = steps.leads[stage]["settings"]
        assert settings and "".join(f"    {line}\n" for line in settings) in text


def test_waiting_reserves_the_memory_of_the_last_step():
    steps = pqbudget.plan(TLS_12, {"server.preset": "aws-iot"})
    most_B = steps.leads["full"]["range"]["flash_B"][1] - steps[0]["flash_B"]
    (reserved_KiB,) = re.findall(r"(\d+) KiB more flash", steps.verdict[0])
    assert 0 <= int(reserved_KiB) - most_B / 1024 < 1.01


def test_a_prediction_names_the_fallback_that_it_has_costed():
    keys = {"handshake.kex": "X25519MLKEM768", "handshake.fallback_kex": "P-256"}
    keys |= {"handshake.auth": "ECDSA-P-256", "server.preset": "openssl-3.0"}
    headline = predicted(pqbudget.load_scenario(None, keys)).headline
    assert headline.startswith("The server falls back to P-256")


@pytest.mark.parametrize(
    ("limit", "printed"), [(128, "68 to 128"), (125, "68 to 130"), (68.2, "68.2 to 130")]
)
def test_a_range_is_not_rounded_past_a_limit_that_it_clears(limit, printed):
    row = {"flash_B": 89, "range": {"flash_B": (68.4, 126.1)}}
    assert range_words(row, "flash_B", limit=limit) == printed


def test_the_plans_table_does_not_show_a_passed_limit_inside_its_range():
    step = pqbudget.plan(METER).next_step
    limit_KiB = int(step["range"]["flash_B"][1] / 1024) + 1
    assert f"–{limit_KiB})" in pqbudget.plan_study(METER, {"budget.flash_KiB": limit_KiB}).to_text()
