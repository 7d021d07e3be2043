"""The stated errors are those that a user meets, and the labels say what stands behind them."""

import json
import operator
from statistics import fmean

import pytest
from support import CHECKOUT

from pqbudget import predict, validate
from pqbudget.analysis.validation import scores, stored_scores, validation_points
from pqbudget.analysis.validation.dataset import NOT_STATED
from pqbudget.analysis.validation.loading import all_datasets
from pqbudget.planner.lifetime import Product
from pqbudget.planner.ranges import cpu, lifetime, measured_errors, sizes

METER = CHECKOUT / "examples" / "water-meter.toml"
SCORES = {row["dataset"]: row for row in stored_scores()}


def furthest_pct(row, field):
    return 100 * max(abs(end / row[field] - 1) for end in row["range"][field])


def holds(row, field, value):
    low, high = row["range"][field]
    return low <= value <= high


@pytest.mark.parametrize(
    "other", [{"tcp.mss_B": 1460}, {"tcp.receive_window_B": 2144}, {"tcp.send_buffer_B": 2144}]
)
def test_the_meters_time_is_assumed_and_its_range_holds_other_modems(other):
    link = {"network.rtt_ms": 3000, "network.down_kbps": 46, "network.up_kbps": 46}
    for keys in ({}, link):
        row = predict(METER, keys)
        assert row["evidence"]["total_p95_ms"] == "assumed"
        assert holds(row, "total_p95_ms", predict(METER, keys | other)["total_p95_ms"])


def test_guessed_certificate_sizes_show_in_the_bytes():
    guessed = predict(METER)
    given = predict(METER, {"handshake.server_chain_B": [3950], "handshake.client_chain_B": [3950]})
    for field in ("up_B", "down_B"):
        assert holds(guessed, field, given[field])
        assert furthest_pct(guessed, field) > 4 > 1 > furthest_pct(given, field)


def test_the_ram_error_covers_the_stack_and_the_flash_error_has_many_rows():
    assert "ram_B" in {SCORES[name]["metric"] for name in sizes.RAM.datasets}
    assert sum(SCORES[name]["n"] for name in sizes.CODE.datasets) >= 12
    row = predict(METER)
    assert min(furthest_pct(row, "ram_B"), furthest_pct(row, "flash_B")) >= 15


def test_data_is_assumed_until_the_tcp_stack_is_named():
    assert predict(METER)["evidence"]["data_MB"] == "assumed"
    assert predict(METER, {"tcp.preset": "smoltcp"})["evidence"]["data_MB"] == "modelled"


def test_a_data_set_without_a_device_vouches_for_none():
    def is_extrapolated(device):
        warnings = predict(None, {"device.preset": device})["warnings"]
        return any(f"the device {device}" in one for one in warnings)

    assert any(
        "device" not in row["scope"] and "ready_ms" in row["fields"] for row in stored_scores()
    )
    assert is_extrapolated("nrf9160") and is_extrapolated("rp2350")
    assert not is_extrapolated("rw612")


def test_the_papers_small_errors_stand_beside_what_they_were_given():
    assert "inferred" in SCORES["gonzalez2022-times"]["given"]
    assert "links that the paper states" in SCORES["stated-links-gonzalez2022"]["given"]
    assert "own times" in SCORES["tasopoulos2022-times-client"]["given"]


def test_every_data_set_is_labelled_and_nothing_fitted_is_no_default():
    for dataset in all_datasets():
        assert NOT_STATED not in (dataset.given, dataset.chosen), f"Label {dataset.name}"
        assert dataset.title, f"Give {dataset.name} a title"
        assert dataset.in_sample or dataset.method != NOT_STATED, dataset.name
        assert dataset.method != "nothing fitted" or dataset.chosen == "Nothing."


def test_the_cellular_energy_check_runs_the_code_that_predicts(monkeypatch):
    (dataset,) = (one for one in all_datasets() if one.name == "nrf9160-energy-unseen")
    monkeypatch.setattr(Product, "energy", None)
    with pytest.raises(TypeError, match="not callable"):
        dataset.model([row.case for row in dataset.observations], {})


