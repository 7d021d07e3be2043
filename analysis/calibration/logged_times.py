"""Fits the device's CPU to the times in its logs."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean, median
from typing import Any

import numpy as np

from ...planner.network import link_of
from ...planner.scenario import Scenario, is_stated
from ..observed import Run
from ..observed.matching import Subject
from ..validation.dataset import Constant, Observation
from ..validation.scores import Score
from .draft import NO_FIT_PCT, POOR_FIT_PCT, Draft, Finding, RefusedFitError
from .logged import Case, Group, fitted_grade, on_link, predictions, scored

_USUAL = {"cycle_factor": 1.5, "byte_us": 3.0, "handshake_overhead_ms": 10.0, "packet_ms": 1.0}
_BOUNDS = {"cycle_factor": (1e-3, 1e4), "byte_us": (0, 1e5), "packet_ms": (0, 1e5)}
_LEAST_EFFECT = 0.01
"""Doubling a constant must move some time by this share, in a way that no other constant does."""
_LEAST_CPU_SHARE = {True: 0.1, False: 0.25}
_MOST_SLOWDOWN = {True: 12, False: 3}
"""Both by whether the link is known. Unseen boards took 0.5 to 4.2 times the predicted CPU time."""
_MOST_SPEEDUP = 12
_MOST_CRYPTO_FACTOR = 100
_ENOUGH_COMBINATIONS = 3
_LOOSE_FACTOR = 2
"""The range of a constant that no held-out time on a known link confirms."""


class LoggedTimes:
    """Median times, each of one combination on one link. Whole combinations are held out."""

    def __init__(self, draft: Draft, groups: Sequence[Group[Run]], source: str) -> None:
        self._draft, self._source, self._predict = draft, source, partial(predictions, draft)
        self._groups = [group for group in groups if self._is_timed(group.subject)]
        networks = {group.network: group.items[0].campaign for group in self._groups}
        self._links = {
            name: on_link(campaign, draft.scenario, name, len(networks) == 1)
            for name, campaign in networks.items()
        }
        subjects = list(dict.fromkeys(group.subject for group in self._groups))
        field = "finished_ms" if draft.scenario.device.role == "server" else "client_finished_ms"
        self._times: list[Observation] = []
        self._crypto: list[Observation] = []
        for subject, network, runs in self._groups:
            case, number = Case(self._links[network], subject, field), subjects.index(subject)
            time_ms = median(run.handshake_ms or 0 for run in runs)
            self._times.append(case.observed(time_ms, number))
            if crypto_ms := [time_ms for run in runs if (time_ms := run.crypto_ms or 0) > 0]:
                case = case._replace(field="crypto_ms")
                self._crypto.append(case.observed(fmean(crypto_ms), number))

    def fit(self) -> None:
        """Sets the constants that the times tell apart, or refuses them."""
        if not self._times:
            return
        scenario, links = self._draft.scenario, self._described_links()
        library, stack = scenario.handshake.library, scenario.tcp.preset
        self._draft.note("set-up", device=scenario.device, library=library, tcp=stack, links=links)
        link_known = all(map(_is_known, self._links.values()))
        cpu_cases = [row.case._replace(field="cpu_ms") for row in self._times]
        cpu_ms, observed_ms = self._predict(cpu_cases, {}), [row.observed for row in self._times]
        result, errors = scored(self._draft, (), self._times, self._crypto)
        is_hidden = max(np.divide(cpu_ms, observed_ms)) < _LEAST_CPU_SHARE[link_known]
        is_close = errors["median_error_pct"] < (POOR_FIT_PCT if link_known else NO_FIT_PCT)
        constants = () if is_hidden and is_close and not self._crypto else self._identifiable()
        if constants:
            result, errors = scored(self._draft, constants, self._times, self._crypto)
        factor = median(np.divide(self._predict(cpu_cases, result.values), cpu_ms))
        self._check(result, errors, float(factor), link_known)
        grade = fitted_grade(self._groups)
        is_firm = (link_known or self._crypto) and errors["held_out"]
        is_firm = is_firm and errors["p90_error_pct"] <= POOR_FIT_PCT
        for key, value in result.values.items():
            ends = None if is_firm else (value / _LOOSE_FACTOR, value * _LOOSE_FACTOR)
            self._draft.put({key.path: Finding(value, grade, self._source, ends, errors)})
        self._draft.result("times" if errors["held_out"] else "one-time", **errors)
        if not constants:
            self._draft.note("cpu-hidden")
        elif not link_known and not self._crypto:
            self._draft.note("link-assumed")
        if errors["p90_error_pct"] > POOR_FIT_PCT:
            self._draft.note("poor-fit")

    def _check(self, result: Score, errors: dict[str, Any], factor: float, known: bool) -> None:
        """``factor`` is the fitted CPU time over that of the scenario's device."""
        folds = len({row.group for row in self._times})
        follows_the_cpu = folds >= _ENOUGH_COMBINATIONS and errors["p90_error_pct"] < POOR_FIT_PCT
        most, least = _MOST_SLOWDOWN[known or follows_the_cpu], 1 / _MOST_SPEEDUP
        facts = {
            "factor": factor,
            "device": self._draft.scenario.device,
            "links": self._described_links(),
            "time_ms": median([row.observed for row in self._times]),
        }
        if self._crypto:
            model_ms = self._predict([row.case for row in self._crypto], {})
            shown = median(np.divide([row.observed for row in self._crypto], model_ms))
            if not 1 / _MOST_CRYPTO_FACTOR <= shown <= _MOST_CRYPTO_FACTOR:
                raise RefusedFitError("crypto-time", **facts | {"factor": float(shown)})
            most, least = most * max(shown, 1), least * min(shown, 1)
        signed_pct = median(result.errors_pct)
        if factor > most:
            raise RefusedFitError("too-slow-on-known-link" if known else "too-slow", **facts)
        if factor < least or signed_pct > NO_FIT_PCT:
            raise RefusedFitError("too-fast", **facts)
        if errors["median_error_pct"] > NO_FIT_PCT:
            raise RefusedFitError("no-fit", **facts, error_pct=errors["median_error_pct"])

    def _identifiable(self) -> tuple[Constant, ...]:
        """In order of weight, each constant whose effect the earlier ones cannot imitate."""
        rows = [*self._times, *self._crypto]
        cases, observed = [row.case for row in rows], np.array([row.observed for row in rows])
        before = np.array(self._predict(cases, {}))
        most = max(len(self._times) // 2, 1) + bool(self._crypto)
        chosen: list[Constant] = []
        effects = np.zeros((len(rows), 0))
        for key, usual in _USUAL.items():
            value = getattr(self._draft.scenario.device, key)
            constant = Constant("devices", "", key, value or usual, *_BOUNDS.get(key, (0, 1e7)))
            doubled = {constant: value + (value if key == "cycle_factor" else max(value, usual))}
            change = np.array(self._predict(cases, doubled)) - before
            effect = change / np.minimum(before, observed)
            own = effect - effects @ np.linalg.lstsq(effects, effect)[0]
            if len(chosen) < most and max(abs(own)) > _LEAST_EFFECT:
                chosen.append(constant)
                effects = np.column_stack([effects, effect])
        return tuple(chosen)

    def _is_timed(self, subject: Subject) -> bool:
        if self._predict([Case(self._draft.scenario, subject, "crypto_ms")], {}) == [None]:
            self._draft.note("no-cycles", names=tuple(subject.combination.algorithms))
            return False
        return True

    def _described_links(self) -> tuple[str, ...]:
        links = {name: link_of(scenario) for name, scenario in self._links.items()}
        return tuple(
            f"{name or 'network'} = {link.rtt_ms:g} ms at {link.down_kbps:g} kbit/s"
            for name, link in links.items()
        )


def _is_known(scenario: Scenario) -> bool:
    """Whether the link is the user's own, or so quick that it cannot explain a slow handshake."""
    link = link_of(scenario)
    is_quick = link.rtt_ms < 2 and min(link.down_kbps, link.up_kbps) >= 10_000
    keys = ("network.rtt_ms", "network.down_kbps")
    return is_quick or all(is_stated(scenario.figure(key)) for key in keys)
