"""Exact intervals for metrics that are 0 or 1. Each end errs at most α/2, whatever the truth."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import scipy

from curiosity.stats import betting
from curiosity.stats.interval import Interval
from curiosity.stats.sample import Values
from curiosity.stats.sampling import Sampling

# Past this many seeds the tables below grow too large, and the plain joint bound takes over.
_MOST_TABULATED_SEEDS = 2000
# Probabilities from 0 to 1, closest at the ends, where a binomial changes fastest.
_GRID = np.sin(np.linspace(0, np.pi / 2, 1025)) ** 2
_OTHER_GRID = _GRID[::2]
_BETTING = "betting bound"


def clopper_pearson(successes: float, count: float, alpha: float) -> tuple[float, float]:
    def lower(hits: float) -> float:
        return (
            float(scipy.special.betaincinv(hits, count - hits + 1, alpha / 2)) if hits > 0 else 0.0
        )

    return lower(successes), 1 - lower(count - successes)


def sum_of_rates(
    arms: Sequence[Values], weights: Sequence[float], sampling: Sampling, level: float
) -> Interval:
    """A weighted sum of rates: one rate, a difference, or any contrast."""
    alpha, seeds = 1 - level, min(len(arm) for arm in arms)
    terms = list(zip(arms, weights, strict=True))
    estimate = math.fsum(weight * float(arm.mean()) for arm, weight in terms)
    spread = math.hypot(*(weight * _error(arm) for arm, weight in terms)) * seeds**0.5
    is_difference = len(arms) == 2 and weights[0] == -weights[1]
    if sampling.paired and len(arms) > 1:
        sums = np.asarray(weights) @ np.asarray(arms)
        least, most = (math.fsum(pick(weight, 0) for weight in weights) for pick in (min, max))
        low = betting.lower_bound(sums, least, alpha / 2)
        high = -betting.lower_bound(-sums, -most, alpha / 2)
        # Two more seeds, one at each extreme, keep a run of ties from promising no spread.
        method, spread = _BETTING, float(np.append(sums, (least, most)).std())
    elif is_difference and not sampling.sequential and max(map(len, arms)) <= _MOST_TABULATED_SEEDS:
        first, second = arms if weights[0] > 0 else arms[::-1]
        low = abs(weights[0]) * _difference_lower(first, second, alpha / 2)
        high = -abs(weights[0]) * _difference_lower(second, first, alpha / 2)
        method = "exact difference of rates"
    else:
        # Bonferroni over the arms, which holds however they depend on each other.
        ends = [
            sorted(weight * end for end in _ends(arm, sampling, alpha / len(arms)))
            for arm, weight in terms
        ]
        low, high = (math.fsum(side) for side in zip(*ends, strict=True))
        method = "joint " * (len(arms) > 1) + _method(sampling)
    return Interval(estimate, low, high, level, method, seeds, (), spread)


def ratio_of_rates(top: Values, bottom: Values, sampling: Sampling, level: float) -> Interval:
    """The extreme ratios within both rates' intervals. The bottom must hold a success."""
    (top_low, top_high), (bottom_low, bottom_high) = (
        _ends(arm, sampling, (1 - level) / 2) for arm in (top, bottom)
    )
    denominator, seeds = float(bottom.mean()), min(len(top), len(bottom))
    ratio = float(top.mean()) / denominator
    spread = math.hypot(_error(top), ratio * _error(bottom)) / denominator * seeds**0.5
    low, high = top_low / bottom_high, top_high / bottom_low if bottom_low else math.inf
    return Interval(ratio, low, high, level, f"joint {_method(sampling)}", seeds, (), spread)


def _method(sampling: Sampling) -> str:
    return _BETTING if sampling.sequential else "Clopper–Pearson"


def _ends(arm: Values, sampling: Sampling, alpha: float) -> tuple[float, float]:
    if sampling.sequential:
        return betting.lower_bound(arm, 0, alpha / 2), 1 - betting.lower_bound(
            1 - arm, 0, alpha / 2
        )
    return clopper_pearson(int(arm.sum()), len(arm), alpha)


def _error(arm: Values) -> float:
    rate = (float(arm.sum()) + 1) / (len(arm) + 2)
    return math.sqrt(rate * (1 - rate) / len(arm))


def _difference_lower(first: Values, second: Values, tail: float) -> float:
    return _buehler(int(first.sum()), len(first), int(second.sum()), len(second), tail)


@lru_cache(maxsize=2**14)
def _buehler(hits: int, count: int, other_hits: int, other_count: int, tail: float) -> float:
    """Buehler's bound, the tightest exact one for a given ranking of the possible outcomes.

    It is the smallest true difference under which an outcome ranked at least as high as the
    observed one has probability above `tail`. Outcomes are ranked by Newcombe's approximate lower
    bound; a poor ranking would cost width, never validity.
    """
    z = -scipy.special.ndtri(tail)

    def wilson(successes: Values, trials: int, sign: int) -> Values:
        half = z * np.sqrt(successes * (trials - successes) / trials + z**2 / 4)
        return (successes + z**2 / 2 + sign * half) / (trials + z**2) - successes / trials

    own, other = np.arange(count + 1.0), np.arange(other_count + 1.0)[:, None]
    reach = np.hypot(wilson(own, count, -1), wilson(other, other_count, +1))
    ranks = own / count - other / other_count - reach
    as_high = ranks >= ranks[other_hits, hits] - 1e-12
    reachable = as_high.any(axis=1)
    other, least = other[reachable], as_high.argmax(axis=1)[reachable, None]
    other_chance = np.exp(
        scipy.special.xlogy(other, _OTHER_GRID)
        + scipy.special.xlog1py(other_count - other, -_OTHER_GRID)
        - scipy.special.betaln(other + 1, other_count - other + 1)
    ) / (other_count + 1)
    plausible = other_chance.T @ scipy.special.bdtrc(least - 1, count, _GRID) > tail
    # One step back, to the last rate that is ruled out: the grid can then only widen the interval.
    bounds = _GRID[np.maximum(plausible.argmax(axis=1) - 1, 0)] - _OTHER_GRID
    return float(bounds[plausible.any(axis=1)].min())
