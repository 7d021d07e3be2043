"""A visitor's own files, from the upload to the line."""

import re
import shutil
import tomllib
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from support import CHECKOUT
from support.campaigns import write_campaign
from support.captures import path_of
from support.stores import log_of, write_files

import pqbudget
from pqbudget.dashboard.app import create_app

pytestmark = pytest.mark.browser

JSON = {"Content-Type": "application/json"}
MARKUP = "<img src=x onerror=alert(1)><b>bold"
NAME = f"=1+1 {MARKUP} '; DROP VIEW runs; -- $\\alpha$"


def ingest(store, folder, files, campaign=None):
    pqbudget.ingest_paths([write_files(folder, files)], pqbudget.open_store(store), campaign)


def names_in(store):
    return [one.name for one in pqbudget.open_store(store).campaigns()]


def map_of(*sizes_B):
    """A GNU map with the functions f0, f1 and so on, the last one first."""
    lines = ["Memory Configuration", "", "Name Origin Length Attributes"]
    lines += ["FLASH 0x00000000 0x00100000 xr", "", "Linker script and memory map", ""]
    lines.append(f".text           0x00000000 {sum(sizes_B):#10x}")
    start = 0
    for index, size_B in reversed(list(enumerate(sizes_B))):
        lines.append(f" .text.f{index}       {start:#010x} {size_B:#10x} main.o")
        start += size_B
    return "\n".join([*lines, "OUTPUT(app.elf elf32-littlearm)", ""])


def test_an_uploaded_archive_lands_and_is_compared(visitor, served_store, tmp_path):
    before = write_campaign(tmp_path / "before", runs=5, combinations=2)
    pqbudget.ingest_paths([before], pqbudget.open_store(served_store))
    after = write_campaign(tmp_path / "after", runs=5, combinations=2, slowdown=1.5)
    write_files(after, {"kemtls/1mbit_13msdelay/kyber512_falcon512_lightsaber_1.txt": b"\0\1\2"})

    page = visitor.open("/raw?tab=campaigns")
    visitor.upload(shutil.make_archive(tmp_path / "after", "zip", after))
    expect(visitor.headline).to_contain_text("synthetic campaign after")
    expect(page.locator("#notice")).to_contain_text("1 rejected")
    expect(page.locator("#notice")).to_contain_text("kyber512_falcon512_lightsaber_1.txt")

    page.get_by_role("link", name="Two campaigns").click()
    visitor.pick("Before", "before (synthetic)")
    expect(page.locator(".answer.fails")).to_contain_text("regression")
    slower = [row for row in visitor.table("changes.csv") if row["metric"] == "handshake_ms"]
    assert [round(float(row["change_pct"])) for row in slower] == 6 * [50]


