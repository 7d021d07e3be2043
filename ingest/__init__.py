"""Readers, format detection and serial capture."""
