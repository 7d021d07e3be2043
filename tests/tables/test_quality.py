import random

import pytest
from support.runs import BROADBAND, NB_IOT, ingest_files, numbered, run_text

from pqbudget import data_quality_study, paper_tables
from pqbudget.analysis.tables import flagged_runs, runs_of
from pqbudget.analysis.tables.quality import check_times
from pqbudget.presentation.views.data_quality import campaign_warnings

STEADY = [7_200_000 + 20_000 * step for step in range(8)]


def flags_of(times, counter_floor=None):
    return {finding.flag: finding.runs for finding in check_times(sorted(times), counter_floor)}


@pytest.mark.parametrize("runs", [5, 10, 30, 1000])
@pytest.mark.parametrize(("sigma", "most_pct"), [(0.02, 0.5), (0.1, 6)])
def test_healthy_noise_is_seldom_flagged(runs, sigma, most_pct):
    draw, trials = random.Random(1), 10_000 // runs + 20
    samples = ([draw.gauss(1e7, 1e7 * sigma) for _ in range(runs)] for _ in range(trials))
    assert 100 * sum(bool(flags_of(times, 1e6)) for times in samples) / trials <= most_pct


@pytest.mark.parametrize(("runs", "slow_runs"), [(10, 5), (20, 4), (40, 30), (1000, 150)])
def test_two_humps_are_found_and_are_no_outliers(runs, slow_runs):
    draw = random.Random(runs)
    times = [draw.gauss(1400 if run < slow_runs else 1000, 15) for run in range(runs)]
    assert flags_of(times) == {"two-humps": runs}
    assert flags_of([*times, 9000]) == {"two-humps": runs + 1, "outlier": 1}


def test_a_coarse_clock_is_neither_humps_nor_outliers():
    assert flags_of([100] * 20 + [101] * 20) == flags_of([100] * 20 + [101]) == {}


@pytest.mark.parametrize(
    ("healthy", "wrapped"),
    [
        (STEADY, [500]),
        (STEADY, [-4_287_000_000]),
        (STEADY, [2**32 - 7_000_000]),
        (STEADY, [2**64 - 2**32]),
        ([590_000_000 + n * 10**6 for n in range(8)], [40_000_000]),
        ([4_200_000_000, 4_250_000_000, 4_290_000_000], [9e6, 2e7, 3e7, 5e7, 9e7]),
    ],
)
def test_a_wrapped_counter_is_told_from_an_outlier(healthy, wrapped):
    assert flags_of(healthy + wrapped, counter_floor=1e6) == {"wrapped-counter": len(wrapped)}


def test_a_second_clock_shows_a_wrap_in_every_run(tmp_path):
    def timed(cycles):
        return run_text(cycles % 2**32, ticks_connect=cycles // 7200)

    files = numbered(map(timed, STEADY)) | numbered(map(timed, STEADY), "kemtls/lte-m/a_b_c")
    ingest_files(tmp_path / "c", files | numbered([timed(2**32 + c) for c in STEADY], NB_IOT))
    flags = {row["network"]: row["flags"] for row in paper_tables()}
    assert flags == {"broadband": [], "lte-m": [], "nb-iot": ["wrapped-counter"]}


@pytest.mark.parametrize(("clock", "rate"), [("ticks_connect", 7200), ("handshake_ms", 72_000)])
@pytest.mark.parametrize(
    ("start", "flags"), [(2**32 + 10**9, ["wrapped-counter"]), (3 * 10**9, []), (10**9, [])]
)
def test_a_second_clock_shows_a_wrap_in_a_whole_campaign(tmp_path, clock, rate, start, flags):
    counts = [start + 1_234_567 * run for run in range(8)]
    logs = [run_text(cycles % 2**32, **{clock: cycles // rate}) for cycles in counts]
    ingest_files(tmp_path / "c", numbered(logs, "logs/run"))
    assert [row["flags"] for row in paper_tables()] == [flags]


def test_no_run_is_dropped_silently(tmp_path):
    unfinished = "cycles_wc_pq_make_keypair,400000\n"
    troubled = [run_text(99, "n"), unfinished, unfinished + run_text(7_250_000), 30_000_000]
    troubled.append(run_text(None))
    ingest_files(tmp_path / "c", numbered(STEADY + troubled))
    (row,) = paper_tables()
    counts = ("runs", "failed_runs", "cut_off_runs", "reset_runs", "outlier_runs")
    assert [row[count] for count in counts] == [11, 3, 1, 1, 1]
    assert row["handshake_cycles"] == (sum(STEADY) + 7_250_000 + 30_000_000) / 10
    assert len(runs_of("c")) == 14
    assert [(run["run"], run["flags"]) for run in flagged_runs()] == [
        (9, ["failed"]),
        (10, ["cut-off"]),
        (11, ["reset"]),
        (12, ["outlier"]),
        (13, ["no-time"]),
    ]
    warnings = "\n".join(campaign_warnings())
    for flag in ("failed", "cut-off", "reset", "outlier", "no-time"):
        assert f"{flag}: 1 run " in warnings
    assert f"{BROADBAND}_12.txt line 6" in warnings
    study = data_quality_study()
    assert study.answer.startswith("Look closer at 1 of 1 row: 1 run that failed")
    assert len(study.table("flagged_runs")) == 5
    assert sum(len(trace.x) for trace in study.figure("distributions").data) == 11


def test_a_row_whose_runs_all_failed_stays_with_empty_figures(tmp_path):
    ingest_files(tmp_path / "c", numbered([run_text(7_200_000, "n")] * 2))
    (row,) = paper_tables()
    assert (row["runs"], row["failed_runs"], row["handshake_ms"]) == (0, 2, None)
    assert row["flags"] == ["failed", "too-few-runs"]


def test_a_repeated_run_counts_and_two_builds_are_noticed(tmp_path):
    twice = run_text(7_200_000, rom_size_ca_cert=1700) + run_text(7_210_000, rom_size_ca_cert=1800)
    ingest_files(tmp_path / "c", numbered([twice, *STEADY]))
    (row,) = paper_tables()
    assert (row["runs"], row["ca_cert_B"]) == (10, 1800)
    assert row["flags"] == ["repeated", "mixed-builds"]
    assert [run["handshake_cycles"] for run in flagged_runs()] == [7_210_000]


def test_a_clean_campaign_gets_a_clean_answer(tmp_path):
    ingest_files(tmp_path / "c", numbered(STEADY))
    assert data_quality_study().answer.startswith("No check finds fault with the 8 runs")
    assert flagged_runs() == []
