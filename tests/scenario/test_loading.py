import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pqbudget.dashboard.address import Address
from pqbudget.dashboard.scenario.parameters import parameters_of, scenario_of
from pqbudget.data.errors import InputError
from pqbudget.planner.scenario import Combination, load_scenario, parse_scenario, scenario_keys

METER = """
[handshake]
protocol = "KEMTLS"
kex = "mlkem768"
client_auth = "ML_KEM_512"
intermediates = ["mldsa44"]

[device]
preset = "STM32F439"
speedup = { "mldsa44" = 4 }

[network]
preset = "NB-IoT"
rtt_ms = 1200
"""


def test_defaults():
    scenario = load_scenario()
    assert scenario.combination() == Combination("tls13", "ML-KEM-768", "ML-DSA-44", "ML-DSA-44")
    assert scenario.handshake.kex == ()


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"auth": "kyber512"}, ("kemtls", "ML-KEM-768", "Kyber512", "ML-DSA-44", None)),
        (
            {"protocol": "pqtls", "auth": "p256"},
            ("tls13", "ML-KEM-768", *["ECDSA-P-256"] * 2, None),
        ),
        (
            {"protocol": "kemtls", "auth": "p256"},
            ("kemtls", "ML-KEM-768", "P-256", "ML-DSA-44", None),
        ),
        ({"auth": "falcon512", "mutual": True}, ("tls13", "ML-KEM-768", *["Falcon-512"] * 3)),
    ],
)
def test_keys_that_are_left_out_follow_the_others(keys, expected):
    assert load_scenario({"handshake": keys}).combination()[:5] == expected


def test_a_key_overrides_its_preset():
    scenario = parse_scenario(METER)
    assert scenario.handshake.mutual
    assert scenario.device.speedup == {"ML-DSA-44": 4}
    assert (scenario.network.preset, scenario.network.rtt_ms) == ("nb-iot", 1200)
    assert scenario.figure("network.rtt_ms").source == "scenario"
    assert scenario.figure("network.down_kbps")[:2] == (46, "published")
    row = next(row for row in scenario.figures() if row["key"] == "device.clock_MHz")
    assert (row["value"], row["unit"]) == (180, "MHz")
    assert "Tasopoulos" in row["source"]


def test_vary_takes_text_and_leaves_the_original_alone():
    scenario = parse_scenario(METER)
    varied = scenario.vary(
        {
            "network.rtt_ms": None,
            "network": {"loss_pct": "2.5"},
            "handshake.kex": "mlkem512, mlkem768",
            "handshake.cached": "true",
            "device.speedup.Falcon-512": "2",
        }
    )
    assert (varied.network.rtt_ms, varied.network.loss_pct) == (3000, 2.5)
    assert varied.handshake.kex == ("ML-KEM-512", "ML-KEM-768")
    assert varied.handshake.cached
    assert varied.device.speedup == {"ML-DSA-44": 4, "Falcon-512": 2}
    assert varied.battery is scenario.battery
    assert scenario.given == parse_scenario(METER).given


def test_default_presets_follow_a_change():
    scenario = load_scenario({"device": {"preset": "x86"}})
    varied = scenario.vary({"device.preset": "efm32gg11", "network.preset": "ble"})
    assert (scenario.tcp.preset, varied.tcp.preset) == ("linux", "zephyr-2")
    assert varied.radio.preset != scenario.radio.preset


def test_a_saved_scenario_loads_as_itself(tmp_path):
    scenario = parse_scenario(METER).vary({"usage.years": 5})
    (tmp_path / "saved.toml").write_text(scenario.to_toml())
    loaded = load_scenario(tmp_path / "saved.toml")
    assert loaded.figures() == scenario.figures()
    assert loaded.combination() == scenario.combination()


GRADED = """
[handshake]
kex = { value = "mlkem512", evidence = "assumed" }
[device]
preset = { value = "nrf52840", source = "Schematic" }
clock_MHz = { value = 48, evidence = "measured", source = "Bench log 7", note = "At 3.0 V." }
speedup = { mldsa44 = { value = 4, evidence = "published" } }
"""


