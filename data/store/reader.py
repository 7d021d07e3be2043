"""Reads a store. Takes no lock and writes nothing, so it can run beside an ingest."""

import hashlib
import os
import re
import threading
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from unicodedata import normalize

from ..errors import InputError, suggest
from .manifest import MANIFEST, Campaign
from .schema import STORED, VIEWS
from .snapshot import Snapshot

if TYPE_CHECKING:
    import pandas as pd
    from duckdb import DuckDBPyConnection

Result = TypeVar("Result")
Fetch = Callable[["DuckDBPyConnection"], Result]

_VIEW_NAME = re.compile(rf"\b(?:{'|'.join(VIEWS)})\b")
_IS_TRACE = "FROM totals WHERE file_id = ? AND metric = 'duration_s'"
_LISTS_VIEWS = re.compile(r"\b(?:show|information_schema|duckdb_\w+|sqlite_\w+|pragma\w*|pg_\w+)\b")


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
            if snapshot.find_damage() and self.version != snapshot.version:
                continue
            try:
                return work(snapshot)
            except Exception:
                if self.version == snapshot.version or not snapshot.find_damage():
                    raise

    def campaigns(self) -> list[Campaign]:
        """The bundled campaigns, then the others in order of ingest."""
        return list(self._snapshot().campaigns)

    def campaign(self, name: str) -> Campaign:
        """The campaign called ``name``, unless it is damaged."""
        by_name = {campaign.name: campaign for campaign in self.campaigns()}
        name = name if name in by_name else normalize("NFC", name)
        if name not in by_name:
            remedy = suggest(name, by_name) if by_name else "Add it with `pqbudget ingest`."
            raise InputError(f"there is no campaign {name!r}", remedy, self.path)
        self.with_snapshot(lambda snapshot: snapshot.named_campaigns("", [name]))
        return by_name[name]

    def damaged_campaigns(self) -> dict[str, InputError]:
        """Each campaign that has a damaged file, with the error that says how to recover."""
        return self.with_snapshot(Snapshot.find_damage)

    def last_ingested(self) -> Campaign | None:
        """The campaign ingested last, among those with runs if there are any."""
        own = [campaign for campaign in self.campaigns() if not campaign.bundled]
        candidates = [campaign for campaign in own if campaign.runs] or own
        return candidates[-1] if candidates else None

    def rows(self, sql: str, params: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """The result of trusted ``sql``, with ``params`` in place of its question marks.

        A damaged campaign is an error where the query names it, and else left out with a warning.
        """
        return self._run(sql, params, _as_rows)

    def frame(self, sql: str, params: Sequence[Any] = ()) -> "pd.DataFrame":
        """Like :meth:`rows`, as a DataFrame."""
        return self._run(sql, params, lambda result: result.df())

    def _run(self, sql: str, params: Sequence[Any], fetch: Fetch[Result], *hidden: str) -> Result:
        views = hidden or views_named(sql)

        def work(snapshot: Snapshot) -> Result:
            if any(view in STORED for view in views):
                snapshot.named_campaigns(sql, params)
                snapshot.warn_of_damage()
            with snapshot.cursor(views) as cursor:
                return fetch(cursor.execute(sql, list(params)))

        return self.with_snapshot(work)

    def text(self, file_id: int) -> str | None:
        """The text of a file; None for a format whose content is not kept."""
        text: str | None = self._file(file_id, "text")["text"]
        return text

    def lines(self, file_id: int, first: int = 1, last: int | None = None) -> list[tuple[int, str]]:
        """Lines ``first`` to ``last`` of a file, each with its number."""
        sql = """SELECT first_line, text FROM texts WHERE file_id = ? AND last_line >= ?
            AND first_line <= coalesce(?, first_line) ORDER BY piece"""
        pieces = self._run(sql, [file_id, first, last], _as_rows, "texts")
        pieces = pieces or [{"first_line": 1, "text": self.text(file_id)}]
        if not (text := "".join(piece["text"] or "" for piece in pieces)):
            return []
        start = pieces[0]["first_line"]
        first, count = max(first, start), None if last is None else max(last - start + 1, 0)
        lines = text.removesuffix("\n").split("\n", -1 if count is None else count)
        return list(enumerate(lines[first - start : count], first))

    def original(self, file_id: int) -> tuple[str, bytes]:
        """The path of a log or map inside its source, and the bytes that were ingested.

        Of a packet capture, only the list of its packets is left.
        """
        file = self._file(file_id, "file, sha256, format")
        sql = "SELECT content FROM originals WHERE file_id = ? ORDER BY piece"
        if pieces := self._run(sql, [file_id], _as_rows, "originals"):
            return file["file"], b"".join(piece["content"] for piece in pieces)
        text = self.text(file_id)
        # The text of a power trace is only an outline.
        if text is None or self.rows(_IS_TRACE, [file_id]):
            problem = "the store keeps the results of this file, but not its content"
            raise InputError(problem, "Use the original file.", file["file"])
        if file["format"] in ("pcap", "pcapng"):
            return f"{file['file']}.txt", text.encode()
        if (raw := _bytes_from_text(text, file["sha256"])) is None:
            problem = "an earlier release stored only the text of this file, not its exact bytes"
            remedy = "Read the column `text` of the view `files`, or use the original file."
            raise InputError(problem, remedy, file["file"])
        return file["file"], raw

    def _file(self, file_id: int, columns: str) -> dict[str, Any]:
        if not (found := self.rows(f"SELECT {columns} FROM files WHERE file_id = ?", [file_id])):
            remedy = "An ingest may have replaced it: look it up again in the view `files`."
            raise InputError(f"there is no file with the id {file_id}", remedy, self.path)
        return found[0]


StoreLike = Store | str | os.PathLike[str] | None
"""A store, its folder, or None for the default."""


def store_path(store: StoreLike = None) -> Path:
    """The folder of ``store``, else ``$PQBUDGET_STORE``, else ``./pqbudget-store``."""
    if isinstance(store, Store):
        return store.path
    chosen = store or os.environ.get("PQBUDGET_STORE") or "pqbudget-store"
    return Path(chosen).expanduser().resolve()


def open_store(path: StoreLike = None) -> Store:
    """Open the store at ``path``, else at ``$PQBUDGET_STORE``, else at ``./pqbudget-store``.

    The folder need not exist, and is not created: the bundled data is always there.
    """
    return path if isinstance(path, Store) else Store(store_path(path))


def _as_rows(result: "DuckDBPyConnection") -> list[dict[str, Any]]:
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _bytes_from_text(text: str, sha256: str) -> bytes | None:
    """The way to save ``text`` that has the checksum ``sha256``, if there is one.

    A file has no row in ``originals`` if it is its text in UTF-8, or if format 1 stored it.
    """
    endings = "\n", "\r\n", "\r\r\n", "\r"
    ways = product(("utf-8", "utf-16-le", "utf-16-be"), ("", "\ufeff"), endings)
    saved = ((mark + text.replace("\n", ending)).encode(codec) for codec, mark, ending in ways)
    return next((raw for raw in saved if hashlib.sha256(raw).hexdigest() == sha256), None)
