"""Tests of random behaviour whose false-alarm rate is bounded by proof, not by trial.

Each call raises a false alarm with probability under ALARM, so a check may make a hundred of them
and stay under one in a million.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

ALARM = 1e-8


def surprising_counts(counts: ArrayLike, trials: ArrayLike, probabilities: ArrayLike) -> np.ndarray:
    """Which counts are too far from Binomial(trials, probability), by the Chernoff bound. Broadcasts."""
    k, n, p = np.broadcast_arrays(*(np.asarray(it, np.float64) for it in (counts, trials, probabilities)))
    with np.errstate(divide="ignore", invalid="ignore"):
        hits = np.where(k > 0, k * np.log(k / (n * p)), 0)
        misses = np.where(k < n, (n - k) * np.log((n - k) / (n * np.clip(1 - p, 0, 1))), 0)
    return ~(hits + misses <= math.log(2 * max(k.size, 1) / ALARM))


def surprising_mean(mean: float, n: int, expected: float, std: float) -> bool:
    """Whether this is too far off for the mean of n normal (or sub-Gaussian) draws."""
    return not abs(mean - expected) <= std * math.sqrt(2 * math.log(2 / ALARM) / n)


def surprising_spread(mean_square: float, n: int, std: float) -> bool:
    """Whether this is too far off for the mean square of n draws from a normal with mean 0."""
    ratio = mean_square / std**2
    return not (0 < ratio < math.inf and n / 2 * (ratio - 1 - math.log(ratio)) <= math.log(2 / ALARM))
