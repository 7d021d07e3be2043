import pytest
from support.logs import HARNESS_SAVED as SAVED
from support.logs import values

from pqbudget.data.errors import InputError
from pqbudget.data.text import decode_text
from pqbudget.ingest import serial_log
from pqbudget.ingest.detect import read_bytes
from pqbudget.ingest.records import RunLabels

BOOT = "*** Booting Zephyr OS build v2.6.0 ***\n"
FINISH = "[benchmark_cmd]finish_success:y\n"


def on_port(cycles=7, finish=FINISH):
    return f"[benchmark]bytes_send:1050\n[benchmark] cycles_connect : {cycles}\n{finish}"


def runs_of(text, name="board.log"):
    assert serial_log.recognises(text, name)
    return serial_log.read(text, name).runs


def test_values_keep_their_lines_and_all_their_bits():
    (run,) = runs_of(BOOT + "debug: 1\n" + on_port(2**33 + 5))
    assert (run.status, run.line) == ("ok", 3)
    assert run.measurements[1] == ("cycles_connect", 2**33 + 5, "8589934597", 4)


def test_unknown_metrics_and_colons_are_kept():
    (run,) = runs_of(
        "[benchmark]peer:fe80::1\n[benchmark]retries:0x10\n[benchmark_cmd]error:tls: -308\n"
        "[benchmark_error]no route\n[benchmark_cmd]finish_success:n\n"
    )
    assert run.measurements == [("peer", None, "fe80::1", 1), ("retries", 16, "0x10", 2)]
    assert (run.status, run.note) == ("failed", "tls: -308; no route")


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        (on_port() * 2, ["ok", "ok"]),
        (on_port() + on_port(finish=""), ["ok", "cut-off"]),
        (on_port(finish="") + on_port(), ["reset", "ok"]),
        (BOOT + "[benchmark]peak_mem:1\n" + BOOT + on_port(), ["reset", "ok"]),
        ("[benchmark]cycles_co" + BOOT + on_port(), ["reset", "ok"]),
        ((BOOT + on_port()) * 2 + BOOT, ["ok", "ok"]),
        ("[benchmark]cycles_connect:", ["cut-off"]),
        (on_port(finish="[benchmark_cmd]finish_success:"), ["cut-off"]),
        (on_port().replace("\n", ""), ["ok"]),
        (SAVED + SAVED.replace(",y", ",n") + "bytes_send,10", ["ok", "failed", "cut-off"]),
        ("bytes_send,1\n" + SAVED, ["reset", "ok"]),
        ("CMD_finish_success,n\ncycles_connect,5\n", ["failed", "cut-off"]),
        (SAVED + "cycles_connect_1mbit_60msdelay,9\n", ["ok"]),
    ],
)
def test_every_run_is_kept_with_its_status(text, statuses):
    assert [run.status for run in runs_of(text)] == statuses


def test_an_empty_file_is_a_cut_off_run_and_other_text_is_refused():
    assert [run.status for run in serial_log.read("\n", "a.txt").runs] == ["cut-off"]
    with pytest.raises(InputError, match=r"a\.txt, line 2: 'hello, world' is no line"):
        serial_log.read("\nhello, world\n", "a.txt")


def test_line_noise_is_named_but_does_not_fail_a_run():
    reading = read_bytes(("[benchmark]\ufffd~\n" + on_port("72\ufffd")).encode(), "a")
    assert [(run.status, values(run)["cycles_connect"]) for run in reading.runs] == [("ok", 72)]
    assert [warning[:6] for warning in reading.warnings] == ["line 1", "line 3"]
    with pytest.raises(InputError, match=r"line 1: 'peak_mem 9' is not NAME:VALUE"):
        serial_log.read("[benchmark]peak_mem 9\n" + on_port(), "a")


def test_a_log_that_starts_in_mid_run_is_reported():
    (warning,) = serial_log.read(on_port()[9:] + on_port(), "a").warnings
    assert warning.startswith("line 2: the log starts in mid-run")


def test_a_boot_without_a_result_is_reported():
    assert serial_log.read(BOOT + BOOT + on_port(), "a").warnings == [
        "line 1: the board started, then reset with no result"
    ]


