import pytest

from pqbudget.data.errors import InputError
from pqbudget.ingest.delimited import Header, decimal_mark, find_header, parse_number, rows_below


def test_the_header_is_found_below_titles_and_rows_keep_their_lines():
    lines = ["sep=;", "Tests, May", "", '"a";b', "1,5;2", ";", "a;b", "# remark", '"x', 'y";3']
    header = find_header(lines, lambda cells: "a" in cells)
    assert header == Header(["a", "b"], 4, ";")
    assert list(rows_below(lines, header)) == [(5, ["1,5", "2"]), (9, ["x y", "3"])]


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("1,234,567.5", ".", 1234567.5),
        ("1.234.567,5", ",", 1234567.5),
        ("1\u202f234,5", ",", 1234.5),
        ("19'691", ".", 19691),
        ("12,34,567", ".", 1234567),
        ("−1,5E-3", ",", -0.0015),
        *((cell, ".", None) for cell in ("12,5", "0,123", "1,234 567", "inf", "1e999", "", "²")),
    ],
)
def test_numbers(cell, mark, value):
    assert parse_number(cell, mark) == value


@pytest.mark.parametrize(
    ("cells", "delimiter", "mark"),
    [
        (["1,234", "12,5"], ";", ","),
        (["1.234", "0.125"], ";", "."),
        (["1,234", "1,234,567"], "\t", "."),
        (["1.234"], ",", "."),
        (["1.234"], "\t", "."),
    ],
)
def test_one_clear_value_settles_the_decimal_mark(cells, delimiter, mark):
    assert decimal_mark(enumerate(cells, 2), delimiter, "a.csv") == mark


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["7", "1,234"], "line 3: '1,234' is ambiguous"),
        (["1.234"], "line 2: '1.234' is ambiguous"),
        (["1,5", "2.5"], "line 3: '2.5' and '1,5' on line 2 have different decimal marks"),
    ],
)
def test_a_doubtful_decimal_mark_is_not_guessed(cells, message):
    with pytest.raises(InputError, match=message):
        decimal_mark(enumerate(cells, 2), ";", "a.csv")
