"""A value that may be something else is never read in silence."""

import pytest
from support.logs import values

from pqbudget.data.errors import InputError
from pqbudget.ingest.detect import read_bytes

FORMS = {
    "port": "[benchmark]peak_mem:1\n[benchmark]handshake_ms:{}\n[benchmark_cmd]finish_success:y\n",
    "saved": "peak_mem,1\nhandshake_ms,{}\nCMD_finish_success,y\n",
    "table": "run,handshake_ms\n1,{}\n",
}


def read(text):
    return read_bytes(text.encode(), "a")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "value", ["72\x0000", "\x002000", "7\x1100", "7\x13\x130", "7\0.5", "\0.5"]
)
def test_an_invisible_byte_in_a_value_is_malformed(form, value):
    with pytest.raises(InputError, match=r"line 2: the value .* of 'handshake_ms'"):
        read(FORMS[form].format(value))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("stray", ["\0", "\x11", "\x18", "\ufffd"])
def test_a_stray_byte_after_a_value_gets_a_warning(form, stray):
    reading = read(FORMS[form].format(f"720{stray}") + f"# debug 1{stray}\n")
    assert values(reading.runs[0])["handshake_ms"] == 720
    assert [warning[:20] for warning in reading.warnings] == ["line 2: a stray byte"]


@pytest.mark.parametrize("form", FORMS)
def test_invisible_bytes_away_from_values_change_nothing(form):
    clean = FORMS[form].format(720)
    assert read(clean.replace("\n", "\n\0").replace("shake", "sh\x13\x11ake")) == read(clean)


@pytest.mark.parametrize(
    "text",
    [
        'kex,handshake_s\nx25519,"1,234"\nx25519,"1,301"\n',
        "kex;handshake_s\nx25519;1,234\n",
        'kex,handshake_ms\nx25519,"1,234 s"\n',
        'handshake_s,bytes_sent\n"1,234","1,000"\n',
        'peak_mem,1\nhandshake_ms,"1,234"\nCMD_finish_success,y\n',
        'time_s,current_mA\n0,"1,234"\n1,"1,301"\n',
    ],
)
def test_a_comma_that_nothing_explains_is_refused(text):
    with pytest.raises(InputError, match="line 2: '1,234' is ambiguous"):
        read(text)


@pytest.mark.parametrize(("sent", "handshake_ms"), [('"1,384"', 1234), ("1.384", 1.234)])
def test_a_count_shows_how_thousands_are_grouped(sent, handshake_ms):
    (run,) = read(f'handshake_ms,bytes_sent\n"1,234",{sent}\n').runs
    assert values(run) == {"handshake_ms": handshake_ms, "bytes_send": 1384}


def test_a_boards_doubtful_comma_gets_a_warning():
    reading = read(FORMS["port"].format("1,234").replace("mem:1", "mem:1,024"))
    assert values(reading.runs[0]) == {"peak_mem": 1024, "handshake_ms": 1234}
    assert reading.warnings == ["line 2: the comma in '1,234' is taken to group thousands"]
