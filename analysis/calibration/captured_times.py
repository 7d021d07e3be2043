"""What a capture's times add: the device's speed, and the rates that packets do not show."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import exp, log
from statistics import mode
from typing import Any

from scipy.optimize import brentq

from ...data.evidence import Grade
from ...planner.costs import Costs
from ...planner.device_models import OwnBenchmarks
from ...planner.network import link_of
from ..observed import Note, Run
from ..observed.capture_point import AtCapture, at_capture, is_smooth, taken_at
from ..observed.types import median_of
from .captured_handshake import with_handshake
from .draft import Draft, Finding, ImplausibleFitError, rounded

_COMPUTER_WINDOW_B = 29_200
_NAMES_A_DEVICE = ("device.preset", "device.core", "device.clock_MHz", "device.cycle_factor")
_HIDDEN_MINIMA = ("tcp.send_buffer_B", "tcp.initial_window_segments")
_RATES_KBPS = (0.5, 1e6)
_MOST_SPEED_FACTOR = 20
_LEAST_THINK_MS, _LEAST_FAR_THINK_MS = 10, 120
"""A shorter pause tells nothing of the CPU. Seen from the far end, it is up to 40 ms too long."""
_TIME_SHARE, _TIME_MS = 0.02, 2
"""The doubt in a captured time, after the RTT is taken away."""
_UNSEEN_PEER_MS = 10
"""How long a busy peer may take, where the capture does not show it."""
_LOCAL_RTT_MS = 5
"""On a shorter path, the time goes to the two ends and says little of the link."""
_TWO_HEADERS_BITS = 2 * 8 * 28
_NARROW_FACTOR = 2
_POOR_FIT_PCT = 10


def solve(error: Callable[[float], float], low: float, high: float) -> float | None:
    """Where ``error`` is zero, between two positive values."""
    if error(low) * error(high) > 0:
        return None
    return exp(brentq(lambda power: error(exp(power)), log(low), log(high), xtol=1e-4))


class CapturedTimes:
    """Compares the model with the runs of one handshake, where they were captured."""

    def __init__(
        self, draft: Draft, keys: dict[str, Finding], runs: Sequence[Run], source: str
    ) -> None:
        smooth = [run for run in runs if is_smooth(run)]
        self._place = mode(map(taken_at, smooth or runs))
        self._runs = [run for run in smooth if taken_at(run) == self._place]
        self._all_runs, self._draft, self._keys, self._source = runs, draft, keys, source
        self._role = draft.scenario.device.role
        self._think = f"{self._role}_think_ms"
        self._time_ms = median_of(self._runs, "handshake_ms") or 0.0
        self._seen_sides = [self._place] if "taken_at" in runs[0].metrics else ["client", "server"]
        self._on_computer = self._gave_rates = False

    def fit(self, missing: list[str], may_fit_cpu: bool) -> None:
        """``missing`` are the keys of the rates that are still unknown."""
        ample = dict.fromkeys(missing, _RATES_KBPS[1])
        is_timed = False
        try:
            self._recognise_computer(ample, may_fit_cpu)
            if self._runs and "network.rtt_ms" in self._draft.findings:
                if may_fit_cpu and not self._on_computer:
                    self._fit_speed(ample)
                self._rule_out_slow_stacks(ample)
                self._fit_rates(missing)
                is_timed = True
                self._compare()
        except _UntimedError:
            self._draft.note("untimed")
        if not is_timed:
            self._guess_rates(missing, _RATES_KBPS[0])

    def _model(self, changes: Mapping[str, Any], on_computer: bool = False) -> AtCapture:
        scenario = with_handshake(self._draft.scenario, self._keys).vary(changes)
        own: OwnBenchmarks | None = self._draft.own_benchmarks
        if on_computer or self._on_computer:
            computer = {"device.preset": "x86", "device.role": self._role}
            computer["tcp.preset"] = scenario.tcp.preset
            scenario, own = scenario.vary({"device": None}).vary(computer), None
        found = at_capture(Costs(scenario, own), scenario.combination(), self._place)
        if found is None:
            raise _UntimedError
        return found

    def _time_error(self, changes: Mapping[str, Any], of_link: bool = False) -> float:
        """The model's time less the captured one.

        A pause of the peer that the capture shows exactly is left out. For the error ``of_link``,
        so is one of the device.
        """
        model = self._model(changes)
        error_ms = model.handshake_ms - self._time_ms
        for side in self._seen_sides:
            think_ms = median_of(self._runs, name := f"{side}_think_ms")
            if think_ms is not None and (of_link or side != self._role):
                error_ms += think_ms - getattr(model, name)
        return error_ms

    def _recognise_computer(self, ample: Mapping[str, float], may_name_it: bool) -> None:
        """A first capture is often of a PC in the device's place, which still shows the link."""
        draft, runs = self._draft, self._all_runs
        think_ms = median_of(runs, self._think)
        expected_ms = getattr(self._model(ample), self._think)
        is_quick = think_ms is not None and max(think_ms, 0.1) < expected_ms / _MOST_SPEED_FACTOR
        has_large_stack = (
            all(median_of(runs, name) for name in ("tcp_timestamps", "tcp_sack"))
            and (median_of(runs, f"{self._role}_receive_window_B") or 0) >= _COMPUTER_WINDOW_B
            and (think_ms or 0) < _LEAST_FAR_THINK_MS
        )
        is_open = may_name_it and not draft.typed(*_NAMES_A_DEVICE)
        too_quick = bool(self._runs) and self._time_error(ample) > self._doubt_ms
        if is_open and (is_quick or has_large_stack):
            draft.put({"device.preset": Finding("x86", Grade.ASSUMED, "guessed")})
            draft.note("computer")
            self._on_computer = True
        elif (is_quick or (has_large_stack and too_quick)) and expected_ms > _TIME_MS:
            draft.note("not-the-device", device=draft.scenario.device.preset)
            self._on_computer = True
        if has_large_stack and self._on_computer and not draft.typed("tcp.preset"):
            draft.put({"tcp.preset": Finding("linux", Grade.ASSUMED, "guessed")})

    @property
    def _doubt_ms(self) -> float:
        return _TIME_SHARE * self._time_ms + _TIME_MS

    def _fit_speed(self, ample: Mapping[str, float]) -> None:
        """Only a pause before the device answers shows that time goes to its CPU."""
        think_ms = median_of(self._runs, self._think) or 0
        if think_ms < (_LEAST_THINK_MS if self._place == self._role else _LEAST_FAR_THINK_MS):
            return
        device = self._draft.scenario.device

        def error_ms(cycle_factor: float) -> float:
            model = self._model({**ample, "device.cycle_factor": cycle_factor})
            return float(getattr(model, self._think) - think_ms)

        if (found := solve(error_ms, 1e-3, 1e3)) is None:
            return
        if (
            not 1 / _MOST_SPEED_FACTOR
            <= (factor := found / device.cycle_factor)
            <= _MOST_SPEED_FACTOR
        ):
            raise ImplausibleFitError("think-time", think_ms=think_ms, factor=factor, device=device)
        ends = (rounded(found / _NARROW_FACTOR), rounded(found * _NARROW_FACTOR))
        finding = Finding(rounded(found, 3), Grade.MODELLED, self._source, ends)
        self._draft.put({"device.cycle_factor": finding})
        self._draft.note("speed-from-pause", think_ms=think_ms)

    def _rule_out_slow_stacks(self, ample: Mapping[str, float]) -> None:
        """A buffer or a window that would have made the handshake slower is not the device's."""
        draft = self._draft

        def is_possible(key: str, value: int) -> bool:
            error_ms = self._time_error({**ample, key: value}, True)
            return error_ms <= _POOR_FIT_PCT / 100 * self._time_ms + _TIME_MS

        for key in _HIDDEN_MINIMA:
            figure = draft.scenario.figure(key)
            if not figure.range or key in draft.findings:
                continue
            low, high = map(round, figure.range)
            if is_possible(key, low) or not is_possible(key, high):
                continue
            values = range(low, high + 1)
            least = values[bisect_left(values, True, key=partial(is_possible, key))]
            value = max(figure.value, least)
            draft.offer(key, Finding(value, Grade.ASSUMED, self._source, (least, high)))

    def _fit_rates(self, keys: list[str]) -> None:
        """The time that the RTT and the CPU leave over gives a rate, if enough is left."""
        if not keys:
            return

        def rate_kbps(longer_ms: float) -> float | None:
            return solve(
                lambda kbps: self._time_error(dict.fromkeys(keys, kbps), True) - longer_ms,
                *_RATES_KBPS,
            )

        ample = dict.fromkeys(keys, _RATES_KBPS[1])
        device, computer = self._model(ample), self._model(ample, on_computer=True)
        cpu_ms = device.handshake_ms - computer.handshake_ms
        if self._role in self._seen_sides and median_of(self._runs, self._think) is not None:
            cpu_ms -= getattr(device, self._think) - getattr(computer, self._think)
        is_fitted = "device.cycle_factor" in self._draft.findings
        doubt_ms = self._doubt_ms + abs(cpu_ms) * (0.1 if is_fitted else 1)
        doubt_ms += _UNSEEN_PEER_MS * (self._seen_sides == [self._role])
        low, usual, high = map(rate_kbps, (doubt_ms, 0, -doubt_ms))
        # The quickest round trip also had to send two bare headers.
        rtt_ms = self._draft.findings["network.rtt_ms"].value
        least_kbps = _TWO_HEADERS_BITS / rtt_ms
        if not (low and usual and high) or usual < least_kbps or rtt_ms < _LOCAL_RTT_MS:
            self._guess_rates(keys, max(usual or rate_kbps(self._doubt_ms) or 0, least_kbps))
            return
        # One time cannot tell two rates apart.
        wider = _NARROW_FACTOR if len(keys) > 1 else 1
        is_narrow = wider * high < _NARROW_FACTOR * low
        grade = self._runs[0].evidence if is_narrow else Grade.MODELLED
        ends = (rounded(low / wider, 3), rounded(high * wider, 3))
        self._draft.put(dict.fromkeys(keys, Finding(rounded(usual, 3), grade, self._source, ends)))
        self._draft.note("rate-from-time", keys=keys)
        self._gave_rates = True

    def _guess_rates(self, keys: list[str], least_kbps: float) -> None:
        """The scenario's rate, or else that of the other direction, if the time allows it."""
        draft = self._draft
        link = link_of(with_handshake(draft.scenario, self._keys))
        seen = [one.value for key, one in draft.findings.items() if key.endswith("_kbps")]
        for key in keys:
            own_kbps = getattr(link, key.partition(".")[2])
            usual_kbps = seen[0] if seen and not draft.typed(key, "network.preset") else own_kbps
            self._gave_rates |= least_kbps > usual_kbps
            if (kbps := rounded(max(usual_kbps, least_kbps), 3)) != rounded(own_kbps, 3):
                draft.put({key: Finding(kbps, Grade.ASSUMED, "guessed")})
            draft.note("no-rate", key=key, kbps=kbps)

    def _compare(self) -> None:
        error_pct = 100 * self._time_error({}) / self._time_ms
        facts = {"time_ms": self._time_ms, "error_pct": error_pct, "place": self._place}
        kind = "captured-time-used" if self._gave_rates else "captured-time"
        self._draft.results.append(Note(kind, facts))
        if abs(error_pct) > _POOR_FIT_PCT:
            self._draft.note("slower-than-capture" if error_pct > 0 else "faster-than-capture")


class _UntimedError(Exception):
    """The time of one of the algorithms is unknown."""