def test_dropped_files_take_the_typed_name(visitor):
    page = visitor.open("/raw?tab=campaigns")
    visitor.type("Campaign name", "dropped")
    files = page.evaluate_handle(
        """() => {
            const files = new DataTransfer();
            const log = "[benchmark]handshake_ms:12.5\\n[benchmark_cmd]finish_success:y\\n";
            files.items.add(new File([log], "board.log"));
            return files;
        }"""
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": files})
    expect(visitor.headline).to_contain_text("measured campaign dropped")
    expect(page.locator(".ag-row")).to_contain_text("12.5")


def test_an_upload_asks_before_it_replaces(visitor, tmp_path):
    page = visitor.open("/raw?tab=campaigns")
    for day, value in (("mon", 1), ("tue", 2)):
        visitor.open("/raw?tab=campaigns")
        visitor.type("Campaign name", "asked")
        visitor.upload(write_files(tmp_path / day, {"run.log": log_of(value)}) / "run.log")
        expect(page.locator("#notice")).to_contain_text("already has" if value > 1 else "1 added")
    page.get_by_role("button", name="Replace the campaign").click()
    expect(page.locator("#notice")).to_contain_text("Runs displaced: 1")


def test_markup_in_names_and_lines_stays_text(visitor, served_store, tmp_path):
    lines = [
        f"[benchmark]{line}" for line in ("protocol:kemtls", f"kex:{MARKUP}", "handshake_ms:5")
    ]
    log = "\n".join([MARKUP, *lines, "[benchmark_cmd]finish_success:y", ""])
    folder = write_files(tmp_path / "logs", {f"@{MARKUP}.log": log})
    pqbudget.ingest_paths([folder], pqbudget.open_store(served_store), NAME)

    def check(text):
        expect(visitor.page.locator("main")).to_contain_text(text)
        visitor.settle()
        assert visitor.page.locator("main :is(img, b)").count() == 0

    page = visitor.open(f"/compare?{urlencode({'data': NAME})}")
    check(NAME)
    assert visitor.table("handshakes.csv")[0]["campaign"] == f"'{NAME}"
    page.locator(".ag-row a").first.click()
    check(f"@{MARKUP}.log, line 4")
    expect(page.locator(".log > *").first).to_have_text(MARKUP)
    expect(page.locator(".annotation")).to_contain_text("<b>bold")
    assert visitor.table("values.csv")[0]["file"] == f"'@{MARKUP}.log"
    page.get_by_role("link", name="Campaigns", exact=True).click()
    check(NAME)


def test_a_benchmark_lands_on_its_tab_and_the_whole_report_can_be_reopened(visitor, tmp_path):
    table = CHECKOUT / "tests" / "logs" / "inputs" / "pqm4_benchmarks.md"
    bad = write_files(tmp_path, {f"bad-{index:02}.log": b"\0\1\2" for index in range(20)})
    page = visitor.open("/raw?tab=campaigns")
    visitor.upload(table, *bad.glob("bad-*"))
    expect(visitor.headline).to_contain_text("has benchmarks of")
    page.get_by_role("button", name="Whole report").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("bad-00.*bad-19", re.DOTALL))
    page.keyboard.press("Escape")

    expect(page.get_by_role("dialog")).to_have_count(0)
    visitor.type("Search", "keygen")
    page.wait_for_url(re.compile("find=keygen"))
    visitor.settle()
    page.get_by_role("link", name="640,000").first.click()
    expect(page.locator(".log mark")).to_contain_text("640,000")
    assert {row["operation"] for row in visitor.table("benchmarks.csv")} == {"keygen"}
    assert visitor.download("log.txt") == table.read_text()

    visitor.open("/raw?tab=campaigns")
    page.get_by_role("button", name="Last upload's report").click()
    expect(page.get_by_role("dialog")).to_contain_text("bad-19")


def test_a_trace_lands_on_its_tab_and_takes_a_voltage(visitor, served_store, tmp_path):
    ingest(served_store, tmp_path / "logs", {"run.log": log_of(1)}, "mixed")
    samples = [f"{step / 100},{20 if 100 <= step % 300 < 200 else 0.01}" for step in range(600)]
    write_files(tmp_path, {"trace.csv": "\n".join(["Time (s),Current (mA)", *samples])})
    page = visitor.open("/raw?tab=campaigns")
    visitor.type("Campaign name", "mixed")
    visitor.upload(tmp_path / "trace.csv")
    expect(visitor.headline).to_contain_text("takes 20 mC")
    visitor.type("Supply voltage (V)", "3300")
    expect(page.locator(".problem")).to_contain_text("not millivolts")
    visitor.type("Supply voltage (V)", "3.3")
    expect(visitor.headline).to_contain_text("takes 66 mJ")
    energies_mJ = [float(row["energy_mJ"]) for row in visitor.table("events.csv")]
    assert energies_mJ == pytest.approx([66, 66])
    assert [row["voltage_given"].lower() for row in visitor.table("traces.csv")] == ["true"]

    visitor.pick("Campaign", "qemu-cortex-m4")
    expect(visitor.headline).to_have_text("The campaign qemu-cortex-m4 has no power trace.")
    page.get_by_role("link", name="Means and runs", exact=True).click()
    expect(visitor.headline).to_contain_text("emulated campaign qemu-cortex-m4")


