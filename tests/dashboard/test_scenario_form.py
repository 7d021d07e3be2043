"""The form, its picks and the plots beside it, without a browser."""

import pytest
from support import CHECKOUT

import pqbudget
from pqbudget.dashboard.address import Address
from pqbudget.dashboard.scenario.fields import Fields
from pqbudget.dashboard.scenario.parameters import EXAMPLES, KEYS, example_parameters
from pqbudget.dashboard.scenario.picks import ONLY, A, B, row_links
from pqbudget.planner.outlook import battery_outlook
from pqbudget.presentation.key_labels import LABELS, with_labels
from pqbudget.presentation.views import battery
from pqbudget.presentation.views.ladder import answer_of, ladder_of

FIELDS = ("up_B", "down_B", "total_p95_ms", "ram_B", "flash_B", "battery_years", "data_MB")


def view_of(search):
    return Address.parse(pqbudget.open_store(), search.rpartition("?")[2])


def example(name):
    return CHECKOUT / "examples" / f"{name}.toml"


def values(row):
    return [row[field] for field in FIELDS]


def test_every_example_is_offered():
    assert set(EXAMPLES) == {path.stem for path in example("").parent.glob("*.toml")}


@pytest.mark.parametrize("name", ["tracker", "meter"])
def test_each_rows_links_lead_to_that_row_beside_today(name):
    view, steps = view_of("").changed(**example_parameters(name)), pqbudget.plan(example(name))
    for row in steps:
        battery_view, handshake_view = map(view_of, row_links(view, row).values())
        assert values(pqbudget.predict(ONLY.scenario(battery_view))) == values(row)
        assert A.scenario(handshake_view).given == ONLY.scenario(battery_view).given
    assert values(pqbudget.predict(B.scenario(handshake_view))) == values(steps[0])


@pytest.mark.parametrize(
    ("search", "first", "second"),
    [
        ("", "tls13", "kemtls"),
        ("a_protocol=kemtls&b_protocol=tls13", "kemtls", "tls13"),
        ("b_auth=Falcon-512", "tls13", "tls13"),
        ("handshake.protocol=kemtls&a_auth=ML-DSA-65&b_auth=ML-KEM-512", "tls13", "kemtls"),
        ("handshake.credential=psk&today.protocol=tls12", "tls13", "tls12"),
    ],
)
def test_a_protocol_that_is_left_out_fits_the_rest(search, first, second):
    picked = [pick.scenario(view_of(search)).combination().protocol for pick in (A, B)]
    assert picked == [first, second]


@pytest.mark.parametrize(
    "search",
    ["", "protocol=kemtls", "credential=psk", "credential=raw-key", "protocol=dtls12"],
)
def test_a_list_offers_only_what_the_handshake_takes(search):
    view = view_of(search)
    options = Fields(view, [ONLY]).options
    assert options["kex"] and options["credential"]
    for part in ("credential", "kex", "auth", "ca", "client_auth"):
        for name in options[part]:
            combination = ONLY.scenario(view.changed(**{part: name})).combination()
            assert getattr(combination, part) == name


@pytest.mark.parametrize(
    ("search", "parameter"),
    [
        ("network.rtt_ms=soon", "network.rtt_ms"),
        ("handshake.credential=psk&handshake.ca=ML-DSA-44", "handshake.ca"),
        ("today.kex=none", "today.kex"),
        ("b_protocol=kemtls&b_auth=ML-DSA-44", "b_auth"),
        ("scenario.extra=[[[", "scenario.extra"),
    ],
)
def test_an_error_marks_its_field(search, parameter):
    assert list(Fields(view_of(search), [A, B]).errors) == [parameter]


def test_a_handshake_that_gives_up_wins_no_race():
    keys = {"protocol": "dtls13", "kex": "ML-KEM-1024", "auth": "SLH-DSA-SHA2-128f"}
    slow = {"preset": "nb-iot", "down_kbps": 0.5, "up_kbps": 0.5}
    scenario = pqbudget.load_scenario({"handshake": keys, "network": slow})
    ladders = [ladder_of("A", scenario), ladder_of("B", scenario.vary({"network": None}))]
    assert answer_of(ladders)[0] == "On this link, DTLS 1.3 (A) cannot finish the handshake."
    assert [one.summary()["ready_ms"] is None for one in ladders] == [True, False]


def test_advice_uses_the_forms_labels():
    advice = "Set mutual = true in [today], drop client_auth, or raise tcp.initial_rto_ms."
    assert with_labels(advice) == (
        "Set “Mutual authentication” = yes in “What you ship today”, drop “Client key”, "
        "or raise “TCP's initial RTO”."
    )
    assert with_labels("The policy of ML-KEM-768 at 1.5 s.") == "The policy of ML-KEM-768 at 1.5 s."
    assert LABELS.keys() <= KEYS.keys()


def test_no_plot_draws_years_past_the_shelf_life():
    outlook = battery_outlook(example("water-meter"), {"usage.reports_per_day": 2})
    shelf_years = outlook.scenario.battery.shelf_life_years
    assert outlook.row["battery_years"] > shelf_years
    assert max(y for trace in battery.lifetime_plot(outlook).data for y in trace.y) == shelf_years
    bars = battery.sensitivity_plot(outlook).data
    assert max(low + width for bar in bars for low, width in zip(bar.base, bar.x, strict=True)) == (
        pytest.approx(shelf_years)
    )
