"""The campaigns of the store: which one a tab shows, and how to add or remove one."""

from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
from dash import html

from ....analysis.tables import PUBLISHED
from ....analysis.tables.contents import KINDS, files_by_kind, readable_campaigns
from ... import controls, widgets
from ...address import Address, url
from ...page import Content
from ...upload import drop_zone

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
        widgets.link("Upload files", url("/raw", tab="campaigns"), className="button"),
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


def _remove_button(row: dict[str, Any]) -> Content:
    name = row["campaign"]
    question = (
        f"Remove the campaign {name}?\nFiles: {row['files']:,}. Runs: {row['runs']:,}.\n"
        "This cannot be undone. Your original files are not touched."
    )
    data: dict[str, Any] = {"data-remove": name, "data-question": question}
    data["aria-label"] = f"Remove {name}"
    return html.Button("Remove", className="button", **data)


def _shown(address: Address, row: dict[str, Any], is_damaged: bool) -> dict[str, Any]:
    name = row["campaign"]
    kinds = [] if is_damaged else list(files_by_kind(address.store, name))
    links = [tab_link(KINDS[kind].title, name, kind) for kind in kinds]
    return row | {
        "campaign": tab_link(name, name, kinds[0]) if kinds else name,
        "holds": html.Div("damaged" if is_damaged else links, className="holds"),
        "remove": "" if row["ingested_at"] == "bundled" else _remove_button(row),
    }


def layout(address: Address) -> Content:
    """The table of campaigns, above the drop zone."""
    damaged = address.store.damaged_campaigns()
    rows = [_shown(address, row, row["campaign"] in damaged) for row in campaign_rows(address)]
    name = dmc.TextInput(
        id="upload-campaign", label="Campaign name", placeholder="The folder's, or a new one"
    )
    return [
        *(widgets.problem(str(error)) for error in damaged.values()),
        widgets.card(
            "Campaigns",
            html.Div(widgets.table(rows, _HEADINGS), className="campaigns"),
            actions=widgets.download("raw", "campaigns.csv", address),
        ),
        widgets.card(
            "Add your own",
            widgets.hint(
                "Packet captures, serial logs, size maps, benchmark output and power traces, as "
                f"files, a folder or an archive. They go into the store at {address.store.path}."
            ),
            controls.bar(name),
            drop_zone("Drop files or a folder here, or click to pick files", "/upload/logs"),
            actions=html.Button("Last upload's report", className="button last-report"),
        ),
    ]
