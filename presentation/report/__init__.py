"""Runs notebooks through Papermill, and writes each as ``.ipynb`` and as offline HTML."""
