"""Bounds on the mean of bounded values that hold after every seed at once, on any data.

A gambler stakes a fixed share of their wealth on each run beating a supposed mean. If that mean is
the truth the game is fair, so the wealth ever reaches 1/α with probability at most α (Ville's
inequality). Averaging over the share gives, for values of 0 and 1, the beta-binomial mixture.
"""

import math
from typing import Any

import numpy as np
import scipy

from curiosity.stats.sample import Values

# Any mixture of stakes is valid. These nodes integrate a uniform one exactly up to 95 seeds.
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_STAKES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
_SMALLEST_SHARE = 1e-12


def log_wealth(values: Values, counts: Any, mean: float) -> float:
    """After betting that values of at least 0, seen `counts` times each, average over `mean`."""
    wealths = np.log1p(np.outer(_STAKES, values / mean - 1)) @ counts
    most = wealths.max()
    return float(most + math.log(_WEIGHTS @ np.exp(wealths - most)))


def lower_bound(values: Values, floor: float, tail: float) -> float:
    """The lowest mean that the values, none of which can be under `floor`, have not ruled out."""
    heights, counts = np.unique(values - floor, return_counts=True)
    mean = float(heights @ counts) / len(values)
    if not mean:
        return floor

    def excess(log_share: float) -> float:
        return log_wealth(heights / mean, counts, math.exp(log_share)) + math.log(tail)

    if excess(lowest := math.log(_SMALLEST_SHARE)) < 0:
        return floor
    return floor + mean * math.exp(scipy.optimize.brentq(excess, lowest, 0))
