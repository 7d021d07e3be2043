"""Takes dropped files into the store or the product, and renames or removes a campaign."""

from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from flask import Flask, request
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import RequestEntityTooLarge

from ..analysis.tables.builds import named_builds
from ..analysis.tables.captures import captured_handshakes
from ..analysis.tables.contents import KINDS, files_by_kind, readable_campaigns
from ..data import limits
from ..data.errors import InputError
from ..data.store import Store
from ..data.store.removal import remove_campaigns, rename_campaign
from ..ingest.pipeline import IngestSummary, NameClashError, ingest_upload
from .address import Address, url
from .controls import MOST_FILES, TOO_LARGE
from .scenario.files import with_files

Reply = dict[str, Any]

_ANSWERS = {"keep-both": "Keep both", "replace": "Replace the campaign"}
_SCENARIO_PAGES = ("compare", "choose", "plan", "handshake", "battery")


def _save(upload: FileStorage, folder: Path) -> Path:
    name = PurePosixPath((upload.filename or "").replace("\\", "/"))
    if name.is_absolute() or not name.parts or ".." in name.parts or "\0" in str(name):
        raise InputError("This is no usable file name", "Rename the file.", upload.filename)
    path = folder.joinpath(*name.parts)
    if not path.resolve().is_relative_to(folder.resolve()):
        raise InputError("This name leads out of the upload", "Rename the file.", upload.filename)
    path.parent.mkdir(parents=True, exist_ok=True)
    upload.save(path)
    return path


def _report(summary: IngestSummary) -> list[str]:
    lines = [
        f"{one.campaign}: {one.added} added, {one.replaced} replaced, {one.unchanged} unchanged, "
        f"{one.skipped} skipped and {one.rejected} rejected files. Runs read: {one.runs}. "
        f"New runs: {one.new_runs}."
        + (f" Files removed: {one.removed}." if one.removed else "")
        + (f" Runs displaced: {one.displaced_runs}." if one.displaced_runs else "")
        for one in summary.campaigns
    ]
    lines += [f"Rejected: {error}" for error in summary.rejected]
    lines += [f"Warning: {warning}" for warning in summary.warnings]
    return lines + [f"Skipped: {file}: {reason}" for file, reason in summary.skipped]


def _held(store: Store, campaign: str | None) -> dict[str, set[int]]:
    names = [one.name for one in readable_campaigns(store)]
    return files_by_kind(store, campaign) if campaign and campaign in names else {}


def _landing(store: Store, campaign: str, before: dict[str, set[int]]) -> str:
    """The address that shows what the upload added."""
    held = _held(store, campaign)
    added = {kind: ids - before.get(kind, set()) for kind, ids in held.items()}
    kind = next((kind for kind in held if added[kind]), next(iter(held), "runs"))
    choices: list[dict[str, str]] = []
    if kind == "sizes":
        builds = named_builds(store, campaign).items()
        choices = [{"build": f"{campaign}: {n}"} for n, one in builds if one.file_id in added[kind]]
    elif kind == "captures" and kind in before:
        runs = captured_handshakes(store, campaign)
        choices = [{"run": str(run["run_id"])} for run in runs if run["file_id"] in added[kind]]
    return url("/raw", tab=KINDS[kind].tab, campaign=campaign, **next(iter(choices), {}))


def _ingest(store: Store, folder: Path) -> Reply:
    # One dropped folder or archive names its campaign, as it would on the command line.
    entries = list(folder.iterdir())
    campaign = request.form.get("campaign", "").strip() or None
    before, paths = _held(store, campaign), entries if len(entries) == 1 else [folder]
    summary = ingest_upload(paths, store, campaign, request.form.get("answer"))
    landed = [one.campaign for one in summary.campaigns if one.read]
    return {"lines": _report(summary), "go": _landing(store, landed[0], before) if landed else None}


def _add_to_product(store: Store, paths: list[Path]) -> Reply:
    address = Address.parse(store, request.query_string)
    page = address.text("page") if address.text("page") in _SCENARIO_PAGES else _SCENARIO_PAGES[0]
    added, lines = with_files(address.changed(page=None), paths)
    return {"lines": lines, "go": added.link(f"/{page}")}


def _reply_of(change: Callable[[], Reply]) -> Reply:
    try:
        return change()
    except NameClashError as question:
        return {"lines": [str(question)], "answers": _ANSWERS}
    except InputError as error:
        return {"lines": [str(error)]}
    except OSError as error:
        remedy = "Check the file names, the store's permissions and the free disk space."
        return {"lines": [f"{error.strerror}. {remedy}"]}


def register_upload(server: Flask, store: Store) -> None:
    """Serve ``/upload``, ``/rename`` and ``/remove``. A reply says what to show, and where."""
    server.config.update(MAX_CONTENT_LENGTH=limits.UPLOAD_B, MAX_FORM_PARTS=MOST_FILES)
    server.register_error_handler(RequestEntityTooLarge, lambda _: ({"lines": [TOO_LARGE]}, 413))

    @server.post("/upload/<any(logs, scenario):kind>")
    def upload(kind: str) -> Reply:
        def read(folder: Path) -> Reply:
            folder.mkdir()
            paths = [_save(upload, folder) for upload in request.files.getlist("files")]
            return _ingest(store, folder) if kind == "logs" else _add_to_product(store, paths)

        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "upload")
            reply = _reply_of(partial(read, folder))
        lines = (line.replace(f"{folder}/", "") for line in reply["lines"])
        return reply | {"lines": [line.replace(str(folder), "the upload") for line in lines]}

    def changed(old: str, new: str | None) -> Reply:
        if new is None:
            remove_campaigns(old, store)
            said = f"Removed the campaign {old}."
        else:
            said = f"The campaign {old} is now {rename_campaign(old, new, store)}."
        return {"lines": [said], "go": url("/raw", tab="campaigns")}

    @server.post("/rename")
    @server.post("/remove")
    def change_campaign() -> Reply | tuple[Reply, int]:
        """It takes JSON only, which a form on another site cannot send."""
        match request.path, request.get_json(silent=True):
            case "/rename", {"campaign": str(old), "name": str(new)}:
                return _reply_of(partial(changed, old, new))
            case "/remove", {"campaign": str(old)}:
                return _reply_of(partial(changed, old, None))
        return {"lines": ['Send JSON, such as {"campaign": "OLD", "name": "NEW"}.']}, 400
