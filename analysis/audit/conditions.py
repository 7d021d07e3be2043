"""The rows on which claims are tested: published, modelled, and recorded."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...data.algorithms import find_algorithm
from ...data.bundled import reference_toml
from ...data.evidence import Grade
from ...data.row import Row
from ...data.store import StoreLike
from ...planner.costs import Costs
from ...planner.ranges.measured_errors import stored_scores
from ..tables import board, campaign_tables
from ..tables.published import rows_as_published

_SUCCESSORS = {"Kyber512": "ML-KEM-512", "Dilithium2": "ML-DSA-44", "Falcon-512": "Falcon-512"}
_SCORED = ("times", "crypto", "traffic", "memory", "code")
_ROLES = ("kex", "auth", "ca")


class Condition(NamedTuple):
    """Rows in the tables' columns. ``errors_pct`` has an entry for each column that is modelled."""

    key: str
    title: str
    description: str
    rows: Sequence[Row]
    evidence: Grade
    """Of the columns that are not modelled."""
    errors_pct: Mapping[str, float] = {}

    def grade_of(self, column: str) -> Grade:
        """The evidence behind a column."""
        return Grade.MODELLED if column in self.errors_pct else self.evidence


def published_condition() -> Condition:
    """The paper's own tables."""
    description = "Tables 5 and 6 as printed."
    return Condition("published", "As published", description, rows_as_published(), Grade.PUBLISHED)


def campaign_condition(campaign: str, store: StoreLike = None) -> Condition:
    """A campaign's rows that are like the paper's: post-quantum, with the server's key alone."""
    tables = campaign_tables(campaign, store)
    rows = [
        row
        for row in tables.rows
        if row["protocol"] in ("kemtls", "tls13")
        and not row["client_auth"]
        and all(_is_post_quantum(row[role]) for role in _ROLES)
    ]
    description = (
        f"{tables.description} Its post-quantum rows without client authentication count. Its "
        "code, TCP and links are its own, so it does not repeat the paper's experiment."
    )
    title = f"{tables.evidence.capitalize()} campaign"
    return Condition("campaign", title, description, rows, tables.evidence)


def modelled_conditions(window_B: int) -> list[Condition]:
    """The paper's experiment in the models: as it was run, and with one thing changed, or three."""
    printed = rows_as_published()
    final = [_with_successors(row) for row in printed if {*map(row.get, _ROLES)} <= {*_SUCCESSORS}]
    time_errors_pct, size_errors_pct = _errors_pct()
    windows = {"window_B": window_B, "paper_window_B": board.setup().tcp.receive_window_B}
    conditions = []
    for key, one in reference_toml("audit.toml")["conditions"].items():
        rows, errors_pct = printed, time_errors_pct
        if one.get("final_standards"):
            rows, errors_pct = final, time_errors_pct | size_errors_pct
        own_window_B = window_B if one.get("larger_window") else None
        outcomes = board.outcomes(rows, one.get("stated_rtts", False), own_window_B)
        times_ms = [getattr(outcome, one.get("timer", "authenticated_ms")) for outcome in outcomes]
        rows = list(map(board.with_time, rows, times_ms))
        about = key, one["title"], one["description"].format(**windows)
        conditions.append(Condition(*about, rows, Grade.PUBLISHED, errors_pct))
    return conditions


def link_condition(keys: Mapping[str, Any]) -> Condition:
    """The paper's combinations on another link, given by the keys of ``[network]``."""
    name, description, rows = board.rows_on_link(keys)
    title = f"On {name.removesuffix(f' ({Grade.MODELLED})')}"
    return Condition("link", title, description, rows, Grade.PUBLISHED, _errors_pct()[0])


def _is_post_quantum(name: str | None) -> bool:
    algorithm = find_algorithm(name) if name else None
    return bool(name) and not (algorithm and algorithm.classical)


def _errors_pct() -> tuple[dict[str, float], dict[str, float]]:
    """The held-out 90th percentiles on the paper's own rows, for times and for sizes."""
    errors_pct = {row["dataset"]: row["p90_error_pct"] for row in stored_scores()}
    time_pct, crypto_pct, bytes_pct, ram_pct, flash_pct = (
        errors_pct[f"gonzalez2022-{name}"] for name in _SCORED
    )
    return (
        {"handshake_ms": time_pct, "crypto_pct": math.hypot(time_pct, crypto_pct)},
        {"traffic_B": bytes_pct, "peak_memory_B": ram_pct}
        | {"pqc_code_B": flash_pct, "ca_cert_pct": flash_pct},
    )


def _with_successors(row: Row) -> dict[str, Any]:
    names = {"protocol": row["protocol"]} | {role: _SUCCESSORS[row[role]] for role in _ROLES}
    timed, footprint, _ = Costs(board.setup()).full(board.combination_of(names))
    stored_B, flash_B = footprint.stored_B, footprint.flash_B
    return names | {
        "client_auth": None,
        "network": row["network"],
        "traffic_B": timed.up_B + timed.down_B,
        "peak_memory_B": footprint.ram_B,
        "pqc_code_B": footprint.code_B,
        "ca_cert_pct": 100 * stored_B / flash_B if stored_B and flash_B else None,
    }
