"""Takes dropped files: logs into the store, and a scenario into the address."""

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
from ..data.store.removal import rename_campaign
from ..ingest.pipeline import IngestSummary, NameClashError, ingest_upload
from .address import Address, url
from .controls import MOST_FILES, TOO_LARGE
from .scenario.files import with_files

_ANSWERS = {"keep-both": "Keep both", "replace": "Replace the campaign"}
_SCENARIO_PAGES = ("choose", "compare", "plan", "handshake", "battery")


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


def _report(summary: IngestSummary, folder: Path) -> list[str]:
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
    lines += [f"Skipped: {file}: {reason}" for file, reason in summary.skipped]
    return [line.replace(f"{folder}/", "").replace(str(folder), "the upload") for line in lines]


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


def _ingest(store: Store) -> dict[str, Any]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "upload")
        folder.mkdir()
        for upload in request.files.getlist("files"):
            _save(upload, folder)
        # One dropped folder or archive names its campaign, as it would on the command line.
        entries = list(folder.iterdir())
        answer = request.form.get("answer")
        campaign = request.form.get("campaign", "").strip() or None
        before = _held(store, campaign)
        try:
            summary = ingest_upload(
                entries if len(entries) == 1 else [folder], store, campaign, answer
            )
        except NameClashError as question:
            return {"lines": [str(question)], "answers": _ANSWERS}
        except InputError as error:
            return {"lines": [str(error).replace(f"{folder}/", "")]}
    landed = [one.campaign for one in summary.campaigns if one.read]
    address = _landing(store, landed[0], before) if landed else None
    return {"lines": _report(summary, folder), "go": address}


def _add_to_product(store: Store) -> dict[str, Any]:
    address = Address.parse(store, request.query_string.decode(errors="replace"))
    page = address.text("page") if address.text("page") in _SCENARIO_PAGES else _SCENARIO_PAGES[0]
    with TemporaryDirectory() as scratch:
        paths = [_save(upload, Path(scratch)) for upload in request.files.getlist("files")]
        try:
            added, lines = with_files(address.changed(page=None), paths)
            reply = {"go": added.link(f"/{page}")}
        except InputError as error:
            reply, lines = {}, [str(error)]
    return reply | {"lines": [line.replace(f"{scratch}/", "") for line in lines]}


def register_upload(server: Flask, store: Store) -> None:
    """Serve ``/upload/logs``, ``/upload/scenario`` and ``/rename``. A reply says what to show."""
    server.config.update(MAX_CONTENT_LENGTH=limits.UPLOAD_B, MAX_FORM_PARTS=MOST_FILES)

    @server.post("/upload/<any(logs, scenario):kind>")
    def upload(kind: str) -> dict[str, Any] | tuple[dict[str, Any], int]:
        try:
            return _ingest(store) if kind == "logs" else _add_to_product(store)
        except InputError as error:
            return {"lines": [str(error)]}
        except OSError as error:
            remedy = "Check the file names, the store's permissions and the free disk space."
            return {"lines": [f"{error.strerror}. {remedy}"]}
        except RequestEntityTooLarge:
            return {"lines": [TOO_LARGE]}, 413

    @server.post("/rename")
    def rename() -> dict[str, Any] | tuple[dict[str, Any], int]:
        """It takes JSON only, which a form on another site cannot send."""
        match request.get_json(silent=True):
            case {"campaign": str(old), "name": str(new)}:
                try:
                    said = f"The campaign {old} is now {rename_campaign(old, new, store)}."
                except (InputError, OSError) as error:
                    return {"lines": [str(error)]}
                return {"lines": [said], "go": url("/raw", tab="campaigns")}
        return {"lines": ['Send JSON, such as {"campaign": "OLD", "name": "NEW"}.']}, 400
