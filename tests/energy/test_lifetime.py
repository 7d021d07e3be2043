import pytest

from pqbudget import InputError, ingest_paths, load_scenario, predict, validate
from pqbudget.data.presets import bundled_presets
from pqbudget.planner.outlook import battery_outlook
from pqbudget.planner.prediction import Predictor
from pqbudget.presentation.notices import worded
from pqbudget.presentation.views.battery import answer_of

METER = load_scenario({"handshake.mutual": True, "network.preset": "nb-iot"})


def meter(**keys):
    """Without [today] and with a named kex, [energy] measures the predicted handshake."""
    keys = {"today": None, "handshake__kex": "ML-KEM-768"} | keys
    return predict(METER, {name.replace("__", "."): value for name, value in keys.items()})


def warned(row, words):
    return any(words in warning for warning in row["warnings"])


@pytest.mark.parametrize(
    ("server", "client", "measured_mJ", "years"),
    [("Falcon-512", "ECDSA-P-256", 7.506, 13), ("Dilithium2", "Dilithium2", 18.856, 6.5)],
)
def test_schoeffels_battery_result(server, client, measured_mJ, years):
    scenario = load_scenario(
        {
            "handshake": {"protocol": "tls12", "library": "mbedtls", "kex": "Kyber512"}
            | {"auth": server, "ca": server, "client_auth": client, "root_sent": True},
            "device": {"preset": "nrf52840"},
            "network": {"preset": "ble"},
            "usage": {"reports_per_day": 200, "payload_B": 12},
            "battery": {"preset": "ls14250", "usable_pct": 70, "self_discharge_pct_per_year": 0},
        }
    )
    row = predict(scenario)
    assert row["battery_years"] == pytest.approx(years, rel=0.12)
    assert (row["battery_years"] > 10) == (years > 10)
    as_measured = predict(scenario, {"energy.report_mJ": measured_mJ})
    assert as_measured["battery_years"] == pytest.approx(years, rel=0.02)
    assert row["evidence"]["battery_years"] == "modelled"


def test_validation_holds_rows_out_and_says_where_it_does_not():
    scores = {row["dataset"]: row for row in validate(["schoeffel2022-energy", "nrf9160"])}
    ble = scores["schoeffel2022-energy"]
    assert (ble["n"], ble["held_out"]) == (41, True)
    assert ble["median_error_pct"] <= 3
    assert (scores["nrf9160-energy"]["n"], scores["nrf9160-energy"]["held_out"]) == (9, False)
    assert scores["nrf9160-energy-unseen"]["held_out"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("network.rtt_ms", 4000),
        ("network.loss_pct", 5),
        ("network.up_kbps", 10),
        ("radio.release_assistance", False),
        ("radio.coverage_level", 1),
        ("radio.coverage_level", 2),
        ("usage.payload_B", 5000),
        ("handshake.protocol", "tls12"),
        ("handshake.kex", "ML-KEM-1024"),
    ],
)
def test_what_makes_a_report_dearer(key, value):
    dearer, plain = predict(METER, {key: value}), meter()
    assert dearer["report_mJ"] > plain["report_mJ"]
    assert dearer["battery_years"] < plain["battery_years"]


@pytest.mark.parametrize(
    ("key", "value"),
    [("radio.tx_dBm", 10), ("usage.full_handshake_every", 10), ("handshake.cached", True)],
)
def test_what_makes_a_report_cheaper(key, value):
    assert predict(METER, {key: value})["report_mJ"] < meter()["report_mJ"]


def test_edrx_costs_battery_but_no_report():
    edrx, psm = meter(radio__sleep="edrx"), meter()
    assert edrx["report_mJ"] == psm["report_mJ"]
    assert edrx["battery_years"] < psm["battery_years"]


