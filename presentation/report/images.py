"""An executed notebook's plots as images, through Kaleido, which is Plotly's exporter."""

import re
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...data.errors import InputError
from ..html import PLOTLY_MIME, SVG_MIME

_WIDTH_PX, _HEIGHT_PX = 900, 450
_LONGEST_NAME = 60


def can_export() -> bool:
    """Whether the optional exporter is installed."""
    return find_spec("kaleido") is not None


def add_images(notebook: Any, file_format: str | None = None) -> dict[str, bytes]:
    """Give each plot an SVG that shows without JavaScript. Returns files in ``file_format``."""
    outputs = (one.get("data", {}) for cell in notebook.cells for one in cell.get("outputs", ()))
    plots = {
        f"{number:02}-{_file_stem(data.get('text/plain', ''))}": data
        for number, data in enumerate((data for data in outputs if PLOTLY_MIME in data), 1)
    }
    formats = {"svg", file_format or "svg"}
    figures = {
        f"{stem}.{end}": data[PLOTLY_MIME] for stem, data in plots.items() for end in formats
    }
    images = _export(figures) if figures else {}
    for stem, data in plots.items():
        data[SVG_MIME] = images[f"{stem}.svg"].decode()
    return {name: image for name, image in images.items() if name.endswith(f".{file_format}")}


def _file_stem(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower()))[:_LONGEST_NAME] or "plot"


def _export(figures: dict[str, Any]) -> dict[str, bytes]:
    import kaleido
    from kaleido.errors import ChromeNotFoundError

    with tempfile.TemporaryDirectory(prefix="pqbudget-") as scratch:
        jobs = [
            {"fig": figure, "path": Path(scratch, name)}
            | {"opts": {"width": _WIDTH_PX, "height": figure["layout"].get("height", _HEIGHT_PX)}}
            for name, figure in figures.items()
        ]
        try:
            # By default, Kaleido would download MathJax.
            kaleido.write_fig_from_object_sync(jobs, cancel_on_error=True, kopts={"mathjax": False})
        except ChromeNotFoundError:
            remedy = "Install Chrome or Chromium, or run `plotly_get_chrome`."
            raise InputError("exporting plots needs a browser", remedy) from None
        return {name: Path(scratch, name).read_bytes() for name in figures}
