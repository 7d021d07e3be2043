"""Signed firmware: sizes, boot time, a product's life, and the plan's first stage."""

import pytest
from support.campaigns import log_text

from pqbudget import InputError, check, choose, load_scenario, plan, plan_study, predict, validate
from pqbudget.analysis.validation.loading import read_rows
from pqbudget.data.algorithms import bundled_catalogue
from pqbudget.data.algorithms.hash_based import stateful_scheme
from pqbudget.planner.boot import Boot
from pqbudget.planner.lifetime import by_cause

PRODUCT = {
    "device": {"preset": "nrf9160"},
    "network": {"preset": "lte-m-live"},
    "usage": {"years": 10},
    "update": {"bootloader": "wolfboot", "image_KiB": 400, "per_year": 2},
}


def boot_of(signature, bootloader="wolfboot", **keys):
    update = {"bootloader": bootloader, "signature": signature}
    return Boot(load_scenario({"update": update}, keys))


def boot_rows(**overrides):
    return [row for row in plan(PRODUCT, overrides) if row["stage"] == "boot"]


@pytest.mark.parametrize(
    ("bootloader", "signature", "signature_B", "header_B"),
    [
        ("wolfboot", "Ed25519", 64, 256),
        ("wolfboot", "ECDSA-P-384", 96, 512),
        ("wolfboot", "RSA-4096", 512, 1024),
        ("wolfboot", "LMS_SHA256_H10_W8", 1456, 2912),
        ("wolfboot", "LMS/HSS_L2_H5_W8", 2644, 5288),
        ("wolfboot", "XMSS-SHA2_10_256", 2500, 5000),
        ("wolfboot", "XMSSMT-SHA2_20/2_256", 4963, 9926),
        ("wolfboot", ["ML-DSA-65", "ECDSA-P-384"], 3405, 8192),
        ("wolfboot", "ML-DSA-87", 4627, 12_288),
        ("mcuboot", "Ed25519", 64, 32 + 80 + 64),
        ("esp-secure-boot", ["ML-DSA-65", "RSA-3072"], 3693, 12_288),
    ],
)
def test_sizes(bootloader, signature, signature_B, header_B):
    values = boot_of(signature, bootloader).values
    assert (values["update_signature_B"], values["update_header_B"]) == (signature_B, header_B)


def test_the_formulas_give_the_catalogues_sizes_and_wolfboots_headers():
    standard = [one for one in bundled_catalogue() if one.stateful and one.status == "standard"]
    assert standard
    for one in standard:
        derived = stateful_scheme(one.name).algorithm
        assert (derived.name, derived.output_B) == (one.name, one.output_B)
    for row in (row for row in read_rows("boot-flash") if row.get("update_header_B")):
        values = boot_of(row["update.signature"].split(",")).values
        assert values["update_header_B"] == int(row["update_header_B"])


def test_left_out_times_and_sizes_are_within_15_percent():
    rows = {row["dataset"]: row for row in validate(["boot-verify", "boot-flash"])}
    for name in ("boot-verify", "boot-flash"):
        assert rows[name]["held_out"]
        assert rows[name]["median_error_pct"] <= 15


@pytest.mark.parametrize("core", ["Cortex-M0+", "Cortex-M4", "Cortex-M33", "Cortex-M7"])
@pytest.mark.parametrize("signature", ["ECDSA-P-256", "LMS_SHA256_H10_W8", "ML-DSA-65"])
def test_a_stated_build_has_a_range_of_at_most_a_factor_of_four(core, signature):
    build = dict.fromkeys(("bignum", "curve25519", "lattice", "symmetric"), "c")
    build |= {"optimisation": "size", "caches": True}
    boot = boot_of(signature, device={"core": core, "clock_MHz": 100}, build=build)
    for field in ("verify_ms", "boot_ms"):
        assert 1.2 < boot.uncertainties[field].high / boot.uncertainties[field].low <= 4


def test_boot_time_follows_the_hashes_the_image_and_the_clock():
    slow, quick = (boot_of(f"LMS_SHA256_H10_W{w}").values for w in (8, 4))
    assert slow["verify_ms"] / quick["verify_ms"] == pytest.approx(7.3, rel=0.1)
    large = boot_of("LMS_SHA256_H10_W8", **{"update.image_KiB": 800}).values
    hashing_ms = slow["boot_ms"] - slow["verify_ms"]
    assert large["boot_ms"] == pytest.approx(slow["boot_ms"] + hashing_ms)
    half_MHz = load_scenario({}).device.clock_MHz / 2
    halved = boot_of("LMS_SHA256_H10_W8", **{"update.clock_MHz": half_MHz}).values
    assert halved["boot_ms"] == pytest.approx(2 * slow["boot_ms"])


