"""What the server answers and refuses, without a browser."""

import csv
import io
import json
import re
import socket
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock
from urllib.error import HTTPError
from urllib.parse import urlencode

import pytest
from support import CHECKOUT
from support.dashboard import panel_request
from support.stores import GOOD_LOG, LOG_PATH, own_rows, write_files

import pqbudget
from pqbudget.analysis.side_by_side import MODELLED, source_rows
from pqbudget.cli.dashboard import command
from pqbudget.dashboard.address import Address, query_string
from pqbudget.dashboard.app import PAGES, create_app
from pqbudget.dashboard.scenario.parameters import parameters_of, scenario_of
from pqbudget.data.limits import UPLOAD_B

A_ROW = "protocol=kemtls&kex=ML-KEM-512&auth=ML-KEM-512&ca=Falcon-512&network=lte-m"
SMALL_SEARCH = "handshake.protocol=tls13&handshake.kex=ML-KEM-512&handshake.ca=ML-DSA-44"
OF_OWN_FILES = {
    f"{name}.csv" for name in ("benchmarks", "traces", "events", "captures", "captured", "packets")
}
TABLES = [(page.name, name) for page in PAGES for name in page.tables if name not in OF_OWN_FILES]


@pytest.fixture
def client():
    return create_app(pqbudget.open_store()).server.test_client()


def rendered(client, path):
    """The page at ``path`` with all of its panels, as the JSON that Dash sends."""
    route, _, search = path.partition("?")

    def call(request):
        reply = client.post("/_dash-update-component", json=request)
        assert reply.status_code == 200
        return json.dumps(reply.json)

    visit = {"path": route, "search": search, "visit": "1"}
    frame = call(
        {
            "output": "..page.children...shown.data..",
            "outputs": [
                {"id": "page", "property": "children"},
                {"id": "shown", "property": "data"},
            ],
            "inputs": [{"id": "route", "property": "data", "value": visit}],
        }
    )
    search = json.loads(frame)["response"]["shown"]["data"]["search"]
    names = [panel.name for page in PAGES for panel in page.panels]
    shown = [name for name in names if json.dumps({"type": "panel", "name": name}) in frame]
    text = frame + "".join(call(panel_request(name, search)) for name in shown)
    assert "pqbudget failed" not in text
    return text


@pytest.mark.parametrize(("page", "name"), TABLES)
def test_every_table_downloads_with_its_grade(client, page, name):
    search = f"{A_ROW}&figure=handshake_ms&before=qemu-cortex-m4&{SMALL_SEARCH}"
    reply = client.get(f"/download/{page}/{name}?{search}")
    header, *rows = reply.text.splitlines()
    assert (reply.status_code, reply.mimetype, bool(rows)) == (200, "text/csv", True)
    assert "evidence" in header.split(",") or name == "sources.csv"


@pytest.mark.parametrize(
    ("path", "told"),
    [
        ("/?network=pigeon&algorithm=nothing", "KEMTLS"),
        ("/battery?stage=full&handshake.credential=psk", "has no stage"),
        ("/nowhere", "There is no page"),
        ("/compare?data=qemu", "qemu-cortex-m4"),
        ("/compare?across=weight", "traffic_kB"),
        ("/compare?rtt_ms=-1", "RTT"),
        ("/compare?data=published&rtt_ms=-1", "RTT"),
        ("/plan?add=gone", "qemu-cortex-m4"),
        ("/compare?network=pigeon&pin=gone&algorithm=nothing&evidence=measured", "Clear one"),
        ("/choose?handshake.ca=ML-KEM-512", "CA"),
        ("/choose?handshake.kex=SIKEp434", "policy"),
        ("/choose?scenario.extra=[[[", "Other keys, line 1"),
        ("/handshake?a_kex=MLKEM513", "ML-KEM-512"),
        ("/handshake?network.rtt_ms=nan", "RTT"),
        ("/battery?usage.reports_per_day=-1", "Reports per day"),
        ("/battery?usage.reports_per_day=0", "from 0.000001 to"),
        ("/raw?tab=size", "sizes"),
        ("/raw?campaign=gone", "qemu-cortex-m4"),
        ("/raw?figure=handshake_ms&kex=none", "no such row"),
        (f"/raw?{A_ROW}&figure=handshake_ms&at=1:1", "no such file"),
        (f"/raw?{A_ROW}&figure=handshake_ms&at={10**30}:x", "no such file"),
        ("/raw?tab=changes&before=firmware-logs", "before"),
        ("/raw?tab=changes&before=qemu-cortex-m4&threshold=x", "Give a number"),
        ("/raw?tab=sql&sql=SELECT 1 WHERE false", "found no row"),
        ("/evidence?dataset=none&find=zzzz", "No value matches"),
    ],
)
def test_a_wrong_address_says_what_to_do(client, path, told):
    assert told in rendered(client, path)


@pytest.mark.parametrize("example", ["water-meter", "ble-sensor", "gateway"])
def test_an_example_survives_the_address_and_shows_on_each_page(client, example):
    scenario = pqbudget.load_scenario(CHECKOUT / "examples" / f"{example}.toml")
    search = query_string(parameters_of(scenario, example))
    restored = scenario_of(Address.parse(pqbudget.open_store(), search))
    assert pqbudget.predict(restored) == pqbudget.predict(scenario)
    for page in ("compare", "plan", "choose", "handshake", "battery"):
        text = rendered(client, f"/{page}?{search}&{SMALL_SEARCH}")
        assert '"headline"' in text and '"problem"' not in text


