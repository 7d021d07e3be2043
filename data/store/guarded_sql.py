"""Runs a user's SQL so that it can read the views and do nothing else.

SQL from a web page runs in a process of its own. DuckDB's memory limit does not cover every
allocation, nor can every operation be interrupted, but a process can always be capped and ended.
"""

import glob
import json
import math
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import InputError
from .reader import Store, views_named
from .schema import STORED, VIEWS
from .snapshot import Snapshot, connect, literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

# Other table functions read files, and some switch on logs or profiles that write them.
_TABLE_FUNCTIONS = {
    *("range", "generate_series", "unnest", "json_each", "json_tree"),
    *("duckdb_views", "duckdb_tables", "duckdb_columns"),
}
_VIEWS_REMEDY = f"The views are {', '.join(VIEWS)}; DESCRIBE runs lists the columns of one."
_MEMORY_REMEDY = "Narrow it with WHERE or LIMIT."
_EXPORT_REMEDY = "For more than reading the views, open the file of `pqbudget export` in DuckDB."


class QueryResult(NamedTuple):
    """``truncated`` says that there were more rows than these."""

    columns: list[str]
    rows: list[dict[str, Any]]
    truncated: bool = False


class Plan(NamedTuple):
    """A query, the statements that define its views, and the files behind them."""

    sql: str
    definitions: list[str]
    paths: list[str]


def _plan_query(snapshot: Snapshot, sql: str) -> Plan:
    """What ``sql`` needs of ``snapshot``. Beside damage, it must name the campaigns it means."""
    views = views_named(sql)
    if any(view in STORED for view in views) and (damage := snapshot.find_damage()):
        if not snapshot.named_campaigns(sql):
            error = next(iter(damage.values()))
            remedy = f"{error.remedy} To query one of them, add WHERE campaign = 'NAME'."
            raise InputError(error.problem, remedy, error.path)
        snapshot.warn_of_damage()
    paths = [str(path) for view in views for path in snapshot.paths(view)]
    return Plan(sql, [snapshot.definition(view) for view in views], paths)


def run_query(store: Store, sql: str) -> QueryResult:
    """All rows of a user's own query. For other people's, see :func:`run_sandboxed`."""

    def work(snapshot: Snapshot) -> QueryResult:
        with connect() as connection:
            return fetch(connection, _plan_query(snapshot, sql))

    return store.with_snapshot(work)


def fetch(connection: "DuckDBPyConnection", plan: Plan, max_rows: int | None = None) -> QueryResult:
    """Lock ``connection`` down for good, and run the plan in it."""
    import duckdb

    sql = plan.sql.encode(errors="replace").decode()
    try:
        for definition in plan.definitions:
            connection.execute(definition)
        _lock_down(connection, plan.paths)
        _check_statement(connection, sql)
        result = connection.sql(sql)
        columns = list(_distinct(result.columns))
        result = _without_time_zones(result)
        rows = (result if max_rows is None else result.limit(max_rows + 1)).fetchall()
    except duckdb.PermissionException:
        raise InputError("a query cannot reach other files", _EXPORT_REMEDY) from None
    except (duckdb.OutOfMemoryException, MemoryError):
        raise InputError("the query needs too much memory", _MEMORY_REMEDY) from None
    except duckdb.Error as error:
        problem = " ".join(str(error).partition("\n\nLINE ")[0].split())[:1000]
        raise InputError(problem.rstrip("!?"), _VIEWS_REMEDY) from None
    kept = [dict(zip(columns, row, strict=True)) for row in rows[:max_rows]]
    return QueryResult(columns, kept, truncated=len(rows) > len(kept))


def _lock_down(connection: "DuckDBPyConnection", paths: list[str]) -> None:
    allowed = ", ".join(map(literal, {*paths, *map(glob.escape, paths)}))
    connection.execute(f"SET allowed_paths = [{allowed}]")
    connection.execute("SET enable_external_access = false")
    connection.execute("SET lock_configuration = true")


