import csv
import io
import json

import pytest

from pqbudget import battery_life_study, choose, decision_study, load_scenario
from pqbudget.data.bundled import bundled_path
from pqbudget.presentation.render import json_pieces

SCENARIO = """
[handshake]
protocol = ["tls13", "kemtls"]
kex = "ML-KEM-768"
auth = ["ML-DSA-44", "ML-KEM-768"]
ca = "ML-DSA-44"
[network]
preset = "lte-m"
[budget]
ram_KiB = {}
"""


@pytest.fixture
def scenario(tmp_path):
    def write(ram_KiB=128):
        path = tmp_path / "product.toml"
        path.write_text(SCENARIO.format(ram_KiB))
        return path

    return write


def test_the_first_line_is_the_answer(cli, scenario):
    result = cli("choose", scenario(), "--top", "2")
    assert result.stdout.splitlines()[0] == choose(scenario()).verdict[0]
    assert "Binding limit" in result.stdout
    assert "4 combinations are ranked" in result.stderr


def test_json_holds_only_the_rows(cli, scenario):
    result = cli("choose", scenario(), "--format", "json")
    assert json.loads(result.stdout) == choose(scenario()).rows
    assert result.stderr.startswith("Best fit")


@pytest.mark.parametrize("rows", [[], [{"name": "a\u202e\x1b\x9bö"}, {"size_B": 1.5}]])
def test_json_is_valid_and_cannot_steer_a_terminal(rows):
    text = "".join(json_pieces(rows))
    assert json.loads(text) == rows
    assert text.isascii() and "\x1b" not in text


def test_a_miss_fails_the_build_and_still_prints_the_rows(cli, scenario):
    result = cli("choose", scenario(ram_KiB=4), "--format", "csv", status=1)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [row["passes"] for row in rows] == ["false"] * 4
    assert "raise ram_KiB from 4" in result.stderr


def test_a_bad_limit_is_unusable_input(cli, scenario):
    assert "budget.ram_KiB" in cli("choose", scenario(ram_KiB=-1), status=2).stderr


@pytest.mark.parametrize("name", ["water-meter", "ble-sensor", "gateway", "tracker"])
def test_each_example_opens_with_its_question_and_has_an_answer(name):
    path = bundled_path("examples", f"{name}.toml")
    first_line = path.read_text().splitlines()[0]
    assert first_line.startswith("# ") and first_line.endswith("?")
    choice = choose(path, {"handshake.kex": "ML-KEM-768", "handshake.protocol": "tls13"}, top=1)
    assert choice.passes


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"budget.ram_KiB": 4},
        {"budget.ram_KiB": None},
        {"handshake.kex": "Kyber512"},
        {"device.preset": "x86", "budget.battery_years": 5},
        {"battery.preset": "mains"},
    ],
)
def test_the_studies_hold_whatever_the_verdict(scenario, keys):
    loaded = load_scenario(scenario(), keys)
    choice = choose(loaded)
    report = decision_study(choice)
    assert report.answer.startswith(choice.verdict[0])
    text = "\n".join(part.to_text() for part in report.parts.values())
    assert "radio.wake_mJ" in text and "nRF9160 Product Specification" in text
    lifetime = battery_life_study(loaded)
    has_life = keys.keys().isdisjoint({"device.preset", "battery.preset"})
    assert lifetime.answer.startswith("The battery lasts") == has_life
    assert bool(lifetime.figure("lifetime").data) == has_life
    assert ("no battery life to draw" in lifetime.parts["lifetime"].to_html()) != has_life


def test_a_studys_bare_keys_reach_the_scenario(scenario):
    slow = decision_study(
        scenario(), {"usage.payload_B": 10}, rtt_ms=900, network="", loss_pct=None
    )
    assert slow.answer.startswith(
        choose(scenario(), {"network.rtt_ms": 900, "usage.payload_B": 10}).verdict[0]
    )
    assert slow.answer != decision_study(scenario()).answer


def test_predict_says_that_its_defaults_are_no_recommendation(cli):
    result = cli("predict", bundled_path("examples", "gateway.toml"), status=None)
    assert "below min_level 3" in result.stdout
    assert "Using defaults for kex, auth, ca, client_auth and implementation." in result.stdout
