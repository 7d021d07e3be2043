"""Scores each model against measurements."""
