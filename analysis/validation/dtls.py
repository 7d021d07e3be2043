"""DTLS handshakes between two wolfSSL ends, through a relay that sets delay, rate and loss."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ...data.evidence import Grade
from ...models.protocols import PROTOCOLS
from ...planner.costs import Costs
from ...planner.network import Network
from ...planner.scenario import Scenario, load_scenario
from .cases import Case, observation, predicted
from .dataset import Dataset, Observation, Values, read_rows

Row = dict[str, str]

_SOURCE = "wolfssl-dtls"
_LIBRARY = "wolfssl-minimal"
_SCOPE: dict[str, str | tuple[str, ...]] = {
    "device": "x86",
    "library": _LIBRARY,
    "transport": "udp",
    "protocol": ("dtls13", "dtls12"),
}
_CONNECTION_ID_B = 8
_REQUEST_B, _REPLY_B = 100, 10
_ALL_UDP_BYTES = "udp_B"
_TIMER_NOTE = (
    "The timer's rules come from wolfSSL's source and one capture, read with these rows in view. "
    "No constant is fitted to them."
)


def datasets() -> list[Dataset]:
    """Bytes, times with a long and with a short timer, and times under loss."""
    sizes, times, loss = (
        read_rows(f"wolfssl-dtls-{name}.csv") for name in ("bytes", "times", "loss")
    )
    slow, early = ([row for row in times if row["timer_s"] == timer] for timer in ("8", "1"))
    hellos = "The library's hello sizes were read from these rows."
    return [
        *(
            replace(_dataset("bytes", name, name, sizes, hellos), in_sample=True)
            for name in ("up_B", "down_B")
        ),
        _dataset("times-8s-timer", "finished_ms", "ready_ms", slow, "No timer fires."),
        _dataset("times-1s-timer", "finished_ms", "ready_ms", early, _TIMER_NOTE),
        _dataset("times-1s-timer", _ALL_UDP_BYTES, "retransmitted_B", early, _TIMER_NOTE),
        _dataset("loss", "finished_p50_ms", "total_p50_ms", loss, _TIMER_NOTE),
        _dataset("loss", "finished_p95_ms", "total_p95_ms", loss, _TIMER_NOTE),
    ]


def scenario_of(row: Row) -> Scenario:
    """The set-up of a row of any of the three files."""
    handshake: dict[str, Any] = {name: row[name] for name in ("protocol", "credential", "kex")}
    handshake |= {"library": _LIBRARY, "tag_B": int(row["tag_B"])}
    if row["auth"]:
        sizes_B = [int(row["credential_B"])]
        handshake |= {"auth": row["auth"], "server_chain_B": sizes_B}
        handshake |= {"client_chain_B": sizes_B} if row["mutual"] == "1" else {}
    columns = {
        "dtls.connection_id_B": row.get("connection_id_B", _CONNECTION_ID_B),
        "dtls.cookie": row.get("cookie", "1") == "1",
        "dtls.max_datagram_B": row.get("datagram_B"),
        "dtls.initial_rto_ms": 1000 * float(row.get("timer_s", 1)),
        "network.rtt_ms": row.get("rtt_ms"),
        "network.down_kbps": row.get("kbps"),
        "network.up_kbps": row.get("kbps"),
        "network.loss_pct": row.get("loss_pct", 0),
    }
    given = {key: value for key, value in columns.items() if value is not None}
    return load_scenario({"device": {"preset": "x86"}, "handshake": handshake}, given)


def _dataset(name: str, column: str, field: str, rows: list[Row], note: str) -> Dataset:
    return Dataset(
        f"{_SOURCE}-{name}",
        column,
        _SOURCE,
        [_observation(row, column, field) for row in rows],
        _predict,
        fields=(field,),
        evidence=Grade.MEASURED,
        note=note,
        scope=_SCOPE,
    )


def _observation(row: Row, column: str, field: str) -> Observation:
    parts = ("udp_up_B", "udp_down_B") if column == _ALL_UDP_BYTES else (column,)
    scenario = _scenario(tuple(row.items()))
    label = f"{row['protocol']}, {row['credential']}, {row['kex']}"
    label += f" / {row['auth']}" * bool(row["auth"]) + ", mutual" * (row["mutual"] == "1")
    case = Case(scenario, scenario.combination(), field)
    observed = sum(float(row[part]) for part in parts)
    if "rtt_ms" in row:
        label += f", {row['rtt_ms']} ms, {row['kbps']} kbit/s, {row.get('loss_pct', 0)}% loss"
        return observation(label, observed, case)
    label += f", connection ID {row['connection_id_B']} B, datagrams of {row['datagram_B']} B"
    label += ", no cookie" * (row["cookie"] == "0")
    return Observation(
        label, observed, case, "", {"total_B": int(row["up_B"]) + int(row["down_B"])}
    )


@cache
def _scenario(row: tuple[tuple[str, str], ...]) -> Scenario:
    return scenario_of(dict(row))


@cache
def _models(scenario: Scenario) -> tuple[Costs, Network]:
    return Costs(scenario), Network(scenario)


def _predict(cases: Sequence[Case], _: Values) -> list[float]:
    return [_value(case, *_models(case.scenario)) for case in cases]


def _value(case: Case, costs: Costs, network: Network) -> float:
    if case.field.endswith("_ms"):
        return predicted(case, costs, network)
    timed, name = costs.timed(case.combination), case.combination.protocol
    if case.field in ("up_B", "down_B"):
        return float(getattr(timed, case.field))
    assert timed.conversation
    protocol, framing = PROTOCOLS[name], costs.framing
    exchange_B = protocol.request_B(_REQUEST_B, framing) + protocol.reply_B(_REPLY_B, framing)
    outcome = network.transport(name).run(timed.conversation)
    return timed.up_B + timed.down_B + outcome.retransmitted_B + exchange_B
