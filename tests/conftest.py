import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import CHECKOUT, SHARED
from support.command import TIMEOUT_S, run_command

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Puts the checkout before an installed copy, for subprocesses and notebook kernels too."""
    found = find_spec("pqbudget")
    if found and found.origin and Path(found.origin).resolve().parent == CHECKOUT:
        return
    # The checkout is the package, and its folder may have any name.
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    Path(folder.name, "pqbudget").symlink_to(CHECKOUT, target_is_directory=True)
    sys.path.insert(0, folder.name)
    paths = [folder.name, os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


@pytest.fixture(scope="session")
def shared():
    """The folder of real sample files beside the checkout, which is never committed."""
    if not (SHARED / "samples").is_dir():
        pytest.skip("no sample files beside the checkout")
    return SHARED


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    """Keeps every test away from the developer's own store."""
    monkeypatch.setenv("PQBUDGET_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder, and checks its exit status.

    With ``options`` for ``subprocess.run``, it starts a fresh interpreter.
    """

    def run(*arguments, status=0, **options):
        arguments = list(map(os.fspath, arguments))
        if options:
            usual = {"cwd": tmp_path, "capture_output": True, "text": True, "timeout": TIMEOUT_S}
            command = [sys.executable, "-m", "pqbudget", *arguments]
            result = subprocess.run(command, **usual | options)
        else:
            result = run_command(arguments, tmp_path)
        assert "Traceback" not in result.stderr, result.stderr
        assert status is None or result.returncode == status, result.stderr
        return result

    return run
