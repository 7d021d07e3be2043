"""Compare's rows and pins in Chromium."""

import re

import pytest
from playwright.sync_api import expect
from support.dashboard import click_point

import pqbudget
from pqbudget.analysis.side_by_side import MODELLED, source_rows
from pqbudget.analysis.tables import PUBLISHED
from pqbudget.dashboard.address import url

pytestmark = pytest.mark.browser

TICKED = ".ag-row input:checked"


EIGHT_HANDSHAKES = "/compare?data=qemu-cortex-m4&algorithm=ML-KEM-768&algorithm=ML-DSA-65"


def pins_of(source):
    return list(dict.fromkeys(row["id"] for row in source_rows(source, pqbudget.open_store())))


def test_the_papers_rows_are_one_click_away_and_the_product_is_kept(visitor):
    page = visitor.open("/?device.preset=rw612")
    page.get_by_role("link", name="The paper's rows").click()
    expect(page.get_by_text("ePrint 2022/214").first).to_be_visible()
    visitor.pick("Network", "NB-IoT")
    expect(visitor.headline).to_contain_text(
        "On NB-IoT, with the fastest algorithms, KEMTLS and PQTLS tie"
    )
    times = page.locator(
        ".panel.handshakes .ag-row:is([row-index='0'], [row-index='1']) [col-id=c1]"
    )
    expect(times).to_have_text([re.compile(r"^6\.4")] * 2)

    visitor.pick("Status", "standard")
    expect(visitor.headline).to_have_text("No handshake passes these filters.")
    page.get_by_role("link", name="Your product").click()
    expect(page.get_by_role("textbox", name="Board")).to_have_value("NXP RW612")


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

    visitor.type("RTT (ms)", "1000")
    page.wait_for_url(re.compile("rtt_ms=1000"))
    page.reload()
    expect(page.locator(TICKED)).to_have_count(2)
    custom = [row for row in visitor.table("pinned.csv") if row["network"] == "custom"]
    assert [(float(row["time_s"]) > 1, row["evidence"]) for row in custom] == 2 * [
        (True, "modelled")
    ]


def test_a_pin_made_while_the_table_loads_is_kept(visitor):
    page = visitor.open(EIGHT_HANDSHAKES)
    held = []

    def hold_the_table(route):
        is_table = '"name":"handshakes"' in route.request.post_data
        held.append(route) if is_table else route.continue_()

    page.route("**/_dash-update-component*", hold_the_table)
    visitor.pick("Show cycles", "yes")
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