def _check_statement(connection: "DuckDBPyConnection", sql: str) -> None:
    statements = connection.extract_statements(sql)
    if not statements:
        raise InputError("the query is empty", f"Try SELECT * FROM campaigns. {_VIEWS_REMEDY}")
    [(serialised,)] = connection.execute("SELECT json_serialize_sql(?::VARCHAR)", [sql]).fetchall()
    called: set[str] = set()

    def note_calls(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("type") == "TABLE_FUNCTION":
            called.add(str(node.get("function", {}).get("function_name")).lower())
        return node

    try:
        tree = json.loads(serialised, object_hook=note_calls)
    except RecursionError:
        raise InputError("the query is nested too deeply", "Simplify it.") from None
    # Only a SELECT can be serialised; DESCRIBE, SHOW and SUMMARIZE count as such.
    if len(statements) > 1 or tree["error"]:
        raise InputError("the store is read-only, and takes one SELECT at a time", _EXPORT_REMEDY)
    if refused := sorted(called - _TABLE_FUNCTIONS):
        raise InputError(f"a query reads only the views, so not {refused[0]}()", _EXPORT_REMEDY)


def _without_time_zones(result: "DuckDBPyRelation") -> "DuckDBPyRelation":
    """DuckDB needs pytz to hand such a value to Python, so it goes as text."""
    zoned = ["WITH TIME ZONE" in str(column_type) for column_type in result.types]
    if not any(zoned):
        return result
    casts = (f"#{n}::VARCHAR" if cast else f"#{n}" for n, cast in enumerate(zoned, 1))
    return result.project(", ".join(casts))


def _distinct(names: list[str]) -> Iterator[str]:
    used: set[str] = set()
    for name in names:
        candidates = (name if n == 1 else f"{name}_{n}" for n in count(1))
        used.add(unique := next(each for each in candidates if each not in used))
        yield unique


QUERY_CHARACTERS = 100_000
CELL_CHARACTERS = 10_000
RESULT_B = 8_000_000
DOWNLOAD_B = 64_000_000
PROCESS_MEMORY_B = 1_000_000_000

_AT_ONCE = threading.BoundedSemaphore(4)


def run_sandboxed(
    store: Store, sql: str, max_rows: int = 1000, timeout_s: float = 10, whole_cells: bool = False
) -> QueryResult:
    """The first rows of ``sql``, in JSON's types. Any refusal or mistake is an InputError.

    With ``whole_cells``, for a download, no text is cut and the result may be larger.
    """
    if len(sql) > QUERY_CHARACTERS:
        raise InputError(f"the query is over {QUERY_CHARACTERS:,} characters", "Shorten it.")

    def work(snapshot: Snapshot) -> QueryResult:
        request = [_plan_query(snapshot, sql), max_rows, timeout_s, whole_cells]
        with _AT_ONCE:
            reply = _ask(json.dumps(request).encode(), timeout_s)
        if "problem" in reply:
            raise InputError(reply["problem"], reply["remedy"])
        return QueryResult(**reply)

    return store.with_snapshot(work)


def _ask(request: bytes, timeout_s: float) -> dict[str, Any]:
    # -P keeps the working folder, where uploads and logs may lie, off the import path.
    command = [sys.executable, "-P", "-B", "-m", __name__]
    try:
        done = subprocess.run(command, input=request, capture_output=True, timeout=timeout_s)
    except subprocess.TimeoutExpired:
        remedy = "Narrow it, or run it with `pqbudget query`, which has no time limit."
        raise InputError(f"the query was stopped after {timeout_s:g} s", remedy) from None
    if done.returncode > 0 and b"MemoryError" not in done.stderr:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"the query failed: {last_words[:300]}", "Try it with `pqbudget query`.")
    if done.returncode != 0:
        problem = "the query was stopped, most likely because it needs too much memory"
        raise InputError(problem, _MEMORY_REMEDY)
    reply: dict[str, Any] = json.loads(done.stdout)
    return reply


def _answer(plan: list[Any], max_rows: int, timeout_s: float, whole_cells: bool) -> dict[str, Any]:
    _limit_this_process(timeout_s)
    result_B, characters = (DOWNLOAD_B, DOWNLOAD_B) if whole_cells else (RESULT_B, CELL_CHARACTERS)
    try:
        connection = connect(threads=2, memory_limit=f"{PROCESS_MEMORY_B // 2}B")
        result = fetch(connection, Plan(*plan), max_rows)
    except InputError as error:
        return {"problem": error.problem, "remedy": error.remedy}
    rows, size_B = [], 0
    for row in result.rows:
        cells = {column: _cell(value, characters) for column, value in row.items()}
        if (size_B := size_B + len(json.dumps(cells))) > result_B:
            break
        rows.append(cells)
    truncated = result.truncated or len(rows) < len(result.rows)
    return QueryResult(result.columns, rows, truncated)._asdict()


def _limit_this_process(timeout_s: float) -> None:
    """The CPU limit also ends a query whose dashboard has died. Windows has no such limits."""
    if sys.platform == "win32":
        return
    import resource

    for limit, wanted in (
        (resource.RLIMIT_DATA, PROCESS_MEMORY_B),
        (resource.RLIMIT_CPU, 3 * math.ceil(timeout_s)),
        (resource.RLIMIT_FSIZE, 0),
        (resource.RLIMIT_CORE, 0),
    ):
        allowed = resource.getrlimit(limit)[1]
        value = wanted if allowed == resource.RLIM_INFINITY else min(wanted, allowed)
        # macOS refuses a data limit below what the process has mapped. DuckDB's own still holds.
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, value))


def _cell(value: Any, most_characters: int) -> Any:
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    text = str(value)
    return text if len(text) <= most_characters else text[:most_characters] + "…"


if __name__ == "__main__":
    json.dump(_answer(*json.load(sys.stdin)), sys.stdout)
