import json

import pytest
from scipy import stats
from support.campaigns import write_campaign
from support.runs import NB_IOT, gnu_map, ingest_files, numbered, run_text, write_files

from pqbudget import InputError, compare_campaigns, ingest_paths
from pqbudget.analysis.compare import COLUMNS, compare
from pqbudget.presentation.views import changes as layout
from pqbudget.presentation.views.changes import changes_by_metric

STEADY = [7_200_000 + 20_000 * step for step in range(6)]
SYMBOLS = [("kyber_ntt", 4000, "libkyber.a(ntt.o)"), ("main", 6000, "main.o")]


def row_of(rows, metric, kind="handshake"):
    (row,) = (row for row in rows if (row["metric"], row["kind"]) == (metric, kind))
    return row


def compared(tmp_path, before, after, **options):
    a, b = ingest_files(tmp_path / "a", before), ingest_files(tmp_path / "b", after)
    return compare(a, b, **options)


@pytest.mark.parametrize(
    ("factor", "verdict"),
    [(1, "same"), (1.03, "within-threshold"), (1.2, "regression"), (0.8, "improvement")],
)
def test_a_change_is_held_against_the_threshold(tmp_path, factor, verdict):
    after = [round(cycles * factor) for cycles in STEADY]
    row = row_of(compared(tmp_path, numbered(STEADY), numbered(after)).rows, "handshake_ms")
    assert (row["verdict"], row["change_pct"]) == (verdict, pytest.approx(100 * (factor - 1)))
    welch = stats.ttest_ind(STEADY, after, equal_var=False)
    assert row["p_value"] == pytest.approx(welch.pvalue, rel=0.01)
    assert tuple(row) == COLUMNS


def test_a_rise_that_noise_explains_is_no_regression(tmp_path):
    noisy = [5_000_000, 7_000_000, 9_000_000, 6_000_000, 8_000_000]
    comparison = compared(tmp_path, numbered(noisy), numbered([c + 700_000 for c in noisy]))
    assert row_of(comparison.rows, "handshake_ms")["verdict"] == "within-noise"
    assert not comparison.regressions


def test_many_comparisons_raise_no_false_alarm_but_find_the_real_one(tmp_path):
    for name, seed in (("a", 1), ("b", 2)):
        ingest_paths([write_campaign(tmp_path / name, runs=5, seed=seed)])
    assert not compare("a", "b", threshold_pct=0).regressions
    write_campaign(tmp_path / "b", runs=5, seed=2, combinations=1, slowdown=1.25)
    ingest_paths([tmp_path / "b"], replace=True)
    comparison = compare("a", "b")
    found = [(row["ca"], row["metric"]) for row in comparison.regressions]
    assert found == [("Dilithium2", "handshake_ms")] * 3
    assert len(changes_by_metric(comparison).data[0].x) == 3
    assert len(layout.changes_study(comparison).to_text("markdown")) < 20_000


def test_single_runs_are_judged_by_the_threshold_and_say_so(tmp_path):
    comparison = compared(tmp_path, numbered([7_000_000]), numbered([9_000_000]))
    (row,) = comparison.regressions
    assert row["exceeds_noise"] is None
    assert any(
        "noise is unknown" in warning for warning in layout.changes_study(comparison).warnings
    )


def test_a_combination_that_stops_working_is_a_regression(tmp_path):
    before = numbered(STEADY[:2]) | numbered(STEADY, NB_IOT)
    comparison = compared(tmp_path, before, numbered([run_text(1, "n")] * 2))
    (row,) = comparison.regressions
    assert (row["metric"], row["before"], row["after"]) == ("failed_pct", 0, 100)
    assert row_of(comparison.rows, "runs")["verdict"] == "removed"
    assert "Only in a" in " ".join(layout.changes_study(comparison).warnings)


