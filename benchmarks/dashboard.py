"""Times an edit of a product, and a filter on 117,000 runs, and serves ten visitors at once.

python benchmarks/dashboard.py [CAMPAIGN_FOLDER]

A change is timed at the server, from the first request to the last panel's reply. Drawing takes
the browser as long with either store, so adding it would only bring the ratio nearer to 1.
"""

import gc
import json
import statistics
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from plotly.io.json import to_json_plotly
from timing import PQBUDGET, run_once, typical, verdict

from ingest import generate
from pqbudget import open_store
from pqbudget.dashboard.address import Address
from pqbudget.dashboard.app import PAGES
from pqbudget.dashboard.page import Page
from pqbudget.dashboard.scenario.parameters import EXAMPLES, example_parameters
from pqbudget.data.bundled import bundled_path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.dashboard import panel_request, serving

COMPARE = ("compared", "spread", "front", "handshakes", "pinned")
NETWORKS = ("broadband", "lte-m", "nb-iot")
# Today's rows have none of these, so Compare shows the large campaign, or else the paper.
ALGORITHMS = ("Kyber512", "LightSaber", "Dilithium2", "NTRU-HPS-2048-509")
FILTERS = [f"network={one}&algorithm={other}" for one, other in product(NETWORKS, ALGORITHMS)]
WORDS = [f"find={one}+{other}" for one, other in product(NETWORKS, ("kemtls", "pqtls", "falcon"))]


def panels(address: str, names: tuple[str, ...], search: str) -> list[bytes]:
    """The replies for ``names``, asked for all at once as the browser does."""

    def ask(name: str) -> bytes:
        body = json.dumps(panel_request(name, search)).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{address}/_dash-update-component", body, headers)
        with urllib.request.urlopen(request) as reply:
            content: bytes = reply.read()
        assert b'"problem"' not in content, content
        return content

    with ThreadPoolExecutor(len(names)) as requests:
        return list(requests.map(ask, names))


def filter_holds(
    page: str, addresses: list[str], names: tuple[str, ...], searches: list[str]
) -> bool:
    """Open a page on the bundled and on the large store, then time each filter on both in turn."""
    opened_s: list[float] = []
    taken_s: list[list[float]] = [[] for _ in addresses]
    for search in ["", *searches]:
        for address, times_s in zip(addresses, taken_s, strict=True):
            start_s = time.perf_counter()
            panels(address, names, search)
            (times_s if search else opened_s).append(time.perf_counter() - start_s)
    bundled_s, large_s = map(statistics.median, taken_s)
    print(
        f"     {page}: a filter takes {bundled_s:.3f} s bundled and {large_s:.3f} s loaded; "
        f"the first view {opened_s[0]:.2f} s and {opened_s[1]:.2f} s"
    )
    return verdict(f"a filter on {page}, loaded against bundled", large_s / bundled_s, 2)


def visitors_hold(store: Path, address: str) -> bool:
    """Ten visitors at once must each get what a fresh server gives them alone."""
    searches = [f"{one}&network.rtt_ms={100 * (n + 1)}" for n, one in enumerate(FILTERS[:10])]
    names = (*COMPARE, "handshake", "battery")
    start_s = time.perf_counter()
    with ThreadPoolExecutor(len(searches)) as visitors:
        together = list(visitors.map(lambda search: panels(address, names, search), searches))
    print(f"     ten visitors, {len(names)} panels each: {time.perf_counter() - start_s:.1f} s")
    with serving(store) as fresh:
        alone = [[panels(fresh, (name,), search)[0] for name in names] for search in searches]
    assert len(set(map(tuple, alone))) == len(searches), "the visitors must differ"
    wrong = sum(one != other for one, other in zip(together, alone, strict=True))
    return verdict("visitors with another's answer", wrong, 0, "")


def edit_s(page: Page, example: str, store: Path) -> tuple[float, float]:
    """The server's CPU time for a new clock: until the page's answer, and for all of its panels."""
    address = page.complete(Address(open_store(store), example_parameters(example)))
    shown = [one for one in page.panels if repr(one.name) in repr(page.layout(address))]
    taken_s = []
    gc.freeze()  # As the server does.
    for clock_MHz in ("61", "62", "63"):
        edited, start_s, ends_s = (
            address.changed(**{"device.clock_MHz": clock_MHz}),
            time.process_time(),
            [],
        )
        for panel in shown:
            to_json_plotly(panel.render(edited))
            ends_s.append(time.process_time() - start_s)
        taken_s.append((ends_s[0], ends_s[-1]))
    return min(taken_s[1:])


def edits_hold(store: Path) -> bool:
    """Each page's answer to an edit against its whole command, on the slowest example."""

    @cache
    def command_s(command: str, example: str) -> float:
        path = bundled_path("examples", f"{example}.toml")
        return typical(
            partial(run_once, [*PQBUDGET, command, path, "--store", store], (0, 1))
        ).cpu_s

    holds = []
    for page in (page for page in PAGES if page.has_scenario):
        command = page.name if page.name in ("plan", "choose") else "predict"
        ratios = [
            [taken_s / command_s(command, example) for taken_s in edit_s(page, example, store)]
            for example in EXAMPLES
        ]
        answer, whole = map(max, zip(*ratios, strict=True))
        holds.append(verdict(f"{page.title}'s answer to an edit, against {command}", answer, 1))
        print(f"     with every plot and table of the page: {whole:.2f}×")
    return all(holds)


def main() -> bool:
    with TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1]) if sys.argv[1:] else generate(Path(scratch, "campaign"), 1000)
        store = Path(scratch, "store")
        run_once([*PQBUDGET, "ingest", folder, "--store", store])
        with serving(Path(scratch, "empty")) as bundled, serving(store) as large:
            holds = [
                edits_hold(Path(scratch, "empty")),
                filter_holds("Compare", [bundled, large], COMPARE, FILTERS),
                filter_holds("Raw data", [bundled, large], ("means",), WORDS),
                visitors_hold(store, large),
            ]
    return all(holds)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
