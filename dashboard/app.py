"""The app: the frame around every page, and the callbacks that turn an address into a page."""

import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, MATCH, ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update

from ..data.bundled import bundled_path
from ..data.errors import InputError
from ..data.store import Store
from . import widgets
from .address import Address
from .page import Content, Page
from .pages import battery, choose, compare, evidence, handshake, plan, raw_data
from .routes import register_downloads, register_guard
from .scenario.picks import PICK_PARAMETERS
from .upload import register_upload

_log = logging.getLogger(__name__)
_FAILED = (
    "pqbudget failed on this view. The terminal that runs it has the details; "
    "please report them with this page's address."
)


def _guarded(page: Page, render: Callable[[], Content], shows_errors: bool = True) -> Content:
    try:
        return render()
    except InputError as error:
        return widgets.problem(page.worded(error)) if shows_errors else None
    except Exception:
        _log.exception("A part of a page failed")
        return widgets.problem(_FAILED)


def register_routing(app: Dash, store: Store, pages: Sequence[Page]) -> None:
    """Serve ``pages``. The first is the home page."""
    by_path = {page.path: page for page in pages}
    panels = {panel.name: (page, panel) for page in pages for panel in page.panels}

    @app.callback(Output("page", "children"), Output("shown", "data"), Input("route", "data"))
    def show_page(route: dict[str, str]) -> tuple[Content, dict[str, Any]]:
        address = Address.parse(store, route["search"])
        page = by_path.get(route["path"].rstrip("/") or pages[0].path)
        if page is None:
            missing = widgets.problem("There is no page at this address. Pick one above.")
            return missing, {"path": route["path"], "search": address.search, "title": "Not found"}
        with suppress(InputError):
            address = page.complete(address)
        layout = _guarded(page, lambda: page.layout(page.complete(address)))
        content = html.Div(
            [html.H1(page.question), html.Div(layout, className="layout")],
            className=f"page {page.name}-page",
            # A new key has React rebuild the page, where it would keep old controls' state.
            key=route["visit"],
        )
        shown = {"path": page.path, "search": address.search, "title": page.title}
        return content, shown | {"hasScenario": page.has_scenario, "picks": PICK_PARAMETERS}

    @app.callback(
        Output({"type": "section", "path": MATCH, "name": MATCH}, "children"),
        Input({"type": "unfold", "path": MATCH, "name": MATCH}, "n_clicks"),
        State({"type": "unfold", "path": MATCH, "name": MATCH}, "id"),
        State("search", "data"),
        prevent_initial_call=True,
    )
    def show_section(clicks: int, section: dict[str, str], search: str) -> Content:
        page, address = by_path[section["path"]], Address.parse(store, search)
        unfold = partial(page.unfold, address, section["name"])
        return _guarded(page, unfold) if clicks == 1 else no_update

    @app.callback(
        Output({"type": "panel", "name": MATCH}, "children"),
        Output({"type": "panel", "name": MATCH}, "data-answers"),
        Input({"type": "panel-view", "name": MATCH}, "data"),
    )
    def show_panel(wanted: dict[str, Any]) -> tuple[Content, str]:
        page, panel = panels[wanted["name"]]
        render = partial(panel.render, Address.parse(store, wanted["search"]))
        return _guarded(page, render, panel.shows_errors), json.dumps(wanted)

    def in_browser(function: str, *dependencies: Any) -> None:
        register: Callable[..., None] = app.clientside_callback
        register(ClientsideFunction("pqbudget", function), *dependencies)

    in_browser("start", Output("route", "data"), Input("page", "id"))
    in_browser("shown", Input("shown", "data"))
    in_browser("controlChanged", Input({"parameter": ALL}, "value"))
    # Dash calls back for a component that has just arrived only if it is an output too.
    updates = {"updates": MATCH}
    in_browser("formUpdated", Output(updates, "clear_data"), Input(updates, "data"))
    plots, grids = {"plot": ALL, "sets": ALL, "toggles": ALL}, {"grid": ALL, "selects": ALL}
    in_browser("pointClicked", Input(plots, "clickData"), State(grids, "id"))
    one = {"grid": MATCH, "selects": MATCH}
    in_browser("rowsArrived", Output(one, "selectedRows"), Input(one, "rowData"), State(one, "id"))
    in_browser("rowsSelected", Input(grids, "selectedRows"))
    every_panel = {"type": "panel-view", "name": ALL}
    in_browser("viewChanged", Input("search", "data"), State(every_panel, "data"))


PAGES = tuple(page.PAGE for page in (compare, plan, choose, handshake, battery, raw_data, evidence))

_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


_OFFLINE = (
    "pqbudget does not answer, so this page is out of date. Start it again, then reload the page: "
    "its address holds your input."
)


def _frame(pages: Sequence[Page]) -> Content:
    logo = [html.Img(src="/assets/icon.svg", alt=""), "pqbudget"]
    links = [widgets.link(page.title, page.path, product=page.has_scenario) for page in pages]
    named = {"aria-label": "Switch between light and dark"}
    theme = dmc.ColorSchemeToggle(
        lightIcon="☾", darkIcon="☀", variant="default", size="lg", **named
    )
    skip = html.A("Skip to the content", href="#page", className="skip")
    brand = widgets.link(logo, pages[0].path, product=True, id="brand")
    header = html.Header([skip, brand, html.Nav(links), theme])
    return dmc.MantineProvider(
        [
            header,
            html.Div(_OFFLINE, id="offline", role="alert"),
            html.Div(id="notice", role="alert"),
            html.Main(html.P("Loading…", className="hint"), id="page", tabIndex=-1),
            html.Div(id="echo", **{"aria-hidden": "true"}),  # type: ignore[arg-type]
            *(dcc.Store(id=name) for name in ("route", "shown", "search")),
        ],
        defaultColorScheme="auto",
        theme={"primaryShade": 8, "fontFamily": "var(--font)", "respectReducedMotion": True},
    )


def create_app(store: Store, other_host_names: frozenset[str] = frozenset()) -> Dash:
    """The dashboard over ``store``. It answers to loopback and to ``other_host_names``."""
    app = Dash(
        __name__,
        title="pqbudget",
        update_title=None,
        index_string=_INDEX,
        assets_folder=str(bundled_path("dashboard", "assets")),
        suppress_callback_exceptions=True,
        enable_mcp=False,
    )
    app.layout = _frame(PAGES)
    register_guard(app.server, other_host_names)
    register_routing(app, store, PAGES)
    register_downloads(app.server, store, PAGES)
    register_upload(app.server, store)
    return app
