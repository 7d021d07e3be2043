"""Plan, Choose, Handshake, Battery and Evidence in a browser, on the bundled data."""

import re
import tomllib

import pytest
from playwright.sync_api import expect
from support import CHECKOUT

import pqbudget
from pqbudget.data.formatting import number
from pqbudget.presentation.key_labels import with_labels

pytestmark = pytest.mark.browser

EXAMPLES = CHECKOUT / "examples"
WATER_METER = EXAMPLES / "water-meter.toml"
SMALL_SEARCH = "/choose?handshake.protocol=tls13&handshake.kex=ML-KEM-512&handshake.ca=ML-DSA-44"


def cells_of(table):
    return [row.locator("td").all_text_contents() for row in table.locator("tbody tr").all()]


def saved(visitor, file_name="scenario.toml"):
    return tomllib.loads(visitor.download(file_name))


def test_the_home_page_shows_the_commands_plan_for_each_example(visitor):
    page = visitor.open("/")
    for name in ("meter", "tracker"):
        if name == "tracker":
            page.get_by_role("link", name="Tracker").click()
        steps = pqbudget.plan(EXAMPLES / f"{name}.toml")
        expect(visitor.headline).to_have_text(with_labels(steps.verdict[0]))
        visitor.settle()
        summary, every_level = (cells_of(one) for one in page.locator("table").all()[:2])
        assert summary[:-1] == [list(line.values()) for line in steps.summary_table().rows]
        for (name_cell, *values), line in zip(every_level, steps.steps_table().rows, strict=True):
            stage, level, *parts = list(line.values())[:5]
            assert name_cell.startswith(f"{stage}, level {level}" if level else stage)
            assert name_cell.strip().endswith(" · ".join(parts))
            assert values == list(line.values())[5:]
        assert page.locator(".caveats li").count() == len(steps.glance.caveats)
        expect(page.locator(".measure-next")).to_contain_text("To narrow the range")
        assert saved(visitor) == tomllib.loads((EXAMPLES / f"{name}.toml").read_text())


def test_a_row_of_the_plan_stays_picked_on_every_page(visitor):
    steps = pqbudget.plan(EXAMPLES / "meter.toml")
    row, page = steps.leads["research"], visitor.open("/plan")
    assert steps.verdict[0][:40] in visitor.download("plan.html")
    page.locator(".answer").get_by_role("link", name="Battery").nth(2).click()
    expect(visitor.headline).to_contain_text(row["auth"])
    headline = visitor.headline.inner_text()
    assert pqbudget.predict(saved(visitor))["battery_years"] == row["battery_years"]
    expect(page.get_by_role("figure", name="Energy and data by cause")).to_contain_text(
        "Handshakes"
    )

    visitor.visit("Plan")
    expect(visitor.headline).to_have_text(with_labels(steps.verdict[0]))
    visitor.visit("Handshake")
    for name, wanted in (("scenario.toml", row), ("scenario-b.toml", steps[0])):
        assert pqbudget.predict(saved(visitor, name))["ready_ms"] == wanted["ready_ms"]
    visitor.visit("Battery")
    expect(visitor.headline).to_have_text(headline)


def test_choose_gives_the_commands_verdict_and_marks_a_wrong_field(visitor):
    page = visitor.open("/choose")
    choice = pqbudget.choose(WATER_METER, top=1)
    expect(visitor.headline).to_have_text(with_labels(choice.verdict[0]))
    expect(page.locator(".answer td strong")).to_have_text(
        [row["reason"] for row in choice.choices]
    )
    expect(page.locator(".answer p.grades > span")).to_have_text(
        [
            *("handshake time assumed", "battery life assumed", "data assumed"),
            *("RAM modelled", "flash modelled"),
        ]
    )
    expect(page.locator("summary", has_text="Radio")).to_contain_text("Release assistance: yes")

    visitor.type("RAM for TLS (KiB)", "lots")
    page.get_by_title("Download scenario.toml").click()
    expect(page.locator("#notice")).to_contain_text("Nothing was saved. “RAM for TLS” is 'lots'")
    expect(page.locator(".problem")).to_contain_text("“RAM for TLS” is 'lots'")
    expect(page.locator("input[aria-invalid=true]")).to_have_value("lots")
    assert ["400" in fault for fault in visitor.faults] == [True]
    visitor.faults.clear()

    visitor.type("RAM for TLS (KiB)", "8")
    assert saved(visitor)["budget"]["ram_KiB"] == 8
    expect(page.locator(".answer.fails")).to_contain_text("RAM")
    expect(page.locator("input[aria-invalid=true]")).to_have_count(0)
    expect(page.get_by_role("heading", name="Scenario: water-meter, edited")).to_be_visible()


def test_an_answer_is_stale_until_it_fits_the_form(visitor):
    page, held = visitor.open(SMALL_SEARCH), []
    verdict = page.locator(".panel.choose")
    page.route("**/_dash-update-component*", lambda route: held.append(route))
    with page.expect_request("**/_dash-update-component*"):
        visitor.type("RAM for TLS (KiB)", "8")
    expect(verdict).to_have_attribute("aria-busy", "true")
    expect(page.locator(".answer")).to_have_css("opacity", "0.35")
    verdict.get_by_role("link", name="Battery").first.press("Enter")
    assert visitor.parameters["budget.ram_KiB"] == ["8"]

    page.route("**/_dash-update-component*", lambda route: route.abort())
    visitor.type("RAM for TLS (KiB)", "9")
    expect(page.locator("#offline")).to_be_visible()
    expect(verdict).to_have_attribute("aria-busy", "true")

    page.unroute_all(behavior="ignoreErrors")
    visitor.type("RAM for TLS (KiB)", "7")
    expect(page.locator(".answer.fails")).to_contain_text("against 7 KiB")
    expect(verdict).not_to_have_attribute("aria-busy", "true")
    expect(page.locator("#offline")).to_be_hidden()
    visitor.faults.clear()