def test_graded_values_survive_saving_and_the_dashboards_address():
    scenario = parse_scenario(GRADED).vary({"network.rtt_ms": {"value": 9, "evidence": "assumed"}})
    from_address = scenario_of(Address(None, parameters_of(scenario, "graded")))
    for again in (parse_scenario(scenario.to_toml()), parse_scenario(from_address.to_toml())):
        assert again.given == scenario.given
        assert again.figure("device.clock_MHz")[:4] == (48, "measured", "Bench log 7", "At 3.0 V.")


@pytest.mark.parametrize(
    ("path", "name"),
    [
        *(("handshake.protocol", name) for name in ("edhoc", "QUIC", "IKEv2", "TLS 1.1")),
        ("budget.policy", "ANSSI"),
        ("network.preset", "LoRaWAN"),
    ],
)
def test_a_well_known_name_is_not_taken_for_a_typing_error(path, name):
    with pytest.raises(InputError, match=r"It is not modelled\. Use one of: "):
        load_scenario({path: name})


def test_a_file_as_windows_saves_it():
    saved = METER.replace("\n", "\r\n").replace('"NB-IoT"', "“NB-IoT”").encode("utf-16")
    assert parse_scenario(saved).given == parse_scenario(METER).given


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("[network]\nrtt = 5", 2, ["'rtt'", "rtt_ms"]),
        ("[device]\n\nrtt_ms = 5", 3, ["belongs in [network]"]),
        ('kex = "x25519"', 1, ["belongs in [handshake]"]),
        ("[netwrok]\nrtt_ms = 5", 1, ["Did you mean network"]),
        ('network = "ble"', 1, ["must be a table", "preset"]),
        ("[[network]]\nrtt_ms = 5", 1, ["must be a table"]),
        ('[network]\npreset = "nbiotx"', 2, ["network.preset", "nb-iot"]),
        ('[handshake]\nlibrary = "wolfsll"', 2, ["handshake.library", "wolfssl"]),
        ('[handshake]\nkex = "ML-KEM-786"', 2, ["handshake.kex", "ML-KEM-768"]),
        ('[handshake]\nprotocol = "kemtsl"', 2, ["handshake.protocol", "kemtls"]),
        ('[handshake]\nimplementation = "small"', 2, ["implementation", "small-stack"]),
        ("[handshake]\nkex = []", 2, ["handshake.kex", "empty"]),
        ("[handshake]\nkex = 512", 2, ["handshake.kex", "quotes"]),
        ('[handshake]\nca = "ML-KEM-768"', 2, ["handshake.ca", "cannot sign", "ML-DSA-44"]),
        ('[handshake]\nkex = "ML-DSA-44"', 2, ["handshake.kex", "cannot exchange"]),
        ('[handshake]\nintermediates = ["kyber512"]', 2, ["intermediates", "cannot sign"]),
        ('[handshake]\nprotocol = "kemtls"\nauth = "falcon512"', 3, ["handshake.auth", "tls13"]),
        ('[handshake]\nprotocol = "tls12"\nauth = "kyber512"', 3, ["handshake.auth", "kemtls"]),
        ('[handshake]\nauth = "kyber512"\nclient_auth = "mldsa44"', 3, ["client_auth", "KEM"]),
        ('[handshake]\nmutual = false\nclient_auth = "mldsa44"', 3, ["mutual = true"]),
        ('[handshake]\nintermediates = ["ed25519"]\nserver_chain_B = [9, 9, 9]', 3, ["3 sizes"]),
        ("[handshake]\nserver_chain_B = [0]", 2, ["server_chain_B", "from 1"]),
        ('[handshake]\nmutual = "yes"', 2, ["handshake.mutual", "true or false"]),
        ("[network]\nrtt_ms = -1", 2, ["network.rtt_ms", "from 0"]),
        ("[network]\nrtt_ms = nan", 2, ["network.rtt_ms", "nan"]),
        ("[network]\ndown_kbps = inf", 2, ["network.down_kbps"]),
        ("[network]\nrtt_ms = true", 2, ["not a number"]),
        ('[network]\nrtt_ms = "5 ms"', 2, ["without quotes or a unit"]),
        ("[tcp]\nmss_B = 536.5", 2, ["whole number"]),
        ('[device]\nspeedup = { "ML-DSA-44" = 0 }', 2, ["speedup.ML-DSA-44", "above 0"]),
        ('[device]\nspeedup = { "ML-DSA-45" = 2 }', 2, ["device.speedup", "ML-DSA-44"]),
        ("[device]\nspeedup = 4", 2, ["device.speedup", "for each algorithm"]),
        ('[device]\ntimings = "mine.csv"', 2, ["timings_file"]),
        ('[device]\ntimings_file = "a"\ntimings_campaign = "b"', 3, ["Keep one"]),
        ("[devices.mine]\nclock_MHz = -3", 2, ["devices.mine.clock_MHz"]),
        ('[devices.mine]\nbased_on = "nrf916"', 2, ["nrf9160"]),
        ('[network]\nrtt_ms = { value = 3, evidence = "sure" }', 2, ["evidence", "measured"]),
        ("[algorithms.Mine]\nlevel = 1", 1, ["algorithms.Mine", "public_key_B"]),
        ('[algorithms.Mine]\nparts = ["x25519", "mldsa44"]', 1, ["form a hybrid"]),
        ("[algorithms.mlkem512]\nsign_cycles = 5", 1, ["sign_cycles"]),
        ('[algorithms.mlkem512]\nkind = "signature"', 1, ["kind cannot change"]),
    ],
)
def test_a_fault_is_named_with_its_line_and_remedy(tmp_path, text, line, words):
    path = tmp_path / "bad.toml"
    path.write_text(text)
    with pytest.raises(InputError) as caught:
        load_scenario(path)
    assert (caught.value.path, caught.value.line) == (str(path), line)
    assert [word for word in words if word not in str(caught.value)] == [], caught.value


