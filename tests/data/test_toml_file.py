import pytest
from hypothesis import given
from hypothesis import strategies as st

from pqbudget.data.errors import InputError
from pqbudget.data.toml_file import parse_toml, read_toml

CLEAN = """# it's a comment
[handshake]
kex = "ML-KEM-768"
chain = [
  "ML-DSA-44",  # [first]
  'Falcon-512',
]
speedup = { "ML-DSA-44" = 4, other.x = 2 }
note = '''
fake = 1
'''

[radio]
tx_dBm = -3.5

[[links]]
rtt_ms = 1
[[links]]
rtt_ms = 2
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace('"ML-KEM-768"', "\u201cML-KEM-768\u201d").encode(),
        CLEAN.replace('"ML-KEM-768"', '"ML-KEM-768\u201d').encode(),
        CLEAN.replace('"ML-KEM-768"', "\u201cML-KEM-768\u201d").encode("cp1252"),
        CLEAN.replace("'Falcon-512'", "\u2018Falcon\u2011512\u2019").encode(),
        CLEAN.replace(" = ", "\u00a0=\u00a0").encode(),
        CLEAN.replace("-3.5", "\u22123.5\u200b").encode(),
    ],
)
def test_a_file_as_saved_reads_like_the_clean_one(saved):
    file = parse_toml(saved, "s.toml")
    assert file.data == parse_toml(CLEAN, "s.toml").data
    assert file.line_of("radio", "tx_dBm") == 14


def test_typographic_quotes_inside_text_are_kept():
    text = 'a = "the \u201cbig\u201d board"\nb = \u201cx\u201d\n'
    assert parse_toml(text, "s").data == {"a": "the \u201cbig\u201d board", "b": "x"}


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        (("handshake",), 2),
        (("handshake", "chain", 1), 6),
        (("handshake", "speedup", "ML-DSA-44"), 8),
        (("handshake", "speedup", "other", "x"), 8),
        (("handshake", "fake"), 2),
        (("links", 1, "rtt_ms"), 19),
        (("absent",), None),
    ],
)
def test_keys_know_their_lines(keys, line):
    assert parse_toml(CLEAN, "s.toml").line_of(*keys) == line


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("loss_pct = 2,5", "loss_pct = 2.5"),
        ("rtt_ms = 1,200", "1200 or 1.200"),
        ("rtt_ms = 1 200", "grouped digits"),
        ("loss_pct = 2%", "unit"),
        ("loss_pct = .5", "loss_pct = 0.5"),
        ("mutual = True", "mutual = true"),
        ("preset = nb-iot", 'preset = "nb-iot"'),
        ('preset = "nb-iot', "left open"),
        ("preset: ble", "colon"),
        ('trace = "C:\\Users\\x.csv"', "backslash"),
        ("first = 2", "twice"),
        ("rtt_ms =", "no value"),
    ],
)
def test_a_mistake_is_named_with_its_line(typed, advice):
    with pytest.raises(InputError) as caught:
        parse_toml(f"[network]\nfirst = 1\n{typed}\nlast = 1\n", "s.toml")
    assert str(caught.value).startswith("s.toml, line 3: ")
    assert advice in str(caught.value)


def test_unusable_files_are_refused(tmp_path):
    with (tmp_path / "big.toml").open("wb") as file:
        file.truncate(5_000_000_000)
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        read_toml(tmp_path / "big.toml")
    with pytest.raises(InputError, match="No such file"):
        read_toml(tmp_path / "absent.toml")
    with pytest.raises(InputError, match="nested"):
        parse_toml("a = " + "[" * 100_000, "s.toml")


@given(
    st.integers(0, len(CLEAN)), st.integers(0, 9), st.text("\"'[]{}=,.#\n\\ a1\u201c", max_size=3)
)
def test_a_mangled_file_parses_or_is_refused(start, length, inserted):
    try:
        file = parse_toml(CLEAN[:start] + inserted + CLEAN[start + length :], "s.toml")
    except InputError as error:
        assert error.path == "s.toml"
    else:
        assert all(file.line_of(key) for key in file.data)
