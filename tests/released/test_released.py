"""What was released keeps working: today's product has every entry of each ``COMMIT.txt``.

An entry may be missing only if CHANGELOG.md names it in backticks. Each file is this module's
output for the released code, and is never edited. To pin a release, install it and run
``python tests/released/test_released.py > COMMIT.txt``.
"""

import contextlib
import csv
import gc
import inspect
import io
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest.mock import patch

import nbformat
import pytest
import typer
from nbformat.v4 import new_code_cell, new_notebook

import pqbudget
from pqbudget.cli.main import build_app, main

PACKAGE = Path(pqbudget.__file__).parent
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"
LOGS = "firmware-logs/qemu-cortex-m4"
COMBINATION = "tls13_ML-KEM-512_ML-DSA-44_ML-DSA-44"
SCENARIO = '[network]\npreset = "nb-iot"\n[budget]\npolicy = "cnsa2"\nbattery_years = 0.1\n'
PRESET_LISTS = ("devices", "libraries", "networks", "tcp-stacks", "radios", "batteries")
NAME_LISTS = (*PRESET_LISTS, "algorithms", "protocols", "policies")
VIEWS = "campaigns files runs measurements sizes totals primitives power_events published"
CALLS = (
    "ingest board --campaign a",
    "inspect board/logs",
    "inspect board/build.map",
    "inspect board/trace.csv",
    *(f"inspect board/build.map --by {by}" for by in ("library", "object", "symbol", "section")),
    "tables --campaign a",
    *(f"tables --campaign published --table {table}" for table in "3456"),
    *(f"tables --campaign a --table {table}" for table in ("statistics", "flagged")),
    "compare a a",
    "export exported-{format}",
    "plan product.toml",
    "check product.toml board/build.map",
    "predict product.toml",
    "choose product.toml --top 1",
    "calibrate --campaign a",
    "calibrate meter.pcapng",
    "inspect meter.pcapng",
    "validate buerstinghaus2020-bytes",
    "capture loop:// --out captured --timeout 0.01",
    "report tiny.ipynb --out reports",
    *(f"list {kind}" for kind in (*NAME_LISTS, "implementations", "keys", "sources")),
    "ingest board/build.map --campaign {format}",
    "remove {format}",
)
ADDRESSES = (
    "/compare",
    *(f"/{page}?budget.policy=cnsa2" for page in ("plan", "choose", "handshake", "battery")),
    "/evidence",
    *(f"/raw?tab={tab}" for tab in ("means", "flags", "sizes", "campaigns", "sql")),
    "/raw?tab=changes&before=a",
    "/raw?campaign=a&figure=handshake_ms&network=lte-m&protocol=tls13"
    "&kex=ML-KEM-512&auth=ML-DSA-44&ca=ML-DSA-44",
)


