"""Reads a store. Takes no lock and writes nothing, so it can run beside an ingest."""

import os
import re
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from unicodedata import normalize

from ..errors import InputError, suggest
from .campaigns import Campaign
from .manifest import MANIFEST
from .schema import VIEWS
from .snapshot import Snapshot

if TYPE_CHECKING:
    import pandas as pd
    from duckdb import DuckDBPyConnection

Result = TypeVar("Result")

_VIEW_NAME = re.compile(rf"\b(?:{'|'.join(VIEWS)})\b")
_LISTS_VIEWS = re.compile(r"\b(?:show|information_schema|duckdb_\w+|sqlite_\w+|pragma\w*|pg_\w+)\b")


def store_path(path: str | os.PathLike[str] | None = None) -> Path:
    """``path``, else ``$PQBUDGET_STORE``, else ``./pqbudget-store``."""
    chosen = path or os.environ.get("PQBUDGET_STORE") or "pqbudget-store"
    return Path(chosen).expanduser().resolve()


def views_named(sql: str) -> list[str]:
    """The views that ``sql`` may need."""
    folded = sql.lower()
    return list(VIEWS) if _LISTS_VIEWS.search(folded) else sorted({*_VIEW_NAME.findall(folded)})


class Store:
    """The bundled data, and whatever was ingested into ``path``.

    Each call sees one whole commit, the latest. Threads may share one Store.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._latest = Snapshot(path, self.version)

    def __repr__(self) -> str:
        return f"Store({str(self.path)!r})"

    @property
    def version(self) -> str:
        """Changes with every commit, and costs one system call."""
        try:
            status = (self.path / MANIFEST).stat()
        except (FileNotFoundError, NotADirectoryError):
            return "empty"
        return f"{status.st_ino}-{status.st_mtime_ns}-{status.st_size}"

    def _snapshot(self) -> Snapshot:
        with self._lock:
            if (version := self.version) != self._latest.version:
                self._latest = Snapshot(self.path, version)
            return self._latest

    def with_snapshot(self, work: Callable[[Snapshot], Result]) -> Result:
        """Do ``work`` on the latest commit, and again if an ingest took its files away."""
        while True:
            snapshot = self._snapshot()
            try:
                return work(snapshot)
            except Exception:
                if self.version == snapshot.version or _is_whole(snapshot):
                    raise

    def campaigns(self) -> list[Campaign]:
        """The bundled campaigns, then the others in order of ingest."""
        return list(self._snapshot().campaigns)

    def campaign(self, name: str) -> Campaign:
        """The campaign called ``name``."""
        by_name = {campaign.name: campaign for campaign in self.campaigns()}
        name = name if name in by_name else normalize("NFC", name)
        if name not in by_name:
            remedy = suggest(name, by_name) if by_name else "Add it with `pqbudget ingest`."
            raise InputError(f"there is no campaign {name!r}", remedy, self.path)
        return by_name[name]

    def last_ingested(self) -> Campaign | None:
        """The campaign ingested last, among those with runs if there are any."""
        own = [campaign for campaign in self.campaigns() if not campaign.bundled]
        candidates = [campaign for campaign in own if campaign.runs] or own
        return candidates[-1] if candidates else None

    def rows(self, sql: str, params: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """The result of trusted ``sql``, with ``params`` in place of its question marks."""

        def fetch(result: "DuckDBPyConnection") -> list[dict[str, Any]]:
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

        return self._run(sql, params, fetch)

    def frame(self, sql: str, params: Sequence[Any] = ()) -> "pd.DataFrame":
        """Like :meth:`rows`, as a DataFrame."""
        return self._run(sql, params, lambda result: result.df())

    def _run(
        self, sql: str, params: Sequence[Any], fetch: "Callable[[DuckDBPyConnection], Result]"
    ) -> Result:
        def work(snapshot: Snapshot) -> Result:
            with snapshot.cursor(views_named(sql)) as cursor:
                return fetch(cursor.execute(sql, list(params)))

        return self.with_snapshot(work)

    def text(self, file_id: int) -> str | None:
        """The text of a file; None for an ELF file or a power trace, which keep none."""
        found = self.rows("SELECT text FROM files WHERE file_id = ?", [file_id])
        if not found:
            raise InputError(
                f"there is no file with the id {file_id}",
                "An ingest may have replaced it: look it up again in the view `files`.",
                self.path,
            )
        text: str | None = found[0]["text"]
        return text

    def lines(self, file_id: int, first: int = 1, last: int | None = None) -> list[tuple[int, str]]:
        """Lines ``first`` to ``last`` of a file, each with its number."""
        text = self.text(file_id)
        if not text:
            return []
        first = max(first, 1)
        lines = text.removesuffix("\n").split("\n", -1 if last is None else max(last, 0))
        return list(enumerate(lines[first - 1 : None if last is None else max(last, 0)], first))


def _is_whole(snapshot: Snapshot) -> bool:
    return all(path.exists() for view in VIEWS for path in snapshot.paths(view))


def open_store(path: "str | os.PathLike[str] | Store | None" = None) -> Store:
    """Open the store at ``path``, else at ``$PQBUDGET_STORE``, else at ``./pqbudget-store``.

    The folder need not exist, and is not created: the bundled data is always there.
    """
    return path if isinstance(path, Store) else Store(store_path(path))
