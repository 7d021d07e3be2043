"""Runs the real command in a process of its own, without importing its libraries each time."""

import multiprocessing
import os
import runpy
import subprocess
import sys
from tempfile import NamedTemporaryFile

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("duckdb", "pandas", "plotly.graph_objects", "rich.table", "scipy.optimize", "typer"),
        *("pqbudget.ingest.pipeline", "pqbudget.ingest.text_file", "pqbudget.planner.plan"),
    ]
)
TIMEOUT_S = 300


def run_command(arguments, cwd, code=None):
    """Like ``subprocess.run`` of ``python -m pqbudget``, or of ``python -c code``, as text."""
    with NamedTemporaryFile("r") as out, NamedTemporaryFile("r") as err:
        process = _FORKS.Process(
            target=_main, args=(arguments, code, cwd, dict(os.environ), out.name, err.name)
        )
        process.start()
        process.join(TIMEOUT_S)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, TIMEOUT_S)
        return subprocess.CompletedProcess(arguments, process.exitcode, out.read(), err.read())


def _main(arguments, code, cwd, environment, out, err):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(out, os.O_WRONLY), 1)
    os.dup2(os.open(err, os.O_WRONLY), 2)
    sys.argv[1:] = arguments
    if code:
        exec(code, {"__name__": "__main__"})
    else:
        runpy.run_module("pqbudget", run_name="__main__")
