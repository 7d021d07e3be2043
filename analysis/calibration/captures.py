"""What packet captures give: today's handshake, the sizes, the transport and the link."""

from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import numpy as np

from ...data.combination import X509
from ...data.errors import InputError
from ...data.evidence import Grade
from ...models.protocols import PROTOCOLS
from ...planner.costs import Costs
from ...planner.network import coverage_of
from ...planner.scenario import Scenario
from ...planner.scenario.tables import table_keys
from ...planner.scenario.tables.handshake import SEARCHED
from ..observed import Run
from ..observed.capture_point import took_extra_round
from ..observed.matching import known_parts, label_of
from ..observed.types import median_of
from .captured_handshake import CapturedHandshake, commonest_kind, with_handshake
from .captured_times import CapturedTimes
from .draft import Draft, Finding, rounded, source_of

_HELLO_KEYS = {
    "up_B": ("tls12_psk_hello_B", "tls12_client_hello_B", "client_hello_B"),
    "down_B": ("tls12_server_hello_B", "encrypted_extensions_B", "server_hello_B"),
}
"""The keys that may take the bytes that keys and certificates do not explain."""
_METRIC = {"up_B": "bytes_send", "down_B": "bytes_received"}
_STEP_B, _REFINEMENTS, _LARGEST_MESSAGE_B = 4, 3, 65_535
_LARGE_HELLO_B = 700
_SPREAD_FACTOR = 2
_SAME_PATH_SHARE = 0.2
"""A run of another kind is taken to share the path if its RTT is this close."""
_SHARED_KEYS = ("credential", "mutual", "psk_identity_B", "tag_B")
_CHAIN_KEYS = ("intermediates", "client_intermediates")


def usable(runs: Sequence[Run]) -> list[Run]:
    """The whole, full handshakes of a protocol that has a model."""
    return [run for run in runs if run.ok and not run.resumed and run.labels.protocol in PROTOCOLS]


def fit_captures(
    draft: Draft, runs: Sequence[Run], may_fit_cpu: bool = True, alike: Sequence[Run] = ()
) -> Scenario:
    """Fills in what ``runs`` show, and returns the scenario of the handshake that it described.

    That is the one of ``alike``, or else the commonest.
    """
    if not alike and (others := len(runs) - len(alike := commonest_kind(runs))):
        draft.note("other-kinds", label=label_of(alike[0]), runs=len(alike), others=others)
    source = source_of([run.file for run in alike])
    told = _told(draft.base, alike[0])
    handshake = CapturedHandshake(alike, draft.scenario, told or {}, source)
    if guessed := handshake.guessed:
        draft.note("hidden", guessed=guessed)
    if alike[0].labels.kex != handshake.keys["kex"].value:
        draft.note("unknown-kex", kex=alike[0].labels.kex)
    if told is None:
        draft.note("not-today")
    else:
        _describe_today(draft, handshake.keys)
    on_the_path = _on_the_same_path(draft, runs, alike)
    measure_transport(draft, alike, on_the_path, source)
    missing = measure_link(draft, on_the_path, source)
    _fit_sizes(draft, handshake, alike, source)
    CapturedTimes(draft, handshake.keys, alike, source).fit(missing, may_fit_cpu)
    return with_handshake(draft.scenario, handshake.keys)


def _told(scenario: Scenario, run: Run) -> dict[str, Any] | None:
    """What the user's ``[today]`` adds to the packets. None where it is another handshake."""
    typed = {
        key: getattr(scenario.today, key)
        for key in scenario.given.get("today", ())
        if scenario.figure(f"today.{key}").given
    }
    told = {key: value[0] if key in SEARCHED else value for key, value in typed.items()}
    differs = any(told.get(part, name) != name for part, name in known_parts(run).items())
    return None if differs else told