def test_back_undoes_a_change_and_picking_again_is_none(visitor):
    page = visitor.open(f"{SMALL_SEARCH}&budget.policy=nist")
    visitor.pick("Policy", "(nist)")
    field = page.get_by_role("textbox", name="Flash for TLS (KiB)")
    field.press_sequentially("12")
    expect(page.locator(".answer.fails")).to_contain_text("against 12 KiB")
    assert visitor.parameters["budget.policy"] == ["nist"]
    page.go_back()
    expect(field).to_have_value("")
    expect(visitor.headline).to_contain_text("Best fit")
    assert visitor.parameters["budget.policy"] == ["nist"]


def test_a_loaded_file_is_saved_as_it_was(visitor, tmp_path):
    page = visitor.open(SMALL_SEARCH)
    wrong, graded = tmp_path / "wrong.toml", tmp_path / "graded.toml"
    wrong.write_text("[usage]\nreports_a_day = 6\n")
    graded.write_text(
        '[handshake]\nkex = "ML-KEM-512"\nauth = "ML-DSA-44"\n'
        '[budget]\nram_KiB = { value = 80, evidence = "measured" }\n'
    )
    visitor.upload(wrong)
    expect(page.locator("#notice")).to_contain_text(re.compile("wrong.toml.*2.*reports_per_day"))
    visitor.upload(graded)
    expect(page.get_by_role("heading", name="Scenario: graded")).to_be_visible()
    assert saved(visitor) == tomllib.loads(graded.read_text())
    visitor.type("RAM for TLS (KiB)", "64")
    expect(page).to_have_url(re.compile("budget.ram_KiB=64"))
    visitor.settle()
    assert saved(visitor)["budget"]["ram_KiB"] == 64


def test_handshake_draws_what_the_form_says(visitor):
    page = visitor.open("/handshake?network.preset=lte-m&a_client_auth=ML-DSA-65&b_protocol=tls13")
    ladders = page.get_by_role("figure", name="Message ladders")
    for text in ("A: PQTLS", "B: PQTLS", "ClientHello", "Crypto"):
        expect(ladders).to_contain_text(text)
    expect(page.get_by_role("figure", name="Who wins")).to_contain_text("B: PQTLS wins")
    assert not any("KEM" in name for name in visitor.options("Server key"))

    visitor.unfold("New handshake")
    visitor.pick("Mutual authentication", "no")
    row = pqbudget.predict({"network": {"preset": "lte-m"}})
    expect(visitor.headline).to_have_text(
        f"Both let the client send after {number(row['ready_ms'] / 1000)} s."
    )
    expect(page.get_by_text("This handshake does not use it.")).to_be_visible()

    visitor.pick("Credential", "Pre-shared key")
    expect(page.get_by_role("textbox", name="Server key", exact=True).first).to_be_disabled()
    assert "none" in " ".join(visitor.options("Key exchange")).split()
    row = pqbudget.predict(saved(visitor))
    sent = [one for one in visitor.table("messages.csv") if one["handshake"].startswith("A")]
    assert row["credential"] == "psk"
    assert sum(int(one["size_B"]) for one in sent) == row["up_B"] + row["down_B"]


def test_a_dtls_ladder_shows_the_cookie_acks_and_retransmissions(visitor):
    page = visitor.open(
        "/handshake?network.preset=nb-iot&handshake.protocol=dtls13&today.protocol=dtls12"
    )
    ladders = page.get_by_role("figure", name="Message ladders")
    for text in ("A: DTLS 1.3", "B: DTLS 1.2", "cookie", "ACK", "Retransmitted"):
        expect(ladders).to_contain_text(text)
    expect(page.locator(".answer")).to_contain_text("retransmits")
    expect(page.locator(".lead, .rest").get_by_text(re.compile("TCP|SYN|window"))).to_have_count(0)


def test_battery_follows_the_report_rate_and_names_each_missed_limit(visitor):
    page = visitor.open("/battery")
    visitor.type("Reports per day", "48")
    row = pqbudget.predict(WATER_METER, {"usage.reports_per_day": 48})
    expect(page.locator(".stat").first).to_contain_text(f"{number(row['battery_years'])} years")
    expect(page.locator(".answer.fails")).to_contain_text(re.compile("battery life.* and data"))
    visitor.pick("Cell", "No battery")
    expect(visitor.headline).to_contain_text("There is no battery")
    assert float(visitor.table("data.csv")[-1]["data_MB"]) == pytest.approx(row["data_MB"])


def test_evidence_finds_a_data_set_and_an_assumption_by_keyboard(visitor):
    page = visitor.open("/evidence")
    points = page.get_by_role("figure", name="Predicted against").locator(".point")
    expect(points).to_have_count(117)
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


def test_nothing_is_wider_than_a_phone_or_cut_short(visitor):
    page = visitor.open(f"{SMALL_SEARCH}&handshake.kex=X25519MLKEM768")
    page.set_viewport_size({"width": 390, "height": 800})
    visitor.unfold("New handshake")
    for pill in page.locator(".mantine-Pill-label").all():
        assert pill.evaluate("label => label.scrollWidth <= label.clientWidth")
    for title in page.locator("header nav a").all_inner_texts():
        visitor.visit(title)
        visitor.settle()
        page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
