"""The store: immutable Parquet files and a manifest, read through DuckDB."""

from os import PathLike

from .manifest import Campaign
from .reader import Store, open_store

StoreLike = Store | str | PathLike[str] | None
"""A store, its folder, or None for the default."""

__all__ = ["Campaign", "Store", "StoreLike", "open_store"]