def _describe_today(draft: Draft, keys: dict[str, Finding]) -> None:
    """The next handshake keeps today's transport and kind of PKI, unless the user names them."""
    described = {*SEARCHED, *_SHARED_KEYS, *_CHAIN_KEYS, "server_chain_B", "client_chain_B"}
    draft.change({f"today.{key}": None for key in described - {"implementation"}})
    draft.put({f"today.{key}": finding for key, finding in keys.items()})
    protocol, before = PROTOCOLS[keys["protocol"].value], draft.scenario.handshake
    kept = {key: keys[key].value for key in (*_SHARED_KEYS, *_CHAIN_KEYS) if key in keys}
    if not (next_one := PROTOCOLS[protocol.successor or protocol.name]).searched:
        kept["protocol"] = next_one.name
    for key, value in kept.items():
        if not (value in (getattr(before, key), [], X509) or draft.typed(f"handshake.{key}")):
            try:
                draft.change({f"handshake.{key}": value})
            except InputError:  # The user's own keys ask for another kind of handshake.
                continue


def _on_the_same_path(draft: Draft, runs: Sequence[Run], alike: Sequence[Run]) -> list[Run]:
    rtt_ms = median_of(alike, "rtt_ms") or 0
    low_ms, high_ms = rtt_ms / _SPREAD_FACTOR, rtt_ms * _SPREAD_FACTOR
    own = set(alike)
    if any(not low_ms <= (run.number("rtt_ms") or rtt_ms) <= high_ms for run in alike):
        draft.note("several-paths")
    return [
        run
        for run in runs
        if run in own or abs((run.number("rtt_ms") or 0) - rtt_ms) < _SAME_PATH_SHARE * rtt_ms
    ]


def _fit_sizes(
    draft: Draft, handshake: CapturedHandshake, runs: Sequence[Run], source: str
) -> None:
    if handshake.certificate_overhead:
        draft.offer("library.certificate_overhead_B", handshake.certificate_overhead)
    if str(runs[0].metrics.get("cipher_suite")).endswith("SHA384"):
        draft.offer("library.hash_B", Finding(48, runs[0].evidence, source))
    direct = [run for run in runs if not took_extra_round(run)]
    if len(direct) < len(runs):
        draft.note("hello-retry", count=len(runs) - len(direct))
    if not handshake.chains_known:
        draft.note("hidden-sizes")
    elif handshake.keys["kex"].evidence is not Grade.ASSUMED:
        for field, metric in _METRIC.items():
            if size_B := median_of(direct, metric):
                _fit_hello(draft, handshake, field, Finding(size_B, runs[0].evidence, source))


def _fit_hello(draft: Draft, handshake: CapturedHandshake, field: str, total: Finding) -> None:
    """Sets the first key that this handshake uses, so that one direction has its real size."""
    scenario, keys = with_handshake(draft.scenario, handshake.keys), table_keys("library")

    def error_B(name: str, size_B: int) -> float:
        trial = scenario.vary({f"library.{name}": size_B})
        return float(getattr(Costs(trial).timed(trial.combination()), field) - total.value)

    for name in (name for name in _HELLO_KEYS[field] if name in keys):
        # A hello may be sent twice, or in fragments, so a byte of it can count more than once.
        sizes_B = [round(keys[name].minimum or 0)]
        copies = round((error_B(name, sizes_B[0] + _STEP_B) - error_B(name, sizes_B[0])) / _STEP_B)
        if not copies or error_B(name, sizes_B[0]) > 0:
            continue
        for _ in range(_REFINEMENTS):
            next_B = round(sizes_B[-1] - error_B(name, sizes_B[-1]) / copies)
            sizes_B.append(min(max(next_B, sizes_B[0]), _LARGEST_MESSAGE_B))
        size_B = min(sizes_B, key=lambda size_B: abs(error_B(name, size_B)))
        draft.offer(f"library.{name}", total._replace(value=size_B))
        if size_B > _LARGE_HELLO_B:
            draft.note("large-hello", key=f"library.{name}", size_B=size_B)
        return


