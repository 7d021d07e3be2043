"""What a capture's times add: the device's speed, the server's delay, and hidden rates."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import exp, log
from statistics import mode
from typing import Any

from scipy.optimize import brentq

from ...data.evidence import Grade
from ...planner.evaluator import Evaluator
from ...planner.network import link_of
from ..observed import Run, median_of
from ..observed.capture_point import AtCapture, at_capture, is_lossless, taken_at
from .captured_handshake import CapturedHandshake, with_handshake
from .draft import Draft, Finding, RefusedFitError, rounded

_COMPUTER_WINDOW_B = 29_200
_HIDDEN_MINIMA = ("tcp.send_buffer_B", "tcp.initial_window_segments")
_FAST_BUILD = ("build.bignum", "build.curve25519")
_RATES_KBPS = (0.5, 1e6)
_MOST_SPEED_FACTOR, _MOST_UNSEEN_SPEEDUP = 20, 3
_LEAST_PAUSE_MS, _LEAST_FAR_PAUSE_MS = 10, 120
"""A shorter pause tells nothing of the CPU. Seen from the far end, it is up to 40 ms too long."""
_MOST_SERVER_DELAY_MS = 250
"""A longer pause that also exceeds the RTT may be a proxy's, which hides the rest of the path."""
_TIME_SHARE, _TIME_MS = 0.02, 2
"""The uncertainty of a captured time, after the RTT is taken away."""
_UNSEEN_PEER_MS = 10
"""How long a busy peer may take, where the capture does not show it."""
_LOCAL_RTT_MS = 5
"""On a shorter path, the time goes to the two ends and says little of the link."""
_TWO_HEADERS_BITS = 2 * 8 * 28
_NARROW_FACTOR = 2
_POOR_FIT_SHARE = 0.1


def solve(error: Callable[[float], float], low: float, high: float) -> float | None:
    """Where ``error`` is zero, between two positive values."""
    if error(low) * error(high) > 0:
        return None
    return exp(brentq(lambda power: error(exp(power)), log(low), log(high), xtol=1e-4))


def timed_runs(runs: Sequence[Run]) -> tuple[str, list[Run]]:
    """The usual place of capture, and its runs without loss. Failing those, all its runs."""
    best = [run for run in runs if is_lossless(run)] or runs
    place = mode(map(taken_at, best))
    return place, [run for run in best if taken_at(run) == place]


