"""A preset as TOML, one figure a line, so that a refit makes a readable diff."""

from collections.abc import Mapping

import tomli_w

from ...data.presets import Figure


def preset_text(kind: str, name: str, figures: Mapping[str, Figure | str]) -> str:
    """The table ``[kind.name]``."""
    lines = [tomli_w.dumps({kind: {name: {}}}).strip()]
    for key, figure in figures.items():
        if isinstance(figure, str):
            lines.append(_pair(key, figure))
            continue
        parts = (_pair(part, value) for part, value in figure._asdict().items() if value != "")
        lines.append(f"{_pair(key, 0).removesuffix('0')}{{ {', '.join(parts)} }}")
    return "\n".join(lines) + "\n"


def _pair(key: str, value: object) -> str:
    return tomli_w.dumps({key: value}).strip()
