"""A trace as a stream of batches, whatever file it comes from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The PPK2 measures up to 1 A, and no other profiler for small devices above 10 A.
PPK2_MOST_A = 1.2
ANY_MOST_A = 10.0


@dataclass(frozen=True)
class Samples:
    """Consecutive samples. A value that could not be read is NaN.

    Bit N of ``pins`` is set while the trace's Nth pin is high.
    """

    time_s: Floats
    current_A: Floats
    voltage_V: Floats | None
    pins: NDArray[np.uint32] | None
    line: NDArray[np.int64] | None

    def take(self, selection: slice | NDArray[np.bool_]) -> "Samples":
        """Some of the samples."""
        taken: Any = [None if each is None else each[selection] for each in vars(self).values()]
        return Samples(*taken)

    def after(self, earlier: "Samples") -> "Samples":
        """These samples, with ``earlier`` in front."""
        pairs = zip(vars(earlier).values(), vars(self).values(), strict=True)
        joined: Any = [None if first is None else np.concatenate([first, b]) for first, b in pairs]
        return Samples(*joined)

    def line_at(self, index: int | np.intp) -> int | None:
        """A sample's line, in a trace that has lines."""
        return None if self.line is None else int(self.line[index])


@dataclass(frozen=True)
class Trace:
    """``batches`` reads the file from its start each time it is called."""

    format: str
    batches: Callable[[], Iterator[Samples]]
    pins: list[str]
    most_A: float
    warnings: list[str] = field(default_factory=list)
