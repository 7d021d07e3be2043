"""What only a browser shows of the product's pages: typing, focus, history, size and saving."""

import csv
import io
import tomllib
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from support import CHECKOUT

import pqbudget
from pqbudget.analysis.validation import stored_scores
from pqbudget.presentation.views.rivals import rivals_study
from pqbudget.presentation.views.validation import shown_first

pytestmark = pytest.mark.browser

SMALL_SEARCH = "/choose?handshake.protocol=tls13&handshake.kex=ML-KEM-512&handshake.ca=ML-DSA-44"
SMALL_PRODUCT = (
    "scenario=new&device.preset=nrf9160&network.preset=lte-m-live&battery.preset=lsh20"
    "&budget.ram_KiB=64&handshake.protocol=tls13&handshake.kex=ML-KEM-768"
)


def saved(visitor):
    return tomllib.loads(visitor.download("scenario.toml"))


def tab_to(page, control, most_presses=25):
    for _ in range(most_presses):
        page.keyboard.press("Tab")
        if control.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"{most_presses} presses of Tab do not reach it")


def test_the_keyboard_alone_describes_a_product_that_other_pages_then_show(visitor):
    page = visitor.open("/")
    tab_to(page, page.get_by_label("Switch between light and dark"))
    page.keyboard.press("Enter")
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")

    tab_to(page, page.get_by_role("textbox", name="Board"))
    for typed, option in (("m33", "Cortex-M33"), ("rw6", "RW612")):
        page.keyboard.type(typed)
        expect(page.get_by_role("option").first).to_contain_text(option)
        page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("textbox", name="Network"))
    page.keyboard.press("Backspace")
    tab_to(page, page.get_by_role("textbox", name="RTT (ms)"))
    page.keyboard.type("80")
    stated = {"device": {"preset": "rw612"}, "network": {"rtt_ms": 80}}
    expect(visitor.headline).to_have_text(rivals_study(pqbudget.load_scenario(stated)).headline)

    visitor.visit("Handshake")
    page.get_by_role("group", name="A", exact=True).get_by_role("link", name="Today").click()
    expect(page.get_by_role("figure", name="Message ladders")).to_contain_text("A: Classical TLS")
    assert saved(visitor) == stated


def test_wrong_fields_are_marked_and_back_undoes_an_edit(visitor):
    page = visitor.open(SMALL_SEARCH)
    visitor.type("RAM for TLS (KiB)", "lots")
    visitor.unfold("Network")
    visitor.type("RTT (ms)", "-4")
    expect(page.locator("input[aria-invalid=true]")).to_have_count(2)
    page.get_by_title("Download scenario.toml").click()
    expect(page.locator("#notice")).to_contain_text("Nothing was saved. “")
    assert ["400" in fault for fault in visitor.faults] == [True]
    visitor.faults.clear()

    page.go_back()
    expect(page.locator(".problem")).to_contain_text("“RAM for TLS” is 'lots'")
    visitor.type("RAM for TLS (KiB)", "8")
    expect(page.locator(".answer.fails")).to_contain_text("RAM")
    expect(page.locator("input[aria-invalid=true]")).to_have_count(0)
    expect(page.locator(".outcome[data-outcome=fails]").first).to_be_attached()


def test_an_answer_stays_in_view_and_is_stale_until_it_fits_the_form(visitor):
    page, held = visitor.open(f"/battery?{SMALL_PRODUCT}"), []
    answer = page.locator(".panel.battery")
    page.locator("summary", has_text="Other keys").press("Enter")
    box = page.locator(".form textarea").first
    box.focus()
    expect(visitor.headline).to_be_in_viewport()
    page.route("**/_dash-update-component*", lambda route: held.append(route))
    with page.expect_request("**/_dash-update-component*"):
        box.press_sequentially("[usage]")
    expect(answer).to_have_attribute("aria-busy", "true")
    expect(page.locator(".answer")).to_have_css("opacity", "0.35")

    page.route("**/_dash-update-component*", lambda route: route.abort())
    visitor.type("Reports per day", "9")
    expect(page.locator("#offline")).to_be_visible()

    page.unroute_all(behavior="ignoreErrors")
    page.set_viewport_size({"width": 390, "height": 500})
    visitor.type("Reports per day", "48")
    expect(answer).to_contain_text("48 reports a day")
    expect(answer).not_to_have_attribute("aria-busy", "true")
    expect(page.locator("#echo.shown")).to_have_text(visitor.headline.inner_text())
    expect(page.locator("#offline")).to_be_hidden()
    visitor.faults.clear()


