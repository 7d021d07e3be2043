"""A scenario from a build's configuration and from certificates."""

import datetime
import shutil
import tomllib
import zipfile
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from support import CHECKOUT
from support.captures import path_of

from pqbudget import InputError, ingest_paths, load_scenario, open_store, plan, predict
from pqbudget.dashboard.address import Address
from pqbudget.dashboard.scenario.files import with_files
from pqbudget.dashboard.scenario.parameters import parameters_of, scenario_of
from pqbudget.ingest.inspection import inspect_paths
from pqbudget.presentation.views.calibration import calibrate

PASSWORD = "hunter2-Xq7"
SDKCONFIG = f"""#
# Automatically generated file. DO NOT EDIT.
#
CONFIG_SOC_ECC_SUPPORTED=y
CONFIG_IDF_TARGET="esp32"
CONFIG_BOOTLOADER_COMPILER_OPTIMIZATION_SIZE=y
CONFIG_COMPILER_OPTIMIZATION_DEBUG=y
# CONFIG_COMPILER_OPTIMIZATION_PERF is not set
CONFIG_EXAMPLE_WIFI_PASSWORD="{PASSWORD}"
CONFIG_ESP_TLS_USING_MBEDTLS=y
CONFIG_ESP_DEFAULT_CPU_FREQ_MHZ_160=y
CONFIG_ESP_DEFAULT_CPU_FREQ_MHZ=160
CONFIG_LWIP_TCP_MSS=1440
CONFIG_LWIP_TCP_WND_DEFAULT=5744
CONFIG_MBEDTLS_ASYMMETRIC_CONTENT_LEN=y
CONFIG_MBEDTLS_SSL_IN_CONTENT_LEN=16384
CONFIG_MBEDTLS_SSL_OUT_CONTENT_LEN=4096
CONFIG_MBEDTLS_HARDWARE_MPI=y
# CONFIG_MBEDTLS_SSL_PROTO_TLS1_3=y
CONFIG_MBEDTLS_SSL_PROTO_TLS1_2=y
"""
PRJ_CONF = f"""CONFIG_WIFI_CREDENTIALS_STATIC_PASSWORD="{PASSWORD}"
CONFIG_SIZE_OPTIMIZATIONS=y
CONFIG_MBEDTLS=y
CONFIG_MBEDTLS_HEAP_SIZE="30000"
CONFIG_MBEDTLS_SSL_MAX_CONTENT_LEN=1500
CONFIG_NET_SOCKETS_TLS_SET_MAX_FRAGMENT_LENGTH=y
CONFIG_NET_BUF_RX_COUNT=16
CONFIG_NET_BUF_DATA_SIZE=256
CONFIG_SYS_CLOCK_HW_CYCLES_PER_SEC=32768
"""
USER_SETTINGS = f"""#include "/etc/hostname"
#define WIFI_PASSWORD "{PASSWORD}"
#if 0
  #define USE_FAST_MATH
  #error "{PASSWORD}"
#elif defined(WIFI_PASSWORD) && !__has_include(<x.h>)
  #define WOLFSSL_HAVE_SP_ECC
#else
  #define WOLFSSL_SP_ARM_CORTEX_M_ASM
#endif
/* #define CURVED25519_SMALL */
#define\N{NO-BREAK SPACE}HAVE_CURVE25519
#define GCM_SMALL
#undef GCM_SMALL
#define HAVE_AESGCM
#define WOLFSSL_TLS13
#define WOLFSSL_NO_TLS12_RENEGOTIATION
#ifdef CONFIG_IDF_TARGET_ESP32
  #define WOLFSSL_ESP32
#endif
"""


