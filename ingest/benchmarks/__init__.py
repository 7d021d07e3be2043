"""Readers for benchmark programs, one file a format."""
