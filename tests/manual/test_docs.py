"""The README and the manual: examples run, quotations are true, and links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import CHECKOUT
from support.command import TIMEOUT_S, run_command

import pqbudget

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@each([page for page in PAGES if blocks(page, "(?:console|python)")])
def test_its_examples_run(page, tmp_path):
    for folder in ("examples", "firmware-logs"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    lines = re.findall(r"(?m)^\$ (.*)", "".join(blocks(page, "console")))
    assert lines or blocks(page, "python")
    for line in lines:
        done = run_line(line, tmp_path)
        assert done.returncode == 0, f"{line}\n{done.stderr}"
    for block in blocks(page, "python"):
        done = run_command([], tmp_path, block)
        assert done.returncode == 0, f"{block}\n{done.stderr}"


def run_line(line, folder):
    """Only a line that needs the shell pays for a fresh interpreter."""
    if re.fullmatch(r"""pqbudget (?:[\w ./=,:+-]|"[^"$`\\]*"|'[^']*')+""", line):
        return run_command(shlex.split(line)[1:], folder)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
    return subprocess.run(["bash", "-c", line], cwd=folder, timeout=TIMEOUT_S, **options)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", text_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    linked = set()
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text_of(page))
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), (page.name, name)
            assert not anchor or anchor in anchors_of(target), (page.name, name, anchor)
            linked.add(target)
    assert linked >= set(PAGES[1:])


def test_the_public_api_is_what_the_manual_lists():
    first_cells = re.findall(r"(?m)^\| (`[^|]+)", text_of(CHECKOUT / "docs" / "python-api.md"))
    listed = [name for cell in first_cells for name in re.findall(r"(?:^|, )`(\w+)", cell)]
    assert sorted(listed) == sorted(pqbudget.__all__)
    assert all(callable(getattr(pqbudget, name)) for name in listed)
