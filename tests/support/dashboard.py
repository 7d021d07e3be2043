"""Starts the real dashboard, and visits it in Chromium."""

import csv
import io
import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

_SETTLED = """selector => {
    const part = document.querySelector(selector);
    const busy = '.pending, [aria-busy], [data-dash-is-loading=true], .dash-graph--pending';
    return document.querySelector('h1, .problem') && part && !part.querySelector(busy)
        && [...part.querySelectorAll('[role=figure]')].every(f => f.querySelector('.main-svg'));
}"""
# Dash redraws a new plot after a pause, and Plotly drops a click that the redraw interrupts.
# A page's timers fire in order, so this one follows that pause however slow the machine is.
_STAYS_SETTLED = f"""async selector => {{
    await new Promise(done => setTimeout(done, 200));
    return ({_SETTLED})(selector);
}}"""


@contextmanager
def serving(store, *options):
    """The address of ``pqbudget dashboard`` on ``store``."""
    command = [sys.executable, "-m", "pqbudget", "--no-browser", "--port", "0", "--store", store]
    with subprocess.Popen(
        [*command, *options], cwd=store.parent, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            said = server.stderr.readline()
            address = re.search(r"http://\S+(?=/)", said)
            assert address, said + server.stderr.read()
            yield address[0]
        finally:
            server.terminate()
        assert "Traceback" not in (complaints := server.stderr.read()), complaints


def panel_request(name, search):
    """What the browser posts to ``/_dash-update-component`` for one panel."""
    view = {"name": name, "type": "panel-view"}
    panel, outputs = '{"name":["MATCH"],"type":"panel"}', ("children", "data-answers")
    return {
        "output": f"..{'...'.join(f'{panel}.{one}' for one in outputs)}..",
        "outputs": [{"id": {"name": name, "type": "panel"}, "property": one} for one in outputs],
        "inputs": [{"id": view, "property": "data", "value": {"name": name, "search": search}}],
    }


class Visitor:
    """A browser tab that notes every error, and every request for another address."""

    def __init__(self, page, address):
        self.page, self.address, self.faults = page, address, []
        self._listeners = {
            "pageerror": lambda error: self.faults.append(str(error)),
            "console": lambda said: said.type == "error" and self.faults.append(said.text),
            "request": self._check,
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def leave(self):
        """Hands the tab on as if it were new. A page of the same origin keeps its process."""
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        self.page.unroute_all(behavior="ignoreErrors")
        for other in self.page.context.pages[1:]:
            other.close()
        self.page.goto(f"{self.address}/assets/icon.svg")
        self.page.evaluate("sessionStorage.clear()")

    def _check(self, request):
        if not request.url.startswith((f"{self.address}/", "data:", "blob:")):
            self.faults.append(f"request for {request.url}")

    def open(self, path):
        self.page.goto(self.address + path)
        self.settle()
        return self.page

    def settle(self, part="body"):
        for _ in range(20):
            self.page.wait_for_function(_SETTLED, arg=part)
            if self.page.evaluate(_STAYS_SETTLED, part):
                return
        raise AssertionError("The page keeps redrawing")

    def pick(self, label, option):
        self.page.get_by_role("textbox", name=label, exact=True).first.click()
        self.page.get_by_role("option", name=option).first.click()
        self.page.keyboard.press("Escape")

    def unfold(self, heading):
        self.page.locator("summary", has_text=re.compile(f"^{heading}")).first.click()

    def visit(self, title):
        """Another page, by the header."""
        self.page.locator("header nav").get_by_role("link", name=title, exact=True).click()
        self.page.wait_for_function("title => document.title.startsWith(title)", arg=title)

    def options(self, label):
        self.page.get_by_role("textbox", name=label, exact=True).first.click()
        self.page.get_by_role("option").first.wait_for()
        texts = self.page.get_by_role("option").all_inner_texts()
        self.page.keyboard.press("Escape")
        return texts

    def type(self, label, text):
        self.page.get_by_role("textbox", name=label, exact=True).fill(text)

    def upload(self, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.locator(".drop").click()
        chooser.value.set_files(paths)

    def download(self, file_name):
        with self.page.expect_download() as started:
            self.page.get_by_title(f"Download {file_name}").first.click()
        return started.value.path().read_text(encoding="utf-8")

    def export(self, part, label):
        """What the button ``label`` under a plot or a table saves."""
        with self.page.expect_download() as started:
            self.page.locator(part).get_by_role("button", name=label, exact=True).first.click()
        return started.value.path().read_text(encoding="utf-8")

    def table(self, file_name):
        return list(csv.DictReader(io.StringIO(self.download(file_name))))

    @property
    def headline(self):
        return self.page.locator(".headline").first

    @property
    def parameters(self):
        return parse_qs(urlsplit(self.page.evaluate("location.href")).query)


def click_point(page, figure, index=0):
    point = page.get_by_role("figure", name=figure).locator(".scatterlayer .point").nth(index)
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)
