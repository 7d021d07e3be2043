"""Fitting, holding out, and a preset from a user's campaign."""

import json
import tomllib

import pytest
from support.campaigns import log_text, write_campaign

from pqbudget import InputError, ingest_paths, load_scenario, predict
from pqbudget.analysis.calibration.bundled import constants_text
from pqbudget.analysis.calibration.campaign import fit_campaign
from pqbudget.analysis.validation.dataset import Constant, Dataset, Observation
from pqbudget.analysis.validation.scores import score
from pqbudget.data.presets import Figure

SLOPE, EXTRA = Constant("devices", "x", "slope", 1), Constant("devices", "x", "extra", 1)
BOARD = {"clock_MHz": 48, "cycle_factor": 2.5, "byte_us": 6, "handshake_overhead_ms": 20}
LINKS = {"bench": (4, 2000), "field": (90, 300)}
BUILDS = [
    ("tls13", "ML-KEM-512", "ML-DSA-44", "ML-DSA-44"),
    ("tls13", "ML-KEM-1024", "ML-DSA-87", "ML-DSA-87"),
    ("tls13", "ML-KEM-768", "Falcon-512", "Falcon-512"),
    ("kemtls", "ML-KEM-512", "ML-KEM-512", "ML-DSA-65"),
    ("kemtls", "ML-KEM-1024", "ML-KEM-1024", "Falcon-512"),
]


def scored(rows, constants=(SLOPE,), power=1):
    def model(cases, values):
        return [values[SLOPE] ** power * x + (x == 9) * values.get(EXTRA, 0) for x in cases]

    observations = [Observation(str(x), y, x, *group) for x, y, *group in rows]
    return score([Dataset("test", "y", "test", observations, model, constants)])[0]


@pytest.mark.parametrize("power", [1, 3])
def test_a_row_does_not_help_to_predict_itself(power):
    result = scored([(1, 2), (2, 8)], power=power)
    assert result.held_out
    assert result.predicted == pytest.approx([4, 4], rel=1e-3)


def test_a_group_is_left_out_whole():
    result = scored([(1, 2, "a"), (2, 4, "a"), (3, 9, "b"), (4, 12, "b")])
    assert result.predicted == pytest.approx([3, 6, 6, 8], rel=1e-3)


def test_a_constant_that_one_row_bears_on_does_not_leak():
    result = scored([(1, 2), (2, 4), (9, 50)], (SLOPE, EXTRA))
    assert result.values[EXTRA] == pytest.approx(32, rel=0.05)
    assert result.predicted[2] == pytest.approx(18 + EXTRA.start, rel=1e-3)


def test_one_odd_row_does_not_steer_a_constant():
    result = scored([*((x, 2 * x) for x in range(1, 9)), (10, 60)])
    assert result.values[SLOPE] == pytest.approx(2, rel=0.01)


def test_a_single_group_is_not_called_held_out():
    assert not scored([(1, 2, "a"), (2, 4, "a")]).held_out


def test_stored_constants_load_as_a_scenario():
    fitted = {
        Constant("devices", "x86", "byte_us", 1): Figure(7.5, source='a "quoted" source'),
        Constant("libraries", "wolfssl", "full_code_B.Kyber512", 1): Figure(900),
    }
    scenario = load_scenario(tomllib.loads(constants_text(fitted)), {"device.preset": "x86"})
    assert (scenario.device.byte_us, scenario.library.full_code_B["Kyber512"]) == (7.5, 900)


def truth(build, link):
    """A board that follows the model exactly, with constants that no preset has."""
    rtt_ms, kbps = link
    return predict(
        {
            "handshake": dict(zip(("protocol", "kex", "auth", "ca"), build, strict=True)),
            "device": {"preset": "stm32l4r5", "packet_ms": 0, **BOARD},
            "library": {"certificate_overhead_B": 400},
            "network": {"rtt_ms": rtt_ms, "down_kbps": kbps, "up_kbps": kbps},
        }
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    root = tmp_path_factory.mktemp("calibration")
    for name, described in (("my board", True), ("vague", False)):
        manifest = 'evidence = "measured"\nboard = "stm32l4r5"\nclock_MHz = 48\n'
        for network, link in LINKS.items():
            (root / name / network).mkdir(parents=True)
            figures = "rtt_ms = {0}\ndown_kbps = {1}\nup_kbps = {1}\n".format(*link)
            manifest += f"[links.{network}]\n{figures}" * described
            for index, build in enumerate([*BUILDS, ("tls13", "Unheard-Of", *BUILDS[0][2:])]):
                row = truth(BUILDS[index % len(BUILDS)], link)
                metrics = dict(zip(("protocol", "kex", "auth", "ca"), build, strict=True)) | {
                    "network": network,
                    "cycles_connect": round(row["authenticated_ms"] * 48e3),
                    "bytes_send": row["up_B"],
                    "bytes_received": row["down_B"],
                }
                (root / name / network / f"{index}.log").write_text(log_text(metrics, "serial"))
        (root / name / "campaign.toml").write_text(manifest)
        ingest_paths([root / name], root / "store", name)
    ingest_paths([write_campaign(root / "made-up", 1, combinations=1)], root / "store")
    return root / "store"


def test_a_campaign_gives_a_preset_that_predicts_an_unmeasured_handshake(store, cli, tmp_path):
    arguments = ("--campaign", "my board", "--store", store, "--out", "board.toml")
    result = cli("calibrate", *arguments, "--format", "json")
    values = {row["constant"]: row["value"] for row in json.loads(result.stdout)}
    assert values["cycle_factor"] == pytest.approx(BOARD["cycle_factor"], rel=0.05)
    assert values["certificate_overhead_B"] == pytest.approx(400, abs=1)
    assert "Unheard-Of" in result.stderr

    build = ("tls13", "ML-KEM-768", "ML-DSA-65", "ML-DSA-65")
    overrides = {
        "handshake": dict(zip(("protocol", "kex", "auth", "ca"), build, strict=True)),
        "network": {"rtt_ms": 30, "down_kbps": 800, "up_kbps": 800},
    }
    predicted_ms = predict(tmp_path / "board.toml", overrides)["ready_ms"]
    assert predicted_ms == pytest.approx(truth(build, (30, 800))["ready_ms"], rel=0.01)

    saved = (tmp_path / "board.toml").read_text()
    assert "exists" in cli("calibrate", *arguments, status=2).stderr
    assert (tmp_path / "board.toml").read_text() == saved


def test_a_scenario_describes_the_links_and_may_hold_an_earlier_fit(store):
    with pytest.raises(InputError, match=r"links\.NAME"):
        fit_campaign("vague", store=store)
    links = {
        name: {"rtt_ms": rtt_ms, "down_kbps": kbps, "up_kbps": kbps}
        for name, (rtt_ms, kbps) in LINKS.items()
    }
    first = fit_campaign("vague", {"networks": links}, store)
    assert first.rows[0]["held_out"]
    assert first.rows[0]["max_error_pct"] < 1
    again = fit_campaign("vague", tomllib.loads(first.scenario_text), store)
    assert tomllib.loads(again.scenario_text) == tomllib.loads(first.scenario_text)


def test_synthetic_data_is_refused(store):
    with pytest.raises(InputError, match="synthetic"):
        fit_campaign("made-up", store=store)
