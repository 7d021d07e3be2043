import json
import os
import shutil
import tomllib
from pathlib import Path

import nbformat
import pandas as pd
import plotly.graph_objects as go
import pytest
from nbformat import v4
from packaging.requirements import Requirement
from support import CHECKOUT
from support.campaigns import write_campaign

from pqbudget import InputError, Study, ingest_paths
from pqbudget.presentation.parts import Chart, Note, Table
from pqbudget.presentation.report.notebooks import bundled_notebooks, plan_jobs
from pqbudget.presentation.report.run import run_job

MARKUP = "</script><img src=x onerror=alert(1)> $a$"


def write_notebook(path, parameters, *sources):
    cells = [v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})]
    nbformat.write(v4.new_notebook(cells=cells + [v4.new_code_cell(s) for s in sources]), path)
    return str(path)


@pytest.fixture
def study():
    figure = go.Figure(go.Scatter(x=[1], y=[2], customdata=[MARKUP]))
    parts = {
        "rows": Table(MARKUP, [{"name": MARKUP, "size_B": 1234, "evidence": MARKUP}], None, MARKUP),
        "plot": Chart(MARKUP, lambda: figure, MARKUP),
        "note": Note(MARKUP, MARKUP, [MARKUP]),
    }
    return Study(MARKUP, MARKUP, MARKUP, parts, [MARKUP], ["modelled"])


def test_a_study_hands_over_its_parts(study, capsys):
    assert study.answer == MARKUP
    assert study.table("rows").size_B.tolist() == [1234]
    assert study.figure("plot").data[0].y == (2,)
    study.show("rows")
    assert "1,234" in capsys.readouterr().out
    with pytest.raises(InputError, match="Did you mean rows"):
        study.show("row")
    with pytest.raises(InputError, match="The tables: rows"):
        study.table("plot")


def test_a_study_shows_and_checks_a_notebooks_own_work(study, capsys):
    own = pd.Series({"a": 1.0, "b": 2.0, "c": None}, name="time_ms").rename_axis("row")
    study.show(own, title="Mine")
    study.check(own, own.iloc[::-1])
    study.check(own, own + pd.Series({"a": 0, "b": 0.5}).rename_axis("row"))
    study.check(own, own.iloc[:0])
    title, heading, *_, same, different, nothing = capsys.readouterr().out.splitlines()
    assert (title, heading.split()) == ("Mine", ["row", "time_ms"])
    assert "give the package's values (2 compared)" in same
    assert "on 1 of 2 values, by up to 0.5" in different and "no values" in nothing
    with pytest.raises(InputError, match="cannot show a list"):
        study.show([1])


def test_text_stays_text_in_a_page_and_in_jupyter(study):
    bundles = [bundle for part in study.parts.values() for bundle in part.bundles()]
    in_jupyter = study.answer._repr_html_() + "".join(b.get("text/html", "") for b in bundles)
    assert "<img src=x" not in in_jupyter + study.to_html()
    assert "$a$" not in in_jupyter


def test_a_parameter_goes_to_the_notebooks_that_have_it(tmp_path):
    first = write_notebook(tmp_path / "a.ipynb", 'rtt_ms = None\nname = ""\nexact: bool = False')
    second = write_notebook(tmp_path / "b.ipynb", "sizes = [1]\nrtt_ms = 100")
    given = {"rtt_ms": "1.5e3", "name": "007", "sizes": "2,3", "exact": "true"}
    jobs = plan_jobs([first, second], given, tmp_path / "out")
    assert [job.parameters for job in jobs] == [
        {"rtt_ms": 1500, "name": "007", "exact": True},
        {"rtt_ms": 1500, "sizes": [2, 3]},
    ]
    assert [job.name for job in plan_jobs([], {}, tmp_path)] == list(bundled_notebooks())


