import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pqbudget import load_scenario, predict
from pqbudget.planner.evaluator import Evaluator

HANDSHAKES = st.sampled_from(
    [
        *({"protocol": name} for name in ("tls13", "kemtls", "kemtls-pdk", "tls12", "dtls13")),
        {"protocol": "dtls12"},
        {"protocol": "tls13", "fallback_kex": "P-256", "fallback_share": False},
    ]
)


@settings(max_examples=60)
@given(
    HANDSHAKES,
    st.booleans(),
    st.booleans(),
    st.sampled_from(["lwip", "zephyr-4", "linux", "cellular-modem"]),
    st.sampled_from(["broadband", "nb-iot-live", "lte-m-live", "ble", "thread"]),
    st.sampled_from(["client", "server"]),
)
def test_authenticated_is_when_the_client_has_checked_the_servers_finished(
    handshake, mutual, resumed, stack, network, role
):
    keys = {"tcp.preset": stack, "network.preset": network, "device.role": role}
    keys |= {"dtls.initial_rto_ms": 60_000}
    keys |= {"server.lacks": ["ML-KEM-768"]} if "fallback_kex" in handshake else {}
    scenario = load_scenario({"handshake": handshake | {"mutual": mutual}}, keys)
    evaluator, combination = Evaluator(scenario), scenario.combination()
    outcome = evaluator.session(combination, resumed).outcome
    assume(not outcome.gives_up)
    events = evaluator.timeline(combination, resumed)
    messages = [one for one in events if one.kind == "message"]
    (finished,) = (one for one in messages if (one.side, one.label) == ("server", "Finished"))
    # The client works through what has arrived without a pause, and writes nothing meanwhile.
    checked_ms = finished.end_ms
    writes_ms = [one.start_ms for one in messages if one.side == "client"]
    for work in (one for one in events if (one.kind, one.side) == ("compute", "client")):
        is_for_a_write = any(abs(work.end_ms - at_ms) < 1e-9 for at_ms in writes_ms)
        if work.start_ms <= checked_ms + 1e-6 and not (is_for_a_write and role == "server"):
            checked_ms = max(checked_ms, work.end_ms)
            if work.label == "Finished" and work.start_ms >= finished.end_ms - 1e-6:
                break
    assert outcome.connect_ms + outcome.authenticated_ms == pytest.approx(checked_ms)


def test_a_mutual_client_has_authenticated_the_server_before_its_own_upload():
    keys = {"device": {"core": "Cortex-M33", "clock_MHz": 128}, "network.preset": "nb-iot-live"}
    pqtls, kemtls = (
        predict({"handshake": {"protocol": name, "mutual": True}} | keys)
        for name in ("tls13", "kemtls")
    )
    server_only = predict({"handshake": {"protocol": "tls13"}} | keys)
    assert pqtls["authenticated_ms"] == pytest.approx(4180, rel=0.05)
    assert pqtls["authenticated_ms"] == pytest.approx(server_only["authenticated_ms"], rel=0.01)
    assert pqtls["authenticated_ms"] < kemtls["authenticated_ms"] < 2 * pqtls["ready_ms"]
