"""Moved."""

from ..own_benchmarks import own_benchmarks as own_benchmarks
