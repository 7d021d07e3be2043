"""What a user's benchmark says about the build, and about the work that it does not list."""

from collections.abc import Callable
from dataclasses import replace
from math import log
from statistics import median

from ..data.algorithms import Algorithm, Catalogue
from ..data.algorithms.builds import family_of
from ..data.algorithms.types import OPERATIONS
from ..data.row import group_by
from .compute import Processor, Timings, durations
from .wire import Operation

_LARGEST_BOARD_EFFECT = 4.0
"""A core without its caches is about three times slower. More than this comes from other code."""

_Ratios = list[tuple[Algorithm, float]]


def mismatch(
    processor: Processor, timings: Timings, catalogue: Catalogue, family: str
) -> float | None:
    """How far ``processor`` is from the benchmark in one family, as the log of a ratio."""
    ratios = _ratios(processor, timings, catalogue)
    errors = [abs(log(ratio)) for algorithm, ratio in ratios if family_of(algorithm) == family]
    return median(errors) if errors else None


def slowdowns(
    processor: Processor, timings: Timings, catalogue: Catalogue, same_code: bool
) -> tuple[dict[str, float], float | None]:
    """Measured over predicted times: for each algorithm, and for the board as a whole.

    An algorithm follows its measured relatives, or else its family, or else the board. The
    board's speed shows only where the benchmark ran the ``same_code`` as the prediction.
    """
    ratios = _ratios(processor, timings, catalogue)
    by_relatives = _medians(ratios, _relatives)
    by_family = _medians(ratios, family_of)
    plausible = [
        one for one in by_relatives.values() if abs(log(one)) <= log(_LARGEST_BOARD_EFFECT)
    ]
    of_board = median(plausible) if plausible and same_code else None
    found = {
        one.name: by_relatives.get(_relatives(one)) or by_family.get(family_of(one)) or of_board
        for one in catalogue
    }
    return {name: ratio for name, ratio in found.items() if ratio}, of_board


def _ratios(processor: Processor, timings: Timings, catalogue: Catalogue) -> _Ratios:
    """Of each operation that a handshake can hold."""
    plain, ratios = replace(processor, speedup={}), []
    for (name, implementation), timing in timings.items():
        algorithm = catalogue[name]
        for operation, time_ms in zip(OPERATIONS[algorithm.kind], timing.time_ms, strict=True):
            (predicted,) = durations(Operation(algorithm, operation), implementation, plain)
            in_handshake = algorithm.kind == "kem" or operation != "keygen"
            if time_ms and predicted.time_ms and in_handshake and not timing.accelerator:
                ratios.append((algorithm, time_ms / predicted.time_ms))
    return ratios


def _medians(
    ratios: _Ratios, group_of: Callable[[Algorithm], str | None]
) -> dict[str | None, float]:
    groups = group_by(ratios, lambda pair: group_of(pair[0]))
    return {name: median(ratio for _, ratio in pairs) for name, pairs in groups.items() if name}


def _relatives(algorithm: Algorithm) -> str:
    """Algorithms with the same arithmetic."""
    if family_of(algorithm) == "curve25519":
        return "curve25519"
    return "ECDH" if algorithm.family == "ECDSA" else algorithm.family
