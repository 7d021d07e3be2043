"""Files that ship inside the package."""

from importlib.resources import files
from pathlib import Path


def bundled_path(*parts: str) -> Path:
    """The installed location of a file or folder, named from the repository's root."""
    return Path(str(files("pqbudget"))).joinpath(*parts)


def reference_path(*parts: str) -> Path:
    """A file of the catalogue or the published tables."""
    return bundled_path("data", "reference", *parts)
