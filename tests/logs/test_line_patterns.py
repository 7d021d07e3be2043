import pytest
from support.logs import values

from pqbudget.data.errors import InputError
from pqbudget.data.toml_file import TomlFile
from pqbudget.ingest import line_patterns
from pqbudget.ingest.line_patterns import LinePatterns, PatternReader
from pqbudget.ingest.settings import settings_from

LOG = """\
[0.010] connecting with group: mlkem768.
[0.020] handshake done in 1.5 s
[0.030] heap=20480, stack=0x1000
[0.040] connecting with group: x25519
[0.050] handshake failed: -308
[0.060] connecting with group: x25519
*** Booting Zephyr OS ***
[0.010] connecting with group: x25519
"""


def read(patterns, text):
    return next(PatternReader(patterns, "a.log").read_blocks([(1, text)]))


def runs_of(text, **table):
    patterns = LinePatterns.from_table(table)
    assert patterns.recognises(text, "a.log")
    assert not patterns.recognises("other text\n", "a.log")
    return read(patterns, text).runs


def test_templates_give_labels_figures_and_verdicts():
    runs = runs_of(
        LOG,
        start="connecting with group: {kex}",
        lines=["done in {handshake_s} s", "heap={peak_mem}", r"stack=(?P<peak_stack>\w+)"],
        ok="handshake done",
        failed="handshake failed",
    )
    assert [(run.line, run.status, run.combination.kex) for run in runs] == [
        (1, "ok", "ML-KEM-768"),
        (4, "failed", "X25519"),
        (6, "reset", "X25519"),
        (8, "cut-off", "X25519"),
    ]
    assert values(runs[0]) == {"handshake_ms": 1500, "peak_mem": 20480, "peak_stack": 4096}
    assert runs[1].note == "handshake failed: -308"


def test_without_verdicts_a_repeated_name_starts_the_next_run():
    text = "heap 7\ntook 12ms\n*** Booting ***\nheap 8\ntook  13 ms\nheap 9\n"
    runs = runs_of(text, lines=["took {handshake_ms} ms", "heap {peak_mem}"])
    assert [(run.status, *values(run).values()) for run in runs] == [
        ("ok", 7, 12),
        ("ok", 8, 13),
        ("cut-off", 9),
    ]


def test_a_malformed_value_is_named():
    with pytest.raises(InputError, match=r"a\.log, line 1: the value '12x4'"):
        runs_of("time=12x4\n", lines="time={handshake_ms}")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"line": "x {a}"}, "Did you mean lines"),
        ({"lines": [3]}, "must hold text"),
        ({"lines": "took (\\d+)"}, "names no value"),
        ({"lines": "(?P<a>"}, "is not valid"),
        ({"lines": "(?P<a>x{1000000000})"}, "too large"),
        ({"lines": "{handshake}"}, "has no unit"),
        ({"lines": "group {kex}"}, "names no metric"),
        ("took", "must be a table"),
    ],
)
def test_a_wrong_table_is_explained(table, message):
    with pytest.raises(InputError, match=rf"campaign\.toml: .*{message}"):
        settings_from(TomlFile("campaign.toml", "", {"patterns": table}))


def test_a_pattern_that_backtracks_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(line_patterns, "_TIME_A_LINE_S", 0.05)
    with pytest.raises(InputError, match=r"line 2: .* takes too long"):
        runs_of("\n" + "a" * 200 + "!", lines="(?P<x>(a|aa)+)$")


def banners(*lines_of_a_run):
    text = ""
    for kex, auth in (("mlkem512", "falcon512"), ("mlkem512", "mldsa44"), ("mlkem768", "mldsa44")):
        text += f"KEM={kex}\nSIG={auth}\n"
        text += "".join(line.format(len(text) + n) for n in range(8) for line in lines_of_a_run)
    return text


@pytest.mark.parametrize(
    "verdicts", [{}, {"ok": "took"}, {"start": "go"}, {"start": "go", "ok": "took"}]
)
def test_a_banner_labels_the_runs_below_it(verdicts):
    lines = ["KEM={kex}", "SIG={auth}", "took {handshake_ms} ms", "heap {peak_mem}"]
    runs = runs_of(banners("go\n", "heap 7\n", "took {} ms\n"), lines=lines, **verdicts)
    assert [(run.combination.kex, run.combination.auth, run.status) for run in runs] == (
        8 * [("ML-KEM-512", "Falcon-512", "ok")]
        + 8 * [("ML-KEM-512", "ML-DSA-44", "ok")]
        + 8 * [("ML-KEM-768", "ML-DSA-44", "ok")]
    )


def test_a_label_below_the_values_of_each_run_stays_with_them():
    text = "took 1 ms\ngroup x25519\ntook 2 ms\ngroup mlkem768\n"
    runs = runs_of(text, lines=["took {handshake_ms} ms", "group {kex}"])
    assert [(run.combination.kex, *values(run).values()) for run in runs] == [
        ("X25519", 1),
        ("ML-KEM-768", 2),
    ]


def test_runs_above_the_first_banner_have_no_label():
    text = "took 1 ms\ntook 2 ms\ngroup x25519\ntook 3 ms\n"
    runs = runs_of(text, lines=["took {handshake_ms} ms", "group {kex}"])
    assert [run.combination.kex for run in runs] == [None, None, "X25519"]


@pytest.mark.parametrize(
    ("text", "lines", "metric", "value"),
    [
        (
            "mldsa44 keypair: 2800 cycles\n",
            ["{algorithm} {operation}: {cycles} cycles"],
            "cycles",
            2800,
        ),
        (
            "== mldsa44 ==\nkeygen 1500 us\n",
            ["== {algorithm} ==", "{operation} {time_us} us"],
            "time_ms",
            1.5,
        ),
    ],
)
def test_patterns_read_benchmarks_of_single_algorithms(text, lines, metric, value):
    patterns = LinePatterns.from_table({"lines": [*lines, "took {handshake_ms}"]})
    reading = read(patterns, text * 2 + "took 9\n")
    assert [row[:5] for row in reading.primitives] == 2 * [
        ("ML-DSA-44", None, "keygen", metric, value)
    ]
    assert [values(run) for run in reading.runs] == [{"handshake_ms": 9}]
