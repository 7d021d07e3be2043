"""Means with their uncertainty, and tests of whether two of them differ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    """A value over ``n`` runs. ``sd`` is None where its spread is unknown."""

    n: int
    mean: float
    sd: float | None

    def scaled(self, factor: float) -> "Sample":
        """The same value in another unit."""
        return Sample(self.n, self.mean * factor, None if self.sd is None else self.sd * factor)

    @property
    def ci95(self) -> float | None:
        """Half the width of the mean's 95% confidence interval: t(n - 1) sd / sqrt(n)."""
        if self.sd is None or self.n < 2:
            return None
        from scipy.special import stdtrit

        return float(stdtrit(self.n - 1, 0.975)) * self.sd / math.sqrt(self.n)


def total(parts: Sequence[Sample]) -> Sample:
    """The sum of values. Their deviations add, which bounds the sum's whatever the correlation."""
    deviations = [part.sd for part in parts if part.sd is not None]
    sd = sum(deviations) if len(deviations) == len(parts) else None
    return Sample(min(part.n for part in parts), sum(part.mean for part in parts), sd)


def p_of_difference(a: Sample, b: Sample) -> float | None:
    """The two-sided p-value of Welch's t-test; None if neither sample shows its spread.

    A sample of unknown spread, such as a single run, is taken to have the other's.
    """
    from scipy.stats import ttest_ind_from_stats

    known = [sample for sample in (a, b) if sample.sd is not None]
    if not known:
        return None
    if not any(sample.sd for sample in known):
        return 1.0 if math.isclose(a.mean, b.mean) else 0.0
    if a.sd is not None and b.sd is not None:
        welch = ttest_ind_from_stats(a.mean, a.sd, a.n, b.mean, b.sd, b.n, equal_var=False)
        return float(welch.pvalue)
    from scipy.special import stdtr

    error = (known[0].sd or 0) * math.sqrt(1 / a.n + 1 / b.n)
    return float(2 * stdtr(known[0].n - 1, -abs(a.mean - b.mean) / error))


def p_of_failures(failed_a: int, good_a: int, failed_b: int, good_b: int) -> float:
    """The two-sided p-value of Fisher's exact test on two rates of failure."""
    import numpy as np
    from scipy.stats import fisher_exact

    return float(fisher_exact(np.array([[failed_a, good_a], [failed_b, good_b]])).pvalue)


def adjusted(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for being tested together, after Benjamini and Hochberg."""
    from scipy.stats import false_discovery_control

    return [float(p) for p in false_discovery_control(p_values)]
