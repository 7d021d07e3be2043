"""Raw data opens with its drop zone, draws traces, and says where a table is cut."""

import json
import re

import pytest
from playwright.sync_api import expect
from plotly.utils import PlotlyJSONEncoder
from support.campaigns import write_campaign
from support.stores import log_of, write_files

from pqbudget import ingest_paths, open_store
from pqbudget.analysis.tables.contents import power_traces, trace_outline
from pqbudget.dashboard import widgets
from pqbudget.dashboard.address import Address
from pqbudget.dashboard.pages.raw_data import PAGE


def shown(store, panel, search):
    (found,) = (one for one in PAGE.panels if one.name == panel)
    return json.dumps(found.render(Address.parse(open_store(store), search)), cls=PlotlyJSONEncoder)


def test_a_trace_is_drawn_with_its_events_and_no_message_names_a_flag(tmp_path, own_store):
    samples = (f"{ms / 1000},{20 if 1000 <= ms % 3000 < 2000 else 0.01}" for ms in range(9000))
    text = "\n".join(["Time (s),Current (mA)", *samples])
    ingest_paths(write_files(tmp_path / "bench", {"trace.csv": text}), own_store)
    store = open_store(own_store)
    outline = trace_outline(store, power_traces(store, "bench").traces[0])
    assert len(outline) == 2000
    active = [row for row in outline if row["mean_mA"] > 10]
    assert len(active) == pytest.approx(2000 / 3, abs=3)
    assert active[0]["start_s"] == pytest.approx(1, abs=0.01)
    page = shown(own_store, "power", "campaign=bench")
    assert page.count('"type": "rect"') == 3
    assert not re.search(r"--[a-z]|voltage_V ", page)


def test_two_campaigns_name_and_link_the_slowed_row(tmp_path, own_store):
    for name, slowdown in (("before", 1), ("after", 1.5)):
        ingest_paths(
            write_campaign(tmp_path / name, 5, combinations=1, slowdown=slowdown), own_store
        )
    page = shown(own_store, "changes", "before=before&campaign=after")
    assert re.search(r"the time of KEMTLS \S+ on \S+ is up by 50%", page)
    link = re.search(r'"/raw\?(campaign=after[^"]*figure=handshake_ms)"', page)[1]
    assert "The 5 values behind it" in shown(own_store, "values", link)


def test_a_cut_table_says_so(own_store, monkeypatch):
    monkeypatch.setattr(widgets, "_MOST_LISTED", 50)
    assert re.search(r"the first 50 of \d{3}", shown(own_store, "treemap", ""))
    result = shown(own_store, "result", "sql=FROM range(200000)")
    assert "of a longer result" in result
    assert "at most 100,000 rows" in result


@pytest.mark.browser
def test_a_slow_upload_leaves_the_visitor_where_they_went_and_can_be_renamed(visitor, tmp_path):
    page = visitor.open("/raw")
    waiting = []
    page.route("**/upload/logs", lambda route: waiting.append(route))
    log = {"name": "run.log", "mimeType": "text/plain", "buffer": log_of(7).encode()}
    visitor.upload(log)
    expect(page.get_by_role("progressbar", name="Upload")).to_be_visible()
    page.get_by_role("link", name="SQL").click()
    page.wait_for_url(re.compile("tab=sql"))
    waiting[0].continue_()
    expect(page.locator("#notice")).to_contain_text("1 added")
    assert visitor.parameters["tab"] == ["sql"]
    page.get_by_role("button", name="Open").click()
    expect(visitor.headline).to_contain_text("measured campaign")

    page.get_by_role("link", name="Campaigns", exact=True).click()
    page.get_by_role("button", name="Rename").click()
    page.get_by_role("textbox", name="New name").fill("bench 3")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Rename bench 3")).to_be_visible()
