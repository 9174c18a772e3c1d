"""The typical run: the median of one arm, or of a difference, ratio or weighted sum of runs."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from curiosity.errors import DataError
from curiosity.stats import order, pairs
from curiosity.stats.interval import Interval, too_few_seeds
from curiosity.stats.sample import Values, normal_deviation, ordered_quantile, rounding_error
from curiosity.stats.sampling import Sampling

_MOST_COMBINATIONS = 2**18
_COMBINED_METHOD = "Hoeffding's bound over combinations of runs"


def median_of_sum(
    arms: Sequence[Values], weights: Sequence[float], sampling: Sampling, level: float
) -> Interval:
    """The median of a weighted sum of one run from each arm: of the same seed, if paired."""
    terms = [weight * arm for arm, weight in zip(arms, weights, strict=True)]
    nominal = sampling.nominal(level, min(map(len, arms)))
    if sampling.paired or len(arms) == 1:
        interval = order.median_interval(_sums(terms), level, sampling.sequential)
    elif len(arms) == 2:
        interval = pairs.median_of_pairs(terms[0], -terms[1], nominal)
    else:
        interval = _median_of_combinations(terms, nominal)
    roundings = [abs(w) * _typical_rounding(arm) for arm, w in zip(arms, weights, strict=True)]
    return replace(interval, rounding=sum(roundings))


def median_of_ratios(arms: Sequence[Values], sampling: Sampling, level: float) -> Interval:
    """No value is negative. Two runs that are both 0, or both infinite, are a tie."""
    with np.errstate(divide="ignore", over="ignore"):
        logs = median_of_sum([np.log(arm) for arm in arms], (1, -1), sampling, level)
        ratio, low, high = np.exp([logs.estimate, logs.low, logs.high]).tolist()
    if (logs.low, logs.high) == (-math.inf, math.inf):
        low = -math.inf
    shares = [_typical_rounding(arm) / (_typical_size(arm) or 1) for arm in arms]
    rounding = (sum(shares) + 1e-13) * ratio if math.isfinite(ratio) else 0.0
    return replace(
        logs, estimate=ratio, low=low, high=high, spread=ratio * logs.spread, rounding=rounding
    )


def fewest_seeds(arm_count: int, sampling: Sampling, level: float) -> int:
    if sampling.paired or arm_count == 1:
        return order.seeds_for_median(level, sampling.sequential)
    nominal = sampling.nominal(level, 10)
    return pairs.seeds_for_ranks(nominal) if arm_count == 2 else _seeds_to_combine(nominal)


def _sums(terms: Sequence[Values]) -> Values:
    with np.errstate(invalid="ignore"):
        sums = functools.reduce(np.add, terms)
    undefined = np.isnan(sums)
    if len(terms) > 2 and undefined.any():
        raise DataError("infinite values of both signs meet in this contrast, so it is undefined")
    return np.where(undefined, 0.0, sums)


def _typical_size(values: Values) -> float:
    finite = np.sort(np.abs(values[np.isfinite(values)]))
    return ordered_quantile(finite, 0.5) if finite.size else 0.0


def _typical_rounding(values: Values) -> float:
    """A diverged run's rounding error must not swallow an effect among the others."""
    ordinary = values[np.abs(values) <= 4 * _typical_size(values)]
    return rounding_error(ordinary) if ordinary.size else 0.0


def _median_of_combinations(terms: Sequence[Values], level: float) -> Interval:
    """The share of combinations under the median is an average of sign tests on independent runs.

    So it obeys their Chernoff bound (Hoeffding 1963), whatever the arms' shapes.
    """
    seeds = min(map(len, terms))
    if math.prod(map(len, terms)) <= _MOST_COMBINATIONS:
        drawn = list(np.ix_(*terms))
    else:
        shuffle, rounds = np.random.default_rng(0).permuted, max(1, _MOST_COMBINATIONS // seeds)
        drawn = [shuffle(np.tile(np.sort(term), (rounds, 1)), axis=1)[:, :seeds] for term in terms]
    sums = np.sort(_sums(drawn), axis=None)
    estimate, spread = ordered_quantile(sums, 0.5), 1.4 * normal_deviation(sums)
    if seeds < (needed := _seeds_to_combine(level)):
        return too_few_seeds(estimate, level, _COMBINED_METHOD, seeds, needed, spread)

    def excess(share: float) -> float:
        divergence = scipy.special.rel_entr([share, 1 - share], 0.5).sum()
        return seeds * divergence + math.log((1 - level) / 2)

    depth = int(len(sums) * scipy.optimize.brentq(excess, 0, 0.5))
    low, high = float(sums[depth]), float(sums[-1 - depth])
    return Interval(estimate, low, high, level, _COMBINED_METHOD, seeds, (), spread)


def _seeds_to_combine(level: float) -> int:
    return math.floor(1 - math.log2(1 - level)) + 1
