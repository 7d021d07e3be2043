"""Moved to ``guarded_sql``."""

from .guarded_sql import run_sandboxed

__all__ = ["run_sandboxed"]
