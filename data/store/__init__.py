"""The store: immutable Parquet files and a manifest, read through DuckDB."""

from .manifest import Campaign
from .reader import Store, StoreLike, open_store

__all__ = ["Campaign", "Store", "StoreLike", "open_store"]
