"""Builds a matrix, runs it on every link, and lays out the campaign's folder.

Until the end, builds and unfinished logs stay in a hidden folder inside it. A log moves into
place only when all its runs have succeeded, so whatever is in place need not be done again.
"""

import os
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w
from rich.progress import Progress

from pqbudget.data.errors import InputError
from pqbudget.ingest import serial_log

from . import build as tools
from .bench import Job
from .build import Build
from .manifest import conditions, describe_build
from .matrix import Link, Matrix

WORK = ".unfinished"
MOST_BENCHES = 32
# A run on a link with this round trip keeps about one core busy; a slower link mostly waits.
BUSY_RTT_MS = 50


def benches_at_once(link: Link) -> int:
    return max(1, min(MOST_BENCHES, round((os.cpu_count() or 1) * link.rtt_ms / BUSY_RTT_MS)))


class Recording:
    def __init__(self, matrix: Matrix, out: Path, progress: Progress) -> None:
        self._matrix, self._out, self._progress = matrix, out.resolve(), progress
        self._work = self._out / WORK
        self._builds = [Build(each, self._work / each.stem) for each in matrix.combinations]
        self._benches: list[subprocess.Popen[str]] = []

    def complete(self) -> list[str]:
        """Records what is missing, and gives a complaint for each log that failed."""
        if not self._work.exists() and self._out.exists() and any(self._out.iterdir()):
            if self._is_finished():
                return []
            raise InputError("holds other files", "Give --out a new folder.", self._out)
        tools.check_tools()
        needs_openssl = any(each.openssl_can_serve for each in self._matrix.combinations)
        openssl = tools.find_openssl() if needs_openssl else None
        manifest = conditions(self._matrix, openssl)
        self._begin(manifest)
        servers = self._build_all(openssl)
        self._write_manifest(manifest)
        failures = [
            failure
            for network in self._matrix.links
            for failure in self._run_link(network, servers)
        ]
        if not failures:
            shutil.rmtree(self._work)
        return failures

    def _logs(self, build: Build) -> Path:
        return self._out / "logs" / build.combination.stem

    def _is_recorded(self, build: Build, network: str) -> bool:
        return any(self._logs(build).glob(f"*_network={network}.log"))

    def _is_finished(self) -> bool:
        try:
            manifest = tomllib.loads((self._out / "campaign.toml").read_text())
        except (OSError, ValueError):
            return False
        wanted = self._matrix.model_dump(include={"runs", "links"})
        return all(manifest.get(key) == value for key, value in wanted.items()) and all(
            self._is_recorded(build, network)
            for build in self._builds
            for network in self._matrix.links
        )

    def _begin(self, manifest: dict[str, Any]) -> None:
        """Refuses to resume under other conditions, which the manifest would then misstate."""
        plan = manifest | {"combinations": [build.combination.stem for build in self._builds]}
        path = self._work / "plan.toml"
        if path.exists() and (self._out / "logs").exists():
            earlier = tomllib.loads(path.read_text())
            if changed := [key for key in plan if earlier.get(key) != plan[key]]:
                problem = f"was begun with other {', '.join(changed)}"
                raise InputError(problem, "Restore them, or give --out a new folder.", self._out)
            return
        if self._work.exists() and (not path.exists() or path.read_text() != tomli_w.dumps(plan)):
            shutil.rmtree(self._work)
            shutil.rmtree(self._out / "maps", ignore_errors=True)
        self._work.mkdir(parents=True, exist_ok=True)
        path.write_text(tomli_w.dumps(plan))

    def _build_all(self, openssl: str | None) -> dict[Build, list[str]]:
        """Gives each build the command of its server."""
        task = self._progress.add_task("builds", total=len(self._builds))
        server = tools.build_server()
        commands = {}
        for build in self._builds:
            if not build.firmware.exists():
                build.make(server)
            peer = build.combination, build.folder
            if openssl and build.combination.openssl_can_serve:
                commands[build] = tools.openssl_server_command(openssl, *peer)
            else:
                commands[build] = tools.own_server_command(server, *peer)
            self._progress.advance(task)
            self._report(f"built {build.combination.stem}")
        return commands

    def _write_manifest(self, manifest: dict[str, Any]) -> None:
        (self._out / "maps").mkdir(exist_ok=True)
        builds, files = [], []
        for build in self._builds:
            name = f"maps/{build.combination.stem}.map"
            shutil.copy(build.map, self._out / name)
            builds.append(describe_build(build, name))
            files.append({"match": name, **build.combination.labels})
        text = tomli_w.dumps(manifest | {"builds": builds, "files": files})
        (self._out / "campaign.toml").write_text(text)

    def _run_link(self, network: str, servers: dict[Build, list[str]]) -> list[str]:
        missing = [build for build in self._builds if not self._is_recorded(build, network)]
        runs, total = self._matrix.runs, len(self._builds)
        task = self._progress.add_task(
            network, total=total * runs, completed=(total - len(missing)) * runs
        )
        on_run = partial(self._progress.advance, task)
        with ThreadPoolExecutor(benches_at_once(self._matrix.links[network])) as pool:
            try:
                jobs = [pool.submit(self._record, b, network, servers[b], on_run) for b in missing]
                return [failure for job in jobs if (failure := job.result())]
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                for bench in self._benches:
                    bench.terminate()

    def _record(
        self, build: Build, network: str, server: Sequence[str], on_run: Callable[[], None]
    ) -> str | None:
        folder = Path(tempfile.mkdtemp(prefix=f"{network}-", dir=build.folder))
        job = Job(
            firmware=str(build.firmware),
            server=server,
            network=network,
            runs=self._matrix.runs,
            out=str(folder),
            **self._matrix.links[network].model_dump(),
        )
        messages = folder / "messages.txt"
        with messages.open("w") as stderr:
            bench = subprocess.Popen(
                job.command(), cwd=tools.FIRMWARE, stdout=subprocess.PIPE, stderr=stderr, text=True
            )
        self._benches.append(bench)
        with bench:
            for _ in bench.stdout or ():
                on_run()

        what = f"{build.combination.stem} on {network}"
        logs = list(folder.glob("*.log"))
        if bench.returncode or not logs:
            last_words = messages.read_text(errors="replace").strip().rpartition("\n")[2]
            return f"{what}: {last_words} (see {messages})"
        for run in serial_log.read(logs[0].read_text(), logs[0].name).runs:
            if run.status != "ok":
                return f"{what}: {run.note or run.status} (see {logs[0]})"
        self._logs(build).mkdir(parents=True, exist_ok=True)
        logs[0].rename(self._logs(build) / logs[0].name)
        self._report(f"recorded {what}")
        return None

    def _report(self, text: str) -> None:
        """The progress for a file or a CI log, where the bars do not move."""
        if not self._progress.console.is_terminal:
            self._progress.console.print(text, markup=False, soft_wrap=True)
