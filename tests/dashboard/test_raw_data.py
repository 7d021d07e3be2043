"""Raw data in Chromium, on the bundled data."""

import re

import pytest
from playwright.sync_api import expect
from support import CHECKOUT
from support.dashboard import click_point

from pqbudget.dashboard.address import url

pytestmark = pytest.mark.browser


def test_a_number_on_compare_is_two_clicks_from_any_of_its_lines(visitor):
    page = visitor.open("/compare?data=qemu-cortex-m4")
    mean = page.locator(".ag-row[row-index='0'] a").first
    mean_s = float(mean.inner_text())
    mean.click()
    expect(page.get_by_role("heading", name="The 10 values behind it")).to_be_visible()
    values = visitor.table("values.csv")
    assert sum(float(one["value"]) for one in values) / 1e4 == pytest.approx(mean_s, rel=1e-3)

    page.locator(".panel.values .ag-row[row-index='3'] a").first.click()
    marked = page.locator(".log mark")
    expect(marked).to_have_attribute("data-line", values[3]["line"])
    log = CHECKOUT / "firmware-logs" / "qemu-cortex-m4" / values[3]["file"]
    expect(marked).to_be_in_viewport()
    assert marked.inner_text() == log.read_text().splitlines()[int(values[3]["line"]) - 1]

    visitor.settle()
    click_point(page, "Distribution of the runs", 7)
    expect(marked).to_have_attribute("data-line", values[7]["line"])
    expect(marked).to_be_in_viewport()


def test_a_size_leads_to_its_line_of_the_map(visitor):
    page = visitor.open("/raw?tab=sizes")
    expect(page.get_by_role("figure", name="Size treemap")).to_contain_text("post-quantum")
    total_B = sum(int(row["flash_B"] or 0) for row in visitor.table("sizes.csv"))
    expect(visitor.headline).to_contain_text(f"{total_B:,} B of flash")
    size = page.locator(".ag-row[row-index='0'] a")
    size_B = int(size.inner_text().replace(",", ""))
    size.click()
    expect(page.locator(".log")).to_contain_text(f"{size_B:x}")
    expect(page.locator(".log mark")).to_be_in_viewport()


def test_the_console_reads_and_does_nothing_else(visitor, tmp_path):
    page = visitor.open("/raw?tab=sql")
    (tmp_path / "private.csv").write_text("word\nopensesame\n")

    def run(sql):
        visitor.type("Query", sql)
        page.get_by_role("button", name="Run").click()

    for sql in (f"FROM read_csv('{tmp_path}/private.csv')", f"COPY runs TO '{tmp_path}/out.csv'"):
        run("SELECT count(*) AS runs, 9007199254740993 AS id FROM runs")
        expect(page.locator(".ag-cell")).to_have_text(["630", "9007199254740993"])
        run(sql)
        expect(page.locator(".problem")).to_be_visible()
        assert "opensesame" not in page.content()
    assert not (tmp_path / "out.csv").exists()


def test_each_run_of_a_query_gives_a_new_result_and_the_whole_file(visitor):
    page = visitor.open(url("/raw", tab="sql", sql="FROM range(1500)"))
    first, run = page.locator(".ag-row[row-index='0']"), page.get_by_role("button", name="Run")
    assert len(visitor.table("query.csv")) == 1500
    page.locator(".ag-header-cell-label").click()
    expect(page.locator("[aria-sort=ascending]")).to_have_count(1)

    visitor.type("Query", "SELECT 5 - range AS range FROM range(5)")
    run.click()
    expect(page.get_by_role("heading", name="5 rows")).to_be_visible()
    expect(first).to_have_text("5")

    visitor.type("Query", "SELECT 'id ' || uuid() AS id")
    page.keyboard.press("Control+Enter")
    expect(first).to_contain_text("id ")
    visitor.settle()
    before = first.inner_text()
    run.click()
    expect(first).not_to_have_text(before)

    visitor.type("Query", "select * from files")
    run.click()
    expect(page.get_by_role("heading", name="84 rows")).to_be_visible()
    visitor.settle()
    assert page.evaluate("document.documentElement.scrollHeight") < 4000


def test_a_phone_shows_a_mean_and_the_keyboard_follows_it_to_its_line(visitor):
    visitor.page.set_viewport_size({"width": 390, "height": 800})
    page = visitor.open("/raw")
    mean = page.locator(".ag-row[row-index='0'] a").first
    box = mean.bounding_box()
    assert box["x"] + box["width"] < 390 - 20
    for table in (".panel.means", ".panel.values"):
        page.locator(f"{table} .ag-row[row-index='0'] .ag-cell").first.focus()
        page.keyboard.press("ArrowRight")
        expect(page.locator(".ag-cell:focus a")).to_have_count(1)
        page.keyboard.press("Enter")
        page.wait_for_url(re.compile("at=" if table == ".panel.values" else "figure="))
        expect(page.locator(".panel.values")).to_be_visible()
        visitor.settle()
    expect(page.locator(".log mark")).to_be_focused()
    expect(page.locator(".log mark")).to_be_in_viewport()
