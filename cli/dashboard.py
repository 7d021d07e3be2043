"""``pqbudget dashboard``."""

from typing import Annotated

import typer

from .options import StoreOption
from .output import note, warn


def command(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8050,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    store: StoreOption = None,
) -> None:
    """Serve the dashboard. This is also what pqbudget does with no command."""
    import threading
    import webbrowser

    from ..dashboard.routes import is_loopback
    from ..dashboard.server import open_server
    from ..data.store import open_store

    opened = open_store(store)
    opened.campaigns()  # A store that cannot be read is refused here, not on every page.
    if not is_loopback(host):
        warn(
            f"{host} is not a loopback address. The dashboard has no login: whoever can reach it "
            "can read the store and upload to it."
        )
    server, address = open_server(opened, host, port)
    note(f"The dashboard is at {address} (Ctrl-C stops it)")
    if not no_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.run()
