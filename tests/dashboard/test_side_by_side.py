"""The rows and sentences behind the Compare and Handshake pages."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import pqbudget
from pqbudget.analysis.side_by_side import (
    MODELLED,
    NETWORKS,
    filtered,
    leaders,
    mark_pareto,
    predicted_row,
    source_rows,
)
from pqbudget.analysis.tables import PUBLISHED
from pqbudget.dashboard.address import Address
from pqbudget.dashboard.page import Memo
from pqbudget.dashboard.scenario.picks import ONLY
from pqbudget.planner.handshakes import today_of
from pqbudget.presentation.views import ladder
from pqbudget.presentation.views.side_by_side import (
    headline_of,
    race_table,
    remarks_on,
    spread_plot,
)


@pytest.fixture
def paper():
    return source_rows(PUBLISHED, pqbudget.open_store())


def test_a_combination_has_its_worst_algorithms_status(paper):
    statuses = {(row["kex"], row["auth"], row["ca"]): row["status"] for row in paper}
    assert statuses["Kyber512", "Falcon-512", "Falcon-512"] == "superseded"
    assert statuses["LightSaber", "Falcon-512", "Falcon-512"] == "eliminated"
    assert statuses["Kyber512", "Kyber512", "Rainbow-I-Classic"] == "broken"


def test_naming_a_kem_leaves_the_signatures_open(paper):
    rows = filtered(paper, ["kyber-512"])
    assert {row["kex"] for row in rows} == {"Kyber512"}
    assert {row["auth"] for row in rows} == {"Kyber512", "Dilithium2", "Falcon-512"}


def test_the_front_holds_exactly_the_rows_that_nothing_beats(paper):
    rows = mark_pareto([row for row in paper if row["network"] == "lte-m"], "code_kB")
    assert not any(row["pareto"] for row in rows if row["status"] == "broken")
    rows = [row for row in rows if row["status"] != "broken"]
    costs = [(row["time_s"], row["code_kB"]) for row in rows]
    beaten = [any(a <= x and b <= y and (a, b) != (x, y) for a, b in costs) for x, y in costs]
    assert [not row["pareto"] for row in rows] == beaten
    assert 0 < beaten.count(False) < len(rows)


def test_no_headline_rests_on_a_broken_algorithm(paper):
    on_nb_iot = [row for row in paper if row["network"] == "nb-iot"]
    assert min(on_nb_iot, key=lambda row: row["time_s"])["status"] == "broken"
    assert "KEMTLS and PQTLS tie at about 6.44 s" in headline_of(paper, "nb-iot")
    assert "PQTLS is faster on Broadband (by 8%); they tie on LTE-M and NB-IoT" in headline_of(
        paper
    )
    assert "Rainbow-I-Classic is broken" in " ".join(remarks_on(paper))
    assert "none is ranked" in headline_of(filtered(paper, statuses=["broken"]))


def test_todays_answer_rests_on_standards_on_every_network():
    rows = source_rows(MODELLED, pqbudget.open_store())
    table, _ = race_table(rows)
    # The board's connect() times out on the paper's NB-IoT, so nothing wins there.
    working = {name: label for name, label in NETWORKS.items() if name != "nb-iot"}
    assert [row["network"] for row in table] == list(working.values())
    assert "would fail" in headline_of(rows, "nb-iot")
    for network, shown in zip(working, table, strict=True):
        standard = [row for row in filtered(rows, (), ["standard"]) if row["network"] == network]
        fastest = min(standard, key=lambda row: row["time_s"])
        assert min(shown["kemtls"], shown["pqtls"]) == pytest.approx(fastest["time_s"], rel=0.005)
    assert "Falcon" not in remarks_on(rows)[0] and "Zephyr" in headline_of(rows)


@pytest.mark.parametrize(("ratio", "is_close"), [(1.02, True), (1.3, False)])
def test_a_predicted_lead_within_the_models_error_is_a_tie(ratio, is_close):
    rows = source_rows(MODELLED, pqbudget.open_store())
    kemtls, pqtls = leaders([row for row in rows if row["network"] == "lte-m"])
    headline = headline_of([kemtls, pqtls | {"time_s": ratio * kemtls["time_s"]}])
    assert ("tie" in headline) == is_close


def test_a_classical_handshake_does_not_stand_for_pqtls():
    rows = source_rows("qemu-cortex-m4", pqbudget.open_store())
    rows = [row for row in rows if row["network"] == "nb-iot"]
    assert min(rows, key=lambda row: row["time_s"])["kex"] == "X25519"
    assert [row["kex"] for row in leaders(rows)] == ["ML-KEM-512", "ML-KEM-512"]
    strips = {strip.name: len(strip.x) for strip in spread_plot(rows, "time_s").data}
    assert list(strips) == ["PQTLS", "KEMTLS", "Classical TLS"]
    assert strips["Classical TLS"] == sum(row["kex"] == "X25519" for row in rows)


def test_a_custom_link_like_the_papers_gives_the_papers_time(paper):
    row = next(row for row in paper if row["network"] == "lte-m")
    predicted = predicted_row(row, {"preset": "gonzalez2022-lte-m"})
    assert predicted["time_s"] == pytest.approx(row["time_s"], rel=0.06)
    assert predicted["evidence"] == "modelled"


def test_a_ladder_shows_a_stall_only_behind_a_small_window():
    def stalled_ms(window_B):
        keys = {"network.preset": "lte-m", "tcp.preset": "linux", "tcp.receive_window_B": window_B}
        return ladder.ladder_of("A", pqbudget.load_scenario(None, keys)).stalled_ms

    assert stalled_ms(65535) == 0
    assert stalled_ms(2920) > 120


def test_a_classical_ladder_is_not_called_post_quantum():
    scenario = pqbudget.load_scenario()
    assert ladder.ladder_of("A", today_of(scenario)).name == "A: Classical TLS"
    assert ladder.ladder_of("B", scenario).name == "B: PQTLS"


def test_a_scenario_with_only_today_keeps_its_client_key_and_chain():
    keys = {"today.mutual": ["true"], "today.intermediates": ["ca"]}
    shown = ONLY.scenario(Address(pqbudget.open_store(), keys)).handshake
    assert shown.mutual and len(shown.intermediates) == 1
    psk = Address(pqbudget.open_store(), {"today.credential": ["psk"]})
    assert ONLY.scenario(psk).combination().credential == "psk"


def test_callers_at_once_share_one_computation():
    memo, calls, all_asking = Memo(most_results=2), [], threading.Barrier(4)

    def ask(_):
        all_asking.wait()
        return memo.get("key", lambda: calls.append(1) or object())

    with ThreadPoolExecutor(4) as callers:
        assert len(set(callers.map(ask, range(4)))) == len(calls) == 1
