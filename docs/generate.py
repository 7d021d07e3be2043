"""Fills the manual's generated regions from the code. Run it as ``python docs/generate.py``.

A region lies between ``<!-- NAME ARGUMENT... -->`` and ``<!-- end -->``, on any page. ``NAME`` is
one of ``GENERATORS``, which is called with the arguments and returns Markdown.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pqbudget import plan, plan_study
from pqbudget.data.algorithms.policies import POLICIES
from pqbudget.data.formatting import number
from pqbudget.data.presets import bundled_presets
from pqbudget.models.protocols import PROTOCOLS
from pqbudget.planner.fields import DECLARED
from pqbudget.planner.ranges.measured_errors import stored_scores
from pqbudget.planner.scenario.additions import ALGORITHM_KEYS
from pqbudget.planner.scenario.tables import PRESET_KIND, table_keys
from pqbudget.presentation.views.validation import expected, score_title

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_REGION = re.compile(
    r"^(<!-- (?!end )([^\n]+?) -->\n).*?^(<!-- end -->)$", re.DOTALL | re.MULTILINE
)


def table(headings, rows):
    """A Markdown table."""
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (headings, *rows)]
    return "\n".join([lines[0], "|".join(["---"] * len(headings)), *lines[1:]])


def keys(name):
    """The keys of a scenario table. Those with the same meaning share a row."""
    presets = bundled_presets().of(PRESET_KIND[name]).values() if name in PRESET_KIND else ()
    from_presets = {entry for preset in presets for entry in preset.figures}
    rows = {}
    for key in (ALGORITHM_KEYS if name == "algorithms" else table_keys(name)).values():
        meaning = key.description
        if choices := PROTOCOLS if key.path == "handshake.protocol" else key.choices:
            meaning += f" {', '.join(f'`{choice}`' for choice in choices if choice != '')}."
        has_default = key.default not in (None, (), {}, "") and key.name not in from_presets
        if has_default and "Default" not in meaning:
            meaning += f" Default: {str(key.default).lower().removesuffix('.0')}."
        rows.setdefault(meaning, []).append(f"`{key.name}`")
    return table(("Key", "Meaning"), [(", ".join(names), text) for text, names in rows.items()])


def policies():
    """What each policy allows."""
    rows = [(f"`{name}`", policy.description) for name, policy in POLICIES.items()]
    return table(("Policy", "Allows"), rows)


def fields():
    """The fields of a prediction."""
    rows = [(f"`{name}`", about["description"]) for name, about in DECLARED.items()]
    return table(("Field", "Meaning"), rows)


def errors(*names):
    """The stored errors of the data sets whose names start so, or else those that a user meets."""
    scores = [row for name in names for row in stored_scores() if row["dataset"].startswith(name)]
    scores = scores or expected(stored_scores())
    headings = ["What was measured", "Data set", "Rows", "Median", "p90"]
    rows = [
        [score_title(row), f"`{row['dataset']}`", str(row["n"])]
        + [f"{number(round(row[f'{name}_error_pct'], 1))}%" for name in ("median", "p90")]
        for row in scores
    ]
    if any(row["inside_range_pct"] for row in scores):
        headings += ["Inside the range", "Median high / low"]
        for cells, row in zip(rows, scores, strict=True):
            inside_pct, factor = row["inside_range_pct"], row["median_range_factor"]
            cells += [f"{inside_pct:.0f}%", f"{factor:.1f}"] if inside_pct else ["–", "–"]
    return table(headings, rows)


def planned(example):
    """The answer, the summary and the next measurement of an example's plan."""
    steps = plan(ROOT / "examples" / f"{example}.toml")
    shown = plan_study(steps).parts["summary"]
    rows, headings = shown.rows, shown.headings
    summary = table([one or "Stage" for one in headings.values()], [row.values() for row in rows])
    return f"> {steps.glance.answer}\n\n{summary}\n\n> {steps.glance.measure_next}"


@cache
def _tutorial_outputs():
    """By command, what each line of the tutorial prints, up to the last one that is shown."""
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    outputs = {}
    with TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        for line in re.findall(r"(?m)^\$ pqbudget (.*)", text.rpartition("<!-- output")[0]):
            command = [sys.executable, "-m", "pqbudget", *shlex.split(line)]
            wide = os.environ | {"COLUMNS": "120"}
            printed = subprocess.run(command, cwd=folder, env=wide, capture_output=True, check=True)
            outputs[line.split()[0]] = printed.stdout.decode()
    return outputs


def output(command, *paragraphs):
    """Some paragraphs, counted from 1, of what a command of the tutorial prints."""
    printed = _tutorial_outputs()[command].strip().split("\n\n")
    return "```text\n" + "\n\n".join(printed[int(one) - 1] for one in paragraphs) + "\n```"


GENERATORS = {
    "output": output,
    "plan": planned,
    "errors": errors,
    "fields": fields,
    "keys": keys,
    "policies": policies,
}


def filled(text):
    """A page's text with every region generated again."""

    def fill(region):
        name, *arguments = region[2].split()
        return f"{region[1]}\n{GENERATORS[name](*arguments)}\n\n{region[3]}"

    return _REGION.sub(fill, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
