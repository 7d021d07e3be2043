"""The campaigns of the store, and the way in for more."""

from typing import Any

import dash_mantine_components as dmc

from ....analysis.tables import PUBLISHED
from ... import controls, widgets
from ...page import Content
from ...upload import drop_zone
from ...view import View, url

_HEADINGS = {
    "campaign": "Campaign",
    "evidence": "Evidence",
    "board": "Board",
    "files": "Files",
    "runs": "Runs",
    "ingested_at": "Ingested",
}


def campaign_of(view: View) -> str:
    """The campaign asked for, else the latest one that has runs."""
    last = view.store.last_ingested()
    campaigns = [*view.store.campaigns(), *([last] if last else [])]
    fitting = [one.name for one in campaigns if one.runs]
    return view.text("campaign") or (fitting[-1] if fitting else PUBLISHED)


def campaign_names(view: View) -> dict[str, str]:
    """Every campaign, and the paper, as the options of a list."""
    names = {one.name: f"{one.name} ({one.evidence})" for one in view.store.campaigns()}
    return names | {PUBLISHED: "Gonzalez and Wiggers (published)"}


def campaign_select(view: View) -> Content:
    """The list that picks the campaign."""
    default = campaign_of(view)
    return controls.select(view, "campaign", "Campaign", campaign_names(view), default)


def campaign_rows(view: View) -> list[dict[str, Any]]:
    """One row a campaign."""
    return [
        {"campaign": one.name, "evidence": one.evidence.value, "board": one.board}
        | {"files": one.files, "runs": one.runs, "ingested_at": one.ingested_at or "bundled"}
        for one in view.store.campaigns()
    ]


def layout(view: View) -> Content:
    """The table of campaigns, above the drop zone."""
    rows = [
        row | {"campaign": widgets.link(row["campaign"], url("/raw", campaign=row["campaign"]))}
        for row in campaign_rows(view)
    ]
    name = dmc.TextInput(
        id="upload-campaign", label="Campaign name", placeholder="The folder's, or a new one"
    )
    return [
        widgets.card(
            "Campaigns",
            widgets.table(rows, _HEADINGS),
            actions=widgets.download("raw", "campaigns.csv", view),
        ),
        widgets.card(
            "Add your own",
            widgets.hint(
                "Serial logs, size maps, benchmark output and power traces, as files, a folder or "
                f"an archive. They go into the store at {view.store.path}."
            ),
            controls.bar(name),
            drop_zone("Drop files or a folder here, or click to pick files", "/upload/logs"),
        ),
    ]
