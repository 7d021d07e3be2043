"""Where one build's flash and RAM go."""

from typing import Any

from ....analysis.tables.builds import SizeFile, named_builds, same_share
from ....analysis.tables.contents import readable_campaigns
from ....data.formatting import readable
from ....presentation.render import titled
from ....presentation.views.sizes import size_treemap
from ... import controls, widgets
from ...address import Address
from ...page import Content, Page, Panel
from .campaigns import elsewhere
from .log import Place, line_link, log_card, parse_place

_MEMORIES = {"flash_B": "Flash", "ram_B": "RAM"}
_OPEN = "Click a tile to open it."


def _builds(address: Address) -> dict[str, tuple[str, SizeFile]]:
    """Every size file with its campaign: those of the campaign asked for first, then the newest."""
    campaigns = readable_campaigns(address.store)[::-1]
    campaigns.sort(key=lambda one: one.name != address.text("campaign"))
    return {
        f"{one.name}: {name}": (one.name, file)
        for one in campaigns
        for name, file in named_builds(address.store, one.name).items()
    }


def _build(address: Address) -> tuple[str, SizeFile]:
    builds = _builds(address)
    return builds[address.choice("build", builds)]


def size_rows(address: Address) -> list[dict[str, Any]]:
    """The build's shares, the largest first."""
    memory = address.choice("memory", _MEMORIES)
    rows = address.store.rows("FROM sizes WHERE file_id = ?", [_build(address)[1].file_id])
    return sorted(rows, key=lambda row: -(row[memory] or 0))


def _treemap(address: Address) -> Content:
    (campaign, file), memory = _build(address), address.choice("memory", _MEMORIES)
    rows = [row for row in size_rows(address) if row[memory]]
    totals = [
        f"{readable(size_B)} B of {name}"
        for size_B, name in ((file.flash_B, "flash"), (file.ram_B, "RAM"))
        if size_B is not None
    ]
    grade = address.store.campaign(campaign).evidence
    said = f"{file.file}, in {campaign}, takes {' and '.join(totals)}."
    answer, name = widgets.answer(said, grades=[grade]), _MEMORIES[memory]
    if not rows:
        return [answer, widgets.hint(f"This file does not break down its {name}.")]

    def cells(row: dict[str, Any]) -> dict[str, Any]:
        return {"name": row["symbol"] or row["section"], "links": {memory: line_link(address, row)}}

    headings = {"name": "Symbol or section", memory: f"{name} (B)"} | titled("group library object")
    tiles = widgets.plot(size_treemap(rows, memory), "Size treemap")
    title, hint = "Symbols, the largest first", widgets.hint("A size links to its line in the map.")
    return [
        answer,
        widgets.card(f"{name} by group, library, object and symbol", widgets.hint(_OPEN), tiles),
        widgets.listing(title, rows, headings, "raw/sizes.csv", hint, cells=cells),
    ]


def _line(address: Address) -> Content:
    """The line that was clicked; after a change of build, the same symbol's line in that one."""
    if not address.text("at"):
        return None
    place, build = parse_place(address.text("at")), _build(address)[1]
    if place.file_id == build.file_id:
        return log_card(address, place)
    if line := same_share(address.store, place.file_id, place.line, build.file_id):
        return log_card(address, Place(build.file_id, line))
    return widgets.hint("This build does not have the symbol that you clicked. Click another size.")


def _layout(address: Address) -> Content:
    builds = list(_builds(address))
    is_asked = address.text("campaign") and not address.text("build")
    if (is_asked or not builds) and (pointer := elsewhere(address, "sizes")):
        return pointer
    build = controls.select(address, "build", "Build", builds, builds[0], className="wide")
    memory = controls.select(address, "memory", "Memory", _MEMORIES, "flash_B")
    return [controls.bar(build, memory), *(panel.slot(address) for panel in _PANELS)]


_PANELS = (Panel("treemap", _treemap, ("at",), shows_errors=True), Panel("map-line", _line))
TAB = Page("sizes", "Sizes", "", _layout, _PANELS, {"sizes.csv": size_rows})
