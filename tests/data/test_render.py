"""Text from a log stays text in every format."""

import csv
import io
import json

import pytest

from pqbudget.presentation import render
from pqbudget.presentation.plot import inert


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1"])
def test_a_spreadsheet_finds_no_formula(text):
    rows = list(csv.reader(io.StringIO(render.to_csv([{text: text, "number": -1.5}]))))
    assert rows == [[f"'{text}", "number"], [f"'{text}", "-1.5"]]


def test_latex_finds_no_command():
    table = render.to_latex([{"name": r"\input{x} & 5% $a_b^c$"}])
    assert r"\textbackslash{}input\{x\} \& 5\% \$a\_b\textasciicircum{}c\$ \\" in table


def test_markdown_finds_no_markup_and_no_new_cell():
    table = render.to_markdown([{"name": "<b>a|b\n[c](d) kex_keygen"}])
    assert table.splitlines()[2:] == [r"| &lt;b&gt;a\|b \[c\](d) kex_keygen |"]


def test_a_terminal_finds_no_escape_code():
    assert render.to_text([{"name": "\x1b[2Ja\u202eb"}]).splitlines()[2] == r"\x1b[2Ja\u202eb"


def test_plotly_finds_no_tag_template_or_maths():
    assert inert("<b>%{x} $a$") == "&lt;b&gt;%&#123;x} &#36;a&#36;"


def test_a_figure_that_is_not_finite_is_empty():
    rows = [{"a": float("nan"), "b": [float("inf")]}]
    assert json.loads(render.to_json(rows)) == [{"a": None, "b": [None]}]
    assert render.to_csv(rows, ["a"]) == 'a\n""\n'
