"""Every verdict follows its rows."""

import pytest

from pqbudget import InputError, audit_study, predict
from pqbudget.analysis.audit.claims import CLAIMS, Verdict, always, finding_of, sometimes
from pqbudget.analysis.audit.conditions import modelled_conditions, published_condition
from pqbudget.analysis.audit.inferences import infer, readings
from pqbudget.analysis.tables import board
from pqbudget.presentation.views import audit

PUBLISHED = published_condition()
CLAIM = {claim.key: claim for claim in CLAIMS}
KEMTLS = {"protocol": "kemtls"}
CHANGES = {
    "time_saving": ("handshake_ms", 2, KEMTLS),
    "traffic": ("traffic_B", 2, KEMTLS),
    "kem_beats_dilithium": ("handshake_ms", 0.5, {"auth": "Dilithium2"}),
    "falcon_beats_dilithium": ("handshake_ms", 2, {"auth": "Falcon-512"}),
    "falcon_keeps_up": ("handshake_ms", 0.5, KEMTLS),
    "memory": ("peak_memory_B", 1.3, KEMTLS),
    "code_alike": ("pqc_code_B", 1.2, KEMTLS),
    "crypto_on_nb_iot": ("crypto_pct", 3, {"network": "nb-iot"}),
    "crypto_over_half": ("crypto_pct", 0.99, {}),
    "rainbow_rom": ("ca_cert_pct", 0.5, {}),
    "ntru_code": ("pqc_code_B", 0.9, {}),
}


def scaled(figure, factor, where):
    rows = [
        row | {figure: row[figure] * factor} if where.items() <= row.items() else row
        for row in PUBLISHED.rows
    ]
    return PUBLISHED._replace(rows=rows)


@pytest.fixture(scope="module")
def study():
    return audit_study()


@pytest.fixture(scope="module")
def conditions():
    return {condition.key: condition for condition in modelled_conditions(8000)}


@pytest.mark.parametrize("key", CLAIM)
def test_a_verdict_flips_when_the_rows_change(key):
    assert CLAIM[key].under(PUBLISHED).verdict in (Verdict.HOLDS, Verdict.MOSTLY)
    assert CLAIM[key].under(scaled(*CHANGES[key])).verdict is Verdict.FAILS


@pytest.mark.parametrize("key", CLAIM)
def test_rows_without_the_figure_decide_nothing(key):
    claim = CLAIM[key]
    for rows in ([], [row | {claim.column: None} for row in PUBLISHED.rows]):
        assert claim.under(PUBLISHED._replace(rows=rows)).verdict is Verdict.UNTESTABLE


def test_the_figures_are_those_worked_from_the_printed_tables():
    detail = {key: claim.under(PUBLISHED).detail for key, claim in CLAIM.items()}
    assert f"{100 * (1 - 356.8 / 817.3):.1f}%" in detail["time_saving"]
    assert f"same CA the largest is {100 * (1 - 21.0 / 30.7):.1f}%" in detail["time_saving"]
    assert "0.6% to 2.1%" in detail["crypto_on_nb_iot"]
    # Nine Rainbow rows on LTE-M, and three with a Kyber key on NB-IoT, beat Falcon.
    assert "63 of 75" in detail["falcon_keeps_up"]
    faster = scaled("handshake_ms", 0.9, {"auth": "Falcon-512"})
    assert CLAIM["falcon_keeps_up"].under(faster).verdict is Verdict.HOLDS


def test_a_margin_within_the_error_is_close():
    assert finding_of(always, [3, 20], 4, "").label == "holds (close)"
    assert finding_of(always, [5, 20], 4, "").label == "holds"
    assert finding_of(always, [-9, 20, 20], 4, "").label == "mostly"
    assert finding_of(sometimes, [-3, -20], 4, "").label == "fails (close)"
    assert finding_of(sometimes, [3, 20], 4, "").label == "holds"


def test_the_published_times_support_the_three_inferences():
    assert [one.finding.verdict for one in infer(readings(PUBLISHED.rows))] == [Verdict.HOLDS] * 3


@pytest.mark.parametrize(
    ("condition", "refuted"),
    [("stated_rtts", "half_rtts"), ("larger_window", "small_window"), ("until_ready", "timer")],
)
def test_times_taken_another_way_refute_that_inference_alone(condition, refuted):
    rows = next(one.rows for one in modelled_conditions(5840) if one.key == condition)
    failing = [one.key for one in infer(readings(rows)) if one.finding.verdict is Verdict.FAILS]
    assert failing == [refuted]


def test_modelled_rows_are_what_predict_gives(conditions):
    for row in conditions["all_three"].rows[::4]:
        rtt_ms = {"broadband": 26, "lte-m": 120, "nb-iot": 3000}[row["network"]]
        keys = {f"handshake.{key}": row[key] for key in ("protocol", "kex", "auth", "ca")}
        keys |= {"network.rtt_ms": rtt_ms, "tcp.receive_window_B": 8000}
        keys["tcp.initial_rto_ms"] = max(200, 2 * rtt_ms)
        expected = predict(board.setup(row["network"]), keys)
        assert row["kex"] == "ML-KEM-512"
        assert row["handshake_ms"] == pytest.approx(expected["authenticated_ms"])
        assert row["peak_memory_B"] == expected["ram_B"]
        assert row["traffic_B"] == expected["up_B"] + expected["down_B"]


def test_only_what_was_modelled_is_graded_so(conditions):
    assert conditions["larger_window"].grade_of("handshake_ms") == "modelled"
    assert conditions["larger_window"].grade_of("traffic_B") == "published"
    assert conditions["final_standards"].grade_of("traffic_B") == "modelled"


def test_rainbow_and_ntru_are_not_carried_over(study):
    verdicts = study.table("verdicts").set_index("key")
    for column in ("final_standards", "campaign"):
        assert set(verdicts.index[verdicts[column] == "no case"]) == {"rainbow_rom", "ntru_code"}
    assert "cannot be carried over" in study.answer
    assert study.evidence == ["published", "modelled", "emulated"]


def test_the_answer_follows_the_tables(study, monkeypatch):
    assert "None fails" in study.answer
    monkeypatch.setattr(audit, "published_condition", lambda: scaled(*CHANGES["memory"]))
    assert "1 fail" in audit_study().answer.splitlines()[0]


def test_the_papers_own_window_changes_no_verdict(study):
    verdicts = audit_study(window_B=1280).table("verdicts")
    assert list(verdicts["larger_window"]) == list(verdicts["control"])
    assert list(verdicts["larger_window"]) != list(study.table("verdicts")["larger_window"])


@pytest.mark.parametrize("keys", [{"window_B": 0}, {"window_B": "wide"}, {"campaign": "nothing"}])
def test_a_wrong_parameter_is_named(keys):
    with pytest.raises(InputError, match=r"window_B|nothing"):
        audit_study(**keys)
