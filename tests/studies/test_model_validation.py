"""The validation study shows the stored scores, and hides none."""

import pytest
from support import CHECKOUT

from pqbudget import InputError, load_scenario, model_validation_study
from pqbudget.analysis.validation import stored_scores, validation_points
from pqbudget.planner.explain import sensitivities
from pqbudget.presentation.views import validation as model_validation
from pqbudget.presentation.views import validation as plots


def test_every_score_is_shown_with_its_source():
    study, scores = model_validation_study(worst_rows=3), stored_scores()
    assert list(study.figure("errors").data[2].customdata) == list(range(len(scores)))
    assert list(study.table("scores")["held_out"]) == [score["held_out"] for score in scores]
    assert set(study.table("notes")["source"]) == {score["source"] for score in scores}
    largest = sorted((abs(point["error_pct"]) for point in validation_points()), reverse=True)
    assert list(study.table("worst")["error_pct"].abs()) == largest[:3]


def test_it_opens_on_the_error_that_a_user_meets_under_plain_names():
    study = model_validation_study()
    assert study.headline.startswith("On a new product") and len(study.headline.split()) <= 25
    assert next(iter(study.parts)) == "expected"
    names = [note.text for note in study.figure("expected").layout.annotations]
    assert names and not any(score["dataset"] in " ".join(names) for score in stored_scores())
    assert plots.shown_first(stored_scores())["expect"] == "Time"


def test_the_inputs_behind_a_value_are_those_that_move_it():
    scenario = load_scenario(CHECKOUT / "examples" / "tracker.toml")
    rows = {row["key"]: row for row in sensitivities(scenario, "battery_years")}
    assert rows["battery.capacity_mAh"]["effect_pct"] < -5
    assert rows["battery.usable_pct"]["effect_pct"] == -10
    assert 0 < rows["battery.self_discharge_pct_per_year"]["effect_pct"] < 10
    assert "device.flash_KiB" not in rows
    assumed = sensitivities(scenario, "battery_years", "assumed")
    assert {row["evidence"] for row in assumed} == {"assumed"}
    assert plots.scores_of("battery_years")[0]["expect"] == "Energy"


def test_each_score_finds_its_own_points():
    points = validation_points()
    for score in stored_scores():
        errors_pct = [abs(point["error_pct"]) for point in plots.points_of(score, points)]
        assert len(errors_pct) == score["n"]
        assert max(errors_pct) == pytest.approx(score["max_error_pct"], abs=0.001)


def test_one_data_set_is_drawn_row_by_row():
    study = model_validation_study("Gonzalez2022-times")
    points = [point for point in validation_points() if point["dataset"] == "gonzalez2022-times"]
    drawn = study.figure("predicted").data[-1]
    assert list(drawn.x) == [point["observed"] for point in points]
    assert list(drawn.y) == [point["predicted"] for point in points]
    assert "117 rows" in study.answer
    assert study.table("ranges")["rtt_ms"].item() == "13 to 1,500"


def test_a_score_that_is_not_held_out_says_so_and_stays_out_of_the_summary(monkeypatch):
    scores = [{**score, "held_out": False} for score in stored_scores()]
    monkeypatch.setattr(model_validation, "stored_scores", lambda: scores)
    study = model_validation_study("gonzalez2022-times")
    assert "Not held out" in study.answer and "not held out" in study.warnings[0]
    assert "not held out" in study.figure("errors").layout.annotations[0].text
    assert study.table("summary").empty


def test_a_label_stays_text_and_no_points_is_no_error():
    point = {"metric": "a_ms", "label": "<b>%{x}", "observed": 1, "predicted": 2, "error_pct": 100}
    for draw in (plots.predicted_against_observed, plots.row_errors):
        assert draw([point]).data[-1].hovertext[0].startswith("&lt;b&gt;%&#123;x}")
        assert not draw([]).data[-1].x


@pytest.mark.parametrize(
    ("keys", "words"), [({"dataset": "pakin2020-loss"}, "paquin2020"), ({"worst_rows": 0}, "least")]
)
def test_a_wrong_parameter_is_named(keys, words):
    with pytest.raises(InputError, match=words):
        model_validation_study(**keys)