# The reader's errors on recordings through a known link.
_RTT_FACTOR, _FIRM_RATE_FACTOR, _ROUGH_RATE_FACTOR = 1.03, 1.05, 2.0
_FIRM_BASIS_B = 2000
_HEADERS_B = {4: 40, 6: 60}
_TIMESTAMPS_B = 12


def measure_link(draft: Draft, runs: Sequence[Run], source: str) -> list[str]:
    """Sets the RTT and the rates. Returns the keys of the rates that packets do not show."""

    def measure(name: str, basis: Sequence[Run], factor: float) -> bool:
        values = [value for run in basis if (value := run.number(name))]
        if values:
            usual, (low, high) = median(values), np.quantile(values, [0.05, 0.95])
            ends = (rounded(min(low, usual / factor)), rounded(max(high, usual * factor)))
            draft.offer(f"network.{name}", Finding(rounded(usual), runs[0].evidence, source, ends))
        return f"network.{name}" in draft.findings

    if not measure("rtt_ms", runs, _RTT_FACTOR):
        draft.note("no-rtt")
    missing = []
    for direction in ("down", "up"):
        name, basis = f"{direction}_kbps", f"{direction}_rate_basis_B"
        firm = [run for run in runs if (run.number(basis) or 0) >= _FIRM_BASIS_B]
        if measure(name, firm, _FIRM_RATE_FACTOR):
            continue
        if measure(name, runs, _ROUGH_RATE_FACTOR):
            draft.note("rough-rate", key=f"network.{name}")
        else:
            missing.append(f"network.{name}")
    if repeated := sum(bool(run.number("retransmitted_B")) for run in runs):
        draft.note("retransmissions", count=repeated, runs=len(runs))
    if not draft.typed("network.preset", "network.link", "radio.preset"):
        draft.note("no-radio")
    if coverage_of(draft.scenario):
        draft.note("poor-coverage")
    return missing


def measure_transport(draft: Draft, alike: Sequence[Run], runs: Sequence[Run], source: str) -> None:
    """Sets the device's TCP or the DTLS settings. ``alike`` are the runs of one handshake."""
    role = draft.scenario.device.role

    def measure(key: str, value: float | None, kind: Callable[[float], int] = round) -> None:
        if value is not None:
            draft.offer(key, Finding(kind(value), alike[0].evidence, source))

    header_B = _HEADERS_B.get(round(median_of(alike, "ip_version") or 0))
    if largest_B := max(run.number("largest_datagram_B") or 0 for run in alike):
        measure("network.header_B", header_B)
        measure("dtls.cookie", median_of(alike, "cookie"), bool)
        measure("dtls.connection_id_B", median_of(alike, "connection_id_B") or 0)
        measure("dtls.initial_rto_ms", median_of(alike, "client_initial_rto_ms"))
        # A message that is larger than every datagram must have been cut at the limit.
        is_cut = (median_of(alike, "server_chain_B") or 0) > largest_B
        if is_cut or largest_B > draft.scenario.dtls.max_datagram_B:
            measure("dtls.max_datagram_B", largest_B)
        return
    timestamps = median_of(alike, "tcp_timestamps")
    options_B = _TIMESTAMPS_B * bool(timestamps)
    if header_B and (mss_B := median_of(alike, "mss_B")):
        if mss_B + header_B > draft.scenario.network.mtu_B:
            measure("network.mtu_B", min(mss_B + header_B, 65_535))
        measure("tcp.mss_B", mss_B - options_B)
    measure("network.header_B", header_B and header_B + options_B)
    measure("tcp.timestamps", timestamps, bool)
    measure("tcp.selective_acks", median_of(alike, "tcp_sack"), bool)
    measure("tcp.receive_window_B", median_of(alike, f"{role}_receive_window_B"))
    measure("tcp.initial_window_segments", median_of(runs, f"{role}_initial_window"))
    measure("tcp.initial_rto_ms", median_of(runs, f"{role}_initial_rto_ms"))
    if role == "client":
        measure("tcp.server_initial_window_segments", median_of(runs, "server_initial_window"))
