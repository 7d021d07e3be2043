"""What a firmware's own files give: its build's configuration, and its certificates."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from ...data import limits
from ...data.combination import CHAIN_KEYS
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.text import decode_text
from ...ingest.firmware import HEADER, KCONFIG, Setting, kind_of
from .draft import Draft, Finding

_HEAD_B, _LARGEST_B = 65_536, 4_000_000
_GENERATED = (".config", "sdkconfig")


def firmware_files(paths: Sequence[Path]) -> dict[Path, str]:
    """The kind of each such file that is named, or lies directly in a named folder.

    In a folder, prj.conf goes before its overlays, and a generated file is last.
    """
    found = {}
    for path in paths:
        inside = sorted(path.iterdir()) if path.is_dir() else [path]
        inside = [one for one in inside if one == path or one.suffix != ".old"]
        inside.sort(key=lambda one: (one.name in _GENERATED, one.name != "prj.conf"))
        for file in filter(Path.is_file, inside):
            with file.open("rb") as stream:
                if kind := kind_of(stream.read(_HEAD_B), file.name):
                    found[file] = kind
    return found


def read_firmware(draft: Draft, files: dict[Path, str]) -> None:
    """Sets what the files say. For later steps, that counts as stated."""
    settings = list(_settings(draft, files))
    second = next((one.value for one in settings if one.key == "update.signature+"), None)
    refused: dict[str, Setting] = {}
    for one in settings:
        if one.key in draft.findings or one.key.endswith("+"):
            continue
        if one.is_guess and draft.is_stated(one.key):
            refused.pop(one.key, None)
            continue
        if one.value is None:
            refused[one.key] = one
            continue
        value = [one.value, second] if second and one.key == "update.signature" else one.value
        grade = Grade.ASSUMED if one.is_guess else Grade.MEASURED
        try:
            draft.put({one.key: Finding(value, grade, one.source)})
        except InputError:  # Its text may quote the file.
            refused.setdefault(one.key, one)
    for key, one in refused.items():
        if (found := draft.findings.get(key)) is None or found.evidence is Grade.ASSUMED:
            draft.note("nearest" if found else "unusable", key=key, place=one.source)
    used = {one.file for one in settings}
    if unused := tuple(name for path, name in _names(files).items() if name not in used):
        draft.note("no-settings", files=unused)
    if "update.bootloader" in draft.findings and "signature" not in draft.scenario.given["update"]:
        draft.note("no-boot-signature")
    _fit_certificate_overhead(draft)
    draft.base = draft.scenario


def _names(files: dict[Path, str]) -> dict[Path, str]:
    """Each file's name, with its folder's where two share one. A full path would name the user."""
    names = [path.name for path in files]
    return {
        path: path.name if names.count(path.name) == 1 else f"{path.parent.name}/{path.name}"
        for path in files
    }


def _settings(draft: Draft, files: dict[Path, str]) -> Iterator[Setting]:
    from ...ingest.firmware.certificates import Certificate, certificates_in, chain_settings
    from ...ingest.firmware.settings import settings_of

    texts: dict[str, list[tuple[str, str]]] = {KCONFIG: [], HEADER: []}
    certificates: list[Certificate] = []
    for path, name in _names(files).items():
        limits.check_size(path.stat().st_size, _LARGEST_B, files[path], "Check the path.", name)
        raw = path.read_bytes()
        texts.get(files[path], []).append((name, decode_text(raw)))
        certificates += certificates_in(raw, name) if files[path] != KCONFIG else ()
    if chains := list(chain_settings(certificates)):
        # What the scenario said of these chains may contradict the real ones.
        draft.change({one.key: None for one in chains if not one.is_guess})
    for one in settings_of(texts[KCONFIG], texts[HEADER]):
        if not (chains and one.key in ("today.credential", "today.kex")):
            yield one
    yield from chains


def _fit_certificate_overhead(draft: Draft) -> None:
    """Later steps keep the names and extensions of today's certificates."""
    keys = [f"today.{key}" for key in CHAIN_KEYS["server"]]
    if all(key in draft.findings for key in keys):
        auth, ca, between, sizes = (draft.findings[key] for key in keys)
        chain = [draft.scenario.catalogue[name] for name in (auth.value, *between.value, ca.value)]
        overhead_B = fmean(
            size_B - key.public_key_B - issuer.output_B
            for size_B, key, issuer in zip(sizes.value, chain, chain[1:], strict=False)
        )
        draft.offer("library.certificate_overhead_B", sizes._replace(value=round(overhead_B)))
