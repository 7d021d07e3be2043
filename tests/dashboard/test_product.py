"""One product on every page: picks, dropped files and Save, without a browser."""

import io
import re
import tomllib
from urllib.parse import urlsplit

import pytest
from support import CHECKOUT

import pqbudget
from pqbudget.dashboard.address import Address, query_string
from pqbudget.dashboard.app import PAGES, create_app
from pqbudget.dashboard.scenario.fields import Fields
from pqbudget.dashboard.scenario.parameters import example_parameters, scenario_of
from pqbudget.dashboard.scenario.picks import ONLY, A, B, plan_of, row_links
from pqbudget.presentation.views.battery import battery_life_study
from pqbudget.presentation.views.calibration import calibrate
from pqbudget.presentation.views.handshake import handshake_study
from pqbudget.presentation.wording import duration

EXAMPLES = CHECKOUT / "examples"
TRACKER = (
    "scenario=new&budget.ram_KiB=96&budget.battery_years=5&today.protocol=tls12&today.mutual=true"
    "&device.preset=nrf9160&network.preset=lte-m-live&usage.reports_per_day=24&usage.years=5"
    "&usage.session=kept&usage.application=mqtt"
)
FIELDS = ("up_B", "down_B", "total_p95_ms", "ram_B", "flash_B", "battery_years", "data_MB")
PAGE = {page.name: page for page in PAGES}


def at(link):
    return Address.parse(pqbudget.open_store(), link.rpartition("?")[2])


def example(name):
    return at(query_string(example_parameters(name)))


def values(row):
    return [row[field] for field in FIELDS]


def dropped(address, *files):
    """The reply to files, each a path or a name with its content, dropped on Plan's form."""
    client = create_app(address.store).server.test_client()
    named = [one if isinstance(one, tuple) else (one.name, one.read_bytes()) for one in files]
    data = {"files": [(io.BytesIO(content), name) for name, content in named]}
    return client.post(f"/upload/scenario?page=plan&{address.search}", data=data).json


@pytest.mark.parametrize("name", ["tracker", "meter"])
def test_each_rows_links_lead_to_that_row_beside_today(name):
    steps = plan_of(example(name))
    for row in (row for row in steps if row["stage"] != "boot"):
        battery, handshake = map(at, row_links(example(name), row).values())
        assert values(pqbudget.predict(ONLY.scenario(battery))) == values(row)
        assert A.scenario(handshake).given == ONLY.scenario(battery).given
    assert values(pqbudget.predict(B.scenario(handshake))) == values(steps[0])


@pytest.mark.parametrize(
    "picks", ["stage=today", "stage=key-exchange", "stage=full&kex=ML-KEM-1024"]
)
def test_save_writes_what_was_stated_whatever_is_picked(picks):
    stated = tomllib.loads((EXAMPLES / "tracker.toml").read_text())
    for page in (page for page in PAGES if page.has_scenario):
        address = page.complete(at(f"{example('tracker').search}&{picks}"))
        assert tomllib.loads(page.files["scenario.toml"](address)) == stated


def test_battery_and_handshake_open_on_the_plans_last_step():
    row = plan_of(at(TRACKER)).leads["full"]
    for pick in (ONLY, A):
        assert values(pqbudget.predict(pick.scenario(at(TRACKER)))) == values(row)
    assert ONLY.stage(at(f"{TRACKER}&budget.post_quantum=key-exchange")) == "key-exchange"


@pytest.mark.parametrize(
    "edit",
    ["energy.report_mJ=5000", "today.mutual=false", "today.cached=true", "today.intermediates=ca"],
)
def test_an_edit_of_the_product_reaches_a_picked_stage(edit):
    name, value = edit.split("=")
    before = at(f"{TRACKER}&stage=full&budget.min_level=5")
    rows = [
        pqbudget.predict(ONLY.scenario(one)) for one in (before, before.changed(**{name: value}))
    ]
    assert rows[0]["battery_years"] != rows[1]["battery_years"]


def test_another_stage_drops_the_algorithms_of_the_row_that_was_picked():
    research = plan_of(at(TRACKER)).leads["research"]
    arrived = at(row_links(at(TRACKER), research)["Battery"])
    assert ONLY.scenario(arrived).combination().protocol == "kemtls"
    today = ONLY.scenario(arrived.changed(**ONLY.at_stage("today"))).combination()
    assert (today.protocol, today.auth) == ("tls12", "ECDSA-P-256")


def test_a_dropped_capture_adds_to_the_product_as_calibrate_does():
    reply = dropped(example("meter"), EXAMPLES / "meter.pcapng")
    expected = calibrate([EXAMPLES / "meter.pcapng"], scenario=EXAMPLES / "meter.toml").scenario
    product = scenario_of(at(reply["go"]))
    assert urlsplit(reply["go"]).path == "/plan" and "Added meter.pcapng" in reply["lines"][0]
    assert values(pqbudget.predict(product)) == values(pqbudget.predict(expected))
    assert product.given["budget"] == expected.given["budget"] != {}
    assert not pqbudget.open_store().path.exists()
    both = dropped(at(TRACKER), EXAMPLES / "meter.pcapng", EXAMPLES / "meter.toml")
    assert both["go"] == reply["go"]


