"""Keeps other web sites away from a dashboard that runs on the visitor's own machine."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask, Response, request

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
