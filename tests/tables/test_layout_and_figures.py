import shutil
import subprocess

import pytest
from support.runs import SYNTHETIC, gnu_map, ingest_files, numbered, write_files

from pqbudget import ingest_paths, open_store, paper_tables, paper_tables_study
from pqbudget.analysis.tables import runs_of
from pqbudget.presentation.views.data_quality import run_distribution
from pqbudget.presentation.views.paper_figure import initials, time_against_traffic
from pqbudget.presentation.views.sizes import size_treemap

MARKUP = "<b>a|b</b> $x_1$ \\input{y} 5% & #"


def printed(output_format, campaign=None):
    return paper_tables_study(campaign).to_text(output_format)


@pytest.fixture
def marked_up(tmp_path):
    table = f'protocol,kex,network,handshake_ms,traffic_B\ntls13,"{MARKUP}","{MARKUP}",10,900\n'
    ingest_paths(
        [write_files(tmp_path / "c", {"runs.csv": table}, SYNTHETIC)],
        campaign=MARKUP.replace("/", ""),
    )


def test_the_four_tables_have_the_papers_rows_and_digits():
    study = paper_tables_study()
    tables = [study.parts[name] for name in study.brief]
    assert [(table.label, len(table.rows)) for table in tables] == [
        ("3", 18),
        ("4", 18),
        ("5", 39),
        ("6", 39),
    ]
    markdown = printed("markdown")
    first = "| KEMTLS | Kyber512 | Kyber512 | Dilithium2 |"
    assert f"{first} 29.0 (20.1%) | 3.9 (2.7%) | 49.7 |" in markdown
    assert f"{first} 6.3 | 237.5 | 17.1 (30.2%) | 472.2 | 34.0 (15.2%) |" in markdown
    assert markdown.count("Evidence: published") == 4


def test_names_stay_text_in_every_layout(marked_up):
    assert "<b>" not in printed("markdown") and "a|b" not in printed("markdown")
    assert "\\input" not in printed("latex")
    study = paper_tables_study()
    assert "<b>a" not in study.to_html()
    assert "<b>" not in study.figure("figure_2a").data[0].hovertext[0]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
@pytest.mark.parametrize("preamble", ["", "\\usepackage{graphicx}"])
def test_latex_compiles_with_or_without_packages(marked_up, tmp_path, preamble):
    body = printed("latex") + printed("latex", "published")
    source = f"\\documentclass{{article}}{preamble}\\begin{{document}}\n{body}\\end{{document}}\n"
    (tmp_path / "paper.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "Float too large" not in result.stdout


@pytest.mark.parametrize(("network", "kdd_time"), [("broadband", 276.389), ("nb-iot", 11.3625)])
def test_figure_2_labels_every_combination(network, kdd_time):
    figure = time_against_traffic(paper_tables(), network)
    labels = [text for trace in figure.data for text in trace.text if text]
    labels += [annotation.text for annotation in figure.layout.annotations]
    assert len(set(labels)) == 39
    pqtls = next(trace for trace in figure.data if trace.name == "PQTLS")
    assert pqtls.customdata[0] == ["tls13", "Kyber512", "Dilithium2", None, "Dilithium2", network]
    assert (pqtls.x[0], pqtls.y[0]) == pytest.approx((8.4, kdd_time))


def test_algorithms_that_share_an_initial_are_numbered():
    row = {"kex": "ML-KEM-512", "auth": "ML-KEM-768", "ca": "ML-DSA-44", "client_auth": None}
    assert initials([row]) == {"ML-DSA-44": "D", "ML-KEM-512": "K1", "ML-KEM-768": "K2"}


def test_a_point_of_a_distribution_leads_to_its_line(tmp_path):
    ingest_files(tmp_path / "c", numbered([7_200_000, 7_272_000]))
    (trace,) = run_distribution(runs_of("c")).data
    _, file_id, line = trace.customdata[1]
    assert trace.x[1] == pytest.approx(101)
    assert open_store().lines(int(file_id), line, line) == [(line, "cycles_connect,7272000")]


def test_a_treemaps_tiles_add_up_though_small_ones_are_merged(tmp_path):
    symbols = [("kyber_ntt", 90_000, "libkyber.a(ntt.o)")]
    symbols += [(f"tiny{number}", 4, "main.o") for number in range(50)]
    ingest_files(tmp_path / "c", {"a.map": gnu_map(symbols)})
    (tiles,) = size_treemap(open_store().rows("FROM sizes WHERE campaign = 'c'")).data
    leaves = {
        label: size_B
        for id_, label, size_B in zip(tiles.ids, tiles.labels, tiles.values, strict=True)
        if id_ not in tiles.parents
    }
    assert leaves == {"kyber_ntt": 90_000, "(smaller ones)": 200}
    assert tiles.values[tiles.parents.index("")] == 90_200


def test_the_studys_answer_is_computed_from_the_campaign(tmp_path):
    pqtls = "pqtls/1mbit_13msdelay/falcon512_dilithium2_kyber512"
    ingest_files(tmp_path / "c", numbered([7_200_000]) | numbered([9_000_000], pqtls))
    answer = paper_tables_study().answer
    assert "100 ms to 125 ms on broadband" in answer
    assert "Dilithium2 at the server, KEMTLS takes 20.0% less on broadband" in answer
