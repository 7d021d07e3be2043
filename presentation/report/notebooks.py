"""Finds notebooks, and passes each the parameters that it has."""

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...data.bundled import bundled_path
from ...data.errors import InputError, suggest
from ...data.text import decode_text

_WORDS = {"true": True, "false": False, "none": None}


@dataclass(frozen=True)
class Job:
    """A notebook, and the parameters to run it with."""

    path: Path
    notebook: Any
    parameters: dict[str, Any]

    @property
    def name(self) -> str:
        """The stem of the files that the job writes."""
        return self.path.stem


def bundled_notebooks() -> dict[str, Path]:
    """The notebooks that ship with the package, by name."""
    return {path.stem: path for path in sorted(bundled_path("notebooks").glob("*.ipynb"))}


def plan_jobs(wanted: Sequence[str], parameters: Mapping[str, str], out: Path) -> list[Job]:
    """A job for each name or path in ``wanted``, or for every bundled notebook.

    Everything is checked here, before any notebook runs.
    """
    paths = list(dict.fromkeys(map(_find, wanted))) or list(bundled_notebooks().values())
    _check_outputs(paths, out)
    jobs = []
    known: dict[str, Any] = {}
    for path in paths:
        notebook = _read(path)
        defaults = defaults_of(notebook)
        known |= defaults
        own = {name: text for name, text in parameters.items() if name in defaults}
        values = {name: _typed(name, text, defaults[name]) for name, text in own.items()}
        jobs.append(Job(path, notebook, values))
    for name in parameters:
        if name not in known:
            names = ", ".join(job.name for job in jobs)
            remedy = suggest(name, known, 40) if known else "Tag a cell `parameters` that sets it."
            raise InputError(f"{name!r} is not a parameter of {names}", remedy)
    return jobs


def defaults_of(notebook: Any) -> dict[str, Any]:
    """The names that the ``parameters`` cell sets, with their values where those are literal."""
    defaults: dict[str, Any] = {}
    for cell in notebook.cells:
        if cell.cell_type != "code" or "parameters" not in cell.metadata.get("tags", ()):
            continue
        python = "\n".join(line for line in cell.source.split("\n") if line[:1] not in ("%", "!"))
        try:
            statements = ast.parse(python).body
        except SyntaxError:
            continue  # Running the cell reports it, with its place.
        for node in statements:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                names = [target.id for target in targets if isinstance(target, ast.Name)]
                defaults |= dict.fromkeys(names, _literal(node.value, None))
    return defaults


def _literal(source: str | ast.expr, otherwise: Any) -> Any:
    try:
        return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return otherwise


def _typed(name: str, text: str, default: Any) -> Any:
    if isinstance(default, str):
        return text
    value: Any = _WORDS.get(text.casefold(), _literal(text, text))
    if isinstance(value, tuple) and not isinstance(default, list | tuple):
        value = text  # "1,5" is a decimal comma or a grouped digit, not a pair.
    if isinstance(default, bool) and not isinstance(value, bool):
        raise InputError(f"{name} is {text!r}, not true or false", "Write true or false.")
    is_number = type(value) in (int, float) and math.isfinite(value)
    if type(default) in (int, float) and not is_number and value is not None:
        raise InputError(f"{name} is {text!r}, not a number", f"Write one like {default}.")
    return list(value) if isinstance(value, tuple) else value


def _find(wanted: str) -> Path:
    bundled = bundled_notebooks()
    if Path(wanted).is_file() and (wanted.endswith(".ipynb") or wanted not in bundled):
        return Path(wanted).resolve()
    name = wanted.removesuffix(".ipynb").removeprefix("notebooks/").replace("-", "_").casefold()
    if name not in bundled:
        raise InputError(f"Unknown notebook {wanted!r}", suggest(name, bundled))
    return bundled[name]


def _check_outputs(paths: Sequence[Path], out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError("This is a file", "Give --out a folder.", out)
    stems = [path.stem for path in paths]
    for path in paths:
        if stems.count(path.stem) > 1:
            raise InputError("Two notebooks have this name", "Run them one at a time.", path)
        if (out / f"{path.stem}.ipynb").resolve() == path.resolve():
            raise InputError("The report would overwrite it", "Give --out another folder.", path)


def _read(path: Path) -> Any:
    import nbformat

    remedy = "Give a notebook as Jupyter saves it."
    try:
        notebook = nbformat.reads(decode_text(path.read_bytes()), 4)  # type: ignore[no-untyped-call]
        kinds = {cell.cell_type for cell in notebook.cells}
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError) as error:
        line = getattr(error.__cause__, "lineno", None)
        raise InputError("This is not a Jupyter notebook", remedy, path, line) from error
    if not kinds:
        raise InputError("This notebook has no cells", remedy, path)
    return notebook
