"""An executed notebook as one page.

Only cells with the tag ``working`` show their code. The tag ``screen-only`` keeps one out of print.
"""

import copy
import re
from base64 import b64encode
from html import escape
from itertools import groupby
from typing import Any

from ..html import PLOTLY_MIME, SVG_MIME, plot_html, standalone_page
from ..parts import Table


def notebook_html(notebook: Any, name: str) -> str:
    """The page for ``notebook``, ending in the parameters that it was given."""
    from nbconvert import HTMLExporter
    from nbformat import v4

    exporter = HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        exclude_input=True,
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    body = ""
    for hidden, cells in groupby(notebook.cells, lambda cell: "screen-only" in _tags(cell)):
        section = v4.new_notebook(metadata=notebook.metadata)  # type: ignore[no-untyped-call]
        section.cells = list(map(_for_a_page, cells))
        html, _ = exporter.from_notebook_node(section)
        body += _screen_only(html) if hidden else html
    given = notebook.metadata.get("papermill", {}).get("parameters", {})
    if given:
        rows = [{"Parameter": key, "Value": str(value)} for key, value in given.items()]
        body += _screen_only(Table("Parameters of this run", rows).to_html())
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    heading = re.search(r"^# +(.+)", prose, re.MULTILINE)
    return standalone_page(heading[1] if heading else name, body)


def _tags(cell: Any) -> list[str]:
    return list(cell.metadata.get("tags", ()))


def _screen_only(html: str) -> str:
    return f'<div class="pqb-screen-only">{html}</div>'


def _for_a_page(cell: Any) -> Any:
    from nbformat import v4

    cell = copy.deepcopy(cell)
    for output in cell.get("outputs", ()):
        if PLOTLY_MIME in output.get("data", ()):
            html = plot_html(output.data[PLOTLY_MIME])
            if svg := output.data.get(SVG_MIME):
                source = f"data:{SVG_MIME};base64,{b64encode(svg.encode()).decode()}"
                html += f'<noscript><img alt="A plot" src="{source}"></noscript>'
            output.data = {"text/html": html}
    if cell.cell_type == "code" and "working" in _tags(cell):
        code = f"<summary>Code</summary><pre>{escape(cell.source)}</pre>"
        fold = {"text/html": f'<details class="pqb-code" open>{code}</details>'}
        cell.outputs.insert(0, v4.new_output("display_data", fold))  # type: ignore[no-untyped-call]
    return cell
