"""How far the model was off on measurements: the stored results of ``validate``."""

import csv
import json
from collections.abc import Mapping
from functools import cache
from math import exp, log
from statistics import fmean, quantiles
from typing import Any, NamedTuple

from ...data.bundled import reference_path
from ...models.protocols import PROTOCOLS
from .uncertainty import Spread

ERRORS_FILE = "errors.json"
POINTS_FILE = "points.csv"

_NUMBERS = ("observed", "predicted", "error_pct")


@cache
def stored_scores() -> tuple[Mapping[str, Any], ...]:
    """Each data set's row, with the ``fields`` that it tests, its ``scope`` and its ``ranges``."""
    path = reference_path("calibration", ERRORS_FILE)
    return tuple(json.loads(path.read_text(encoding="utf-8")))


@cache
def stored_points() -> tuple[Mapping[str, Any], ...]:
    """Predicted against observed, for every row of every data set."""
    with reference_path("calibration", POINTS_FILE).open(encoding="utf-8", newline="") as file:
        return tuple(
            row | {key: float(row[key]) for key in _NUMBERS} for row in csv.DictReader(file)
        )


@cache
def measured_boards() -> frozenset[str]:
    """The device presets on which whole handshakes were timed."""
    boards = (row["scope"].get("device", ()) for row in stored_scores())
    return frozenset(name for one in boards for name in ([one] if isinstance(one, str) else one))


@cache
def validated_extremes(name: str) -> tuple[float, float]:
    """The least and the most of an input, such as ``rtt_ms``, in any data set."""
    ends = [end for row in stored_scores() for end in row["ranges"].get(name, ())]
    return min(ends), max(ends)


class MeasuredError(NamedTuple):
    """The error of one part of the model, as these data sets show it."""

    datasets: tuple[str, ...]
    least_pct: float = 0.0
    """A judgement, for where few boards were measured, or none."""

    def spread(self, left_out: str = "") -> Spread:
        """The factor that holds nine rows in ten, either way, without the board ``left_out``.

        It is the same up and down, because a few boards do not show to which side the next errs.
        """
        factor = max(p90_factor(self.datasets, left_out), 1 + self.least_pct / 100)
        return Spread.of_factors(1 / factor, factor)


@cache
def p90_factor(datasets: tuple[str, ...], left_out: str) -> float:
    """The ratio of observed to predicted, either way up, that nine rows in ten stay within."""
    errors = [abs(one) for group in _log_errors(datasets, left_out) for one in group]
    return exp(quantiles(errors, n=10, method="inclusive")[-1]) if errors else 1.0


@cache
def share_of_groups(datasets: tuple[str, ...]) -> float:
    """The share of the errors' variance that the rows of one group, such as a board, share."""
    groups = _log_errors(datasets)
    shared = sum(len(errors) * fmean(errors) ** 2 for errors in groups)
    return shared / sum(error**2 for errors in groups for error in errors)


def _log_errors(datasets: tuple[str, ...], left_out: str = "") -> list[list[float]]:
    groups: dict[str, list[float]] = {}
    for one in stored_points():
        if one["dataset"] in datasets and not (
            left_out and left_out in (one["board"], one["group"])
        ):
            groups.setdefault(one["group"], []).append(log(one["observed"] / one["predicted"]))
    return list(groups.values())


TCP_TIMES = MeasuredError(
    (
        "rw612-times",
        "schoeffel2022-times",
        "tasopoulos2022-times-client",
        "tasopoulos2022-times-server",
    )
)
"""Without gonzalez2022-times: its links were inferred from its rows, which flatters the model."""
UDP_TIMES = MeasuredError(("wolfssl-dtls-times-1s-timer", "wolfssl-dtls-times-8s-timer"), 6)
TIMES_UNDER_LOSS = MeasuredError(("paquin2020-loss", "wolfssl-dtls-loss"))


def transport_error(protocol: str) -> MeasuredError:
    """The error on whole handshakes with known CPU times. A new transport takes TCP's."""
    return UDP_TIMES if PROTOCOLS[protocol].transport == "udp" else TCP_TIMES
