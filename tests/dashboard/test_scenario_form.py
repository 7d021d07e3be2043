"""The form, its picks and the plots beside it, without a browser."""

import re

import pytest
from support import CHECKOUT

import pqbudget
from pqbudget.dashboard import controls
from pqbudget.dashboard.address import Address
from pqbudget.dashboard.app import PAGES
from pqbudget.dashboard.scenario.fields import Fields
from pqbudget.dashboard.scenario.parameters import EXAMPLES, KEYS
from pqbudget.dashboard.scenario.picks import ONLY, A, B
from pqbudget.planner.outlook import battery_outlook
from pqbudget.presentation.key_labels import LABELS, SHAPE_KEYS, with_labels
from pqbudget.presentation.views import battery
from pqbudget.presentation.views.handshake import handshake_study


def view_of(search):
    return Address.parse(pqbudget.open_store(), search.rpartition("?")[2])


def example(name):
    return CHECKOUT / "examples" / f"{name}.toml"


def test_every_example_is_offered():
    assert set(EXAMPLES) == {path.stem for path in example("").parent.glob("*.toml")}


def fields_in(content):
    return re.findall(r"id=\{'(?:parameter|typed|paragraph)': '([^']+)'\}", repr(content))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.has_scenario], ids=lambda p: p.name
)
@pytest.mark.parametrize("search", ["scenario=new", "handshake.mutual=true&today.cached=true"])
def test_a_newcomer_sees_few_fields_and_each_key_has_one(page, search):
    address = page.complete(view_of(search))
    layout = page.layout(address)
    first = fields_in(layout)
    sections = re.findall(r"'type': 'section', 'path': '\S+', 'name': '([^']+)'", repr(layout))
    every = first + [one for name in sections for one in fields_in(page.unfold(address, name))]
    assert 5 < len(first) <= 12 and len(every) == len(set(every))
    pair = {f"{table}.{name}" for table in ("today", "handshake") for name in SHAPE_KEYS}
    assert sorted(path.partition(".")[2] for path in pair & {*every}) == sorted(SHAPE_KEYS)
    assert {path for path, key in KEYS.items() if not key.names_file} - pair < {*every}
    assert {"build.optimisation", "server.preset", "update.bootloader"} < {*every}


def test_an_empty_field_shows_the_value_in_use():
    on_tcp, on_udp, ble = (
        Fields(view_of(search)).defaults
        for search in (
            "network.preset=lte-m-live&today.protocol=tls12",
            "network.preset=lte-m-live&today.protocol=dtls12&today.mutual=true",
            "network.preset=ble&network.loss_pct=many",
        )
    )
    assert (on_tcp["network.nat_timeout_s"], on_udp["network.nat_timeout_s"]) == ("1200", "30")
    assert on_udp["today.client_auth"] == "ECDSA-P-256"
    assert float(ble["network.rtt_ms"]) > 100


def test_lists_put_todays_choices_first():
    choices = Fields(view_of("")).choices

    def listed(parameter):
        entries = controls.entries(choices[parameter].labels, (), choices[parameter].groups)
        return [one.get("group") or one["label"] for one in entries]

    networks = listed("network.preset")
    assert [name for name in networks if "LTE-M" in name] == ["LTE-M"]
    assert networks[-1] == listed("today.library")[-1] == "From the papers"
    assert listed("handshake.kex")[0] == "Post-quantum standards"
    assert listed("today.auth")[0] == "Classical"
    assert listed("handshake.auth")[-1] == "Broken, replaced or withdrawn"
    assert choices["handshake.auth"].labels["Falcon-512"] == "Falcon-512"
    assert "TLS 1.3 (PQTLS)" in listed("handshake.protocol") and "Cortex-M33" in listed(
        "device.core"
    )
    for labels, _ in choices.values():
        assert len(set(labels.values())) == len(labels)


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
    options = {name: one.labels for name, one in Fields(view, [ONLY]).choices.items()}
    assert options["kex"] and options["credential"]
    for part in ("credential", "kex", "auth", "ca", "client_auth"):
        for name in options[part]:
            combination = ONLY.scenario(view.changed(**{part: name})).combination()
            assert getattr(combination, part) == name


@pytest.mark.parametrize(
    ("search", "parameters"),
    [
        ("network.rtt_ms=soon", "network.rtt_ms"),
        ("handshake.credential=psk&handshake.ca=ML-DSA-44", "handshake.ca"),
        ("today.kex=none", "today.kex"),
        ("b_protocol=kemtls&b_auth=ML-DSA-44", "b_auth"),
        ("scenario.extra=[[[", "scenario.extra"),
        ("network.rtt_ms=soon&usage.years=3&budget.ram_KiB=-1", "network.rtt_ms budget.ram_KiB"),
        ("today.kex=none&today.credential=psk&usage.years=x", "usage.years"),
    ],
)
def test_every_wrong_field_is_marked(search, parameters):
    assert list(Fields(view_of(search), [A, B]).errors) == parameters.split()


def test_a_handshake_that_gives_up_wins_no_race():
    keys = {"protocol": "dtls13", "kex": "ML-KEM-1024", "auth": "SLH-DSA-SHA2-128f"}
    slow = {"preset": "nb-iot", "down_kbps": 0.5, "up_kbps": 0.5}
    scenario = pqbudget.load_scenario({"handshake": keys, "network": slow})
    study = handshake_study(scenario, scenario.vary({"network": None}))
    assert study.headline.startswith("On this link, the connection would fail with DTLS 1.3 (A)")
    line = next(row for row in study.parts["values"].data if "may send" in row["figure"])
    assert [line[f"{letter}: DTLS 1.3"] is None for letter in "AB"] == [True, False]


def test_advice_uses_the_forms_labels():
    advice = "Set mutual = true in [today], drop client_auth, or raise tcp.initial_rto_ms."
    assert with_labels(advice) == (
        "Set “Mutual authentication” = yes in “What you ship today”, drop “Client key”, "
        "or raise “TCP's initial RTO”."
    )
    assert with_labels("The policy of ML-KEM-768 at 1.5 s.") == "The policy of ML-KEM-768 at 1.5 s."
    assert with_labels("Raise tcp.min_rto_ms.") == "Raise “Min RTO”."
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
