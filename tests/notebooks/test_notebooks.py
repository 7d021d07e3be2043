"""The rules that every bundled notebook keeps."""

import ast
import json
import re
import shutil

import nbformat
import papermill
import pytest
from support import CHECKOUT
from support.campaigns import write_campaign

import pqbudget
from pqbudget.presentation.report.html import notebook_html
from pqbudget.presentation.report.notebooks import bundled_notebooks, defaults_of
from pqbudget.presentation.views.rivals import rivals_study

NOTEBOOKS = bundled_notebooks()
AGREES = "Check: these steps give the package's values"
METER, TRACKER, GATEWAY = (
    str(CHECKOUT / f"examples/{name}.toml") for name in ("meter", "tracker", "gateway")
)

each_notebook = pytest.mark.parametrize("name", NOTEBOOKS)


def test_every_study_has_its_notebook():
    studies = {name.removesuffix("_study") for name in pqbudget.__all__ if name.endswith("_study")}
    assert set(NOTEBOOKS) == studies


@each_notebook
def test_it_opens_with_its_question_its_parameters_and_its_answer(name):
    notebook = nbformat.read(NOTEBOOKS[name], 4)
    nbformat.validate(notebook)
    question, parameters, answer = notebook.cells[:3]
    assert question.cell_type == "markdown"
    assert question.source.startswith("# ") and "?" in question.source
    assert parameters.metadata.tags == ["parameters"]
    assert set(papermill.inspect_notebook(str(NOTEBOOKS[name]))) == set(defaults_of(notebook))
    assert f"pqbudget.{name}_study(" in answer.source
    assert answer.source.endswith("study.answer")
    assert notebook.metadata.kernelspec.name == "python3"


@each_notebook
def test_it_holds_no_output_and_uses_the_public_api_and_each_parameter(name):
    notebook = nbformat.read(NOTEBOOKS[name], 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert all(not cell.outputs and cell.execution_count is None for cell in code)
    nodes = list(ast.walk(ast.parse("\n".join(cell.source for cell in code))))
    assert not [n for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef | ast.ImportFrom)]
    imported = {node.name for node in nodes if isinstance(node, ast.alias)}
    assert imported <= {"pandas", "plotly.express", "pqbudget"}
    for node in nodes:
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "pqbudget":
            assert node.attr in pqbudget.__all__
    read = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    assert set(defaults_of(notebook)) <= read


@each_notebook
def test_the_manual_lists_its_parameters(name, request):
    manual = (request.config.rootpath / "docs/notebooks.md").read_text(encoding="utf-8")
    section = re.search(rf"^\| `{name}` .*", manual, re.MULTILINE)
    assert section
    for parameter in defaults_of(nbformat.read(NOTEBOOKS[name], 4)):
        assert f"`{parameter}`" in section[0]


def run_under_papermill(path, folder, **parameters):
    executed = papermill.execute_notebook(
        path, None, parameters, cwd=folder, progress_bar=False, start_timeout=180
    )
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert 'class="pqb-answer"' in outputs[0].data["text/html"]
    assert not list(folder.iterdir())
    return executed


def run_in_process(name, **parameters):
    """The notebook's variables. Without a kernel it is quick, and prints its parts as text."""
    variables = {}
    for cell in nbformat.read(NOTEBOOKS[name], 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, variables)
            if "parameters" in cell.metadata.get("tags", ()):
                variables |= parameters
    return variables


@pytest.mark.parametrize("name", sorted(NOTEBOOKS.keys() - {"plan"}))
def test_it_runs_under_plain_papermill_and_shows_its_working(name, tmp_path):
    smaller_search = {"scenario": METER} if name in ("decision", "battery_life") else {}
    page = notebook_html(run_under_papermill(NOTEBOOKS[name], tmp_path, **smaller_search), name)
    assert '<details class="pqb-code"' in page and "figure = px." in page
    assert "study.answer" not in page and "nothing to draw" not in page
    assert "these steps give the package" in page


@pytest.mark.browser
def test_the_plan_has_the_commands_rows_and_prints_on_two_pages(cli, tmp_path):
    from playwright.sync_api import sync_playwright

    scenario = TRACKER  # It has both steps, so its report is the longest.
    notebook = nbformat.read(NOTEBOOKS["plan"], 4)
    notebook.cells.append(nbformat.v4.new_code_cell("import json; print(json.dumps(rows))"))
    nbformat.write(notebook, tmp_path / "plan.ipynb")
    (tmp_path / "empty").mkdir()
    executed = run_under_papermill(tmp_path / "plan.ipynb", tmp_path / "empty", scenario=scenario)
    printed = "".join(output.text for output in executed.cells.pop().outputs)
    command = cli("plan", scenario, "--format", "json", status=None)
    assert json.loads(printed) == json.loads(command.stdout)
    if not shutil.which("chromium"):
        pytest.skip("no Chromium")
    (tmp_path / "plan.html").write_text(notebook_html(executed, "plan"), encoding="utf-8")
    with sync_playwright() as playwright:
        options = {"executable_path": shutil.which("chromium")}
        page = playwright.chromium.launch(**options).new_page()
        page.goto((tmp_path / "plan.html").as_uri())
        page.wait_for_selector(".scatterlayer .point")
        text, pdf = page.inner_text("main"), page.pdf(format="A4")
    assert len(re.findall(rb"/Type /Page\b", pdf)) in (1, 2)
    assert command.stderr.splitlines()[0] in text and AGREES in text


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("plan", {"scenario": GATEWAY}),
        ("paper_tables", {"campaign": "qemu-cortex-m4", "rtt_ms": 600}),
        ("paper_tables", {"network": "lte-m", "rtt_ms": 300}),
    ],
)
def test_its_working_agrees_with_the_package_on_other_input(name, parameters, capsys):
    run_in_process(name, **parameters)
    assert AGREES in capsys.readouterr().out


@pytest.mark.parametrize("name", ["paper_tables", "data_quality"])
def test_its_query_reads_cycles_from_an_own_store(name, tmp_path, capsys):
    pqbudget.ingest_paths([write_campaign(tmp_path / "own", combinations=2)], tmp_path / "store")
    run_in_process(name, store=str(tmp_path / "store"))
    assert AGREES in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("data_quality", {"campaign": "published"}),
        ("decision", {"scenario": METER, "overrides": {"handshake.kex": "x25519"}}),
        ("battery_life", {"scenario": METER, "overrides": {"device.preset": "x86"}}),
    ],
)
def test_it_runs_where_there_is_nothing_to_work_on(name, parameters):
    assert run_in_process(name, **parameters)["study"].answer


def test_compare_its_notebook_and_predict_agree_on_every_network(capsys):
    keys = {"device": "nrf52840", "mutual": True, "rtt_ms": 333, "library": "frauschi2026"}
    times = run_in_process("network_cost", scenario=TRACKER, **keys)["times"]
    assert AGREES in capsys.readouterr().out
    product = pqbudget.load_scenario(
        TRACKER,
        {"device.preset": "nrf52840", "handshake.mutual": True, "network.rtt_ms": 333}
        | {"handshake.library": "frauschi2026"},
    )
    on_the_page = [row["authenticated_ms"] for row in rivals_study(product).parts["networks"].data]
    assert len(times) > 8
    assert times["predicted_ms"].tolist() == pytest.approx(list(filter(None, on_the_page)))