@pytest.mark.parametrize(
    "text",
    [
        "elf_text_size,9\n" + SAVED,
        SAVED + "elf_text_size,9\n",
        "elf_text_size,9\nbytes_send,1\n" + SAVED,
        "[benchmark]elf_text_size:9\n" + BOOT + on_port(),
        on_port(finish="[benchmark]elf_text_size:8\n")
        + BOOT
        + "[benchmark]elf_text_size:9\n"
        + on_port(),
    ],
)
def test_sizes_land_on_the_run_that_finished(text):
    *earlier, last = runs_of(text)
    assert [run.status for run in earlier] in ([], ["reset"])
    assert (last.status, values(last)["elf_text_size"]) == ("ok", 9)


@pytest.mark.parametrize("value", ["12x4", "", "nan", "1e999", "1e30", "-5", "12\ufffd4", "1 2"])
def test_a_malformed_value_is_named_with_its_line(value):
    for text in (on_port(value), SAVED.replace("8589934597", value)):
        with pytest.raises(InputError, match=r"a\.txt, line 2: the value .* of 'cycles_connect'"):
            serial_log.read(text, "a.txt")


def test_a_malformed_value_spoils_only_its_own_run():
    reading = serial_log.read(on_port() + on_port("1?3") + on_port(), "a")
    assert [run.status for run in reading.runs] == ["ok", "failed", "ok"]
    assert reading.warnings[0] == "line 5: the value '1?3' of 'cycles_connect' is not a number"


def test_lines_name_the_combination_before_the_path_does():
    first = "[benchmark]protocol:PQTLS\n[benchmark]auth:falcon512\n[benchmark]client_auth:mldsa44\n"
    text = first + on_port() * 2 + "[benchmark_cmd]auth:dilithium2\n[benchmark]run:8\n" + on_port()
    runs = runs_of(text, "network=NB-IoT/x_protocol=kemtls_kex=kyber512.log")
    mutual = RunLabels("tls13", "Kyber512", "Falcon-512", "ML-DSA-44", None, "nb-iot")
    assert [(run.combination, run.run) for run in runs] == [
        (mutual, None),
        (mutual, None),
        (mutual._replace(auth="Dilithium2", client_auth=None), 8),
    ]
    assert list(values(runs[0])) == ["bytes_send", "cycles_connect"]


@pytest.mark.parametrize(
    "raw",
    [
        SAVED.replace("\n", "\r\n").encode("utf-16"),
        SAVED.replace(",", ";").encode("utf-8-sig"),
        SAVED.replace(",", "\t").encode(),
        ("Run of Monday,,\n\nname,value,\n" + SAVED.replace("\n", ",\n")).encode(),
        b'"bytes_send","1,050"\n"cycles_connect","8,589,934,597"\n"CMD_finish_success","y"',
        b"\xff\x00\xfe" + SAVED.replace(",", " , ").encode(),
    ],
)
def test_a_saved_file_reads_the_same_after_an_editor_or_spreadsheet(raw):
    (run,) = runs_of(decode_text(raw))
    assert (run.status, values(run)) == ("ok", {"bytes_send": 1050, "cycles_connect": 8589934597})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bytes_sent", {"bytes_send": 1400}),
        ("rx_bytes", {"bytes_received": 1400}),
        ("peak_heap_B", {"peak_mem": 1400}),
        ("handshake_cycles", {"cycles_connect": 1400}),
        ("Handshake time (s)", {"handshake_ms": 1_400_000}),
        ("handshake_us", {"handshake_ms": pytest.approx(1.4)}),
    ],
)
def test_logs_and_tables_share_their_aliases(name, expected):
    for text in (
        f"[benchmark]{name}:1400\n{FINISH}",
        f"{name},1400\nCMD_finish_success,y\n",
        f"run,{name}\n1,1400\n",
    ):
        assert [values(run) for run in read_bytes(text.encode(), "a").runs] == [expected]
        with pytest.raises(InputError, match="a number"):
            read_bytes(text.replace("1400", "14?0").encode(), "a")


def test_an_alias_beside_its_standard_name_is_no_repeat():
    (run,) = runs_of("[benchmark]bytes_sent:9\n[benchmark]Signature:64\n" + on_port())
    assert values(run) == {
        "bytes_sent": 9,
        "Signature": 64,
        "bytes_send": 1050,
        "cycles_connect": 7,
    }
    cut = runs_of("bytes_sent,1\nCMD_finish_success,y\nbytes_sent,2\n")
    assert [(run.status, values(run)["bytes_send"]) for run in cut] == [("ok", 1), ("cut-off", 2)]