def test_a_drop_names_only_the_values_that_it_changes():
    files = [EXAMPLES / "meter.pcapng", EXAMPLES / "user_settings.h"]
    changed, _, *warnings = dropped(example("meter"), *files)["lines"]
    assert "RTT (ms) = 500" in changed and "Protocol" not in changed
    assert not any("campaign.toml" in line for line in warnings)


def test_a_drop_on_the_first_page_stays_on_it():
    client = create_app(pqbudget.open_store()).server.test_client()
    files = {"files": (io.BytesIO(b"[usage]\nyears = 3"), "mine.toml")}
    assert client.post("/upload/scenario?page=", data=files).json["go"].startswith("/compare?")


def test_an_examples_name_alone_opens_the_example():
    assert PAGE["plan"].complete(at("scenario=valve")).search == example("valve").search


def test_battery_asks_for_a_measurement_of_the_battery_whichever_limit_binds():
    study = battery_life_study(EXAMPLES / "meter.toml", {"budget.ram_KiB": 8})
    assert "range of battery life" in study.measure_next


def test_a_dropped_configuration_adds_to_the_product_as_calibrate_does(tmp_path):
    config = tmp_path / "prj.conf"
    config.write_text(
        "CONFIG_MBEDTLS=y\nCONFIG_MBEDTLS_ENABLE_HEAP=y\nCONFIG_MBEDTLS_HEAP_SIZE=48000\n"
    )
    reply = dropped(at(TRACKER), config)
    product = scenario_of(at(reply["go"]))
    assert "Fixed heap" in reply["lines"][0]
    assert Fields(at(reply["go"])).set_to("build.heap_B") == "48000"
    expected = calibrate([config], scenario=scenario_of(at(TRACKER))).scenario
    assert product.given["build"]["heap_B"]["value"] == 48000
    assert product.given == expected.given


def test_a_stored_capture_adds_to_the_product_that_the_browser_brings():
    pqbudget.ingest_paths(EXAMPLES / "meter.pcapng", campaign="field")
    address = PAGE["plan"].complete(example("meter").changed(add="field"))
    product = scenario_of(address)
    assert not address.text("add") and "rtt_ms" in product.given["network"]
    assert product.given["budget"] == scenario_of(example("meter")).given["budget"]


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ([("empty.toml", b"")], "states nothing"),
        ([("notes.toml", b"# later\n[budget]\n")], "states nothing"),
        ([("wrong.toml", b"[usage]\nreports_a_day = 6\n")], "wrong.toml, line 2"),
        ([("a.toml", b""), ("b.toml", b"")], "one scenario file"),
        ([("letter.txt", b"Dear reader\n")], "letter.txt"),
    ],
)
def test_a_file_that_cannot_be_used_leaves_the_product_alone(files, told):
    reply = dropped(at(TRACKER), *files)
    assert told in reply["lines"][0] and "go" not in reply and "/tmp" not in reply["lines"][0]


@pytest.mark.parametrize(
    ("search", "told"),
    [
        ("a_client_auth=ML-DSA-65", "only A authenticates the client"),
        (
            f"{query_string(example_parameters('meter'))}&a_protocol=tls13&a_credential=x509",
            "A uses certificates and B a pre-shared key",
        ),
        ("device.preset=efm32gg11&network.preset=nb-iot", "so there is no winner"),
    ],
)
def test_handshakes_headline_names_an_unequal_or_failing_pair(search, told):
    assert told in handshake_study(A.scenario(at(search)), B.scenario(at(search))).headline


def test_dtls_beside_tls_has_one_time_for_may_send():
    address = at("network.preset=lte-m-live&a_protocol=tls13&b_protocol=dtls13")
    study = handshake_study(A.scenario(address), B.scenario(address))
    line = next(row for row in study.parts["values"].data if "may send" in row["figure"])
    (marks,) = study.figure("ladders").select_traces({"name": "May send"})
    times_s = [line["A: PQTLS"], line["B: DTLS 1.3"]]
    assert list(marks.y) == pytest.approx(times_s)
    assert all(duration(1000 * time_s) in study.headline for time_s in times_s)


def test_advice_to_send_keep_alives_comes_with_their_cost():
    scenario = ONLY.scenario(at(f"{TRACKER}&stage=today"))
    advice = next(one for one in battery_life_study(scenario).caveats if "keep-alive" in one)
    period_s, years = re.search(r"every ([\d,]+) s gives ([\d.]+) years", advice).groups()
    kept_alive = pqbudget.predict(scenario, {"usage.keep_alive_s": period_s.replace(",", "")})
    assert float(years) == pytest.approx(kept_alive["battery_years"], rel=0.05)
    assert kept_alive["battery_years"] < pqbudget.predict(scenario)["battery_years"]
