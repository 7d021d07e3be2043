"""Outside ``models/protocols``, code asks a protocol for its attributes, never for its name."""

import ast
from dataclasses import replace

import pytest
from support import CHECKOUT

from pqbudget.analysis.labels import CLASSICAL, group_label
from pqbudget.data.combination import PROTOCOL_NAMES
from pqbudget.models.protocols import PROTOCOLS
from pqbudget.presentation.theme import protocol_colour, protocol_marker

FOLDERS = ("analysis", "cli", "dashboard", "data", "models", "planner", "presentation")
# The readers (all of ingest/, and the spellings and harness constants that they use) and the audit.
EXEMPT = ("models/protocols/", "analysis/audit/", "data/combination.py", "data/campaign.py")
KNOWN = {*PROTOCOL_NAMES, *PROTOCOLS, "pqtls"}


def literals(node):
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return [value for item in node.elts for value in literals(item)]
    return [node.value] if isinstance(node, ast.Constant) else []


def operands(node):
    match node:
        case ast.Compare():
            return [node.left, *node.comparators]
        case ast.MatchValue():
            return [node.value]
        case ast.Dict():
            return node.keys
        case ast.Subscript():
            return [node.slice]
        case ast.Call(func=ast.Attribute(attr="startswith" | "endswith" | "get")):
            return node.args[:1]
    return []


def branches(source):
    """The lines that compare with a protocol's name, or look something up by it."""
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if names_for(node) & {value for one in operands(node) for value in literals(one)}
    ]


def names_for(node):
    """A prefix counts only in a call: as a key, ``tls`` is a group of sizes."""
    return KNOWN | {"tls", "dtls"} if isinstance(node, ast.Call) else KNOWN


@pytest.mark.parametrize(
    "source",
    [
        "p == 'tls13'",
        "p not in ('kemtls', 'other')",
        "p.startswith('dtls')",
        "{'tls12': 1}[p]",
        "colours['tls13']",
        "match p:\n case 'kemtls-pdk': pass",
    ],
)
def test_the_scan_finds(source):
    assert branches(source)


def test_no_module_branches_on_a_protocols_name():
    paths = [path for folder in FOLDERS for path in (CHECKOUT / folder).rglob("*.py")]
    names = [path.relative_to(CHECKOUT).as_posix() for path in paths]
    found = [
        f"{name}:{line}"
        for name in names
        if not name.startswith(EXEMPT)
        for line in branches((CHECKOUT / name).read_text(encoding="utf-8"))
    ]
    assert names
    assert found == []


def test_a_new_protocol_gets_its_own_label_colour_and_marker(monkeypatch):
    others = [*PROTOCOLS, CLASSICAL, "unknown"]
    monkeypatch.setitem(PROTOCOLS, "new", replace(PROTOCOLS["kemtls"], name="new", label="New"))
    assert group_label("new") == "New"
    assert protocol_colour("new") != protocol_colour("unknown")
    assert protocol_marker("new") not in map(protocol_marker, others)
