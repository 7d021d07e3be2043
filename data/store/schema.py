"""Every column, declared once. The Parquet files, the views and the manual follow from it."""

from typing import NamedTuple


class Column(NamedTuple):
    """A column of a view. ``type`` is DuckDB's name for it."""

    name: str
    type: str
    unit: str | None
    description: str


class View(NamedTuple):
    """What SQL can name. A stored view is the rows of Parquet files with the same columns."""

    description: str
    columns: tuple[Column, ...]
    stored: bool = True


def _text(name: str, description: str) -> Column:
    return Column(name, "VARCHAR", None, description)


def _whole(name: str, description: str, unit: str | None = None) -> Column:
    return Column(name, "BIGINT", unit, description)


def _real(name: str, description: str, unit: str | None = None) -> Column:
    return Column(name, "DOUBLE", unit, description)


CAMPAIGN = _text("campaign", "The campaign's name")
EVIDENCE = _text("evidence", "The evidence grade")
COMBINATION = (
    _text("protocol", "tls13, kemtls, kemtls-pdk or tls12"),
    _text("kex", "The key exchange"),
    _text("auth", "The algorithm of the server's key"),
    _text("client_auth", "The algorithm of the client's key, in a mutual handshake"),
    _text("ca", "The algorithm of the root's key"),
    _text("network", "broadband, lte-m, nb-iot or the name of another link"),
)
FILE_ID = _whole("file_id", "Identifies a file in this store")
FILE = _text("file", "The file's path inside its source")
LINE = _whole("line", "The line of that file, or a capture's packet, from 1")
ORIGIN = (FILE_ID, FILE, LINE, EVIDENCE)
RUN = (
    _whole("run", "The number in the file's name, else in its lines, else the run's position"),
    Column("ok", "BOOLEAN", None, "Whether the handshake finished and succeeded"),
)
RUN_ID = _whole("run_id", "Identifies a run in this store")
FORMAT = _text("format", "The reader that recognised the file")
METRIC = _text("metric", "What was measured; the name tells the unit")
VALUE = _real("value", "The value, in the metric's unit")
ALGORITHM = _text("algorithm", "The algorithm, in the catalogue's spelling where it has one")
OPERATION = _text("operation", "Such as keygen, encaps or verify")

VIEWS = {
    "campaigns": View(
        "One row a campaign, bundled or ingested",
        (
            CAMPAIGN,
            EVIDENCE,
            _text("board", "The hardware, as campaign.toml names it"),
            _real("clock_MHz", "The clock that turns cycles into time", "MHz"),
            Column("bundled", "BOOLEAN", None, "Whether it ships with pqbudget"),
            _text("ingested_at", "When its files last changed, in UTC (ISO 8601)"),
            _whole("files", "How many files it holds"),
            _whole("runs", "How many runs it holds, failed ones included"),
            _text("settings", "Its campaign.toml, as JSON"),
        ),
        stored=False,
    ),
    "files": View(
        "One row a file, with its text",
        (
            CAMPAIGN,
            FILE_ID,
            _text("source", "The name of the folder or archive that it came from"),
            FILE,
            FORMAT,
            *COMBINATION,
            _whole("size_B", "The size of the original", "B"),
            _text("sha256", "The SHA-256 of the original's bytes"),
            _text("warnings", "What its reader remarked, a line each"),
            _text("text", "The decoded text, or a capture's packet list; else empty"),
            EVIDENCE,
        ),
    ),
    "runs": View(
        "One row a handshake, finished or not",
        (
            CAMPAIGN,
            *COMBINATION,
            *RUN,
            _text("status", "ok, failed, cut-off or reset"),
            _text("note", "What went wrong, where the log says"),
            RUN_ID,
            *ORIGIN,
        ),
    ),
    "measurements": View(
        "One row a metric of a run, unknown metrics too",
        (
            CAMPAIGN,
            *COMBINATION,
            *RUN,
            METRIC,
            VALUE,
            _text("text", "The value as printed, also where it is no number"),
            RUN_ID,
            *ORIGIN,
        ),
    ),
    "sizes": View(
        "One row a share of a build; the rows of a file add up to its totals",
        (
            CAMPAIGN,
            *COMBINATION,
            _text("library", "The archive or folder"),
            _text("object", "The object or source file"),
            _text("symbol", "The function or variable"),
            _text("section", "The output section"),
            _text("group", "Such as post-quantum, tls, certificates or other"),
            _whole("flash_B", "Flash taken", "B"),
            _whole("ram_B", "Static RAM taken", "B"),
            *ORIGIN,
        ),
    ),
    "totals": View(
        "One row a value of a whole file, such as a build's flash_B or a trace's energy_mJ",
        (CAMPAIGN, *COMBINATION, FORMAT, METRIC, VALUE, FILE_ID, FILE, EVIDENCE),
    ),
    "primitives": View(
        "One row a value of an algorithm's own benchmark",
        (
            CAMPAIGN,
            ALGORITHM,
            _text("implementation", "The implementation, as the benchmark names it"),
            OPERATION,
            METRIC,
            VALUE,
            *ORIGIN,
        ),
    ),
    "power_events": View(
        "One row a handshake found in a power trace",
        (
            CAMPAIGN,
            *COMBINATION,
            _real("start_s", "When it began", "s"),
            _real("duration_s", "How long it lasted", "s"),
            _real("charge_mC", "The charge drawn", "mC"),
            _real("energy_mJ", "The energy drawn; empty without a voltage", "mJ"),
            _real("peak_mA", "The highest current", "mA"),
            _real("gap_s", "The time in it without samples", "s"),
            *ORIGIN,
        ),
    ),
    "published": View(
        "One row a value that a paper printed",
        (
            _text("paper", "First author and year, such as gonzalez2022"),
            _text("table", "The table's file, without .csv"),
            *COMBINATION,
            _text("platform", "The hardware"),
            _text("role", "client or server"),
            ALGORITHM,
            OPERATION,
            METRIC,
            VALUE,
            FILE,
            LINE,
            EVIDENCE,
            _text("citation", "Authors, title and tables"),
        ),
        stored=False,
    ),
}

STORED = tuple(name for name, view in VIEWS.items() if view.stored)

_PIECE = _whole("piece", "Its position in the file, from 0")

# Stored like the views, but not offered to SQL.
CONTENT_TABLES = {
    "texts": View(
        "The text of a large log, in pieces; the view `files` joins them",
        (
            FILE_ID,
            _PIECE,
            _whole("first_line", "The line in which the piece starts"),
            _whole("last_line", "The line in which it ends"),
            _text("text", "The decoded text"),
        ),
    ),
    "originals": View(
        "The bytes of a file, where they are not its text in UTF-8",
        (
            FILE_ID,
            _PIECE,
            Column("content", "BLOB", None, "The bytes"),
        ),
    ),
}
TABLES = VIEWS | CONTENT_TABLES


def column_names(view: str) -> list[str]:
    """The names of the columns of ``view``, in order."""
    return [column.name for column in TABLES[view].columns]


def describe_columns() -> list[dict[str, str | None]]:
    """Each view with its description, followed by its columns."""
    return [
        {"view": name, "column": column, "type": kind, "unit": unit, "description": description}
        for name, view in VIEWS.items()
        for column, kind, unit, description in ((None, None, None, view.description), *view.columns)
    ]
