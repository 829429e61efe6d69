"""Confidence intervals for means."""

import math

import numpy as np

from .compiled import Array

Interval = tuple[float, float]


def student_t(samples: int, level: float = 0.95) -> float:
    """Return the critical value of Student's t: the half-width of an interval for a mean, in standard errors."""
    from scipy.special import stdtrit  # slow to import, and exact scores have no need of it

    return float(stdtrit(max(samples - 1, 1), (1 + level) / 2))


def margin_with_rare_case(count: int, squared_deviations: float, rare: float, level: float = 0.95) -> float:
    """Return half the width of an interval for the mean of `count` numbers, of which a rare one may be large.

    Where most numbers are 0, a sample often lacks the large ones, and Student's interval is far too narrow. So this is
    the far end of Student's interval for the sample with one more number, `rare` from the mean. If all the numbers are
    alike, that is the rule of three: about `3 * rare / count`.
    """
    return (rare + student_t(count, level) * math.sqrt(squared_deviations + rare**2)) / count


def margin_of(batches: Array) -> Array:
    """Return half the width of the 95% interval for the mean of independent estimates, which lie along axis 0."""
    return np.asarray(student_t(len(batches)) * batches.std(axis=0, ddof=1) / len(batches) ** 0.5)