def test_resuming_averages_the_full_and_the_resumed_report():
    two, four, many = (meter(usage__full_handshake_every=n) for n in (2, 4, 10**9))
    for field in ("report_mJ", "data_MB"):
        assert two[field] - many[field] == pytest.approx(2 * (four[field] - many[field]))
    assert two["handshake_mJ"] == meter()["handshake_mJ"]


def test_the_lifetime_is_the_usable_energy_over_the_drain():
    row = meter(battery__cells=2, battery__usable_pct=80, battery__self_discharge_pct_per_year=2)
    nominal_J = 2 * 17 * 3.6 * 3600
    a_year_J = 365.25 * (6 * row["report_mJ"] / 1000 + 2.7e-6 * 3.6 * 86_400) + 0.02 * nominal_J
    assert row["battery_years"] == pytest.approx(0.8 * nominal_J / a_year_J)


def test_data_counts_headers_and_payload_over_the_years():
    row = meter(usage__years=5, usage__price_per_MB=0.1)
    tls_MB = (row["up_B"] + row["down_B"] + 300) * 6 * 365.25 * 5 / 1e6
    assert 1.03 * tls_MB < row["data_MB"] < 1.3 * tls_MB
    assert row["data_cost"] == pytest.approx(0.1 * row["data_MB"])


def test_a_server_transmits_what_a_client_receives():
    def transmit_share(role):
        scenario = METER.vary({"handshake.mutual": False, "device.role": role})
        predictor = Predictor(scenario)
        sessions = predictor.sessions(scenario.combination())
        activity = predictor.product.routine("tls13").activities(*sessions).connection
        return activity.sent_B / (activity.sent_B + activity.received_B)

    assert transmit_share("client") < 0.3 < 0.7 < transmit_share("server")


def test_assumed_inputs_give_a_grade_a_range_and_a_driver():
    row = meter()
    assert row["evidence"]["battery_years"] == row["evidence"]["report_mJ"] == "assumed"
    low_years, high_years = row["range"]["battery_years"]
    assert low_years < row["battery_years"] < high_years
    known = predict(METER, {row["battery_driver"]: METER.figure(row["battery_driver"]).value})
    assert known["battery_years"] == pytest.approx(row["battery_years"])
    assert known["battery_driver"] != row["battery_driver"]


def test_no_figure_without_a_firm_source_passes_for_a_published_one():
    for kind in ("radios", "batteries"):
        for preset in bundled_presets().of(kind).values():
            for figure in preset.figures.values():
                assert figure.source != "typical" or figure.evidence == "assumed"


def test_warnings_about_the_cell():
    assert warned(meter(battery__preset="ls14250"), "pulse of 300 mA")
    assert not warned(meter(battery__preset="ls14250", battery__cells=3), "pulse")
    assert not warned(meter(battery__preset="ls14500", radio__tx_dBm=10), "pulse")
    assert warned(meter(battery__preset="cr2032"), "continuous")
    assert warned(meter(usage__reports_per_day=0.5), "shelf life")
    assert warned(meter(usage__reports_per_day=20_000), "overlap")
    assert not any(warned(meter(), words) for words in ("pulse", "shelf", "continuous", "overlap"))


@pytest.mark.parametrize("radio", bundled_presets().of("radios"))
def test_every_radio_gives_an_energy(radio):
    row = meter(radio__preset=radio)
    assert 0 < row["handshake_mJ"] < row["report_mJ"]


@pytest.mark.parametrize("keys", [{"battery__preset": "mains"}, {"device__preset": "x86"}])
def test_an_unknown_lifetime_is_none_and_never_passes(keys):
    row = meter(budget__battery_years=0.001, budget__data_MB=1e6, **keys)
    assert row["battery_years"] is None
    assert (row["passes"], row["outcome"], row["binding_limit"]) == (
        False,
        "unknown",
        "battery_years",
    )