@pytest.mark.parametrize("protocol", ["tls13", "dtls13"])
def test_updates_are_a_part_of_a_life_and_change_nothing_else(protocol):
    keys = {"handshake.protocol": protocol}
    row, without = predict(PRODUCT, keys), predict(PRODUCT, keys | {"update": None})
    assert 1 < row["updates_MB"] / (20 * 400 * 1024 / 1e6) < 1.3
    for total, part in (("data_MB", "updates_MB"), ("energy_J", "updates_J")):
        assert row[total] == pytest.approx(without[total] + row[part])
        assert sum(cause[total] or 0 for cause in by_cause(row)) == pytest.approx(row[total])
        assert row["range"][part][0] < row[part] < row["range"][part][1]
    assert (without["boot_ms"], without["updates_MB"]) == (None, None)
    assert (row["ready_ms"], row["ram_B"]) == (without["ready_ms"], without["ram_B"])


def test_the_boot_stage_follows_today_and_predict_gives_its_rows():
    rows = plan(PRODUCT)
    assert [row["stage"] for row in rows[:2]] == ["today", "boot"]
    (best,) = (row for row in rows if row["stage"] == "boot" and row["recommended"])
    assert (best["update_signature"], best["available"]) == ("LMS_SHA256_H10_W8", True)
    assert (best["kex"], best["up_B"]) == (rows[0]["kex"], rows[0]["up_B"])
    assert "LMS_HEIGHT=10" in best["settings"]
    assert "sectors must have at least 4,096 B" in best["firmware_change"]
    assert "1,024 times, against 21 releases" in best["pki_change"]
    assert "must keep state" in best["pki_change"]
    assert predict(PRODUCT, best["overrides"])["boot_ms"] == best["boot_ms"]
    assert rows[-1]["boot_ms"] == rows[0]["boot_ms"]


def test_the_policy_the_bootloader_and_the_releases_decide_the_rows():
    rows = boot_rows(**{"budget.policy": "cnsa2", "update.per_year": 12})
    names = [row["update_signature"] for row in rows]
    assert names[:3] == ["LMS_SHA256_H15_W8", "LMS_SHA256_H15_W4", "ML-DSA-87"]
    assert not any("SLH" in name for name in names)
    rows = boot_rows(**{"budget.policy": "bsi", "update.bootloader": "esp-secure-boot"})
    assert not any(row["available"] for row in rows)
    lattices = [row for row in rows if "ML-DSA" in row["update_signature"]]
    assert [(row["update_signature"], row["recommended"]) for row in lattices] == [
        ("ML-DSA-65 + RSA-3072", True)
    ]
    assert not any(row["recommended"] for row in boot_rows(**{"update.signature": "ML-DSA-65"}))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"update.signature": "LMS_SHA256_H5_W8", "update.per_year": 4}, "can sign 32 times"),
        ({"update.signature": "HSS_L2_H10_W8", "budget.policy": "cnsa2"}, "single tree"),
    ],
)
def test_a_signature_that_cannot_be_used_is_an_obstacle(keys, words):
    assert words in " ".join(predict(PRODUCT, keys)["obstacles"])


def test_the_limits_hold_in_predict_choose_and_check(tmp_path):
    tight = {"budget.bootloader_KiB": 8, "handshake.kex": "ML-KEM-512"}
    assert predict(PRODUCT, tight)["binding_limit"] == "bootloader_KiB"
    assert not any(row["passes"] for row in choose(PRODUCT, tight, top=3).rows)
    steps = plan(PRODUCT, {"budget.bootloader_KiB": 5})
    assert not steps.passes
    assert steps.leads["key-exchange"]["passes"]
    assert predict({"budget": {"boot_s": 2}})["outcome"] == "unknown"
    (tmp_path / "a.log").write_text(log_text({"handshake_ms": 5, "boot_ms": 2500}, "serial"))
    size = "text data bss dec hex filename\n7168 0 0 7168 1c00 wolfboot.elf\n"
    (tmp_path / "bootloader.txt").write_text(size)
    rows = check(PRODUCT, tmp_path, overrides=tight | {"budget.boot_s": 2})
    assert [(row["measured"], row["outcome"]) for row in rows] == [(2.5, "fails"), (7, "passes")]


@pytest.mark.parametrize(("name", "words"), [("ML-KEM-768", "cannot sign"), ("LMS_H7_W8", "LMS_")])
def test_a_wrong_signature_is_refused(name, words):
    with pytest.raises(InputError, match=words):
        boot_of(name)


def test_the_plan_says_in_one_line_what_it_has_judged():
    assert "before the product ships, sign its firmware with LMS" in plan_study(PRODUCT).to_text()
    assert "has not judged firmware signing" in plan_study(PRODUCT, {"update": None}).to_text()