@pytest.mark.parametrize(
    ("wanted", "given", "out", "message"),
    [
        (["paper-table"], {}, "out", "Did you mean paper_tables"),
        (["paper-tables"], {"campain": "x"}, "out", "Did you mean campaign"),
        (["data_quality"], {"rows_drawn": "1,5"}, "out", "not a number"),
        (["broken.ipynb"], {}, "out", "not a Jupyter notebook"),
        (["own.ipynb"], {}, ".", "would overwrite"),
        (["own.ipynb"], {}, "broken.ipynb", "Give --out a folder"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_runs(
    tmp_path, monkeypatch, wanted, given, out, message
):
    monkeypatch.chdir(tmp_path)
    write_notebook(tmp_path / "own.ipynb", "x = 1")
    (tmp_path / "broken.ipynb").write_text('{"cells": [')
    with pytest.raises(InputError, match=message):
        plan_jobs(wanted, given, tmp_path / out)


def test_a_fault_in_a_users_notebook_is_named(tmp_path):
    (job,) = plan_jobs([write_notebook(tmp_path / "a.ipynb", "x = 0", "1 / x")], {}, tmp_path / "o")
    with pytest.raises(InputError, match=r"a\.ipynb: code cell 2 stopped with ZeroDivisionError"):
        run_job(job, tmp_path / "o")


def test_bad_input_inside_a_notebook_gives_its_message(cli, tmp_path):
    result = cli("report", "paper_tables", "-p", "campaign", "nope", "--out", "out", status=2)
    assert "there is no campaign 'nope'" in result.stderr
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.browser
def test_a_report_uses_the_store_and_this_interpreter_and_draws_offline(cli, tmp_path):
    from playwright.sync_api import sync_playwright

    store = tmp_path / "other $store"
    for name in ("2024", "later"):
        ingest_paths([write_campaign(tmp_path / name, combinations=2)], store)
    foreign = tmp_path / "jupyter/kernels/python3/kernel.json"
    foreign.parent.mkdir(parents=True)
    foreign.write_text('{"argv": ["false"], "display_name": "Other", "language": "python"}')
    call = ("-p", "campaign", "2024", "paper-tables", "--out", "{out}", "--format", "json")
    environment = os.environ | {"JUPYTER_PATH": str(tmp_path / "jupyter")}
    (written,) = json.loads(cli("report", *call, "--store", store, env=environment).stdout)
    assert nbformat.read(tmp_path / written["ipynb"], 4).cells[3].outputs
    page_path = tmp_path / written["html"]
    assert page_path.read_text(encoding="utf-8").count("* plotly.js v") == 1
    if not shutil.which("chromium"):
        pytest.skip("no Chromium")
    with sync_playwright() as playwright:
        options = {"executable_path": shutil.which("chromium")}
        page = playwright.chromium.launch(**options).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(page_path.as_uri())
        page.wait_for_function("document.querySelectorAll('.scatterlayer .point').length == 4")
        text = page.inner_text("main")
    assert (len(requests), errors) == (1, [])
    assert "synthetic campaign 2024" in text and "import pqbudget" not in text


def test_the_bounds_exclude_nbconvert_versions_that_fail_with_current_mistune():
    """Up to 7.16.4, nbconvert allows any mistune 3 but fails on a heading with the newer ones."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (allowed,) = (r for r in map(Requirement, project["dependencies"]) if r.name == "nbconvert")
    assert list(allowed.specifier.filter(["7.16.0", "7.16.4", "7.16.5"])) == ["7.16.5"]


PLOTS = "import pqbudget; pqbudget.paper_tables_study('published').show('figure_2a')"


@pytest.mark.browser
def test_plots_become_files_and_images_that_need_no_javascript(tmp_path):
    pytest.importorskip("kaleido")
    if not shutil.which("chromium"):
        pytest.skip("no Chromium")
    (job,) = plan_jobs([write_notebook(tmp_path / "a.ipynb", "x = 1", PLOTS)], {}, tmp_path / "o")
    written = run_job(job, tmp_path / "o", plot_format="pdf")
    (pdf,) = Path(written["plots"]).iterdir()
    assert pdf.name == "01-figure-2a-time-against-traffic-on-broadband.pdf"
    assert pdf.read_bytes().startswith(b"%PDF")
    plot = nbformat.read(written["ipynb"], 4).cells[-1].outputs[-1]
    assert "Traffic (kB)" in plot.data["image/svg+xml"]
    assert "<noscript><img" in Path(written["html"]).read_text(encoding="utf-8")


def test_a_table_is_saved_with_its_raw_values_or_as_it_is_shown():
    table = Table("5% & more", [{"a_ms": "1.2 (1–2)"}], {"a_ms": "Time"}, data=[{"a_ms": 1.234}])
    assert table.to_csv() == "a_ms\n1.234\n"
    assert r"\caption{5\% \& more.}" in table.to_latex() and "1.2 (1--2)" in table.to_latex()