def test_a_typed_measurement_replaces_the_model():
    modelled, measured = meter(), meter(energy__handshake_mJ=100)
    assert measured["handshake_mJ"] == 100
    assert measured["evidence"]["handshake_mJ"] == "measured"
    rest_mJ = modelled["report_mJ"] - modelled["handshake_mJ"]
    assert measured["report_mJ"] == pytest.approx(100 + rest_mJ)
    whole = meter(energy__report_mJ=modelled["report_mJ"])
    assert whole["battery_years"] == pytest.approx(modelled["battery_years"])
    assert whole["range"]["battery_years"][0] > modelled["range"]["battery_years"][0]


@pytest.fixture
def bench(tmp_path):
    """A folder with a trace of two bursts, each of 20 mA for half a second."""
    folder = tmp_path / "bench"
    folder.mkdir()
    lines = [f"{ms / 1000},{20 if 500 <= ms % 1500 < 1000 else 0.003}" for ms in range(3000)]
    (folder / "trace.csv").write_text("\n".join(["time (s),current (mA)", *lines]))
    return folder


def test_a_trace_is_found_beside_its_scenario(bench):
    path = bench / "scenario.toml"
    energy = '[energy]\ntrace = "trace.csv"\nsupply_V = 3\ncovers = "report"\n'
    path.write_text(f'[handshake]\nkex = "P-256"\n{energy}')
    assert predict(path)["report_mJ"] == pytest.approx(30, rel=0.01)
    with pytest.raises(InputError, match="supply_V"):
        predict(path, {"energy.supply_V": None})
    with pytest.raises(InputError, match="was not found"):
        predict(path, {"energy.trace": "other.csv"})


def test_an_ingested_campaign_keeps_its_grade(bench):
    (bench / "campaign.toml").write_text('evidence = "synthetic"\n[power]\nvoltage_V = 3\n')
    ingest_paths([bench])
    row = meter(energy__campaign="bench")
    assert row["handshake_mJ"] == pytest.approx(30, rel=0.01)
    assert row["evidence"]["battery_years"] == "synthetic"
    with pytest.raises(InputError, match="Did you mean bench"):
        meter(energy__campaign="bunch")


@pytest.mark.parametrize(
    "energy", [{"handshake_mJ": 5, "trace": "a.csv"}, {"covers": "report"}, {"report_mJ": 0}]
)
def test_a_contradictory_measurement_is_refused(energy):
    with pytest.raises(InputError, match=r"energy\."):
        load_scenario({"energy": energy})


def test_the_outlook_agrees_with_predict():
    outlook, row = battery_outlook(METER), meter()
    assert worded(outlook.row) == row
    assert sum(part["report_mJ"] or 0 for part in outlook.parts) == pytest.approx(row["report_mJ"])
    assert sum(part["share_pct"] for part in outlook.parts) == pytest.approx(100)
    years = [rate["battery_years"] for rate in outlook.rates]
    assert years == sorted(years, reverse=True)
    wake = next(one for one in outlook.sensitivities if one["key"] == "radio.wake_mJ")
    assert wake["low_years"] == pytest.approx(meter(radio__wake_mJ=510)["battery_years"])
    assert f"{row['battery_years']:.2g} years" in answer_of(outlook)[0]


def test_more_loss_never_saves_energy():
    rows = [meter(network__loss_pct=loss_pct) for loss_pct in (0, 5, 10, 20, 40, 60, 80, 99)]
    known = [row["report_mJ"] for row in rows if row["report_mJ"] is not None]
    assert len(known) >= 3 and known == sorted(known)
    for row in rows[len(known) :]:
        assert row["battery_years"] is None and warned(row, "connections that give up")
    assert battery_outlook(METER, {"network.loss_pct": 99}).parts == []


def test_a_measured_energy_does_not_carry_the_models_error():
    ranges = meter(energy__handshake_mJ=900)["range"]
    assert ranges["handshake_mJ"] == [900, 900]
    assert ranges["report_mJ"][0] < ranges["report_mJ"][1]