def test_an_rtt_beside_a_timers_edge_is_too_close():
    def meter(rtt_ms):
        link = {"network.rtt_ms": rtt_ms, "network.down_kbps": 46, "network.up_kbps": 46}
        stack = {"tcp.preset": "smoltcp", "tcp.initial_rto_ms": 3000, "tcp.mss_B": 708}
        stack |= {"tcp.receive_window_B": 8192, "tcp.send_buffer_B": 8192}
        return predict(METER, link | stack)

    keys = {"budget.handshake_s": 12, "budget.ram_KiB": None, "network.rtt_ms": 2966}
    row, beyond = predict(METER, keys), predict(METER, keys | {"network.rtt_ms": 2995})
    assert row["passes"] and not beyond["passes"]
    assert "handshake_s" in row["too_close"]
    assert holds(row, "total_p95_ms", beyond["total_p95_ms"])
    # With the stack known, the edge alone does it.
    assert (
        furthest_pct(meter(2966), "total_p95_ms")
        > 40
        > 15
        > furthest_pct(meter(2600), "total_p95_ms")
    )


def test_every_record_names_data_sets_that_exist():
    tables = (cpu.ERROR_BY_BASIS, *map(vars, (lifetime, measured_errors, sizes)))
    records = [
        one for table in tables for one in table.values() if isinstance(one, cpu.MeasuredError)
    ]
    assert {name for record in records for name in record.datasets} <= set(SCORES)


def test_a_board_that_is_left_out_does_not_set_its_own_range():
    for error in (sizes.RAM, sizes.CODE):
        without, whole = (measured_errors.p90_factor(error.datasets, one) for one in ("rw612", ""))
        assert without < whole
    assert cpu.longest_fixed_cost_ms("rw612") < cpu.longest_fixed_cost_ms()


def test_the_ram_range_rests_on_unseen_builds_and_holds_nine_of_their_rows_in_ten():
    datasets = [one for one in all_datasets() if one.name in sizes.RAM.datasets]
    assert all(one.expect == "RAM" and not one.constants for one in datasets)
    below, above = sizes.RAM.spread()
    points = [one for one in validation_points() if one["dataset"] in sizes.RAM.datasets]
    inside = [1 - below <= one["observed"] / one["predicted"] <= 1 + above for one in points]
    assert len(inside) >= 36 and fmean(inside) >= 0.9
    # The other three rows sign with a Falcon that no release has.
    assert SCORES["unseen-rw612-ram"]["inside_range_pct"] >= 100 * 13 / 16 - 0.1


def test_rows_whose_link_was_fitted_to_them_neither_count_as_held_out_nor_set_a_range():
    assert not SCORES["unseen-nrf52840-times"]["held_out"]
    assert "gonzalez2022-times" not in measured_errors.TCP_TIMES.datasets
    assert all(row["held_out"] for row in stored_scores() if row["expect"])


def test_a_constant_fitted_to_another_metric_of_a_row_does_not_predict_that_row(monkeypatch):
    (times,) = (one for one in all_datasets() if one.name == "schoeffel2022-times")
    (before,) = scores.scores("schoeffel2022-energy")
    name, fold = scores.fit_name(times.constants), times.observations[0].fold
    folds = scores.stored_folds()
    slower = {name: folds[name] | {fold: [value / 2 for value in folds[name][fold]]}}
    monkeypatch.setattr(scores, "stored_folds", lambda: folds | slower)
    (after,) = scores.scores("schoeffel2022-energy")
    assert after.predicted[0] != before.predicted[0]
    assert after.predicted[1:] == before.predicted[1:]


@pytest.mark.parametrize("device", ["esp32", "nrf9160", "stm32h7", "cortex-m33"])
@pytest.mark.parametrize("library", ["wolfssl", "mbedtls"])
def test_a_times_range_holds_that_of_its_cpu_part(device, library):
    keys = {"device.preset": device, "network.preset": "ethernet", "handshake.library": library}
    keys |= {"handshake.protocol": "tls12", "handshake.kex": "P-256", "handshake.mutual": True}
    for auth in ("RSA-2048", "ECDSA-P-256"):
        ranges = predict(keys | {"handshake.auth": auth})["range"]
        for field in ("ready_ms", "response_ms", "total_p95_ms"):
            assert all(map(operator.ge, ranges[field], ranges["crypto_ms"])), (auth, field)


def test_validate_reports_the_ranges_of_each_board_left_out(cli):
    for board in ("efm32gg11", "nrf52840", "rw612", "stm32f439"):
        row = SCORES[f"unseen-{board}-times"]
        assert row["board"] == board
        assert row["inside_range_pct"] >= 80 and row["median_range_factor"] > 1
    assert SCORES["unseen-rw612-times"]["median_range_factor"] < 2
    (fresh,) = json.loads(cli("validate", "unseen-rw612-ram", "--format", "json").stdout)
    assert fresh["inside_range_pct"] == SCORES["unseen-rw612-ram"]["inside_range_pct"]
    assert validate("linux")[0]["inside_range_pct"] is None
    assert "products that the model has not seen" in cli("validate", "unseen-rw612-ram").stdout
