"""What the server does besides pages: refusing other sites, and sending files."""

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
from ..presentation.parts import Table
from ..presentation.render import to_csv
from .address import Address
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
            return _refusal("Unexpected Host header. Open the address that pqbudget printed.")
        origin = request.headers.get("Origin")
        if origin is not None and origin.partition("://")[2] != host:
            return _refusal("Requests from other sites are refused.", 403)
        return None

    @server.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


class _ShownTable(BaseModel):
    title: str
    headings: list[str]
    rows: list[list[Any]]


def register_downloads(server: Flask, store: Store, pages: Sequence[Page]) -> None:
    """Serve ``/download/PAGE/FILE``, and ``/export`` for the cells that a table shows."""
    by_name = {page.name: page for page in pages}

    @server.get("/download/raw/log.txt")
    @server.get("/download/raw/files/<file_id>")
    def download_original(file_id: str = "") -> Response:
        try:
            place = parse_place(f"{file_id}:1" if file_id else request.args.get("at", ""))
            path, content = store.original(place.file_id)
        except InputError as error:
            return _refusal(str(error))
        name = printable(PurePosixPath(path).name)
        return send_file(BytesIO(content), "application/octet-stream", True, name)

    @server.get("/download/<page_name>/<file_name>")
    def download(page_name: str, file_name: str) -> Response:
        page = by_name.get(page_name)
        if page is None or file_name not in {**page.tables, **page.files}:
            return _refusal("There is no such download.", 404)
        try:
            address = page.complete(Address.parse(store, request.query_string))
            rows = page.tables.get(file_name)
            text = to_csv(rows(address)) if rows else page.files[file_name](address)
        except InputError as error:
            return _refusal(page.worded(error))
        saved_as = {"Content-Disposition": f"attachment; filename=pqbudget-{file_name}"}
        return Response(text, 200, saved_as, mimetypes.guess_type(file_name)[0] or "text/plain")

    @server.post("/export/table.<any(csv, tex):suffix>")
    def export(suffix: str) -> Response:
        try:
            shown = _ShownTable.model_validate(request.get_json(silent=True))
        except ValidationError:
            return _refusal("Send a title, headings and rows as JSON.")
        headings = {str(place): heading for place, heading in enumerate(shown.headings)}
        rows = [dict(zip(headings, row, strict=False)) for row in shown.rows]
        if suffix == "csv":
            return Response(to_csv(rows, headings), mimetype="text/csv")
        return Response(Table(shown.title, rows, headings).to_latex(), mimetype="text/x-tex")


def _refusal(reason: str, status: int = 400) -> Response:
    return Response(f"{reason}\n", status, mimetype="text/plain")
