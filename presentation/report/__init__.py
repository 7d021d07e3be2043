"""Runs notebooks through Papermill, and writes each as ``.ipynb`` and as offline HTML."""

from .images import can_export
from .notebooks import Job, bundled_notebooks, plan_jobs
from .run import run_job

__all__ = ["Job", "bundled_notebooks", "can_export", "plan_jobs", "run_job"]