def test_a_fault_in_an_override_names_no_line():
    with pytest.raises(InputError, match=r"^network\.rtt_ms cannot be -4"):
        parse_scenario(METER).vary({"network.rtt_ms": -4})


def test_a_prediction_is_of_one_combination():
    scenario = parse_scenario('[handshake]\nkex = ["mlkem512", "mlkem768"]')
    with pytest.raises(InputError, match=r"line 2: handshake\.kex.*choose"):
        scenario.combination()


def test_an_upload_cannot_name_a_file():
    for attempt in (
        lambda: parse_scenario('[device]\ntimings_file = "a.csv"'),
        lambda: parse_scenario('[devices.mine]\ntimings_file = "a.csv"'),
        lambda: parse_scenario({"energy": {"trace": "a.csv"}}),
        lambda: parse_scenario("").vary({"device.timings_file": "a.csv"}),
    ):
        with pytest.raises(InputError, match="names a file"):
            attempt()


def test_own_presets_and_algorithms():
    scenario = parse_scenario("""
        [handshake]
        auth = "dual"
        kex = "X25519MLKEM768"
        [device]
        preset = "My board"
        [devices.my-board]
        based_on = "efm32gg11"
        clock_MHz = { value = 48, evidence = "measured", source = "Bench log 7" }
        [algorithms.Dual]
        parts = ["p256", "mldsa65"]
        [algorithms.mlkem768]
        public_key_B = 1000
    """)
    assert (scenario.device.clock_MHz, scenario.device.flash_KiB) == (48, 2048)
    assert scenario.figure("device.clock_MHz")[1:3] == ("measured", "Bench log 7")
    dual = scenario.catalogue[scenario.combination().auth]
    assert (dual.name, dual.level, dual.output_B) == ("Dual", 3, 71 + 3309)
    assert scenario.catalogue["X25519MLKEM768"].public_key_B == 1032
    assert load_scenario().catalogue["ML-KEM-768"].public_key_B == 1184


def test_every_key_is_described():
    for key in scenario_keys():
        assert key.description.endswith("."), key.path
        suffix = key.name.rpartition("_")[2]
        assert key.unit or suffix not in ("B", "ms", "kbps", "pct", "KiB", "mA", "MHz"), key.path


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=6),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["value", "evidence", "x25519", ""]), inner, max_size=2)
    ),
    max_leaves=3,
)


@settings(max_examples=20)
@given(st.data())
def test_any_value_of_any_key_loads_or_is_refused(data):
    value = data.draw(VALUES)
    base, refused = load_scenario(), 0
    for key in scenario_keys():
        try:
            base.vary({key.path: value})
        except InputError as error:
            assert error.remedy
            refused += 1
    assert refused
