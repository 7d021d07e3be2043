import pytest
from support.logs import values

from pqbudget.data.errors import InputError
from pqbudget.ingest import line_patterns
from pqbudget.ingest.line_patterns import LinePatterns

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


def runs_of(text, **table):
    patterns = LinePatterns.from_table(table, "campaign.toml")
    assert patterns.recognises(text, "a.log")
    assert not patterns.recognises("other text\n", "a.log")
    return patterns.read(text, "a.log").runs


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
        ("took", "no table"),
    ],
)
def test_a_wrong_table_is_explained(table, message):
    with pytest.raises(InputError, match=rf"campaign\.toml: .*{message}"):
        LinePatterns.from_table(table, "campaign.toml")


def test_a_pattern_that_backtracks_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(line_patterns, "_TIME_A_LINE_S", 0.05)
    with pytest.raises(InputError, match=r"line 2: .* takes too long"):
        runs_of("\n" + "a" * 200 + "!", lines="(?P<x>(a|aa)+)$")
