import pytest

from pqbudget import load_scenario, predict, validate
from pqbudget.planner.network import link_of

PSK = {"protocol": "dtls13", "credential": "psk", "kex": "ML-KEM-768"}


def test_a_datagram_on_thread_takes_whole_fragments():
    scenario = load_scenario({"handshake": PSK, "network.preset": "thread"})
    link = link_of(scenario)
    assert [link.in_frames_B(size_B) // 96 for size_B in (60, 120, 121, 1280)] == [1, 1, 2, 14]
    whole, fluid = predict(scenario), predict(scenario, {"network.frame_B": 0})
    assert fluid["ready_ms"] < whole["ready_ms"] < 1.3 * fluid["ready_ms"]
    assert scenario.radio.preset == "nrf52840-thread" and whole["handshake_mJ"]


def test_the_handshakes_over_thread_are_scored():
    errors_pct = {row["metric"]: row["median_error_pct"] for row in validate("nrf52840-thread")}
    assert errors_pct["duration_mean_ms"] < 40 and errors_pct["energy_mean_mJ"] < 40


@pytest.mark.parametrize(("network", "modem_uA"), [("lte-m", 18), ("nb-iot", 37)])
def test_the_sim_stays_on_in_edrx(network, modem_uA):
    figure = load_scenario({"network.preset": network}).figure("radio.edrx_uA")
    assert figure.range == (modem_uA + 25, modem_uA + 60)
    assert figure.range[0] < figure.value < figure.range[1]


@pytest.mark.parametrize(("protocol", "added_B"), [("tls13", 76), ("tls12", 0), ("dtls13", 0)])
def test_mbed_tls_has_middlebox_mode_on(protocol, added_B):
    handshake = {"protocol": protocol, "kex": "P-256", "auth": "ECDSA-P-256", "library": "mbedtls"}
    on, off = (
        predict({"handshake": handshake}, {"library.middlebox_mode": mode})
        for mode in (None, False)
    )
    assert on["up_B"] + on["down_B"] - off["up_B"] - off["down_B"] == added_B


def test_wolfssls_ticket_does_not_hold_a_post_quantum_certificate():
    handshake = {"protocol": "dtls13", "auth": "ML-DSA-44", "mutual": True}
    meter = load_scenario({"handshake": handshake, "usage.full_handshake_every": 10})
    usual_MB = predict(meter)["data_MB"]
    assert predict(meter, {"server.preset": "wolfssl"})["data_MB"] == usual_MB
    assert predict(meter, {"library.ticket_holds_certificate": True})["data_MB"] > 2 * usual_MB
