"""What should sign the firmware? The plan's ``boot`` stage, as sentences and a table."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

from ...data.algorithms.hash_based import hash_based
from ...data.row import Row
from ...models.boot import SECTOR_B, WOLFBOOT, rounded_up
from ...planner.boot import has_moved, releases_of, signature_count
from ...planner.budget import LIMITS
from ...planner.plan import BOOT
from ...planner.scenario import Scenario
from ...planner.scenario.tables.update import parts_of
from ..notices import say
from ..parts import Note, Part, Table
from ..value_tables import limit_heading, limit_outcome, value_cell
from ..wording import rounded

_LIMITS = (LIMITS["boot_s"], LIMITS["bootloader_KiB"])
_OUTCOMES = ("passes", "unknown", "too close", "fails")
_WOLFBOOT_PREFIXES = {"ECDSA-P-": "ECC", "RSA-": "RSA", "Ed": "ED"}


def boot_line(scenario: Scenario, rows: Sequence[Row]) -> str:
    """One sentence for the plan's answer: the recommended signature, or why there is none."""
    if not scenario.update.bootloader:
        return say("boot-not-judged")
    best = next((row for row in rows if row["stage"] == BOOT and row["recommended"]), None)
    if best is None:
        code = "boot-has-moved" if has_moved(scenario) else "boot-nothing-allowed"
        return say(code, signature=rows[0]["update_signature"])
    facts = {"signature": best["update_signature"], "bootloader": scenario.update.loader.label}
    if not best["available"]:
        reserve_KiB = best["range"]["bootloader_B"][1] / 1024
        return say("boot-wait", **facts, size=ceil(reserve_KiB))
    boot_s = rounded(best, "boot_ms", 1000) if best["boot_ms"] else "an unknown number of"
    code = "boot-misses" if _outcome(best) == "fails" else "boot-first"
    return say(code, **facts, time=boot_s, size=rounded(best, "bootloader_B", 1024))


def boot_fits(rows: Sequence[Row]) -> bool:
    """False if every post-quantum signature misses a limit of the bootloader."""
    outcomes = {_outcome(row) for row in rows if row["stage"] == BOOT}
    return outcomes != {"fails"}


def boot_parts(scenario: Scenario, rows: Sequence[Row]) -> dict[str, Part]:
    """Today's signature beside the candidates, and what to know. Empty without ``[update]``."""
    if not scenario.update.bootloader:
        return {}
    today, shown = rows[0], [rows[0], *(row for row in rows if row["stage"] == BOOT)]
    headings = {"signature": "Signature", "update_signature_B": "Size (B)"}
    headings |= {"update_header_B": "Added to the image (B)"}
    headings |= {limit.key: limit_heading(limit, scenario) for limit in _LIMITS}
    headings |= {"ram": "RAM (KiB)", "count": "Signatures per key", "released": "Available"}
    if any(limit.key in today["margins_pct"] for limit in _LIMITS):
        headings["outcome"] = "Outcome"
    lines = []
    for row in shown:
        parts = parts_of(tuple(row["update_signature"].split(" + ")), scenario.catalogue)
        mark = " (today)" if row is today else " (recommended)" * row["recommended"]
        lines.append(
            {**row, "signature": row["update_signature"] + mark, "outcome": _outcome(row)}
            | {limit.key: value_cell(row, limit, scenario) for limit in _LIMITS}
            | {"ram": row["boot_ram_B"] and rounded(row, "boot_ram_B", 1024)}
            | {"count": signature_count(parts) or "no limit"}
            | {"released": "yes" if scenario.update.loader.verifies(parts) else "no"}
        )
    grades = today["evidence"]
    caption = (
        f"Brackets hold the likely range. Boot time is {grades['boot_ms']}, flash is "
        f"{grades['bootloader_B']}, and RAM is assumed. Boot time is hashing and verifying."
    )
    settings = [line for row in shown if row["recommended"] for line in row["settings"]]
    notes = [*_notes(scenario, shown), *["Settings for wolfBoot's .config:"] * bool(settings)]
    return {
        "boot": Table("Signing the firmware", lines, headings, caption, data=shown),
        "changes_boot": Note("Before you change the bootloader", "", notes, settings),
    }


def boot_changes(scenario: Scenario, row: Row, today: Row) -> dict[str, Any]:
    """The fields of a ``boot`` row that say what to do."""
    update, name = scenario.update, row["update_signature"]
    if name == today["update_signature"]:
        return {}
    before_B, after_B = today["update_header_B"], row["update_header_B"]
    sizes_B = {"before": before_B, "after": after_B, "more": after_B - before_B}
    layout = say(
        f"boot-layout-{update.bootloader}", **sizes_B, sector=rounded_up(after_B, SECTOR_B)
    )
    key = [say("boot-new-key", signature=name)]
    if count := signature_count(update.parts(scenario.catalogue)):
        key.append(say("boot-key-count", count=count, releases=releases_of(scenario)))
        key.append(say("boot-stateful", signature=name))
    has_settings = update.bootloader == WOLFBOOT and row["available"]
    return {
        "firmware_change": f"Verify {name} in {update.loader.label}. {layout}",
        "server_change": f"Sign each release with {name}. The TLS server does not change.",
        "pki_change": " ".join(key),
        "settings": list(_wolfboot_settings(scenario, after_B)) if has_settings else [],
    }


def _notes(scenario: Scenario, rows: Sequence[Row]) -> Iterator[str]:
    loader, policy = scenario.update.loader, scenario.budget.policy
    if not has_moved(scenario):
        yield say("why-boot", signature=rows[0]["update_signature"])
    hybrids = ", and hybrids of two" if loader.hybrids else ""
    offers = say(
        "boot-offers", bootloader=loader.label, offers=tuple(loader.offers), hybrids=hybrids
    )
    yield f"{offers} {say(f'boot-proposed-{loader.name}')}" if loader.proposed else offers
    yield say(f"boot-policy-{policy if policy in ('cnsa2', 'bsi') else 'other'}")
    for row in (row for row in rows if row["recommended"]):
        yield from (row["firmware_change"], row["pki_change"])


def _wolfboot_settings(scenario: Scenario, header_B: int) -> Iterator[str]:
    """Lines for its ``.config``."""
    main, *others = scenario.update.parts(scenario.catalogue)
    yield f"SIGN={main.family.replace('-', '_')}"
    scheme = hash_based(main)
    if scheme is None:
        yield f"ML_DSA_LEVEL={main.level}"
    elif main.family == "LMS":
        yield from (f"LMS_LEVELS={scheme.layers}", f"LMS_HEIGHT={scheme.height}")
        yield f"LMS_WINTERNITZ={scheme.winternitz}"
    else:
        yield f"XMSS_PARAMS='{main.name}'"
    for one in others:
        prefix = next(prefix for prefix in _WOLFBOOT_PREFIXES if one.name.startswith(prefix))
        yield f"SIGN_SECONDARY={_WOLFBOOT_PREFIXES[prefix]}{one.name.removeprefix(prefix)}"
        yield "WOLFBOOT_UNIVERSAL_KEYSTORE=1"
    yield f"HASH={str(scenario.update.hash).replace('-', '')}"
    yield f"IMAGE_SIGNATURE_SIZE={main.output_B}"
    yield f"IMAGE_HEADER_SIZE={rounded_up(header_B, SECTOR_B)}"


def _outcome(row: Row) -> str:
    """On the bootloader's limits alone."""
    judged = (limit_outcome(row, one) for one in _LIMITS if one.key in row["margins_pct"])
    return max(judged, key=_OUTCOMES.index, default="")
