"""Names from a scenario stay text in Markdown and LaTeX, in sentences as in tables."""

import re

import pytest

from pqbudget.cli import predict
from pqbudget.cli.output import Format
from pqbudget.presentation.render import paragraph

SCENARIO = """
[devices."*my_board* <b>&50%"]
based_on = "nrf52840"
[device]
preset = "*my_board* <b>&50%"
[handshake]
ca = "LMS_SHA256_H10_W4"
"""


@pytest.fixture
def printed(tmp_path, monkeypatch, capsys):
    def run(output_format):
        monkeypatch.chdir(tmp_path)
        path = tmp_path / "#1_$.toml"
        path.write_text(SCENARIO)
        predict.command([path.relative_to(tmp_path)] * 2, explain=True, output_format=output_format)
        return capsys.readouterr().out

    return run


def test_latex_holds_no_raw_special_character(printed):
    text = printed(Format.LATEX)
    sentences = re.sub(r"(?s)\\begin\{tabular\}.*?\\end\{tabular\}", "", text)
    assert r"LMS\_SHA256\_H10\_W4 (CA)" in sentences
    assert not re.search(r"(?<!\\)[_#$%&<>]", sentences)


def test_markdown_holds_no_raw_markup(printed):
    text = printed(Format.MARKDOWN)
    assert text.split()[0] == r"\#1\_\$.toml"
    assert r"; \*my_board\* &lt;b&gt;&amp;50% as client" in text


@pytest.mark.parametrize(
    ("text", "escaped"),
    [("- a", r"\- a"), ("1. a", r"1\. a"), ("1.5 s", "1.5 s"), ("a\n# b", "a # b")],
)
def test_a_paragraph_starts_no_list_or_heading(text, escaped):
    assert paragraph(text, "markdown") == escaped + "\n"