def test_a_capture_leads_to_its_packets_and_to_a_plan(visitor):
    page = visitor.open("/raw?tab=campaigns")
    visitor.upload(path_of("tls13-hybrid-ecdsa-client-side"), path_of("dtls12-psk-cid"))
    expect(visitor.headline).to_contain_text(re.compile("DTLS 1.2.* and 599 B"))
    page.get_by_role("link", name="TLS 1.3, X25519MLKEM768").last.click()
    expect(visitor.headline).to_contain_text(re.compile("X25519MLKEM768.* and 3,378 B"))
    ladders = page.get_by_role("figure", name="Message ladders")
    for text in ("Captured", "Predicted", "ClientHello"):
        expect(ladders).to_contain_text(text)
    values = {row["metric"]: row for row in visitor.table("captured.csv")}
    assert float(values["bytes_send"]["predicted"]) == pytest.approx(1548, rel=0.02)
    page.locator(".panel.capture-values .ag-row[row-index='0'] a").first.click()
    expect(page.locator(".log mark")).to_have_attribute("data-line", values["handshake_ms"]["line"])
    expect(page.locator(".log mark")).to_contain_text("Finished")

    today = tomllib.loads(visitor.download("scenario.toml"))["today"]
    assert (today["kex"]["value"], today["kex"]["evidence"]) == ("X25519MLKEM768", "measured")
    page.get_by_role("link", name="Open in Plan").click()
    expect(page).to_have_title(re.compile("^Plan"))
    expect(page.get_by_role("row", name="Key exchange X25519MLKEM768").first).to_be_visible()


def test_maps_of_one_name_are_two_builds_and_the_line_follows(visitor, served_store, tmp_path):
    for folder, sizes_B in (("debug", (0x900, 0x20)), ("release", (0x500, 0x20, 0x10))):
        ingest(served_store, tmp_path / folder, {"app.map": map_of(*sizes_B)}, "maps")
    page = visitor.open("/raw?tab=sizes&campaign=maps")
    page.get_by_role("link", name="2,304").click()
    expect(page.locator(".log mark")).to_contain_text("0x900")
    visitor.pick("Build", "maps: app.map (release)")
    expect(page.locator(".log mark")).to_contain_text("0x500")
    assert visitor.download("log.txt") == map_of(0x500, 0x20, 0x10)


def test_a_failed_run_leads_to_its_error(visitor, served_store, tmp_path):
    log = ["[benchmark]protocol:kemtls", "[benchmark]handshake_ms:9", "retrying"]
    log += ["[benchmark_error]connect failed: -110", "[benchmark_cmd]finish_success:n", ""]
    ingest(served_store, tmp_path / "failing", {"run.log": "\n".join(log)})
    page = visitor.open("/raw?tab=flags&campaign=failing")
    page.locator(".ag-row a").first.click()
    expect(page.locator(".log mark")).to_have_text(log[3])
    expect(page.locator(".answer")).to_contain_text("The reason: no run succeeded.")


def test_a_damaged_campaign_breaks_no_page_and_can_be_removed(visitor, served_store, tmp_path):
    before = set(served_store.rglob("*.parquet"))
    ingest(served_store, tmp_path / "spoilt", {"run.log": log_of(7), "app.map": map_of(64)})
    for path in set(served_store.rglob("*.parquet")) - before:
        path.write_bytes(b"PAR1")
    page = visitor.open("/compare?algorithm=ML-KEM-768")
    for link in ("Raw data", "Sizes", "Power traces"):
        assert "spoilt" not in str(page.locator(".problem").all_inner_texts())
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.locator("nav [aria-current], nav .current").last).to_have_text(
            "Means and runs" if link == "Raw data" else link
        )
        visitor.settle()
    visitor.pick("Campaign", "spoilt (damaged)")
    expect(page.locator(".problem")).to_contain_text("spoilt")

    page.get_by_role("link", name="Campaigns", exact=True).click()
    for answer in ("Cancel", "Remove"):
        assert "spoilt" in names_in(served_store)
        page.get_by_role("button", name="Remove spoilt").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
    expect(page.locator("#notice")).to_contain_text("Removed the campaign spoilt")
    expect(page.locator("main")).not_to_contain_text("spoilt")
    assert "spoilt" not in names_in(served_store)


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (None, {}, 405),
        ("campaign=kept", {}, 400),
        ('{"campaign": "kept"}', {"Content-Type": "text/plain"}, 400),
        ('{"campaign": "kept"}', {**JSON, "Origin": "http://example.org"}, 403),
    ],
)
def test_only_the_page_can_remove_a_campaign(cli, tmp_path, body, headers, status):
    cli("ingest", write_files(tmp_path / "kept", {"run.log": log_of(1)}))
    client = create_app(pqbudget.open_store()).server.test_client()
    method = "POST" if body else "DELETE"
    assert client.open("/remove", method=method, data=body, headers=headers).status_code == status
    client.get("/remove?campaign=kept")
    reply = client.post("/remove", json={"campaign": "qemu-cortex-m4"})
    assert "cannot be removed" in reply.json["lines"][0]
    assert names_in(None) == ["qemu-cortex-m4", "kept"]
