"""Runs the real command in a process of its own, without importing its libraries each time."""

import multiprocessing
import os
import runpy
import subprocess
import sys
from tempfile import NamedTemporaryFile

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["duckdb", "pandas", "pyarrow.compute", "pyarrow.parquet", "rich.table", "typer"]
)
TIMEOUT_S = 600


def run_command(arguments, cwd):
    """Like ``subprocess.run`` of ``python -m pqbudget``, with the output as text."""
    with NamedTemporaryFile("r") as out, NamedTemporaryFile("r") as err:
        process = _FORKS.Process(
            target=_main, args=(arguments, cwd, dict(os.environ), out.name, err.name)
        )
        process.start()
        process.join(TIMEOUT_S)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, TIMEOUT_S)
        return subprocess.CompletedProcess(arguments, process.exitcode, out.read(), err.read())


def _main(arguments, cwd, environment, out, err):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(out, os.O_WRONLY), 1)
    os.dup2(os.open(err, os.O_WRONLY), 2)
    sys.argv[1:] = arguments
    runpy.run_module("pqbudget", run_name="__main__")