def test_a_users_own_costs_are_compared_but_not_their_other_metrics(tmp_path):
    before, after = (
        numbered([run_text(c, dns_ms=ms, rssi=ms, bytes_send=ms * 100) for c in STEADY])
        for ms in (10, 20)
    )
    regressions = compared(tmp_path, before, after).regressions
    assert {row["metric"] for row in regressions} == {"dns_ms", "traffic_B"}


def test_the_heap_is_compared_where_the_stack_is_unknown(tmp_path):
    before, after = ({"a.log": run_text(7_000_000, peak_mem=heap_B) * 2} for heap_B in (900, 990))
    assert [row["metric"] for row in compared(tmp_path, before, after).regressions] == ["peak_mem"]


def test_a_campaign_can_be_held_against_the_paper(tmp_path):
    ingest_paths([write_campaign(tmp_path / "lab", runs=6, combinations=1, slowdown=1.5)])
    comparison = compare("published", "lab")
    assert {row["metric"] for row in comparison.regressions} == {"handshake_ms"}
    assert (
        "published is published and lab is synthetic." in layout.changes_study(comparison).warnings
    )


def test_two_maps_give_totals_groups_and_the_symbols_that_grew(cli, tmp_path, own_store):
    grown = [("kyber_ntt", 4800, "libkyber.a(ntt.o)"), ("main", 5900, "main.o")]
    grown.append(("extra", 100, "main.o"))
    write_files(tmp_path, {"old.map": gnu_map(SYMBOLS), "new.map": gnu_map(grown)})
    rows = json.loads(cli("compare", "old.map", "new.map", "--format", "json", status=1).stdout)
    flash = row_of(rows, "flash_B", "build")
    assert (flash["before"], flash["after"], flash["verdict"]) == (10_000, 10_800, "regression")
    changes = {row["name"]: row["change"] for row in rows if row["kind"] != "build"}
    assert changes == {"post-quantum": 800, "kyber_ntt": 800, "extra": 100, "main": -100}
    markdown = cli("compare", "old.map", "new.map", "--threshold", "8%", "--format", "markdown")
    assert markdown.stdout.startswith("### pqbudget: No regression")
    assert "| kyber_ntt | flash_B | 4,000 | 4,800 | +800 (+20.0%) |" in markdown.stdout
    assert not own_store.exists()


def test_a_symbol_is_followed_through_the_compilers_renaming(tmp_path):
    before = [("ntt.constprop.0", 400, "a.o"), ("_ZN3tls4read17h0123456789abcdefE", 800, "b.o")]
    after = [("ntt.constprop.3", 400, "a.o"), ("_ZN3tls4read17hfedcba9876543210E", 832, "b.o")]
    rows = compared(tmp_path, {"a.map": gnu_map(before)}, {"a.map": gnu_map(after)}).rows
    assert row_of(rows, "flash_B", "symbol")["change"] == 32


def test_campaigns_pair_their_maps_by_name(tmp_path):
    small, large = gnu_map(SYMBOLS), gnu_map(SYMBOLS, [("pool", 512, "main.o")])
    other = gnu_map(SYMBOLS[:1])
    before, after = {"x.map": other, "y.map": small}, {"x.map": other, "y.map": large}
    (row,) = compared(tmp_path, before, after).regressions
    assert (row["name"], row["metric"], row["before"], row["after"]) == ("y.map", "ram_B", 0, 512)


def test_unusable_input_is_refused(tmp_path):
    ingest_files(tmp_path / "runs", numbered(STEADY))
    ingest_files(tmp_path / "build", {"a.map": gnu_map(SYMBOLS)})
    (tmp_path / "letter.txt").write_text("Dear reader\n")
    for arguments, message in [
        (("runs", "rusn"), "Did you mean runs"),
        (("runs", "build"), "no value in common"),
        (("runs", "runs", -1), "0 or more"),
        (("runs", tmp_path / "letter.txt"), "letter.txt"),
    ]:
        with pytest.raises(InputError, match=message):
            compare_campaigns(*arguments)
