"""The median's exact interval, which holds for any distribution."""

import bisect
import itertools
import math
from functools import lru_cache

import numpy as np
import scipy

from curiosity.stats.betting import log_wealth
from curiosity.stats.interval import Interval, too_few_seeds
from curiosity.stats.sample import Values, normal_deviation, ordered_quantile

_METHOD = "exact sign test"
_SIGNS = np.array([0.0, 1.0])


def median_interval(values: Values, level: float, sequential: bool = False) -> Interval:
    """The k-th smallest to the k-th largest value, for the largest k that keeps the level."""
    ordered, count = np.sort(values), len(values)
    estimate = ordered_quantile(ordered, 0.5)
    spread = math.sqrt(math.pi / 2) * normal_deviation(ordered)
    depth = median_depth(count, level, sequential)
    if not depth:
        needed = seeds_for_median(level, sequential)
        return too_few_seeds(estimate, level, _METHOD, count, needed, spread)
    low, high = float(ordered[depth - 1]), float(ordered[-depth])
    return Interval(estimate, low, high, level, _METHOD, count, (), spread)


def seeds_for_median(level: float, sequential: bool) -> int:
    """The fewest seeds whose extremes hold the median at this level."""
    return next(seeds for seeds in itertools.count(1) if median_depth(seeds, level, sequential))


@lru_cache(maxsize=4096)
def median_depth(count: int, level: float, sequential: bool) -> int:
    """One more than the most runs that may lie on the far side of a value that is ruled out."""
    tail = (1 - level) / 2
    if not sequential:
        return order_depth(count, 0.5, tail)

    def is_plausible(below: int) -> bool:
        return log_wealth(_SIGNS, (below, count - below), 0.5) < -math.log(tail)

    return bisect.bisect_left(range(count // 2), True, key=is_plausible)


@lru_cache(maxsize=1024)
def order_depth(count: int, share: float, tail: float) -> int:
    """The largest k whose k-th smallest value exceeds the `share` quantile at most `tail` often."""
    return bisect.bisect(range(count // 2), tail, key=lambda k: scipy.special.bdtr(k, count, share))
