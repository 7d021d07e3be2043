"""The campaigns of the store: which one a tab shows, and how to add, rename or remove one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ....analysis.tables import PUBLISHED
from ....analysis.tables.contents import KINDS, files_by_kind, readable_campaigns
from ....data.row import Row
from ....presentation.render import titled
from ... import controls, widgets
from ...address import Address, url
from ...page import Content, Page, Panel

Tables = Mapping[str, Callable[[Address], Sequence[Row]]]

_MOST_POINTERS = 3
_HEADINGS = titled(
    "campaign holds remove evidence board files runs ingested_at",
    remove=" ",
    ingested_at="Ingested",
)


def _has(address: Address, campaign: str, kind: str) -> bool:
    """A capture's handshakes are runs too. The manifest counts runs, so they need no query."""
    if campaign == PUBLISHED:
        return kind == "runs"
    if kind == "runs":
        return address.store.campaign(campaign).runs > 0
    return kind in files_by_kind(address.store, campaign)


def _campaigns_with(address: Address, kind: str) -> Iterator[str]:
    """The newest first."""
    campaigns = reversed(readable_campaigns(address.store))
    return (one.name for one in campaigns if _has(address, one.name, kind))


def campaign_of(address: Address, kind: str = "runs") -> str:
    """The campaign asked for, else the latest one that has this kind of file."""
    return (
        address.text("campaign")
        or next(_campaigns_with(address, kind), None)
        or next(_campaigns_with(address, "runs"), PUBLISHED)
    )


def campaign_names(address: Address) -> dict[str, str]:
    """Every campaign, and the paper, as the options of a list."""
    damaged = address.store.damaged_campaigns()
    return {
        one.name: f"{one.name} ({'damaged' if one.name in damaged else one.evidence})"
        for one in address.store.campaigns()
    } | {PUBLISHED: "Gonzalez and Wiggers (published)"}


def kind_tab(
    kind: str, panels: Sequence[Panel], tables: Tables, *typed: tuple[str, str, str]
) -> Page:
    """The tab of one kind of file: the campaign's list, the ``typed`` fields and the panels.

    A field is its parameter, label and placeholder. If the campaign has no such file, the first
    panel says where there is one.
    """
    first, *others = panels
    first = replace(first, render=lambda one: elsewhere(one, kind) or panels[0].render(one))

    def layout(address: Address) -> Content:
        names, shown = campaign_names(address), campaign_of(address, kind)
        select = controls.select(address, "campaign", "Campaign", names, shown)
        fields = (controls.typed(address, *one[:2], placeholder=one[2]) for one in typed)
        return [controls.bar(select, *fields), *(panel.slot(address) for panel in panels)]

    return Page(KINDS[kind].tab, KINDS[kind].title, "", layout, (first, *others), tables)


def _tab_of(campaign: str, kind: str) -> str:
    return url("/raw", tab=KINDS[kind].tab, campaign=campaign)


def elsewhere(address: Address, kind: str) -> Content:
    """None if the campaign has this kind of file, and else links to what there is."""
    campaign = campaign_of(address, kind)
    if _has(address, campaign, kind):
        return None
    held = ["runs"] if campaign == PUBLISHED else list(files_by_kind(address.store, campaign))
    links = {f"Its {KINDS[one].title.lower()}": _tab_of(campaign, one) for one in held}
    for one in islice(_campaigns_with(address, kind), _MOST_POINTERS):
        links[f"{KINDS[kind].title} of {one}"] = _tab_of(one, kind)
    said = f"The campaign {campaign} has no {KINDS[kind].holds}."
    return widgets.answer(said, widgets.buttons(links))


def campaign_rows(address: Address) -> list[dict[str, Any]]:
    """One row a campaign."""
    return [
        {"campaign": one.name, "evidence": one.evidence.value, "board": one.board}
        | {"files": one.files, "runs": one.runs, "ingested_at": one.ingested_at or "bundled"}
        for one in address.store.campaigns()
    ]


def _buttons(row: dict[str, Any]) -> Content:
    name = row["campaign"]
    question = (
        f"Remove the campaign {name}?\nFiles: {row['files']:,}. Runs: {row['runs']:,}.\n"
        "This cannot be undone. Your original files are not touched."
    )
    data: dict[str, Any] = {"data-remove": name, "data-question": question}
    data["aria-label"] = f"Remove {name}"
    rename: dict[str, Any] = {"data-rename": name, "aria-label": f"Rename {name}"}
    actions = {"Rename": rename, "Remove": data}
    buttons = [html.Button(text, className="button", **about) for text, about in actions.items()]
    return html.Div(buttons, className="holds")


def _shown(address: Address, row: dict[str, Any], is_damaged: bool) -> dict[str, Any]:
    name = row["campaign"]
    kinds = [] if is_damaged else list(files_by_kind(address.store, name))
    links = [widgets.link(KINDS[kind].title, _tab_of(name, kind)) for kind in kinds]
    return row | {
        "campaign": widgets.link(name, _tab_of(name, kinds[0])) if kinds else name,
        "holds": html.Div("damaged" if is_damaged else links, className="holds"),
        "remove": "" if row["ingested_at"] == "bundled" else _buttons(row),
    }


def upload_bar() -> Content:
    """The drop zone, and the name for what is dropped."""
    about: dict[str, Any] = {"aria-label": "Campaign name"}
    name = dmc.TextInput(id="upload-campaign", placeholder="Campaign name (optional)", **about)
    label = "Drop captures, logs, maps, benchmarks or power traces here, or click to pick them"
    return html.Div([controls.drop_zone(label, "/upload/logs"), name], className="upload-bar")


def _layout(address: Address) -> Content:
    damaged = address.store.damaged_campaigns()
    rows = [_shown(address, row, row["campaign"] in damaged) for row in campaign_rows(address)]
    hint = widgets.hint(
        "Drop files, a folder or an archive above. A folder or an archive names its "
        f"campaign, unless you type a name first. The store is at {address.store.path}."
    )
    table = html.Div(widgets.table(rows, _HEADINGS), className="campaigns")
    report = html.Button("Last upload's report", className="button last-report")
    card = widgets.card("Campaigns", hint, table, file="raw/campaigns.csv", action=report)
    return [*(widgets.problem(str(error)) for error in damaged.values()), card]


TAB = Page("campaigns", "Campaigns", "", _layout, (), {"campaigns.csv": campaign_rows})