@contextlib.contextmanager
def workspace():
    """A working folder with a scenario, one board's files, and those as campaign ``a``."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        patch.dict(os.environ, PQBUDGET_STORE=f"{folder}/store"),
    ):
        shutil.copytree(PACKAGE / LOGS / "logs" / COMBINATION, f"board/logs/{COMBINATION}")
        shutil.copy(PACKAGE / LOGS / "campaign.toml", "board")
        shutil.copy(PACKAGE / LOGS / "maps" / f"{COMBINATION}.map", "board/build.map")
        samples = (f"{n / 100},{20 if 200 <= n < 300 else 0.01},3.3\n" for n in range(600))
        Path("board/trace.csv").write_text("time_s,current_mA,voltage_V\n" + "".join(samples))
        shutil.copy(PACKAGE / "examples" / "meter.pcapng", ".")
        Path("product.toml").write_text(SCENARIO)
        nbformat.write(new_notebook(cells=[new_code_cell("1")]), "tiny.ipynb")
        pqbudget.ingest_paths("board", campaign="a")
        yield


def run(call):
    """A command's standard output. Commands tune the process, so that is undone or held off."""
    output, thresholds = io.StringIO(), gc.get_threshold()
    with (
        patch.object(sys, "argv", ["pqbudget", *shlex.split(call)]),
        patch("signal.signal"),
        patch("gc.freeze"),
        patch("gc.disable"),
        contextlib.redirect_stdout(output),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    gc.set_threshold(*thresholds)
    assert stopped.value.code in (0, 1), call
    return output.getvalue()


def rows_of(call):
    return json.loads(run(f"{call} --format json"))


def commands():
    program = typer.main.get_command(build_app())
    for name, command in {"pqbudget": program, **program.commands}.items():
        yield name
        arguments = [one for one in command.params if not one.opts[0].startswith("-")]
        yield from (f"{name} argument {position}" for position in range(len(arguments)))
        for option in command.params:
            if option not in arguments:
                yield from (f"{name} {flag}" for flag in option.opts)
        for parameter in inspect.signature(command.callback).parameters.values():
            yield from (f"{name} choice {choice}" for choice in choices_of(parameter.annotation))


def choices_of(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [member.value for member in annotation]
    return [choice for inner in getattr(annotation, "__args__", ()) for choice in choices_of(inner)]


def fields_of(value, prefix=""):
    if isinstance(value, list):
        for item in value:
            yield from fields_of(item, prefix)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield prefix + name
            yield from fields_of(item, f"{prefix}{name}.")


def outputs():
    for call in CALLS:
        fields = fields_of(rows_of(call.format(format="json")))
        yield from (f"{call} | json {field}" for field in fields)
        table = run(call.format(format="csv") + " --format csv")
        yield from (f"{call} | csv {field}" for field in next(csv.reader(io.StringIO(table)), ()))
    for view in VIEWS.split():
        yield from (
            f"query | {view} {r['column_name']}" for r in rows_of(f"query 'DESCRIBE {view}'")
        )


def scenario():
    from pqbudget.planner.scenario import scenario_keys
    from pqbudget.planner.scenario.additions import ALGORITHM_KEYS

    for key in (*scenario_keys(), *ALGORITHM_KEYS.values()):
        yield f"{key.table} {key.name}"
        yield from (f"{key.path} choice {choice}" for choice in key.choices)
    for kind in NAME_LISTS:
        yield from (f"{kind} {next(iter(row.values()))}" for row in rows_of(f"list {kind}"))


def routes():
    from pqbudget.dashboard.address import Address
    from pqbudget.dashboard.app import PAGES, create_app

    store = pqbudget.open_store()
    for rule in create_app(store).server.url_map.iter_rules():
        if rule.rule.startswith(("/download", "/upload")):
            yield from [] if rule.arguments else [rule.rule]
            yield from (f"{re.sub('<.*?>', '*', rule.rule)} {method}" for method in rule.methods)
    for page in PAGES:
        yield page.path
        yield from (f"/download{page.path}/{name}" for name in (*page.tables, *page.files))
    for address in ADDRESSES:
        path, _, search = address.partition("?")
        page = next(page for page in PAGES if page.path == path)
        with patch.object(Address, "values", autospec=True, side_effect=Address.values) as read:
            view = page.complete(Address.parse(store, search))
            shown = repr(page.layout(view))
            for panel in page.panels:
                if f"'name': {panel.name!r}" in shown:
                    panel.render(view)
        for name in {call.args[1] for call in read.call_args_list}:
            # Any scenario key is a parameter, whether or not a form has a field for it.
            if "." not in name or name.startswith("scenario."):
                yield f"{path} parameter {name}"


def notebooks():
    from papermill import inspect_notebook

    for path in (PACKAGE / "notebooks").glob("*.ipynb"):
        yield path.stem
        yield from (f"{path.stem} {name}" for name in inspect_notebook(str(path)))


def signature_of(name, function):
    yield name
    parameters = list(inspect.signature(function).parameters.values())
    named = [one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    for position, one in enumerate(named):
        if one.kind is not one.KEYWORD_ONLY:
            yield f"{name} positional {position}:{one.name}"
        if one.kind is not one.POSITIONAL_ONLY:
            yield f"{name} keyword {one.name}"
        if one.default is not one.empty:
            yield f"{name} optional {one.name}"
    required = sum(one.default is one.empty for one in named)
    yield from (f"{name} argument count {count}" for count in range(required, len(named) + 1))


def api():
    for name in pqbudget.__all__:
        # Only the package makes a Study, so its constructor is not public.
        yield from [name] if name == "Study" else signature_of(name, getattr(pqbudget, name))
    results = {
        "Scenario": (pqbudget.load_scenario(), "vary to_toml figures"),
        "Choice": (
            pqbudget.choose("product.toml"),
            "verdict passes shippable alternatives first_rows rows best best_standard "
            "nearest_miss warnings",
        ),
        "Plan": (pqbudget.plan("product.toml"), "verdict passes warnings"),
        "Check": (pqbudget.check("product.toml", ["board/build.map"]), "passes notes report"),
        "Summary": (
            pqbudget.ingest_paths("board", campaign="a"),
            "campaigns rejected skipped warnings",
        ),
        "Store": (pqbudget.open_store(), "rows frame campaigns"),
        "InputError": (pqbudget.InputError("", ""), "problem remedy path line"),
        "Study": (pqbudget.Study, "show table figure to_html check template"),
    }
    for kind, (result, names) in results.items():
        for name in filter(partial(hasattr, result), names.split()):
            member, label = getattr(result, name), f"{kind}.{name}"
            yield from signature_of(label, member) if callable(member) else [label]
    yield from (f"predict() {field}" for field in fields_of(pqbudget.predict("product.toml")))
    figures = pqbudget.load_scenario().figures()
    yield from (f"Scenario.figures() {field}" for field in fields_of(figures))


PARTS = (commands, outputs, scenario, routes, notebooks, api)


def lines_of(part):
    with workspace():
        return {f"{part.__name__}: {fact}" for fact in part()}


def pinned(part):
    text = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("*.txt"))
    for head, words in re.findall(rf"(?m)^({part.__name__}:.*?) *\[(.*)\]$", text):
        yield from (f"{head} {word}" for word in words.split(", "))


def without_upgrade_step(missing, changelog):
    """The entries that the changelog does not name. A field's name covers its nested uses."""
    named = set(re.findall(r"`([^`]+)`", changelog))

    def names_of(entry):
        *_, owner, name = re.sub(r" argument count \d+$", "", entry).split()
        return {name, f"{owner}.{name}", *re.split("[.:]", name)}

    return sorted(entry for entry in missing if not names_of(entry) & named)


def test_only_a_name_in_backticks_excuses_a_missing_entry():
    missing = {"api: Choice.best", "api: predict() error_pct.up_B", "api: predict() range.up_B"}
    changelog = "`Choice.best` and `error_pct` are gone. Use range instead."
    assert without_upgrade_step(missing, changelog) == ["api: predict() range.up_B"]


@pytest.mark.parametrize("part", PARTS)
def test_all_that_was_released_is_still_there(part):
    released = set(pinned(part))
    assert released
    assert without_upgrade_step(released - lines_of(part), CHANGELOG.read_text("utf-8")) == []


if __name__ == "__main__":
    grouped = {}
    for line in sorted(line for part in PARTS for line in lines_of(part)):
        head, _, word = line.rpartition(" ")
        grouped.setdefault(head, []).append(word)
    print("\n".join(f"{head} [{', '.join(words)}]" for head, words in grouped.items()))
