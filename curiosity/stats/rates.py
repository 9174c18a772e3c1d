"""Exact intervals for metrics that are 0 or 1. Each end errs at most α/2, whatever the truth."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import scipy

from curiosity.stats.interval import Interval
from curiosity.stats.sample import Values

# Past this many seeds the tables below grow too large, and the plain joint bound takes over.
_MOST_TABULATED_SEEDS = 2000
# Probabilities from 0 to 1, closest at the ends, where a binomial changes fastest.
_GRID = np.sin(np.linspace(0, np.pi / 2, 1025)) ** 2
_OUTER_GRID = _GRID[::2]


def clopper_pearson(successes: float, count: float, alpha: float) -> tuple[float, float]:
    def lower(hits: float) -> float:
        return (
            float(scipy.special.betaincinv(hits, count - hits + 1, alpha / 2)) if hits > 0 else 0.0
        )

    return lower(successes), 1 - lower(count - successes)


def sum_of_rates(
    arms: Sequence[Values], weights: Sequence[float], paired: bool, level: float
) -> Interval:
    """A weighted sum of rates: one rate, a difference, or any contrast."""
    alpha, seeds = 1 - level, min(len(arm) for arm in arms)
    terms = list(zip(arms, weights, strict=True))
    estimate = math.fsum(weight * float(arm.mean()) for arm, weight in terms)
    spread = math.hypot(*(weight * _error(arm) for arm, weight in terms)) * seeds**0.5
    is_difference = len(arms) == 2 and weights[0] == -weights[1]
    if is_difference and max(len(arm) for arm in arms) <= _MOST_TABULATED_SEEDS:
        first, second = arms if weights[0] > 0 else arms[::-1]
        low, high = (abs(weights[0]) * end for end in _difference(first, second, paired, alpha))
        method = "exact paired difference of rates" if paired else "exact difference of rates"
        if paired:
            # Two more seeds, one favouring each arm, keep a run of ties from promising no spread.
            spread = abs(weights[0]) * float(np.append(first - second, (-1, 1)).std())
    else:
        # Bonferroni over the arms, which holds however they depend on each other.
        ends = [
            sorted(weight * end for end in _ends(arm, alpha / len(arms))) for arm, weight in terms
        ]
        low, high = (math.fsum(side) for side in zip(*ends, strict=True))
        method = "Clopper–Pearson" if len(arms) == 1 else "joint Clopper–Pearson"
    return Interval(estimate, low, high, level, method, seeds, (), spread)


def ratio_of_rates(top: Values, bottom: Values, level: float) -> Interval:
    """The extreme ratios within both rates' intervals. The bottom must hold a success."""
    (top_low, top_high), (bottom_low, bottom_high) = (
        _ends(arm, (1 - level) / 2) for arm in (top, bottom)
    )
    denominator, seeds = float(bottom.mean()), min(len(top), len(bottom))
    ratio = float(top.mean()) / denominator
    spread = math.hypot(_error(top), ratio * _error(bottom)) / denominator * seeds**0.5
    low, high = top_low / bottom_high, top_high / bottom_low
    return Interval(ratio, low, high, level, "joint Clopper–Pearson", seeds, (), spread)


def _ends(arm: Values, alpha: float) -> tuple[float, float]:
    return clopper_pearson(int(arm.sum()), len(arm), alpha)


def _error(arm: Values) -> float:
    rate = (float(arm.sum()) + 1) / (len(arm) + 2)
    return math.sqrt(rate * (1 - rate) / len(arm))


def _difference(first: Values, second: Values, paired: bool, alpha: float) -> tuple[float, float]:
    """Buehler's bounds, the tightest exact ones for a given ranking of the possible outcomes.

    The lower bound is the smallest true difference under which an outcome ranked at least as
    high as the observed one has probability above α/2. Outcomes are ranked by a good approximate
    lower bound; a poor ranking would cost width, never validity. The upper bound mirrors it.
    """

    def lower(a: Values, b: Values) -> float:
        if paired:
            return _paired_lower(int((a > b).sum()), int((a < b).sum()), len(a), alpha / 2)
        return _unpaired_lower(int(a.sum()), len(a), int(b.sum()), len(b), alpha / 2)

    return lower(first, second), -lower(second, first)