def written(folder, **files):
    paths = [folder / name.replace("__", ".") for name in files]
    for path, content in zip(paths, files.values(), strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return paths


def values(paths, scenario=None):
    return {row["key"]: row["value"] for row in calibrate(paths, scenario=scenario).rows}


def test_sdkconfig_gives_each_value_with_its_line(tmp_path):
    result = calibrate(written(tmp_path, sdkconfig=SDKCONFIG))
    assert {row["key"]: (row["value"], row["source"]) for row in result.rows}.items() >= {
        "device.preset": ("esp32", "sdkconfig, line 5"),
        "device.clock_MHz": (160, "sdkconfig, line 12"),
        "today.library": ("mbedtls", "sdkconfig, line 10"),
        "today.protocol": ("tls12", "sdkconfig, line 20"),
        "build.optimisation": ("debug", "sdkconfig, line 7"),
        "build.bignum": ("accelerator", "sdkconfig, line 18"),
        "build.record_out_B": (4096, "sdkconfig, line 17"),
        "tcp.receive_window_B": (5744, "sdkconfig, line 14"),
    }.items()
    assert load_scenario(tomllib.loads(result.scenario_text)).build.system == "esp-idf"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_under_another_name_reads_alike(tmp_path, encoding):
    saved = written(tmp_path, build__txt=SDKCONFIG.replace("\n", "\r\n").encode(encoding))
    assert values(saved) == values(written(tmp_path, sdkconfig=SDKCONFIG))


def test_an_older_zephyr_names_the_chip_with_its_package_and_may_tick_slowly(tmp_path):
    lines = ['SOC="nRF9160_SICA"', "SOC_NRF9160=y", "CPU_CORTEX_M33=y", "CORTEX_M_SYSTICK=y"]
    lines += ["SYS_CLOCK_HW_CYCLES_PER_SEC=32768"]
    (tmp_path / ".config").write_text("".join(f"CONFIG_{line}\n" for line in lines))
    result = calibrate(tmp_path / ".config")
    assert (result.scenario.device.preset, result.scenario.device.clock_MHz) == ("nrf9160", 64)
    assert not result.warnings


def test_a_later_overlay_wins_and_an_absent_symbol_is_unknown(tmp_path):
    overlay = "CONFIG_DEBUG_OPTIMIZATIONS=y\nCONFIG_MBEDTLS_HEAP_SIZE=0x14000  # 80 KiB\n"
    paths = written(tmp_path, prj__conf=PRJ_CONF, debug__conf=overlay)
    assert (
        values(paths)
        == values(tmp_path)
        == {
            "build.system": "zephyr",
            "today.library": "mbedtls",
            "build.optimisation": "debug",
            "build.record_in_B": 1500,
            "build.record_out_B": 1500,
            "build.max_fragment_B": 1024,
            "build.heap_B": 81920,
            "tcp.receive_window_B": 1365,
        }
    )
    assert values(paths[::-1])["build.heap_B"] == 30000


@pytest.mark.parametrize(
    ("more", "library"),
    [("", "nrf91-modem"), ("CONFIG_NET_SOCKETS_TLS_PRIORITY=35\n", "mbedtls")],
)
def test_the_lower_priority_does_tls(tmp_path, more, library):
    found = values(written(tmp_path, prj__conf=f"{PRJ_CONF}CONFIG_NRF_MODEM_LIB=y\n{more}"))
    assert found["today.library"] == library
    assert ("build.heap_B" in found) == (library == "mbedtls")


def test_a_headers_conditionals_are_evaluated(tmp_path):
    (header,) = written(tmp_path, user_settings__h=USER_SETTINGS)
    found = values(header)
    assert [found[f"build.{key}"] for key in ("bignum", "curve25519", "symmetric")] == ["c"] * 3
    assert (found["today.library"], found["today.protocol"]) == ("wolfssl", "tls13")
    sdkconfig = written(tmp_path, sdkconfig=SDKCONFIG + "CONFIG_IDF_TARGET_ESP32=y\n")
    found = values([header, *sdkconfig])
    assert (found["today.library"], found["build.symmetric"]) == ("wolfssl", "accelerator")
    assert "build.record_in_B" not in found


def test_mbed_tlss_header_gives_sizes_and_defaults(tmp_path):
    text = """#define MBEDTLS_SSL_TLS_C\n#define MBEDTLS_ECP_C\n#define MBEDTLS_SSL_PROTO_TLS1_2
        //#define MBEDTLS_SSL_IN_CONTENT_LEN 2048\n#define KIB 1024
        #define MBEDTLS_SSL_OUT_CONTENT_LEN (4 * KIB) /* bytes */"""
    found = values(written(tmp_path, mbedtls_config__h=text))
    assert (found["build.record_in_B"], found["build.record_out_B"]) == (16384, 4096)
    assert found["build.bignum"] == "generic"


def test_a_broken_header_names_its_line_and_quotes_nothing(tmp_path, capsys):
    paths = written(tmp_path, user_settings__h=f'#define HAVE_ECC\n#if "{PASSWORD}" +\n')
    with pytest.raises(InputError, match=r"user_settings\.h, line 2") as error:
        calibrate(paths)
    assert PASSWORD not in str(error.value) + "".join(capsys.readouterr())


def test_a_likely_value_never_replaces_a_stated_one(tmp_path):
    paths = written(tmp_path, user_settings__h=USER_SETTINGS)
    assert calibrate(paths, scenario={"today": {"protocol": "tls12"}}).scenario.today.protocol == (
        "tls12",
    )


@pytest.mark.parametrize(
    ("text", "bootloader", "signature"),
    [
        (
            "SB_CONFIG_BOOTLOADER_MCUBOOT=y\nSB_CONFIG_BOOT_SIGNATURE_TYPE_ED25519=y",
            "mcuboot",
            "Ed25519",
        ),
        (
            "CONFIG_BOOT_SIGNATURE_TYPE_RSA=y\nCONFIG_BOOT_SIGNATURE_TYPE_RSA_LEN=3072",
            "mcuboot",
            "RSA-3072",
        ),
        (
            SDKCONFIG + "CONFIG_SECURE_BOOT=y\nCONFIG_SECURE_SIGNED_APPS_RSA_SCHEME=y",
            "esp-secure-boot",
            "RSA-3072",
        ),
        (
            "ARCH?=ARM\nSIGN?=LMS\nLMS_LEVELS=1\nLMS_HEIGHT=10\nLMS_WINTERNITZ=8",
            "wolfboot",
            "LMS_SHA256_H10_W8",
        ),
        (
            "SIGN=ML_DSA\nML_DSA_LEVEL=3\nSIGN_SECONDARY=ECC384",
            "wolfboot",
            ["ML-DSA-65", "ECDSA-P-384"],
        ),
    ],
)
def test_the_bootloader_and_its_signature(tmp_path, text, bootloader, signature):
    found = values(written(tmp_path, __config=text))
    assert (found["update.bootloader"], found["update.signature"]) == (bootloader, signature)


def test_mcuboots_own_header_gives_its_signature(tmp_path):
    header = tmp_path / "mcuboot_config.h"
    header.write_text("#define MCUBOOT_SIGN_RSA\n#define MCUBOOT_SIGN_RSA_LEN 3072\n")
    update = calibrate(header).scenario.update
    assert (update.bootloader, update.signature) == ("mcuboot", ("RSA-3072",))


def test_the_bootloaders_build_is_not_the_applications(tmp_path):
    mcuboot = "CONFIG_BOOT_SIGNATURE_TYPE_ECDSA_P256=y\nCONFIG_MBEDTLS_HEAP_SIZE=4096\n"
    found = values(written(tmp_path, prj__conf=PRJ_CONF, mcuboot__conf=mcuboot))
    assert (found["build.heap_B"], found["update.signature"]) == (30000, "ECDSA-P-256")


def test_a_configuration_and_a_capture_add_up(tmp_path):
    result = calibrate([*written(tmp_path, sdkconfig=SDKCONFIG), path_of("tls12-mutual")])
    scenario = result.scenario
    assert (scenario.device.preset, scenario.today.library) == ("esp32", "mbedtls")
    assert (scenario.today.kex, scenario.today.mutual) == (("X25519",), True)
    assert scenario.tcp.receive_window_B == 5744
    today = plan(load_scenario(tomllib.loads(result.scenario_text)))[0]
    assert (today["up_B"], today["down_B"]) == (725, 1786)
    assert scenario.network.rtt_ms == pytest.approx(200, rel=0.05)


def issued(name, key, issuer=None, is_ca=False, usage=None):
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    issuer_name, issuer_key = (issuer[0].subject, issuer[1]) if issuer else (subject, key)
    start = datetime.datetime(2026, 1, 1)
    builder = x509.CertificateBuilder(issuer_name, subject, key.public_key(), 1, start, start)
    builder = builder.add_extension(x509.BasicConstraints(is_ca, None), critical=True)
    if usage:
        builder = builder.add_extension(x509.ExtendedKeyUsage([usage]), critical=False)
    return builder.sign(issuer_key, hashes.SHA256()), key


@pytest.fixture(scope="module")
def pki():
    root = issued("Root", rsa.generate_private_key(65537, 2048), is_ca=True)
    middle = issued("Middle", ec.generate_private_key(ec.SECP384R1()), root, is_ca=True)
    usages = x509.ExtendedKeyUsageOID
    leaves = [
        issued(name, ec.generate_private_key(ec.SECP256R1()), issuer, usage=usage)
        for name, issuer, usage in (
            ("a", middle, usages.SERVER_AUTH),
            ("b", root, usages.CLIENT_AUTH),
        )
    ]
    return dict(zip(("root", "middle", "server", "client"), (root, middle, *leaves), strict=True))


def encoded(pki, *names, encoding=serialization.Encoding.PEM):
    return b"".join(pki[name][0].public_bytes(encoding) for name in names)


def private_key(pki, encoding=serialization.Encoding.PEM):
    form = serialization.PrivateFormat.PKCS8
    return pki["client"][1].private_bytes(encoding, form, serialization.NoEncryption())


def test_certificates_give_both_chains_in_any_order_and_form(tmp_path, pki):
    der = {name: encoded(pki, name, encoding=serialization.Encoding.DER) for name in pki}
    chain = encoded(pki, "middle", "root", "server")
    result = calibrate(written(tmp_path, a__pem=chain, b__bin=der["client"]))
    today = result.scenario.today
    assert (today.auth, today.intermediates, today.ca) == (
        ("ECDSA-P-256",),
        ("ECDSA-P-384",),
        ("RSA-2048",),
    )
    assert today.server_chain_B == (len(der["server"]), len(der["middle"]))
    assert (today.mutual, today.client_chain_B) == (True, (len(der["client"]),))
    assert 100 < result.scenario.library.certificate_overhead_B < 250


def test_an_absent_root_follows_from_its_signature_and_a_lone_root_is_the_ca(tmp_path, pki):
    assert (
        values(written(tmp_path, a__crt=encoded(pki, "server", "middle")))["today.ca"] == "RSA-2048"
    )
    in_c = "".join(f'"{line}\\n" \\\n' for line in encoded(pki, "root").decode().splitlines())
    assert values(written(tmp_path, root__h=f"#define ROOT \\\n{in_c}\n")) == {
        "today.ca": "RSA-2048"
    }


def test_a_damaged_certificate_names_its_line(tmp_path, pki):
    lines = encoded(pki, "root").splitlines(keepends=True)
    with pytest.raises(InputError, match=r"a\.pem, line 2: this certificate is damaged"):
        calibrate(written(tmp_path, a__pem=b"\n" + b"".join(lines[:3] + lines[5:])))


@pytest.fixture
def secrets(tmp_path, pki):
    """A project's files, and the texts in them that must go nowhere."""
    folder, key = tmp_path / "project", private_key(pki)
    folder.mkdir()
    paths = written(
        folder,
        sdkconfig=SDKCONFIG,
        renamed__txt=SDKCONFIG + "CONFIG_handshake_ms=5\n",
        prj__conf=PRJ_CONF + f'CONFIG_SOC="{PASSWORD}"\nCONFIG_MQTT_KEEPALIVE={PASSWORD}\n',
        user_settings__h=USER_SETTINGS,
        device__pem=encoded(pki, "client") + key,
        key__txt=key,
        key__bin=private_key(pki, serialization.Encoding.DER),
    )
    with zipfile.ZipFile(tmp_path / "project.zip", "w") as archive:
        for path in paths:
            archive.write(path, path.name)
    return paths, [PASSWORD, key.decode().splitlines()[2], str(tmp_path)]


def test_no_secret_reaches_a_scenario_or_a_terminal(cli, tmp_path, secrets):
    paths, hidden = secrets
    names = [str(path.relative_to(tmp_path)) for path in paths]
    runs = [
        cli("calibrate", *names, "project.zip", path_of("tls12-ecdsa"), "--out", "new.toml"),
        cli("check", "new.toml", *names, "--set", "budget.handshake_s=5", status=None),
    ]
    shown = "".join(run.stdout + run.stderr for run in runs)
    assert not [text for text in hidden[:2] if text in shown]
    assert not [text for text in hidden if text in (tmp_path / "new.toml").read_text()]


def test_no_secret_reaches_the_store_or_inspect(tmp_path, secrets):
    paths, hidden = secrets
    shutil.copy(path_of("tls12-ecdsa"), tmp_path / "project/board.pcap")
    given = [*paths, tmp_path / "project", tmp_path / "project.zip"]
    summary = ingest_paths(given, tmp_path / "kept", "all")
    outcomes = list(inspect_paths(given))
    assert all(isinstance(one, InputError) for name, one in outcomes if "board" not in name)
    assert not [text for text in hidden[:2] if text in repr((summary, outcomes))]
    stored = {
        row["file"]
        for row in open_store(tmp_path / "kept").rows(
            "SELECT file FROM files WHERE campaign = 'all'"
        )
    }
    assert {Path(name).name for name in stored} == {"board.pcap"}


def test_the_dashboard_adds_files_as_the_command_does_and_shows_no_secret(secrets):
    paths, hidden = secrets
    product = Address(open_store(), parameters_of(load_scenario({"budget": {"ram_KiB": 40}}), "x"))
    address, lines = with_files(product, paths)
    expected = predict(calibrate(paths, scenario=scenario_of(product)).scenario)
    assert predict(scenario_of(address))["ready_ms"] == expected["ready_ms"]
    assert not [text for text in hidden if text in repr((address.search, lines))]


def test_a_self_signed_host_is_a_server_and_a_lone_leaf_keeps_the_stated_chain(tmp_path, pki):
    own = {"own": issued("localhost", pki["server"][1], is_ca=True)}
    assert values(written(tmp_path, a__pem=encoded(own, "own")))["today.auth"] == "ECDSA-P-256"
    stated = {"today": {"intermediates": ["ECDSA-P-384"]}}
    today = calibrate(
        written(tmp_path, b__pem=encoded(pki, "server")), scenario=stated
    ).scenario.today
    assert (today.intermediates, len(today.server_chain_B)) == (("ECDSA-P-384",), 1)


def test_a_capture_settles_what_the_settings_only_suggest(cli):
    files = [CHECKOUT / "examples" / name for name in ("user_settings.h", "meter.pcapng")]
    assert "today.protocol" in cli("calibrate", files[0], "--out", "alone.toml").stderr
    assert "today.protocol" not in cli("calibrate", *files, "--out", "both.toml").stderr


def test_todays_short_tag_does_not_pass_to_dtls_13(cli, tmp_path):
    cli("calibrate", CHECKOUT / "examples" / "meter.pcapng", "--out", "meter.toml")
    scenario = load_scenario(tmp_path / "meter.toml")
    assert (scenario.today.tag_B, scenario.handshake.tag_B) == (8, 16)


def test_a_symbol_that_is_not_set_reads_alike_with_no_break_spaces(tmp_path):
    off = SDKCONFIG.replace(
        "CONFIG_MBEDTLS_HARDWARE_MPI=y", "# CONFIG_MBEDTLS_HARDWARE_MPI is not set"
    )
    pasted = off.replace("MPI is not set", "MPI\N{NO-BREAK SPACE}is not set")
    clean = values(written(tmp_path, sdkconfig=off))
    assert clean != values(written(tmp_path, sdkconfig=SDKCONFIG))
    assert clean == values(written(tmp_path, sdkconfig=pasted))
