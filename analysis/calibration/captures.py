"""What packet captures give: today's handshake, the sizes, the transport and the link."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from statistics import median
from typing import Any

import numpy as np

from ...data.combination import CHAIN_KEYS
from ...data.evidence import Grade
from ...models.protocols import PROTOCOLS
from ...planner.evaluator import Evaluator
from ...planner.network import coverage_of
from ...planner.prediction import Predictor
from ...planner.scenario import load_scenario
from ...planner.scenario.tables import table_keys
from ...planner.scenario.tables.handshake import SEARCHED
from ..observed import Run, median_of
from ..observed.capture_point import at_capture, is_lossless, took_extra_round
from ..observed.matching import label_of, match
from .captured_handshake import CapturedHandshake, commonest_kind, with_handshake
from .captured_times import CapturedTimes, timed_runs
from .draft import GUESSED, Draft, Finding, RefusedFitError, rounded

_HELLO_KEYS = {
    "up_B": ("tls12_psk_hello_B", "tls12_client_hello_B", "client_hello_B"),
    "down_B": ("tls12_server_hello_B", "encrypted_extensions_B", "server_hello_B"),
}
"""The keys that may take the bytes that keys and certificates do not explain."""
_METRIC = {"up_B": "bytes_send", "down_B": "bytes_received"}
_STEP_B, _EXTENSION_B, _LARGEST_B = 4, 4, 65_535
_LARGE_HELLO_B = 700
_SPREAD_FACTOR = 2
_SAME_PATH_SHARE = 0.2
"""A run of another kind is taken to share the path if its RTT is this close."""
_BYTES_SHARE, _TIMER_NOISE_MS = 0.02, 5
# The reader's errors on recordings through a known link.
_RTT_FACTOR, _FIRM_RATE_FACTOR, _ROUGH_RATE_FACTOR = 1.03, 1.05, 2.0
_FIRM_BASIS_B = 2000
_HEADERS_B = {4: 40, 6: 60}
_TIMESTAMPS_B = 12
_DESCRIBE_TODAY = {
    *("protocol", "credential", "mutual", "psk_identity_B", "tag_B"),
    *("kex", "fallback_kex", "fallback_share", *CHAIN_KEYS["server"], *CHAIN_KEYS["client"]),
}
_Facts = dict[str, Hashable]


def _reproduction(draft: Draft, handshake: CapturedHandshake) -> tuple[str | None, _Facts]:
    """The one check of a fit: why the scenario misses the capture, and the compared values.

    The cause is None if the bytes are within 2% and the time is inside its range. Loss only
    adds time, so a run with loss may be slower.
    """
    scenario = with_handshake(draft.scenario, handshake.keys)
    predictor = Predictor(scenario, own=draft.own_benchmarks)
    prediction, (place, runs) = predictor.predict(), timed_runs(handshake.runs)
    model = at_capture(predictor.evaluator, scenario.combination(), place)
    time_ms = median_of(runs, "handshake_ms") or 0
    facts: _Facts = {"place": place, "captured_ms": time_ms}
    cause = None
    if model and prediction.ready_ms:
        ends = prediction.range["ready_ms"]
        low_ms, high_ms = (model.handshake_ms * end / prediction.ready_ms for end in ends)
        facts |= {"model_ms": model.handshake_ms, "low_ms": low_ms, "high_ms": high_ms}
        pause_ms = (median_of(runs, "server_think_ms") or 0) - model.server_think_ms
        if time_ms < low_ms - _TIMER_NOISE_MS:
            cause = "quicker"
        elif time_ms > high_ms + _TIMER_NOISE_MS and is_lossless(runs[0]):
            cause = "server-pause" if pause_ms > (time_ms - high_ms) / 2 else "slower"
            facts["pause_ms"] = pause_ms
    for field, metric in _METRIC.items():
        size_B, model_B = median_of(handshake.runs, metric), getattr(prediction, field)
        if size_B and abs(model_B - size_B) > _BYTES_SHARE * size_B:
            cause = "bytes"
            sender = "client" if field == "up_B" else "server"
            facts |= {"sender": sender, "captured_B": size_B, "model_B": model_B}
    return cause, facts


def report_capture(draft: Draft, handshake: CapturedHandshake) -> None:
    """Say how the finished scenario compares. By now, only stated values can disagree."""
    cause, facts = _reproduction(draft, handshake)
    if "model_ms" in facts:
        is_lossy = not is_lossless(timed_runs(handshake.runs)[1][0])
        draft.result("lossy-capture" if is_lossy else "capture", **facts)
    if cause:
        draft.note("disagrees-in-bytes" if "model_B" in facts else "disagrees-in-time", **facts)


def fit_captures(draft: Draft, runs: Sequence[Run], may_fit_cpu: bool) -> CapturedHandshake:
    """Fills in what ``runs`` show of their most common handshake.

    The fit runs on a copy, in which a guess may replace anything. It must reproduce the capture.
    Only then do its values pass to ``draft``, where what the user stated beats a guess.
    """
    alike = commonest_kind(runs)
    if others := len(runs) - len(alike):
        draft.note("other-kinds", label=label_of(alike[0]), runs=len(alike), others=others)
    told = _told(draft, alike[0])
    trial = Draft(draft.base)
    trial.scenario, trial.own_benchmarks = with_handshake(draft.scenario, {}), draft.own_benchmarks
    try:
        handshake = _fit(trial, runs, alike, told or {})
    except RefusedFitError:
        role, algorithms = draft.base.device.role, draft.base.given.get("algorithms", {})
        trial = Draft(load_scenario({"device": {"role": role}, "algorithms": algorithms}))
        handshake = _fit(trial, runs, alike, {})
    draft.change({"algorithms": trial.scenario.given.get("algorithms")})
    if told is None:
        draft.note("not-today")
    else:
        _describe_today(draft, handshake.keys)
    is_stand_in = "device.preset" in trial.findings and draft.names_device
    keeps_cpu = is_stand_in or not may_fit_cpu
    for key, finding in trial.findings.items():
        is_guess = finding.evidence is Grade.ASSUMED
        is_kept = (is_guess or told is None) and draft.is_stated(key)
        is_kept &= finding.value != draft.scenario.figure(key).value or finding.source == GUESSED
        table, _, name = key.partition(".")
        is_kept |= is_stand_in and table == "tcp" and draft.typed(key)
        if table == "library" and draft.scenario.switches_library:
            # [library] then describes the target, which only shares the server's part.
            draft.change({f"libraries.{draft.scenario.today.library}.{name}": finding.written()})
            is_kept |= name in _HELLO_KEYS["up_B"]
        if not (is_kept or (keeps_cpu and table in ("device", "build"))):
            draft.offer(key, finding)
    # A trial that had to start without the user's scenario remarks on guesses that are not taken.
    untaken = {"calibrate-hidden": told is None, "calibrate-computer": is_stand_in}
    draft.notes += [notice for notice in trial.notes if not untaken.get(notice.code)]
    if is_stand_in and trial.scenario.device.preset == "x86" != draft.scenario.device.preset:
        draft.note("not-the-device", device=draft.scenario.device.preset)
    if not draft.typed("network.preset", "network.link", "radio.preset"):
        draft.note("no-radio")
    return handshake


def _fit(
    draft: Draft, runs: Sequence[Run], alike: Sequence[Run], told: dict[str, Any]
) -> CapturedHandshake:
    handshake = CapturedHandshake(alike, draft, told)
    source = handshake.source
    if guessed := [key for key, one in handshake.keys.items() if one.evidence is Grade.ASSUMED]:
        draft.note("hidden", keys=tuple(guessed))
    if handshake.refused_share:
        draft.put({"server.lacks": Finding([handshake.refused_share], Grade.MODELLED, source)})
        draft.note("hello-retry", share=handshake.refused_share)
    elif took_extra_round(alike[0]):
        raise RefusedFitError("hello-retry")
    on_the_path = _on_the_same_path(draft, runs, alike)
    _measure_transport(draft, handshake, on_the_path)
    missing = _measure_link(draft, on_the_path, source)
    _fit_sizes(draft, handshake)
    CapturedTimes(draft, handshake, missing).fit()
    cause, facts = _reproduction(draft, handshake)
    if cause:
        raise RefusedFitError(cause, **facts)
    return handshake


def _told(draft: Draft, run: Run) -> dict[str, Any] | None:
    """What ``[today]`` and certificates add to the packets. None if ``[today]`` is another one."""
    scenario, told = draft.base, {}
    for key in scenario.given.get("today", ()):
        value, finding = getattr(scenario.today, key), draft.findings.get(f"today.{key}")
        value = value[0] if key in SEARCHED else value
        differs = match(run, {key: value}, scenario.catalogue).differs
        if scenario.figure(f"today.{key}").given and differs:
            return None
        if scenario.figure(f"today.{key}").given or (finding and not differs):
            told[key] = value
    return told


def _describe_today(draft: Draft, keys: dict[str, Finding]) -> None:
    """The next handshake inherits today's shape. Here it also keeps the cipher suite's tag."""
    cleared = [f"today.{key}" for key in _DESCRIBE_TODAY]
    draft.change(dict.fromkeys(cleared))
    draft.findings = {key: one for key, one in draft.findings.items() if key not in cleared}
    draft.put({f"today.{key}": finding for key, finding in keys.items()})
    # The target keeps today's cipher suite, but RFC 9147 forbids the short tag in DTLS 1.3.
    is_allowed = PROTOCOLS[keys["protocol"].value].transport != "udp"
    differs = "tag_B" in keys and keys["tag_B"].value != draft.scenario.handshake.tag_B
    if differs and is_allowed and not draft.typed("handshake.tag_B"):
        draft.change({"handshake.tag_B": keys["tag_B"].value})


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


def _fit_sizes(draft: Draft, handshake: CapturedHandshake) -> None:
    runs, source = handshake.runs, handshake.source
    if handshake.certificate_overhead:
        draft.offer("library.certificate_overhead_B", handshake.certificate_overhead)
    if str(runs[0].metrics.get("cipher_suite")).endswith("SHA384"):
        draft.offer("library.hash_B", handshake.seen(48))
    if staple_B := median_of(runs, "ocsp_staple_B") or 0:
        # Version 1.3 has it in the encrypted flight, and 1.2's share goes to its ServerHello below.
        size_B = load_scenario().library.encrypted_extensions_B + round(staple_B) + _EXTENSION_B
        draft.offer("library.encrypted_extensions_B", Finding(size_B, Grade.MODELLED, source))
        draft.note("ocsp-staple", size_B=staple_B)
    for field, metric in _METRIC.items():
        if total_B := median_of(runs, metric):
            _fit_hello(draft, handshake, field, total_B, staple_B)


def _fit_hello(
    draft: Draft, handshake: CapturedHandshake, field: str, total_B: float, staple_B: float
) -> None:
    """Sets the keys that this handshake uses, in turn, until one direction has its real size."""
    keys = table_keys("library")

    def error_B(key: str, size_B: int) -> float:
        trial = with_handshake(draft.scenario, handshake.keys).vary({key: size_B})
        return float((Evaluator(trial).value(trial.combination(), field) or 0) - total_B)

    for name in _HELLO_KEYS[field]:
        key, least_B = f"library.{name}", round(keys[name].minimum or 0)
        error: Callable[[int], float] = cache(partial(error_B, key))
        if error(least_B) == error(least_B + _STEP_B):
            continue
        # A hello may be sent twice, or in fragments, so a byte of it can count more than once.
        sizes_B = range(least_B, min(least_B + max(round(-error(least_B)), 0), _LARGEST_B) + 1)
        above = min(bisect_left(sizes_B, 0.0, key=error), len(sizes_B) - 1)
        size_B = min(sizes_B[max(above - 1, 0) : above + 1], key=lambda size_B: abs(error(size_B)))
        draft.offer(key, handshake.seen(size_B))
        if size_B > _LARGE_HELLO_B + staple_B:
            draft.note("large-hello", key=key, size_B=size_B)
        if error(least_B) <= 0:
            return


def _measure_link(draft: Draft, runs: Sequence[Run], source: str) -> list[str]:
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
    if coverage_of(draft.scenario):
        draft.note("poor-coverage")
    return missing


def _measure_transport(draft: Draft, handshake: CapturedHandshake, runs: Sequence[Run]) -> None:
    """Sets the device's TCP or the DTLS settings. ``runs`` are all those on the same path."""
    role, alike = draft.scenario.device.role, handshake.runs

    def measure(key: str, value: float | None, kind: Callable[[float], int] = round) -> None:
        if value is not None:
            draft.offer(key, handshake.seen(kind(value)))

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
