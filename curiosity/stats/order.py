"""The median's exact interval, which holds for any distribution."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
import scipy

from curiosity.stats.interval import Interval, too_few_seeds
from curiosity.stats.sample import Values, ordered_quantile

METHOD = "exact median"

# On normal data, a median's standard error times √n, in interquartile ranges.
_SPREAD_PER_QUARTILE_RANGE = math.sqrt(math.pi / 2) / (2 * NormalDist().inv_cdf(0.75))


def median_interval(values: Values, level: float) -> Interval:
    """The k-th smallest to the k-th largest value, for the largest k that keeps the level."""
    ordered, count = np.sort(values), len(values)
    estimate = ordered_quantile(ordered, 0.5)
    quartile_range = ordered_quantile(ordered, 0.75) - ordered_quantile(ordered, 0.25)
    spread = _SPREAD_PER_QUARTILE_RANGE * quartile_range
    depth = order_depth(count, 0.5, (1 - level) / 2)
    if not depth:
        return too_few_seeds(estimate, level, METHOD, count, seeds_for_median(level), spread)
    low, high = float(ordered[depth - 1]), float(ordered[-depth])
    return Interval(estimate, low, high, level, METHOD, count, (), spread)


def seeds_for_median(level: float) -> int:
    """The fewest seeds whose extremes hold the median at this level: 2·2⁻ⁿ ≤ α."""
    return math.ceil(1 - math.log2(1 - level))


@lru_cache(maxsize=1024)
def order_depth(count: int, share: float, tail: float) -> int:
    """The largest k whose k-th smallest value exceeds the `share` quantile at most `tail` often."""
    return int((scipy.special.bdtr(np.arange(count // 2), count, share) <= tail).sum())
