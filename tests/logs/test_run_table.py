import pytest
from support.logs import RUNS_CSV, read_log, values

from pqbudget.data.errors import InputError
from pqbudget.ingest.records import RunLabels


def summary(text):
    return [(run.combination, run.run, run.status, values(run)) for run in read_log(text).runs]


def test_a_row_is_a_run():
    first, second, _ = read_log(RUNS_CSV).runs
    combination = RunLabels("tls13", "ML-KEM-768", "ML-DSA-44", None, "ML-DSA-44", "nb-iot")
    assert (first.combination, first.run, first.line, first.status) == (combination, 1, 2, "ok")
    assert values(first) == {"handshake_ms": 4210.5, "bytes_send": 1500, "board": None}
    assert (second.status, second.note) == ("failed", "status: timeout")


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\n" + RUNS_CSV.replace(",", ";").replace("4210.5", "4.210,5").replace(".25", ",25"),
        "Handshakes, May\n\n" + RUNS_CSV.replace(",", "\t") + "Mean" + "\t" * 7 + "2411.4\n",
        RUNS_CSV.replace("\n", ",,\n").replace("4210.5", '"4,210.5"'),
        "".join(f"\t{line}\n" for line in RUNS_CSV.replace(",", "\t").splitlines()),
        RUNS_CSV.replace("handshake_ms", "Handshake time [ms]").replace("kex", "Key exchange"),
        RUNS_CSV.replace("handshake_ms", "time_ms").replace("4210.5", "4210.5 ms"),
        RUNS_CSV.replace("board\n", "board\n,,,,,-,,ms,bytes,\n"),
        RUNS_CSV.replace("handshake_ms", "Handshake").replace("board\n", "board\n,,,,,,,[ms],B,\n"),
        RUNS_CSV.replace(",ok,", ",OK.,", 1).replace(",ok,", ",Completed,"),
    ],
)
def test_a_spreadsheets_version_gives_the_same_runs(text):
    assert summary(text) == summary(RUNS_CSV)


def test_units_are_converted():
    assert values(read_log("Handshake (\ufffds)\n1500\n").runs[0]) == {"handshake_ms": 1.5}
    assert values(read_log("handshake_ms;volts\n7;3,3\n").runs[0])["volts"] == 3.3
    assert values(read_log("run,Handshake\n,s\n1,1.5\n").runs[0]) == {"handshake_ms": 1500}
    assert values(read_log("Handshake (s)\n1.5\n").runs[0]) == {"handshake_ms": 1500}
    assert values(read_log("run,handshake_cycles\n1,72\n").runs[0]) == {"cycles_connect": 72}


def test_rows_of_single_metrics_are_joined():
    text = "run,metric,value\n1,handshake_us,1500\n2,handshake_ms,2\n1,peak_mem,9\n2,peak_mem,8\n"
    assert [row[1:] for row in summary(text)] == [
        (1, "ok", {"handshake_ms": 1.5, "peak_mem": 9}),
        (2, "ok", {"handshake_ms": 2, "peak_mem": 8}),
    ]


