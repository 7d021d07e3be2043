"""What the server does besides pages: refusing other sites, downloads and removal."""

import mimetypes
from collections.abc import Sequence
from io import BytesIO
from ipaddress import ip_address
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, request, send_file
from pydantic import BaseModel, ValidationError

from ..data.errors import InputError
from ..data.formatting import printable
from ..data.store import Store
from ..data.store.removal import remove_campaigns
from ..presentation.parts import Table
from ..presentation.render import to_csv
from .address import Address, url
from .page import Page
from .pages.raw_data.log import parse_place

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach ``host``."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_expected(host_header: str, names: frozenset[str]) -> bool:
    try:
        host = urlsplit(f"//{host_header}").hostname or ""
        # DNS rebinding needs a name, so a server that is open to the network takes any address.
        return is_loopback(host) or host in names or bool(names and ip_address(host))
    except ValueError:
        return False


def register_guard(server: Flask, other_names: frozenset[str]) -> None:
    """Answer only to loopback and ``other_names``, and only to the dashboard's own pages."""

    @server.before_request
    def refuse_strangers() -> Response | None:
        host = request.headers.get("Host", "")
        if not _is_expected(host, other_names):
            refusal = "Unexpected Host header. Open the address that pqbudget printed.\n"
            return Response(refusal, 400, mimetype="text/plain")
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != host:
            return Response("Requests from other sites are refused.\n", 403, mimetype="text/plain")
        return None

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def register_downloads(server: Flask, store: Store, pages: Sequence[Page]) -> None:
    """Serve ``/download/PAGE/FILE``."""
    by_name = {page.name: page for page in pages}

    @server.get("/download/raw/log.txt")
    @server.get("/download/raw/files/<file_id>")
    def download_original(file_id: str = "") -> Response:
        try:
            place = parse_place(f"{file_id}:1" if file_id else request.args.get("at", ""))
            path, content = store.original(place.file_id)
        except InputError as error:
            return Response(f"{error}\n", 400, mimetype="text/plain")
        name = printable(PurePosixPath(path).name)
        return send_file(BytesIO(content), "application/octet-stream", True, name)

    @server.get("/download/<page_name>/<file_name>")
    def download(page_name: str, file_name: str) -> Response:
        page = by_name.get(page_name)
        if page is None or file_name not in {**page.tables, **page.files}:
            return Response("There is no such download.\n", 404, mimetype="text/plain")
        search = request.query_string.decode(errors="replace")
        try:
            address = page.complete(Address.parse(store, search))
            if file_name in page.tables:
                text = to_csv(page.tables[file_name](address))
            else:
                text = page.files[file_name](address)
        except InputError as error:
            return Response(f"{error}\n", 400, mimetype="text/plain")
        return Response(
            text,
            mimetype=mimetypes.guess_type(file_name)[0] or "text/plain",
            headers={"Content-Disposition": f"attachment; filename=pqbudget-{file_name}"},
        )


class _ShownTable(BaseModel):
    title: str
    headings: list[str]
    rows: list[list[Any]]


def register_export(server: Flask) -> None:
    """Serve ``/export``, which turns the cells that a table shows into CSV or LaTeX."""

    @server.post("/export/table.<any(csv, tex):suffix>")
    def export(suffix: str) -> Response:
        try:
            shown = _ShownTable.model_validate(request.get_json(silent=True))
        except ValidationError:
            return Response(
                "Send a title, headings and rows as JSON.\n", 400, mimetype="text/plain"
            )
        headings = {str(place): heading for place, heading in enumerate(shown.headings)}
        rows = [dict(zip(headings, row, strict=False)) for row in shown.rows]
        table = Table(shown.title, rows, headings)
        text = to_csv(rows, headings) if suffix == "csv" else table.to_latex()
        return Response(text, mimetype="text/csv" if suffix == "csv" else "text/x-tex")


def register_removal(server: Flask, store: Store) -> None:
    """Serve ``/remove``. It takes JSON only, which a form on another site cannot send."""

    @server.post("/remove")
    def remove() -> dict[str, Any] | tuple[dict[str, Any], int]:
        asked = request.get_json(silent=True)
        name = asked.get("campaign") if isinstance(asked, dict) else None
        if not isinstance(name, str):
            return {"lines": ['Send JSON, such as {"campaign": "NAME"}.']}, 400
        try:
            remove_campaigns(name, store)
        except InputError as error:
            return {"lines": [str(error)]}
        except OSError as error:
            return {"lines": [f"{error.strerror}. Check the store's permissions."]}
        return {"lines": [f"Removed the campaign {name}."], "go": url("/raw", tab="campaigns")}
