"""Serves the dashboard."""

import gc
import logging
import socket
from typing import Any

# Plotly uses pandas if it is in sys.modules, and fails while another thread is importing it.
import pandas  # noqa: F401
from waitress.server import create_server

from ..data.errors import InputError
from ..data.limits import UPLOAD_B
from ..data.store import Store
from .app import create_app
from .routes import is_loopback

_THREADS = 12


def open_server(store: Store, host: str, port: int) -> tuple[Any, str]:
    """A listening server and its address. Port 0 takes any free one."""
    names = set() if is_loopback(host) else {host.lower(), socket.gethostname().lower()}
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host} port {port}: {error.strerror}",
            "Pick another with --port or --host, or stop the program that uses it.",
        ) from None
    # A page asks for all of its panels at once, so a short queue is no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        create_app(store, frozenset(names)).server,
        sockets=[listener],
        threads=_THREADS,
        max_request_body_size=UPLOAD_B + 1,
    )
    # Dash and Plotly are many objects that live for ever. Scanning them would stall an answer.
    gc.freeze()
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return server, f"http://{shown}:{listener.getsockname()[1]}/"