def test_a_file_is_added_to_the_product_as_it_was_just_edited(visitor, tmp_path):
    page = visitor.open(f"/battery?{SMALL_PRODUCT}")
    graded = tmp_path / "graded.toml"
    graded.write_text('[budget]\nram_KiB = { value = 80, evidence = "measured" }\n')
    visitor.upload(graded)
    expect(page.get_by_role("heading", name="Product: graded")).to_be_visible()
    assert saved(visitor) == tomllib.loads(graded.read_text())
    visitor.type("Reports per day", "5")
    visitor.upload(CHECKOUT / "examples" / "meter.pcapng")
    expect(page.locator("#notice")).to_contain_text("Added meter.pcapng")
    product = saved(visitor)
    assert (product["budget"]["ram_KiB"]["value"], product["usage"]["reports_per_day"]) == (80, 5)
    assert "rtt_ms" in product["network"]


def test_a_table_keeps_its_page_and_sort_and_is_saved_as_shown(visitor):
    page = visitor.open("/compare?data=published")
    table = page.locator(".panel.handshakes")
    table.locator(".ag-header-cell-label", has_text="Memory").click()
    table.get_by_label("Next Page").click()
    first = table.locator(".ag-row[row-index='12'] [col-id=c0]")
    name = first.inner_text()
    for leave in (page.reload, lambda: (visitor.visit("Raw data"), page.go_back())):
        leave()
        expect(first).to_have_text(name)

    rows = list(csv.DictReader(io.StringIO(visitor.export(".panel.handshakes", "CSV"))))
    sizes = [float(row["Memory (kB)"]) for row in rows]
    assert (len(rows), sizes) == (39, sorted(sizes)) and name in rows[12].values()
    assert "Broadband & " in visitor.export(".panel.compared", "LaTeX")
    visitor.settle()
    drawing = ElementTree.fromstring(visitor.export(".panel.front", "SVG"))
    assert "Traffic (kB)" in "".join(drawing.itertext())


def test_a_badge_leads_to_the_assumed_values_behind_its_number(visitor):
    page = visitor.open("/battery")
    page.locator(".stat a.grade").first.click()
    expect(page.get_by_role("heading", name="What moves “Battery life” most")).to_be_visible()
    expect(page.locator(".panel.behind .ag-row").first).to_contain_text("assumed")


def test_evidence_finds_a_data_set_and_an_assumption_by_keyboard(visitor):
    page = visitor.open("/evidence")
    points = page.get_by_role("figure", name="Predicted against").locator(".point")
    expect(page.locator(".headline")).to_contain_text("On a new product")
    expect(points).to_have_count(shown_first(stored_scores())["n"])
    page.locator(".panel.fit .ag-cell").first.click()
    page.keyboard.press("Tab")
    assert not page.evaluate("document.activeElement.closest('.ag-row')")

    visitor.type("Search", "ls33600 capacity_mAh")
    expect(page.locator(".panel.assumptions .ag-row")).to_have_count(1)
    assert [row["value"] for row in visitor.table("assumptions.csv")] == ["17000"]
    visitor.settle()
    page.locator(".panel.errors .ag-cell").first.press("Enter")
    expect(page.locator("#fit")).to_be_focused()
    assert visitor.parameters.keys() == {"dataset", "find"}


def test_each_page_fits_a_laptop_and_a_phone(visitor):
    page = visitor.open(f"/?{SMALL_PRODUCT}")
    for title in page.locator("header nav a").all_inner_texts():
        page.set_viewport_size({"width": 1400, "height": 900})
        visitor.visit(title)
        visitor.settle()
        if title != "Raw data":
            expect(visitor.headline).to_be_in_viewport(ratio=1)
            expect(page.get_by_role("figure").first).to_be_in_viewport(ratio=0.99)
        page.set_viewport_size({"width": 390, "height": 800})
        page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
