import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.dashboard import Visitor, serving

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """One tab for a module's tests: compiling the scripts anew would take half of their time.

    Only a profile on disk keeps compiled scripts. It cannot outlast the module, because Playwright
    holds the thread's event loop, which the notebooks need.
    """
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        profile = playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=path,
            args=["--no-sandbox", "--disable-gpu"],
        )
        profile.set_default_timeout(PATIENCE_MS)
        profile.add_init_script("try { localStorage.clear() } catch {}")
        yield profile.pages[0]
        profile.close()


@pytest.fixture(scope="module")
def served_store(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "store"


@pytest.fixture(scope="module")
def address(served_store):
    with serving(served_store) as address:
        yield address


@pytest.fixture
def visitor(address, tab):
    tab.set_viewport_size({"width": 1400, "height": 900})
    visitor = Visitor(tab, address)
    yield visitor
    visitor.leave()
    assert visitor.faults == []
