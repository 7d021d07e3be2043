"""A captured handshake's ladder and values, on real recordings."""

import pytest
from support.captures import path_of

import pqbudget
from pqbudget.analysis.tables.captures import captured_handshakes
from pqbudget.analysis.tables.trace import error_line
from pqbudget.presentation.views.captured import captured_handshake
from pqbudget.presentation.views.ladder import ladder_plot


def last_of(name):
    store = pqbudget.open_store()
    pqbudget.ingest_paths([path_of(name)], store, "field")
    run = captured_handshakes(store, "field")[-1]
    return run, captured_handshake(store, run)


@pytest.mark.parametrize(
    "name",
    ["tls13-mldsa44-mutual-server-side", "tls13-mldsa65-ipv6-one-loss", "dtls13-psk-mlkem512-cid"],
)
def test_the_ladder_holds_the_handshakes_bytes_and_no_answer_precedes_its_question(name):
    run, found = last_of(name)
    captured, predicted = found.ladders
    for side, metric in (("client", "bytes_send"), ("server", "bytes_received")):
        messages = [one for flight in captured.flights for one in flight if one.side == side]
        assert sum(one.size_B for one in messages) == pytest.approx(run[metric], rel=0.03)
    for question, answer in zip(captured.flights, captured.flights[1:], strict=False):
        assert answer[0].start_ms >= question[0].end_ms - 1
    assert len(predicted.flights) == len(captured.flights)


@pytest.mark.parametrize("name", ["tls13-resumed", "tls10-rsa"])
def test_what_no_model_covers_is_drawn_alone_and_says_why(name):
    _, found = last_of(name)
    assert [ladder.name for ladder in found.ladders] == ["Captured"]
    assert "There is no prediction" in found.answer[-1]
    assert "ClientHello" in ladder_plot(found.ladders).layout.annotations[0].text
    assert not any(row["predicted"] for row in found.values)


def test_a_stalled_handshake_says_who_stopped_in_its_headline():
    _, found = last_of("stalled_slow_device_dtls13")
    assert "failed: the client never answered" in found.answer[0]


def test_the_prediction_beside_a_slow_server_agrees_with_the_capture(shared):
    store = pqbudget.open_store()
    pqbudget.ingest_paths([shared / "samples/pcap/illustrated_tls13.pcap"], store, "field")
    time = captured_handshake(store, captured_handshakes(store, "field")[0]).values[0]
    assert time["predicted"] == pytest.approx(time["value"], rel=0.1)


def test_a_failed_handshake_leads_to_its_alert():
    run, found = last_of("failed-no-group")
    assert [flight[0].side for flight in found.ladders[0].flights] == ["client", "server"]
    hello, alert = (flight[0] for flight in found.ladders[0].flights)
    assert 0 <= alert.start_ms - hello.end_ms < 1
    number = error_line(pqbudget.open_store(), run["file_id"], run["line"])
    assert "alert" in next(one for one in found.packets if one["line"] == number)["label"].lower()
