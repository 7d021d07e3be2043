"""Handshake times between two Linux machines.

The one constant of an x86 machine comes from six medians that no other data set holds.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ...data.combination import protocol_name
from ...data.evidence import Grade
from ...planner.scenario import Scenario, load_scenario
from .board_times import TIME_FIELDS
from .cases import Case, combination_of, observation, predict_cases
from .dataset import Constant, Dataset, Observation, Values, read_rows

_SCOPE = {"device": "x86", "tcp": "linux"}
_OVERHEAD_NOTE = "The fixed CPU time of an x86 handshake comes from paquin2020-lossless."
_HEAVY_LOSS_PCT = 10
_PERCENTILES = ("total_p50_ms", "total_p95_ms")
_PAQUIN_KBPS = 1_000_000


def datasets() -> list[Dataset]:
    """The relay's, Wiggers' and Paquin's times."""
    return [*_relay(), *_wiggers(), *_paquin()]


def _setup(library: str, rtt_ms: str, rate_kbps: float, more: dict[str, Any]) -> Scenario:
    link = {"rtt_ms": float(rtt_ms), "down_kbps": rate_kbps, "up_kbps": rate_kbps}
    given = {"device": {"preset": "x86"}, "handshake": {"library": library}, "network": link}
    return load_scenario(given, more)


def _relay() -> list[Dataset]:
    cases = []
    for row in read_rows("linux-tcp-times.csv"):
        window_B, first = row["receive_window_B"], row["server_initial_window_segments"]
        tcp = {"tcp.receive_window_B": window_B, "tcp.server_initial_window_segments": first}
        scenario = _setup("openssl", row["rtt_ms"], float(row["rate_kbps"]), tcp)
        chosen = combination_of(scenario, "tls13", row["kex"], row["signature"], row["signature"])
        label = (
            f"{chosen.kex} / {chosen.auth}, {row['rtt_ms']} ms, window {window_B} B, "
            f"first window {first}"
        )
        cases.append((label, row, scenario, chosen))
    handshakes = Dataset(
        "linux-tcp-times",
        "handshake_ms",
        "linux-capture",
        [
            observation(label, float(row["handshake_ms"]), Case(scenario, chosen, "ready_ms"))
            for label, row, scenario, chosen in cases
        ],
        predict_cases,
        fields=TIME_FIELDS,
        evidence=Grade.MEASURED,
        note=_OVERHEAD_NOTE,
        scope=_SCOPE | {"library": "openssl"},
    )
    connects = [
        Observation(label, float(row["connect_ms"]), Case(scenario, chosen, "connect_ms"))
        for label, row, scenario, chosen in cases
    ]
    fields = ("connect_ms",)
    return [
        handshakes,
        replace(
            handshakes, metric=fields[0], observations=connects, fields=fields, scope={}, note=""
        ),
    ]


def _wiggers() -> list[Dataset]:
    cases = []
    for row in read_rows("wiggers2024-times.csv"):
        protocol = row["protocol"].removesuffix("-cached")
        # A leaf that is sent alone is signed by the intermediate, which the client then holds.
        sends_intermediate = "intermediate" in row["server_chain_sent"]
        more = {
            "handshake.cached": row["protocol"].endswith("-cached"),
            "handshake.intermediates": [row["int_ca"]] * sends_intermediate,
        }
        scenario = _setup("rustls", row["rtt_ms"], 1000 * float(row["rate_mbit"]), more)
        ca = row["root_ca"] or row["client_ca"] or "Dilithium2"
        chosen = combination_of(
            scenario,
            protocol_name(protocol),
            row["kex"],
            row["server_auth"],
            ca,
            row["client_auth"],
        )
        label = (
            f"Table {row['table']}: {chosen.auth} / {chosen.ca}, {row['protocol']}, "
            f"{row['server_chain_sent']} sent"
        )
        cases.append((label, row, scenario, chosen))
    return [
        Dataset(
            "wiggers2024-times",
            column,
            "wiggers2024: chapters 11 to 14",
            [
                observation(label, float(row[column]), Case(scenario, chosen, field))
                for label, row, scenario, chosen in cases
            ],
            predict_cases,
            fields=fields,
            note=f"The client's times are taken to include the TCP connect. {_OVERHEAD_NOTE}",
            scope=_SCOPE | {"library": "rustls"},
        )
        for column, field, fields in (
            ("client_sent_request_ms", "total_ms", ("ready_ms", "authenticated_ms")),
            ("client_recv_response_ms", "total_response_ms", ("response_ms",)),
        )
    ]


def _paquin() -> list[Dataset]:
    cases = []
    for row in read_rows("paquin2020-loss.csv"):
        loss_pct = float(row["loss_pct_each_way"])
        scenario = _setup("openssl", row["rtt_ms"], _PAQUIN_KBPS, {"network.loss_pct": loss_pct})
        chosen = combination_of(scenario, "tls13", row["algorithm"], "ECDSA-P-256", "ECDSA-P-256")
        label = f"{chosen.kex}, {float(row['rtt_ms']):.0f} ms, {loss_pct:g}% loss"
        cases.append((label, row, scenario, chosen))
    note = "Which of Linux's mechanisms to model was chosen with these rows in view."

    @cache
    def percentiles(case: Case) -> list[float]:
        return predict_cases([case._replace(field=name) for name in _PERCENTILES], {})

    def model(wanted: Sequence[Case], _: Values) -> list[float]:
        """Both data sets read the same trials."""
        return [
            percentiles(case._replace(field=""))[_PERCENTILES.index(case.field)] for case in wanted
        ]

    lossless = Dataset(
        "paquin2020-lossless",
        "total_p50_ms",
        "paquin2020",
        [
            observation(label, float(row["p50_ms"]), Case(scenario, chosen, "total_p50_ms"))
            for label, row, scenario, chosen in cases
            if not scenario.network.loss_pct
        ],
        predict_cases,
        (Constant("devices", "x86", "handshake_overhead_ms", 1),),
        note="The constant stands for the libraries and kernels of both ends.",
        scope=_SCOPE,
    )
    return [lossless] + [
        Dataset(
            "paquin2020-loss",
            f"total_{column}",
            "paquin2020",
            [
                observation(label, float(row[column]), Case(scenario, chosen, f"total_{column}"))
                for label, row, scenario, chosen in cases
                if scenario.network.loss_pct >= least_loss_pct
            ],
            model,
            fields=(f"total_{column}",),
            note=f"{which} {note} {_OVERHEAD_NOTE}",
            scope=_SCOPE,
        )
        for column, least_loss_pct, which in (
            (
                "p50_ms",
                _HEAVY_LOSS_PCT,
                "Loss of 10% or more; below it, loss seldom moves a median.",
            ),
            ("p95_ms", 0, "Loss from 0 to 20%."),
        )
    ]