def test_an_empty_or_cut_row_is_a_cut_off_run():
    runs = read_log("run,handshake_ms,peak_mem\n1,5,9\n2,,\n3,4").runs
    assert [run.status for run in runs] == ["ok", "cut-off", "cut-off"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("run,handshake_ms\n1,5\n2,fast\n", "line 3: the value 'fast'"),
        ("run,handshake_ms\n,s\n1,5\n", "line 2: the value 's'"),
        ("run,handshake_ms,heap_B\n,ms,kB\n1,5,9\n", "line 2: the value 'ms'"),
        ("run,handshake_ms\n1,5,5\n", "line 2: this row has more cells"),
        ("handshake_ms\n5,5\n", "line 2: this row has more cells"),
        ("run;handshake_ms\n1;4,210\n", "line 2: '4,210' is ambiguous"),
        ("kex,handshake\nx25519,5\n", "line 1: the column 'handshake' has no unit"),
        ("handshake_ms,status\n5,0\n", "line 2: the status '0' is ambiguous"),
        ("handshake_ms,handshake_s\n5,5\n", "2 columns mean 'handshake_ms'"),
        ("kex,runs,handshake_ms\nx25519,10,5\n", "a table of means"),
        ("run,handshake_ms\n", "no runs"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_log(text)


NUMBERED = "run,handshake_ms\n1,600\n2,700\n"
LABELLED = "kex,auth,network,handshake_ms\nmlkem768,mldsa44,lab,600\nmlkem768,mldsa44,lab,700\n"


@pytest.mark.parametrize(
    ("table", "added"),
    [
        (NUMBERED, ["Stdev,70.7", "Count,2", "Mittelwert,650", "平均,650", "P95,695", ",1300"]),
        (NUMBERED.replace("run", "Nr"), ["Mittelwert,650"]),
        (NUMBERED.replace("run", ""), [",1300"]),
        ("run,handshake_ms\nr1,600\nr2,700\n", ["Moyenne,650"]),
        ("date,handshake_ms\n2024-05-06,600\n2024-05-07,700\n", ["Median (ms),650"]),
        (LABELLED, [",,,1300", ",Mittelwert,,650", "Count,,,2", "P95,,,695", "Media,,lab,650"]),
        ("kex,run,handshake_ms\nx25519,1,600\nx25519,2,700\n", ["x25519,,650"]),
        ("run,kex,handshake_ms,ok\n1,x25519,600,1\n2,x25519,700,1\n", [",,1300,2"]),
    ],
)
def test_a_row_without_what_identifies_the_runs_is_left_out_and_reported(table, added):
    reading = read_log(table + "".join(f"{row}\n" for row in added))
    assert [values(run)["handshake_ms"] for run in reading.runs] == [600, 700]
    lines = [warning.partition(":")[0] for warning in reading.warnings]
    assert lines == [f"line {line}" for line in range(4, 4 + len(added))]


@pytest.mark.parametrize(
    "text",
    [
        LABELLED + "x25519,,,500\n",
        LABELLED + "ML-KEM-786,,,500\n",
        LABELLED + "mykem,mysig,lab,500\n",
        "run,kex,handshake_ms\n1,x25519,600\n2,,700\n3,,500\n",
        "run,status,handshake_ms\n1,ok,600\n2,ok,700\n,timeout,\n",
        "run,handshake_ms\n,600\n,700\n,500\n",
        "run,handshake_ms\nfirst,600\nsecond,700\nthird,500\n",
        "note,handshake_ms\ncold,600\n,700\n,500\n",
        "board,handshake_ms\n52840,600\n52840,700\npico,500\n",
        "kex,client_auth,handshake_ms\nmykem,mysig,600\nother,,700\nother,,500\n",
    ],
)
def test_a_run_with_empty_or_unusual_cells_stays(text):
    reading = read_log(text)
    assert (len(reading.runs), reading.warnings) == (3, [])


def test_an_error_column_fails_its_runs():
    errors = ("", "0", "no", "OK", "0.3", "timeout", "-308", "true")
    text = "run,handshake_ms,error\n" + "".join(f"{n},600,{one}\n" for n, one in enumerate(errors))
    runs = read_log(text).runs
    assert [run.status for run in runs] == 5 * ["ok"] + 3 * ["failed"]
    assert runs[5].note == "error: timeout"


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("failed", "no", "yes"),
        ("Failed?", "0", "1"),
        ("timed out", "FALSE", "TRUE"),
        ("timeout", "30", "y"),
        ("rc", "0", "-308"),
        ("ret", "1", "-0x7780"),
        ("Error code", "0", "5"),
        ("errno", "", "110"),
        ("success", "yes", "no"),
    ],
)
def test_a_failed_run_keeps_its_values_and_labels(column, good, bad):
    text = f"kex,handshake_ms,heap_B,{column}\nx25519,1500,9,{good}\nx25519,12,70,{bad}\n"
    first, second = read_log(text).runs
    assert (first.status, second.status, second.combination.kex) == ("ok", "failed", "X25519")
    assert values(second)["peak_mem"] == 70


@pytest.mark.parametrize(
    ("heading", "cell", "metric", "value"),
    [
        ("peak_heap_KiB", "120", "peak_mem", 122_880),
        ("Peak heap (KiB)", "120", "peak_mem", 122_880),
        ("peakHeapKiB", "120", "peak_mem", 122_880),
        ("Peak Heap Ki B", "120", "peak_mem", 122_880),
        ("Heap peak [kB]", "1.5", "peak_mem", 1500),
        ("peak_mem", "2 KiB", "peak_mem", 2048),
        ("Max stack (bytes)", "4000", "peak_stack", 4000),
        ("peak RAM (MiB)", "1", "peak_memory_B", 2**20),
        ("Sent (kB)", "1.4", "bytes_send", 1400),
        ("rx_KiB", "8", "bytes_received", 8192),
        ("TCP connect (s)", "0.5", "tcp_connect_ms", 500),
    ],
)
def test_a_unit_in_a_heading_or_a_cell_is_converted(heading, cell, metric, value):
    [run] = read_log(f"handshake_ms,{heading}\n5,{cell}\n").runs
    assert values(run) == {"handshake_ms": 5, metric: value}


def test_a_row_of_units_converts_sizes():
    [run] = read_log("run,handshake_ms,peak_mem\n,ms,kB\n1,5,9\n").runs
    assert values(run) == {"handshake_ms": 5, "peak_mem": 9000}
