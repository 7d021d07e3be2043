"""Readers of power traces, which are streamed and never held whole."""