@lru_cache(maxsize=2**14)
def _paired_lower(wins: int, losses: int, count: int, tail: float) -> float:
    """Seeds disagree with probability s, then favour the first arm with θ: s·(2θ − 1)."""
    if losses == count:
        return -1.0

    def score(difference: float, disagreed: Any, won: Any) -> Any:  # Tango's statistic.
        lost, room = disagreed - won, difference * (1 - difference)
        slope = (2 * count - won + lost) * difference - disagreed
        losing = (np.sqrt(np.abs(slope**2 + 8 * count * lost * room)) - slope) / (4 * count)
        return (won - lost - count * difference) / np.sqrt(count * np.abs(2 * losing + room))

    low, high = -1.0, (wins - losses) / count
    for _ in range(36):  # Bisect for the score test's own lower bound.
        middle = (low + high) / 2
        rejected = score(middle, wins + losses, wins) > -scipy.special.ndtri(tail)
        low, high = (middle, high) if rejected else (low, middle)
    # The outcomes whose score bound is as high are those whose score is as high at this bound.
    rank = partial(score, (low + high) / 2)
    theta = _inner_bound(rank, (wins + losses, wins), np.arange(count + 1), tail)
    return float(np.nanmin(_OUTER_GRID * (2 * theta - 1)))


@lru_cache(maxsize=2**14)
def _unpaired_lower(hits: int, count: int, other_hits: int, other_count: int, tail: float) -> float:
    z = -scipy.special.ndtri(tail)

    def wilson(successes: Values, trials: int, sign: int) -> Values:
        half = z * np.sqrt(successes * (trials - successes) / trials + z**2 / 4)
        return (successes + z**2 / 2 + sign * half) / (trials + z**2) - successes / trials

    def rank(other: Values, own: Values) -> Values:  # Newcombe's bound.
        reach = np.hypot(wilson(own, count, -1), wilson(other, other_count, +1))
        return own / count - other / other_count - reach

    trials = np.full(other_count + 1, count)
    rate = _inner_bound(rank, (other_hits, hits), trials, tail)
    return float(np.nanmin(rate - _OUTER_GRID))


def _inner_bound(
    rank: Callable[[Values, Values], Values],
    observed: tuple[int, int],
    trials: np.ndarray,
    tail: float,
) -> Values:
    """For each outer rate, the lower bound on the inner rate; NaN where none fits the outcome.

    An outcome is an outer binomial count j, then an inner count out of `trials[j]`.
    """
    outer = np.arange(len(trials), dtype=np.float64)[:, None]
    inner = np.arange(trials.max() + 1, dtype=np.float64)
    ranks = np.where(inner <= trials[:, None], rank(outer, inner), -np.inf)
    as_high = ranks >= ranks[observed] - 1e-12
    reachable = as_high.any(axis=1)
    outer, least = outer[reachable], as_high.argmax(axis=1)[reachable, None]
    inner_tail = scipy.special.bdtrc(least - 1, trials[reachable, None], _GRID)
    last = len(trials) - 1
    outer_chance = np.exp(
        scipy.special.xlogy(outer, _OUTER_GRID)
        + scipy.special.xlog1py(last - outer, -_OUTER_GRID)
        - scipy.special.betaln(outer + 1, last - outer + 1)
    ) / (last + 1)
    plausible = outer_chance.T @ inner_tail > tail
    # One step back, to the last rate that is ruled out: the grid can then only widen the interval.
    bound = _GRID[np.maximum(plausible.argmax(axis=1) - 1, 0)]
    return np.where(plausible.any(axis=1), bound, np.nan)
