"""Compare and Raw data in Chromium, on the bundled data."""

import re

import pytest
from playwright.sync_api import expect
from support import CHECKOUT

import pqbudget
from pqbudget.analysis.side_by_side import MODELLED, NETWORKS, source_rows
from pqbudget.analysis.tables import PUBLISHED
from pqbudget.dashboard.address import url

pytestmark = pytest.mark.browser

TICKED = ".ag-row input:checked"


EIGHT_HANDSHAKES = "/compare?data=qemu-cortex-m4&algorithm=ML-KEM-768&algorithm=ML-DSA-65"


def pins_of(source):
    return list(dict.fromkeys(row["id"] for row in source_rows(source, pqbudget.open_store())))


def tab_to(page, control, most_presses=14):
    for _ in range(most_presses):
        page.keyboard.press("Tab")
        if control.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"{most_presses} presses of Tab do not reach it")


def click_point(page, figure, index=0):
    point = page.get_by_role("figure", name=figure).locator(".scatterlayer .point").nth(index)
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)


def test_compare_opens_on_todays_standards_and_the_paper_is_one_click_away(visitor):
    page = visitor.open("/compare")
    expect(visitor.headline).to_contain_text("With standard algorithms")
    expect(page.locator(".race tbody td:first-child")).to_have_text(list(NETWORKS.values()))
    page.get_by_role("link", name="The paper's rows").click()
    expect(page.get_by_text("ePrint 2022/214")).to_be_visible()
    visitor.pick("Network", "NB-IoT")
    expect(visitor.headline).to_contain_text("On NB-IoT, each at its best, KEMTLS and PQTLS tie")

    visitor.pick("Status", "standard")
    expect(visitor.headline).to_have_text("No handshake passes these filters.")
    page.get_by_role("link", name=re.compile("Today's algorithms: ")).click()
    expect(visitor.headline).to_contain_text("On NB-IoT, with standard algorithms")
    page.go_back()
    page.go_back()
    expect(visitor.headline).to_contain_text("tie")


def test_an_address_without_data_finds_the_rows_that_it_names(visitor):
    visitor.open("/compare?network=nb-iot&algorithm=Dilithium2")
    expect(visitor.headline).to_contain_text("KEMTLS takes 28% less time")
    rows = visitor.table("handshakes.csv")
    assert len(rows) == 3 * (9 + 3)
    assert {(row["ca"], row["evidence"]) for row in rows} == {("Dilithium2", "published")}


def test_a_ninth_pin_is_named_and_a_hidden_pin_can_be_removed(visitor):
    pins = pins_of(PUBLISHED)[:9]
    page = visitor.open(url("/compare", pin=pins, data=MODELLED, algorithm="ML-KEM-768"))
    panel = page.locator(".panel.pinned")
    expect(panel).to_contain_text("Only the first 8 of 9 pins")
    expect(page.locator(TICKED)).to_have_count(0)
    panel.get_by_role("link", name="Unpin", exact=True).first.click()
    expect(panel.locator("tbody tr")).to_have_count(8)
    expect(panel).not_to_contain_text("Only the first")
    assert visitor.parameters["pin"] == pins[1:]
    panel.get_by_role("link", name="Unpin all").click()
    expect(panel).to_contain_text("the two leaders")


def test_pins_warn_of_unlike_links_and_of_a_link_that_was_not_validated(visitor):
    page = visitor.open(url("/compare", pin=[pins_of(PUBLISHED)[0], pins_of(MODELLED)[0]]))
    panel = page.locator(".panel.pinned")
    expect(panel).to_contain_text("The links differ")
    expect(panel.locator(".problem")).to_have_count(1)
    visitor.type("Round trip (ms)", "90000")
    expect(panel.locator(".problem").last).to_contain_text(re.compile("Your link: .*validated"))


def test_the_plot_and_the_table_share_their_pins(visitor):
    page = visitor.open(EIGHT_HANDSHAKES)
    pinned = page.locator(".panel.pinned tbody tr")
    click_point(page, "Pareto plot")
    expect(page.locator(TICKED)).to_have_count(1)
    expect(pinned).to_have_count(1)
    page.locator(".ag-row input:not(:checked)").first.click()
    expect(pinned).to_have_count(2)
    rings = page.locator(".panel.front .scatterlayer .trace").last.locator(".point")
    expect(rings).to_have_count(2)

    for count in (1, 2):
        visitor.settle()
        click_point(page, "Traffic (kB)")
        expect(page.locator(TICKED)).to_have_count(count)

    visitor.type("Round trip (ms)", "4000")
    page.wait_for_url(re.compile("rtt_ms=4000"))
    page.reload()
    expect(page.locator(TICKED)).to_have_count(2)
    custom = [row for row in visitor.table("pinned.csv") if row["network"] == "custom"]
    assert [(float(row["time_s"]) > 4, row["evidence"]) for row in custom] == 2 * [
        (True, "modelled")
    ]


@pytest.mark.parametrize("reloading", [False, True])
def test_a_pin_made_while_the_table_loads_is_kept(visitor, reloading):
    page = visitor.open(EIGHT_HANDSHAKES)
    held = []

    def hold_the_table(route):
        is_table = '"name":"handshakes"' in route.request.post_data
        held.append(route) if is_table else route.continue_()

    page.route("**/_dash-update-component*", hold_the_table)
    visitor.pick("Show cycles", "yes") if reloading else page.reload()
    visitor.settle(".panel.front")
    click_point(page, "Pareto plot")
    page.wait_for_url(re.compile("pin="))
    (pin,) = visitor.parameters["pin"]
    held.pop().continue_()

    visitor.settle()
    expect(page.locator(TICKED)).to_have_count(1)
    page.locator(".ag-row input:not(:checked)").last.click()
    expect(page.locator(".panel.pinned tbody tr")).to_have_count(2)
    assert pin in visitor.parameters["pin"]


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


def test_the_keyboard_alone_picks_a_network_and_the_theme(visitor):
    page = visitor.open("/compare")
    for name in ("Switch between light and dark", "Network"):
        tab_to(page, page.get_by_label(name, exact=True).first)
        for key in ("ArrowDown", "ArrowDown", "Enter") if name == "Network" else ("Enter",):
            page.keyboard.press(key)
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
    expect(visitor.headline).to_contain_text(re.compile("^On "))
    visitor.settle()
    tab_to(page, page.get_by_label("Round trip (ms)"), most_presses=30)


def test_a_phone_shows_the_chosen_filters_whole(visitor):
    visitor.page.set_viewport_size({"width": 390, "height": 800})
    page = visitor.open("/compare?data=published&algorithm=ML-KEM-1024")
    pills = page.locator(".mantine-Pill-label")
    assert pills.evaluate_all("all => all.map(one => one.scrollWidth > one.clientWidth)") == [
        False,
        False,
    ]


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