def test_a_scenario_in_the_address_reads_no_file(client, tmp_path):
    (tmp_path / "private.csv").write_text("opensesame,1\n")
    extra = f'[energy]\ntrace = "{tmp_path}/private.csv"\n'
    text = rendered(client, f"/battery?{urlencode({'scenario.extra': extra})}")
    assert '"problem"' in text and "opensesame" not in text


def test_an_ingest_beside_it_shows_at_once(client, cli, tmp_path, own_store):
    assert "Campaign mine" not in rendered(client, "/compare")
    assert not own_store.exists()
    cli("ingest", write_files(tmp_path / "mine", {LOG_PATH.format(1): GOOD_LOG}))
    assert "Campaign mine" in rendered(client, "/compare")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8050"}, 200),
        ({"Host": "[::1]:8050"}, 200),
        ({"Host": "example.org"}, 400),
        ({"Host": "localhost.example.org"}, 400),
        ({"Host": "localhost", "Origin": "http://example.org"}, 403),
    ],
)
def test_only_its_own_pages_get_an_answer(client, headers, status):
    assert client.get("/_dash-layout", headers=headers).status_code == status


@pytest.mark.parametrize("name", ["../escaped.log", "/escaped.log", "a/../../escaped.log"])
def test_an_upload_stays_in_its_folder(client, name):
    reply = client.post("/upload/logs", data={"files": (io.BytesIO(GOOD_LOG.encode()), name)})
    assert "no usable file name" in reply.json["lines"][0]
    assert own_rows("files") == []


def test_compare_opens_on_a_network_that_the_campaign_has(client, cli, tmp_path):
    runs = "protocol,kex,network,handshake_ms\nkemtls,ML-KEM-786,lte-m,400\n"
    cli("ingest", write_files(tmp_path / "mine", {"runs.csv": runs}))
    text = rendered(client, "/compare?data=mine")
    assert "On LTE-M, the fastest KEMTLS" in text and "status unknown" in text
    assert "no handshake on NB-IoT" in rendered(client, "/compare?data=mine&network=nb-iot")


def test_an_upload_over_the_limit_is_refused_unread(address):
    headers = {"Content-Length": str(UPLOAD_B + 2)}
    with pytest.raises(HTTPError, match="413"):
        urllib.request.urlopen(urllib.request.Request(f"{address}/upload/logs", b"", headers))


def test_ten_visitors_get_their_own_answers(address):
    def connect_s(rtt_ms):
        url = f"{address}/download/handshake/figures.csv?network.rtt_ms={rtt_ms}"
        with urllib.request.urlopen(url) as reply:
            return float(reply.read().decode().splitlines()[1].split(",")[1])

    rtts_ms = range(100, 600, 50)
    with ThreadPoolExecutor(10) as visitors:
        found_s = list(visitors.map(connect_s, rtts_ms))
    assert found_s == pytest.approx([rtt_ms / 1000 for rtt_ms in rtts_ms], abs=0.02)


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = cli("dashboard", "--no-browser", "--port", port, status=2)
    assert port in result.stderr and "--port" in result.stderr


def test_an_open_address_gets_a_warning(capsys, monkeypatch):
    monkeypatch.setattr(socket, "create_server", Mock(side_effect=OSError(99, "Not available")))
    with pytest.raises(pqbudget.InputError, match="Cannot listen"):
        command(host="0.0.0.0")
    assert "no login" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [("csv", "Name,Time (s)\n'=1+1,2.5\na_b & 5%,\n"), ("tex", "a\\_b \\& 5\\%")],
)
def test_a_shown_table_is_exported(client, suffix, expected):
    shown = {
        "title": "T",
        "headings": ["Name", "Time (s)"],
        "rows": [["=1+1", 2.5], ["a_b & 5%", None]],
    }
    assert expected in client.post(f"/export/table.{suffix}", json=shown).text
    assert client.post(f"/export/table.{suffix}", json={"rows": 1}).status_code == 400


def test_the_first_page_says_what_the_site_is_for_and_takes_a_link(client):
    text = rendered(client, "/?network=nb-iot-live&rtt_ms=900")
    assert "what a post-quantum handshake costs your device" in text
    assert all(job in text for job in ("Compare protocols", "Plan a migration", "Inspect measure"))
    assert "On your link" in text and "network.rtt_ms=900" in text


def test_an_address_without_data_finds_the_rows_that_it_names(client):
    search = "network=nb-iot&algorithm=Dilithium2"
    assert "KEMTLS takes 28% less time" in rendered(client, f"/compare?{search}")
    rows = [
        *csv.DictReader(io.StringIO(client.get(f"/download/compare/handshakes.csv?{search}").text))
    ]
    assert [(row["ca"], row["evidence"]) for row in rows] == 36 * [("Dilithium2", "published")]


def test_pins_warn_of_unlike_links_and_of_a_link_that_was_not_validated(client):
    pins = [
        source_rows(source, pqbudget.open_store())[0]["id"] for source in ("published", MODELLED)
    ]
    text = rendered(client, f"/compare?{urlencode({'pin': pins, 'rtt_ms': 90000}, doseq=True)}")
    assert "The links differ" in text and re.search(r"Your link: [^\"]*validated", text)


def test_a_pinned_broken_row_is_called_broken_and_its_link_is_saved(client):
    rows = source_rows("published", pqbudget.open_store())
    search = urlencode({"pin": next(row["id"] for row in rows if row["status"] == "broken")})
    text = rendered(client, f"/compare?{search}&data=published&algorithm=Falcon-512&rtt_ms=900")
    assert "Rainbow-I-Classic is broken" in text and "not on the same link" in text
    *_, own = csv.DictReader(
        io.StringIO(client.get(f"/download/compare/pinned.csv?{search}&rtt_ms=900").text)
    )
    assert (own["network"], own["rtt_ms"], own["down_kbps"]) == ("custom", "900", "100")
