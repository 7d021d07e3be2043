"""The look of a study, and the one-file page that holds it."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from html import escape
from typing import Any

from .render import ASSETS

PLOTLY_MIME = "application/vnd.plotly.v1+json"
SVG_MIME = "image/svg+xml"

_PLOT_OPENING = '<div class="pqb-plot"><script type="application/json">'


def _inline(tag: str, file_name: str) -> str:
    return f"<{tag}>{(ASSETS / file_name).read_text('utf-8')}</{tag}>"


PART_STYLE = _inline("style", "parts.css")
"""Each of a notebook's outputs carries it, since cells may run in any order."""


def plot_html(specification: Mapping[str, Any]) -> str:
    """A placeholder, holding a Plotly figure's JSON, that :func:`standalone_page` draws."""
    inert_json = json.dumps(specification).replace("<", "\\u003c")
    return f"{_PLOT_OPENING}{inert_json}</script></div>"


def standalone_page(title: str, body_html: str) -> str:
    """A complete page, with the style and, if it holds a plot, plotly.js inside it once."""
    from importlib.metadata import distributions

    scripts = ""
    if _PLOT_OPENING in body_html:
        from plotly.offline import get_plotlyjs

        scripts = f"<script>{get_plotlyjs()}</script>\n{_inline('script', 'plots.js')}"
    version = next((one.version for one in distributions(name="pqbudget")), "(not installed)")
    made = f"Computed by pqbudget {version} on {datetime.now(UTC):%Y-%m-%d %H:%M} UTC."
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title>\n'
        f"{_inline('style', 'page.css')}{PART_STYLE}</head>\n"
        f"<body><main>\n{body_html.replace(PART_STYLE, '')}\n</main>\n"
        f"<footer>{made}</footer>\n{scripts}</body></html>\n"
    )
