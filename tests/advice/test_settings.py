import pytest
from support import CHECKOUT

from pqbudget import plan
from pqbudget.planner.build_settings import settings, settings_file
from pqbudget.planner.scenario import load_scenario

HYBRID = {"kex": "X25519MLKEM768", "auth": "ECDSA-P-256"}
DTLS_PSK = {"protocol": "dtls13", "credential": "psk", "kex": "X25519MLKEM768"}


def lines(handshake, today=None, **tables):
    step = load_scenario({"handshake": handshake, "today": today or {"kex": "P-256"}} | tables)
    return settings(step, step.vary({"build": None}))


def test_a_hybrid_needs_its_own_define_and_both_parts():
    found = lines(HYBRID)
    names = "WOLFSSL_PQC_HYBRIDS", "WOLFSSL_HAVE_MLKEM", "HAVE_CURVE25519", "HAVE_ECC"
    assert {f"#define {name}" for name in names} <= set(found)
    assert "#define WOLFSSL_NO_ML_KEM_768" not in found
    assert len(found) == len(set(found))


@pytest.mark.parametrize(
    ("mutual", "role", "signs"),
    [(False, "client", False), (True, "client", True), (False, "server", True)],
)
def test_ml_dsa_only_verifies_unless_the_device_signs(mutual, role, signs):
    found = lines(
        {"kex": "ML-KEM-768", "auth": "ML-DSA-65", "mutual": mutual}, device={"role": role}
    )
    assert ("#define WOLFSSL_MLDSA_VERIFY_ONLY" not in found) == signs
    assert "#define WOLFSSL_NO_ML_DSA_65" not in found


def test_a_suite_with_sha_384_needs_that_hash():
    assert "#define WOLFSSL_SHA384" not in lines(HYBRID)
    assert "#define WOLFSSL_SHA384" in lines(HYBRID, library={"hash_B": 48})
    assert "#define WOLFSSL_SHA384" in lines({"kex": "ML-KEM-1024"}, budget={"policy": "cnsa2"})


@pytest.mark.parametrize("keeps_today", [False, True])
def test_the_image_keeps_what_its_fallback_needs(keeps_today):
    step = {"kex": "ML-KEM-768", "auth": "ML-DSA-44", "keeps_today": keeps_today}
    found = lines(step, {"auth": "RSA-2048"})
    assert ("#define NO_RSA" in found, "#define HAVE_ECC" in found) == (
        not keeps_today,
        keeps_today,
    )


@pytest.mark.parametrize("share", [False, True])
def test_the_fallback_is_offered_second(share):
    text = "\n".join(lines(HYBRID | {"fallback_kex": "P-256", "fallback_share": share}))
    assert "(int[]){WOLFSSL_X25519MLKEM768, WOLFSSL_ECC_SECP256R1}, 2" in text
    assert ("wolfSSL_UseKeyShare(ssl, WOLFSSL_ECC_SECP256R1)" in text) == share


def test_zephyr_gets_compiler_flags_for_what_no_option_sets():
    found = lines(DTLS_PSK, build={"system": "zephyr"})
    assert all(line.startswith(("CONFIG_", "# ")) for line in found)
    assert {"CONFIG_WOLFSSL_MLKEM=y", "CONFIG_WOLFSSL_PSK=y", "CONFIG_WOLFSSL_DTLS=y"} <= set(found)
    [flags] = [line for line in found if line.startswith("CONFIG_COMPILER_OPT=")]
    assert "-DWOLFSSL_PQC_HYBRIDS" in flags
    assert "-DWOLFSSL_DTLS13" in flags


def test_esp_idf_names_the_header_for_what_no_option_sets():
    found = lines(HYBRID, build={"system": "esp-idf"})
    [pointer] = [at for at, line in enumerate(found) if "user_settings.h" in line]
    assert "CONFIG_ESP_WOLFSSL_ENABLE_MLKEM=y" in found[:pointer]
    assert "#define WOLFSSL_PQC_HYBRIDS" in found[pointer:]


@pytest.mark.parametrize(
    ("system", "file", "line"),
    [
        ("header", "mbedtls_config.h", "#define MBEDTLS_SSL_IN_CONTENT_LEN 8192"),
        ("zephyr", "prj.conf", "CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN=8192"),
        ("esp-idf", "sdkconfig.defaults", "CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN=8192"),
    ],
)
def test_only_a_buffer_that_was_raised_is_listed(system, file, line):
    build = {"system": system, "record_in_B": 4096, "record_out_B": 4096}
    today = load_scenario({"handshake": {"library": "mbedtls", "kex": "P-256"}, "build": build})
    step = today.vary({"build.record_in_B": 8192})
    assert (line in settings(step, today), settings_file(step)) == (True, file)
    assert "OUT_CONTENT" not in "".join(settings(step, today))


def test_a_library_or_group_that_is_not_known_gets_no_lines():
    assert lines(HYBRID | {"library": "openssl"}) == lines({"kex": "Kyber512"}) == []


def test_a_plan_has_settings_for_each_recommended_step_and_raises_its_buffers():
    rows = plan(
        CHECKOUT / "examples/tracker.toml", {"build.record_in_B": 2048, "today.library": "wolfssl"}
    )
    assert rows[0]["settings"] == []
    [full] = [row for row in rows if row["stage"] == "full" and row["recommended"]]
    assert f"RECORD_SIZE={full['overrides']['build.record_in_B']}" in "".join(
        full["settings"]
    ).replace("SIZE ", "SIZE=")
