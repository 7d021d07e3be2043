"""The campaigns of the store: which one a tab shows, and how to add, rename or remove one."""

from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ....analysis.tables import PUBLISHED
from ....analysis.tables.contents import KINDS, files_by_kind, readable_campaigns
from ... import controls, widgets
from ...address import Address, url
from ...page import Content

_MOST_POINTERS = 3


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


def campaign_select(address: Address, kind: str = "runs") -> Content:
    """The list that picks the campaign."""
    names = campaign_names(address)
    return controls.select(address, "campaign", "Campaign", names, campaign_of(address, kind))


def title_of(title: str, shown: int, total: int) -> str:
    """A table's title, which says so if the table is cut short."""
    return f"{title} (the first {shown:,} of {total:,})" if shown < total else title


def tab_link(text: str, campaign: str, kind: str, className: str = "") -> Content:
    """A link to a campaign's files of one kind."""
    href = url("/raw", tab=KINDS[kind].tab, campaign=campaign)
    return widgets.link(text, href, className=className)


def elsewhere(address: Address, kind: str) -> Content:
    """None if the campaign has this kind of file, and else links to what there is."""
    campaign = campaign_of(address, kind)
    if _has(address, campaign, kind):
        return None
    held = ["runs"] if campaign == PUBLISHED else list(files_by_kind(address.store, campaign))
    others = zip(_campaigns_with(address, kind), range(_MOST_POINTERS), strict=False)
    links = [
        *(tab_link(f"Its {KINDS[one].title.lower()}", campaign, one, "button") for one in held),
        *(tab_link(f"{KINDS[kind].title} of {one}", one, kind, "button") for one, _ in others),
    ]
    said = html.P(f"The campaign {campaign} has no {KINDS[kind].holds}.", className="headline")
    return html.Div([said, html.Div(links, className="grades")], className="answer", role="status")


_HEADINGS = {
    "campaign": "Campaign",
    "holds": "Holds",
    "remove": "",
    "evidence": "Evidence",
    "board": "Board",
    "files": "Files",
    "runs": "Runs",
    "ingested_at": "Ingested",
}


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
    links = [tab_link(KINDS[kind].title, name, kind) for kind in kinds]
    return row | {
        "campaign": tab_link(name, name, kinds[0]) if kinds else name,
        "holds": html.Div("damaged" if is_damaged else links, className="holds"),
        "remove": "" if row["ingested_at"] == "bundled" else _buttons(row),
    }


def upload_bar() -> Content:
    """The drop zone, and the name for what is dropped."""
    about: dict[str, Any] = {"aria-label": "Campaign name"}
    name = dmc.TextInput(id="upload-campaign", placeholder="Campaign name (optional)", **about)
    label = "Drop captures, logs, maps, benchmarks or power traces here, or click to pick them"
    return html.Div([controls.drop_zone(label, "/upload/logs"), name], className="upload-bar")


def layout(address: Address) -> Content:
    """The table of campaigns."""
    damaged = address.store.damaged_campaigns()
    rows = [_shown(address, row, row["campaign"] in damaged) for row in campaign_rows(address)]
    return [
        *(widgets.problem(str(error)) for error in damaged.values()),
        widgets.card(
            "Campaigns",
            widgets.hint(
                "Drop files, a folder or an archive above. A folder or an archive names its "
                f"campaign, unless you type a name first. The store is at {address.store.path}."
            ),
            html.Div(widgets.table(rows, _HEADINGS), className="campaigns"),
            actions=[
                html.Button("Last upload's report", className="button last-report"),
                widgets.download("raw", "campaigns.csv", address),
            ],
        ),
    ]
