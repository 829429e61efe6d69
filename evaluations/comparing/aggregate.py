"""Summaries across training runs (Agarwal and others, Deep RL at the Edge of the Statistical Precipice, 2021)."""

from collections.abc import Sequence

import numpy as np

from ...core.compiled import Array

_RESAMPLES = 5000


def interquartile_mean(scores: Array) -> Array:
    """Return the mean of the middle half along the last axis. A quarter, rounded down, is cut from each end."""
    cut = scores.shape[-1] // 4
    return np.asarray(np.sort(scores, axis=-1)[..., cut : scores.shape[-1] - cut].mean(axis=-1))


def bootstrap_band(curves: Array, rng: np.random.Generator) -> Array:
    """Return the interquartile mean's 95% bootstrap band, of shape (2, points), for `curves` of (points, runs)."""
    resamples = rng.integers(curves.shape[1], size=(_RESAMPLES, curves.shape[1]))
    return np.array([np.quantile(interquartile_mean(point[resamples]), [0.025, 0.975]) for point in curves]).T


def bootstrap_interval(scores: Sequence[float], rng: np.random.Generator) -> tuple[float, float] | None:
    """Return a 95% percentile interval for the interquartile mean, resampling whole runs. One run gives None."""
    if len(scores) < 2:
        return None
    low, high = bootstrap_band(np.array([scores]), rng)[:, 0]
    return float(low), float(high)
