"""Runs one notebook on this interpreter."""

import os
import sys
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from ...data.errors import InputError
from .html import notebook_html
from .images import add_images, can_export
from .notebooks import Job, defaults_of

_KERNEL_START_TIMEOUT_S = 180


def run_job(
    job: Job, out: Path, store: Path | None = None, plot_format: str | None = None
) -> dict[str, Any]:
    """Run ``job`` in the current folder, and return a row that names what it wrote.

    A notebook that fails writes nothing, so an earlier report stays whole. With
    ``plot_format``, each plot also becomes a file in a folder named after the notebook.
    """
    import nbformat

    out.mkdir(parents=True, exist_ok=True)
    notebook = _execute(job, store)
    images = {}
    if can_export():
        # Only files that were asked for are worth an error about a missing browser.
        with nullcontext() if plot_format else suppress(InputError):
            images = add_images(notebook, plot_format)
    notebook_path, page_path = out / f"{job.name}.ipynb", out / f"{job.name}.html"
    page = notebook_html(notebook, job.name)
    nbformat.write(notebook, notebook_path)  # type: ignore[no-untyped-call]
    page_path.write_text(page, encoding="utf-8", errors="backslashreplace")
    for name, image in images.items():
        (out / job.name).mkdir(exist_ok=True)
        (out / job.name / name).write_bytes(image)
    plots = {"plots": str(out / job.name)} if images else {}
    return {"notebook": job.name, "html": str(page_path), "ipynb": str(notebook_path)} | plots


def _execute(job: Job, store: Path | None) -> Any:
    import nbformat
    import papermill
    from nbclient.exceptions import DeadKernelError

    parameters, environment = dict(job.parameters), {}
    if store is not None:
        environment["PQBUDGET_STORE"] = str(store.absolute())
        if "store" in defaults_of(job.notebook):
            parameters.setdefault("store", str(store))
    # Papermill reads braces in a path as a template, and some paths as addresses: it gets a copy.
    with tempfile.TemporaryDirectory(prefix="pqbudget-") as scratch:
        copy = Path(scratch, "notebook.ipynb")
        nbformat.write(job.notebook, copy)  # type: ignore[no-untyped-call]
        try:
            notebook = papermill.execute_notebook(
                copy,
                copy,
                parameters,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                start_timeout=_KERNEL_START_TIMEOUT_S,
                kernel_manager_class=_kernel_manager(environment, scratch),
            )
        except papermill.PapermillExecutionError as error:
            raise _failure(job, error) from None
        except DeadKernelError:
            remedy = "It may have run out of memory. Open the notebook in Jupyter to see where."
            raise InputError("its kernel died", remedy, job.path.name) from None
    notebook.metadata.papermill.update(input_path=job.path.name, output_path=f"{job.name}.ipynb")
    return notebook


def _failure(job: Job, error: Any) -> InputError:
    # The kernel hands over only an error's name and text; an InputError has no traceback.
    if error.ename == InputError.__name__ or len(error.traceback) <= 1:
        problem, _, remedy = error.evalue.rpartition(". ")
        if problem:
            return InputError(problem, remedy, job.path.name)
    problem = f"code cell {error.exec_count} stopped with {error.ename}: {error.evalue}"
    return InputError(problem, "Open the notebook in Jupyter to see where.", job.path.name)


def _kernel_manager(environment: dict[str, str], scratch: str) -> type:
    """A manager that starts this interpreter, whichever kernels are installed."""
    from jupyter_client.kernelspec import KernelSpec
    from jupyter_client.manager import AsyncKernelManager

    launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    specification = KernelSpec(
        argv=[*launch, "--HistoryManager.enabled=False"],
        language="python",
        # Values are templates here.
        env={name: value.replace("$", "$$") for name, value in environment.items()},
    )
    # Sockets in a private folder, rather than TCP ports that other users of the machine can reach.
    # A socket's path may be about 100 bytes long at most.
    private = os.name == "posix" and len(os.fsencode(scratch)) < 80
    sockets = {"transport": "ipc", "ip": str(Path(scratch, "kernel"))} if private else {}

    class OwnInterpreter(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | sockets)

        @property
        def kernel_spec(self) -> KernelSpec:
            return specification

    return OwnInterpreter
