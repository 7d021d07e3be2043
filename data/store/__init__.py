"""The store: immutable Parquet files and a manifest, read through DuckDB."""

from .campaigns import Campaign
from .reader import Store, open_store

__all__ = ["Campaign", "Store", "open_store"]
