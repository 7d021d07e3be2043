"""Files that ship inside the package."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any


def bundled_path(*parts: str) -> Path:
    """The installed location of a file or folder, named from the repository's root."""
    return Path(str(files("pqbudget"))).joinpath(*parts)


def reference_path(*parts: str) -> Path:
    """A file of the catalogue or the published tables."""
    return bundled_path("data", "reference", *parts)


@cache
def reference_toml(*parts: str) -> dict[str, Any]:
    """The content of such a file in TOML. Callers share it, so they must not change it."""
    return tomllib.loads(reference_path(*parts).read_text(encoding="utf-8"))
