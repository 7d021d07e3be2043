"""What to do with a map that lacks its linker's closing lines."""

from ...data.errors import InputError
from .layout import Layout


def cut_off_error(text: str, missing: str) -> InputError:
    """The refusal of a file that ends before ``missing``."""
    return InputError(
        f"the file is cut off: it ends before {missing}",
        "Copy the whole file, or build again.",
        line=text.rstrip("\n").count("\n") + 1,
    )


def check_unfinished(layout: Layout, text: str, missing: str) -> None:
    """Refuse the map, or only warn if it ends cleanly after .bss, as trimmed maps do."""
    sections = layout.sections
    if not text.endswith("\n") or not any("bss" in s.name and s.size_B for s in sections):
        raise cut_off_error(text, missing)
    layout.warnings.append(
        f"the map may be cut off: it ends before {missing}, so the totals are lower bounds"
    )