class CapturedTimes:
    """Fits the model to the runs of one handshake, where they were captured.

    ``missing`` are the keys of the rates that the packets' spacing does not show.
    """

    def __init__(self, draft: Draft, handshake: CapturedHandshake, missing: list[str]) -> None:
        self._draft, self._missing, runs = draft, missing, handshake.runs
        self._keys, self._source = handshake.keys, handshake.source
        self._ample = dict.fromkeys(missing, _RATES_KBPS[1])
        self._place, self._runs = timed_runs(runs)
        self._role = draft.scenario.device.role
        self._time_ms = median_of(self._runs, "handshake_ms") or 0.0
        self._uncertainty_ms = _TIME_SHARE * self._time_ms + _TIME_MS
        self._seen_sides = [self._place] if "taken_at" in runs[0].metrics else ["client", "server"]

    def fit(self) -> None:
        """A time with loss in it gives only an upper bound, so it fits no rate."""
        evaluator = self._evaluator({})
        if evaluator.value(evaluator.scenario.combination(), "crypto_ms") is None:
            self._draft.note("untimed")
            return self._guess_rates(0)
        self._fit_server_delay()
        self._fit_device()
        if not is_lossless(self._runs[0]) or "network.rtt_ms" not in self._draft.findings:
            return self._guess_rates(0)
        self._rule_out_slow_stacks()
        return self._fit_rates()

    def _evaluator(self, changes: Mapping[str, Any]) -> Evaluator:
        scenario = with_handshake(self._draft.scenario, self._keys).vary(self._ample | {**changes})
        return Evaluator(scenario, own=self._draft.own_benchmarks)

    def _model(self, changes: Mapping[str, Any]) -> AtCapture:
        evaluator = self._evaluator(changes)
        found = at_capture(evaluator, evaluator.scenario.combination(), self._place)
        assert found is not None
        return found

    def _link_error_ms(self, changes: Mapping[str, Any]) -> float:
        """The model's time less the captured one, without the pauses that are seen exactly."""
        model = self._model(changes)
        error_ms = model.handshake_ms - self._time_ms
        for name in (f"{side}_think_ms" for side in self._seen_sides):
            if (think_ms := median_of(self._runs, name)) is not None:
                error_ms += think_ms - getattr(model, name)
        return error_ms

    def _pause_ms(self, side: str) -> float | None:
        """The time that a side takes to answer, if it is long enough to trust."""
        think_ms = median_of(self._runs, f"{side}_think_ms") or 0
        exact_ms = min(_LEAST_PAUSE_MS, self._uncertainty_ms)
        is_long = think_ms >= (exact_ms if side in self._seen_sides else _LEAST_FAR_PAUSE_MS)
        return think_ms if is_long else None

    def _fit_server_delay(self) -> None:
        if self._role == "server" or not (pause_ms := self._pause_ms("server")):
            return
        key, network = "network.server_delay_ms", self._draft.scenario.network
        delay_ms = pause_ms - self._model({key: 0}).server_think_ms
        if self._uncertainty_ms < delay_ms <= max(_MOST_SERVER_DELAY_MS, network.rtt_ms or 0):
            self._draft.put({key: Finding(rounded(delay_ms, 3), Grade.MODELLED, self._source)})

    def _fit_device(self) -> None:
        """A first capture is often of a PC in the device's place, which still shows the link."""
        draft, runs, think = self._draft, self._runs, f"{self._role}_think_ms"
        think_ms, pause_ms = median_of(runs, think), self._pause_ms(self._role)
        factor = self._needed_speed(pause_ms)
        if factor < 1 / _MOST_UNSEEN_SPEEDUP and not any(map(draft.is_stated, _FAST_BUILD)):
            # Portable code for the curves is ten times slower, which says nothing of the chip.
            draft.put(dict.fromkeys(_FAST_BUILD, Finding("assembly")))
            factor = self._needed_speed(pause_ms)
        expected_ms = getattr(self._model({}), think)
        most_ms = min(expected_ms / _MOST_SPEED_FACTOR, _LEAST_PAUSE_MS)
        is_quick = think_ms is not None and max(think_ms, 0.1) < most_ms
        is_quick |= not pause_ms and factor < 1 / _MOST_UNSEEN_SPEEDUP
        has_large_stack = (
            all(median_of(runs, name) for name in ("tcp_timestamps", "tcp_sack"))
            and (median_of(runs, f"{self._role}_receive_window_B") or 0) >= _COMPUTER_WINDOW_B
            and (think_ms or 0) < _LEAST_FAR_PAUSE_MS
        )
        if is_quick or (has_large_stack and (factor < 1 or not draft.names_device)):
            self._use_computer(has_large_stack)
            # An interpreter or a debug build is slow, but only a long pause is worth a factor.
            if not pause_ms or pause_ms < _POOR_FIT_SHARE * self._time_ms / 2:
                return
            factor = self._needed_speed(pause_ms)
        elif factor > _MOST_SPEED_FACTOR:
            device = draft.scenario.device
            raise RefusedFitError("think-time", think_ms=pause_ms, factor=factor, device=device)
        if factor not in (0, 1):
            found = factor * draft.scenario.device.cycle_factor
            ends = (rounded(found / _NARROW_FACTOR), rounded(found * _NARROW_FACTOR))
            grade = Grade.MODELLED if pause_ms else Grade.ASSUMED
            finding = Finding(rounded(found, 3), grade, self._source, ends)
            draft.put({"device.cycle_factor": finding})
            draft.note("speed-from-pause" if pause_ms else "speed-from-time", think_ms=pause_ms)

    def _needed_speed(self, pause_ms: float | None) -> float:
        """The factor on the device's cycles that gives its pause, or 0 if there is none.

        Without a pause, the handshake's time can only show that the device is faster.
        """
        field = f"{self._role}_think_ms" if pause_ms else "handshake_ms"

        def error_ms(cycle_factor: float) -> float:
            model = self._model({"device.cycle_factor": cycle_factor})
            return float(getattr(model, field) - (pause_ms or self._time_ms))

        now = self._draft.scenario.device.cycle_factor
        if not pause_ms and error_ms(now) <= self._uncertainty_ms:
            return 1
        return (solve(error_ms, 1e-3, 1e3) or 0) / now

    def _use_computer(self, has_large_stack: bool) -> None:
        draft = self._draft
        if draft.names_device and draft.scenario.device.preset != "x86":
            draft.note("not-the-device", device=draft.scenario.device.preset)
        elif not draft.names_device:
            draft.note("computer")
        draft.change({"device": None, "tcp.preset": draft.scenario.tcp.preset})
        draft.change({"device.role": self._role})
        draft.change({key: None for key in _FAST_BUILD if draft.findings.pop(key, None)})
        draft.own_benchmarks = None
        draft.put({"device.preset": Finding("x86")})
        if has_large_stack and not draft.typed("tcp.preset"):
            draft.put({"tcp.preset": Finding("linux")})

    def _rule_out_slow_stacks(self) -> None:
        """A buffer or a window that would have made the handshake slower is not the device's."""
        draft = self._draft

        def is_possible(key: str, value: int) -> bool:
            return self._link_error_ms({key: value}) <= _POOR_FIT_SHARE * self._time_ms + _TIME_MS

        for key in _HIDDEN_MINIMA:
            known = draft.scenario.figure(key)
            if not known.range or key in draft.findings:
                continue
            low, high = map(round, known.range)
            if is_possible(key, low) or not is_possible(key, high):
                continue
            values = range(low, high + 1)
            least = values[bisect_left(values, True, key=partial(is_possible, key))]
            grade = Grade.MODELLED if least > known.value else Grade.ASSUMED
            draft.offer(key, Finding(max(known.value, least), grade, self._source, (least, high)))

    def _fit_rates(self) -> None:
        """The time that the RTT and the CPU leave over gives a rate, if enough is left."""
        if not (keys := self._missing):
            return

        def rate_kbps(longer_ms: float) -> float | None:
            return solve(
                lambda kbps: self._link_error_ms(dict.fromkeys(keys, kbps)) - longer_ms,
                *_RATES_KBPS,
            )

        cpu_ms = self._link_error_ms({}) - self._link_error_ms({"device.cycle_factor": 1e-3})
        is_fitted = "device.cycle_factor" in self._draft.findings
        margin_ms = self._uncertainty_ms + abs(cpu_ms) * (0.1 if is_fitted else 1)
        margin_ms += _UNSEEN_PEER_MS * (self._seen_sides == [self._role])
        low, usual, high = map(rate_kbps, (margin_ms, 0, -margin_ms))
        # The quickest round trip also had to send two bare headers.
        rtt_ms = self._draft.findings["network.rtt_ms"].value
        least_kbps = _TWO_HEADERS_BITS / rtt_ms
        if not (low and usual and high) or usual < least_kbps or rtt_ms < _LOCAL_RTT_MS:
            self._guess_rates(max(usual or rate_kbps(self._uncertainty_ms) or 0, least_kbps))
            return
        # One time cannot tell two rates apart.
        wider = _NARROW_FACTOR if len(keys) > 1 else 1
        is_narrow = wider * high < _NARROW_FACTOR * low
        grade = self._runs[0].evidence if is_narrow else Grade.MODELLED
        ends = (rounded(low / wider, 3), rounded(high * wider, 3))
        self._draft.put(dict.fromkeys(keys, Finding(rounded(usual, 3), grade, self._source, ends)))
        self._draft.note("rate-from-time", keys=tuple(keys))

    def _guess_rates(self, least_kbps: float) -> None:
        """The scenario's rate, or else that of the other direction, if the time allows it."""
        draft = self._draft
        link = link_of(with_handshake(draft.scenario, self._keys))
        seen = [one.value for key, one in draft.findings.items() if key.endswith("_kbps")]
        for key in self._missing:
            own_kbps = getattr(link, key.partition(".")[2])
            usual_kbps = seen[0] if seen and not draft.is_stated(key) else own_kbps
            if (kbps := rounded(max(usual_kbps, least_kbps), 3)) != rounded(own_kbps, 3):
                draft.put({key: Finding(kbps)})
            draft.note("no-rate", key=key)
