import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.dashboard import Visitor, serving

PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--no-sandbox", "--disable-gpu"]
        )


@pytest.fixture(scope="module")
def served_store(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "store"


@pytest.fixture(scope="module")
def address(served_store):
    with serving(served_store) as address:
        yield address


@pytest.fixture(scope="module")
def profile(browser):
    """One cache for a module's tests: compiling the scripts anew would take most of their time."""
    context = browser.new_context(viewport={"width": 1400, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script("try { localStorage.clear() } catch {}")
    return context


@pytest.fixture
def visitor(profile, address):
    visitor = Visitor(profile.new_page(), address)
    yield visitor
    for page in profile.pages:
        page.close()
    assert visitor.faults == []
