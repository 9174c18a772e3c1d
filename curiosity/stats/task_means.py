"""The mean, median, optimality gap and performance profile over tasks that share a scale."""

import numpy as np
import scipy

from curiosity.stats.sample import Values
from curiosity.stats.strata import (
    FEWEST_SEEDS,
    UNSEEN_DEVIATIONS,
    Band,
    Limits,
    Strata,
    both_sides,
    lowest_mean,
    unit_of,
    unseen_share,
)

_HALVINGS = 30


def mean_over_tasks(scores: Values, strata: Strata, level: float, limits: Limits = None) -> Band:
    estimate = strata.task_means(scores).mean(axis=-1)
    if strata.seeds < FEWEST_SEEDS:
        return _open(estimate)
    low, high = (
        lowest_mean(side, strata, _floors(side, strata, limit), strata.draws, level)
        for side, limit in both_sides(scores, limits)
    )
    return _in_units_of(scores, limits, estimate, low, high)


def median_over_tasks(scores: Values, strata: Strata, level: float, limits: Limits = None) -> Band:
    """The median of the tasks' means."""
    if len(strata.counts) <= 2:
        return mean_over_tasks(scores, strata, level, limits)
    estimate = np.median(strata.task_means(scores), axis=-1)
    if strata.seeds < FEWEST_SEEDS:
        return _open(estimate)
    low, high = (
        _lowest_median(side, strata, limit, level) for side, limit in both_sides(scores, limits)
    )
    return _in_units_of(scores, limits, estimate, low, high)


def optimality_gap(
    scores: Values, strata: Strata, level: float, limits: Limits = None, target: float = 1.0
) -> Band:
    """How far a run falls short of the target on average. Scores above it earn nothing."""
    gaps = np.maximum(target - scores, 0)
    estimate = strata.task_means(gaps).mean(axis=-1)
    if strata.seeds < FEWEST_SEEDS:
        return _open(estimate)
    unit = unit_of(np.maximum(gaps, abs(target)))
    gaps, capped = gaps / unit, np.minimum(scores, target) / unit
    limit = both_sides(scores, limits)[0][1] * unit_of(scores) / unit
    far = _floors(capped, strata, limit)
    low = lowest_mean(gaps, strata, 0.0, strata.draws, level)
    high = -lowest_mean(-gaps, strata, np.minimum(far - target / unit, 0), strata.draws, level)
    return Band(estimate, low * unit[..., 0], np.where(high > 0, high * unit[..., 0], np.inf))


def share_above(scores: Values, strata: Strata, level: float, threshold: Values | float) -> Band:
    """The share of runs that score more than the threshold: a point of a performance profile."""
    above = (scores > threshold).astype(float)
    estimate = strata.task_means(above).mean(axis=-1)
    if strata.seeds < FEWEST_SEEDS:
        return _open(estimate)
    low, rest = (lowest_mean(side, strata, 0.0, strata.draws, level) for side in (above, 1 - above))
    return Band(estimate, low, 1 - rest)


def _open(estimate: Values) -> Band:
    return Band(estimate, estimate - np.inf, estimate + np.inf)


def _in_units_of(
    scores: Values, limits: Limits, estimate: Values, low: Values, negated_high: Values
) -> Band:
    unit = unit_of(scores)[..., 0]
    # Where all runs are equal, nothing says how far another could lie.
    slack = np.where(bool(limits) | (np.ptp(scores, axis=-1) > 1e-6 * unit), 0, np.inf)
    low, high = np.minimum(low * unit, estimate), np.maximum(-negated_high * unit, estimate)
    return Band(estimate, low - slack, high + slack)


def _floors(scores: Values, strata: Strata, limit: Values) -> Values:
    """How low an unseen run of each task may lie: at the limit, if there is one.

    Runs that collapse do so to about 0, however steady the others are.
    """
    deviation = np.sqrt(strata.task_variances(scores).mean(axis=-1, keepdims=True))
    far = strata.task_means(scores) - UNSEEN_DEVIATIONS * deviation
    return np.where(np.isfinite(limit), limit, np.minimum(far, scores.min(-1, keepdims=True)))


def _lowest_median(scores: Values, strata: Strata, limit: Values, level: float) -> Values:
    """The lowest bound: for noise, for an unseen run in any one task, or for rarer ones in half."""
    means, floors = strata.task_means(scores), _floors(scores, strata, limit)
    errors = np.sqrt(strata.task_variances(scores) / strata.counts)
    tail, freedom, tasks = (1 - level) / 2, strata.counts.astype(float) - 1, len(strata.counts)
    ranks = {(tasks + 1) // 2, tasks // 2 + 1}
    lowest = np.stack([_lowest_at_rank(means, errors, freedom, r, tail) for r in ranks]).mean(0)
    rare = unseen_share(strata.counts.astype(float) * min(ranks), level)
    lowest = np.minimum(lowest, np.median(means - rare * (means - floors), axis=-1))
    by_t = means + scipy.special.stdtrit(freedom, tail) * errors
    runs = np.split(scores, strata.counts.cumsum()[:-1], axis=-1)
    for task, own in enumerate(runs):
        ends = by_t.copy()
        floor = floors[..., task, None]
        ends[..., task] = lowest_mean(own, Strata.of([own]), floor, own.shape[-1], level)
        lowest = np.minimum(lowest, np.median(ends, axis=-1))
    return np.maximum(lowest, np.median(floors, axis=-1))


def _lowest_at_rank(
    means: Values, errors: Values, freedom: Values, rank: int, tail: float
) -> Values:
    """A lower bound on the rank-th smallest true mean, by a partial conjunction test.

    It is at most m only if that many tasks' means are, so Fisher's method combines the largest
    `rank` of the p-values of their t tests (Benjamini and Heller).
    """
    critical = scipy.special.gammainccinv(rank, tail)
    reach = -scipy.special.stdtrit(freedom, np.exp(-critical / rank))
    low, high = (means - reach * errors).min(axis=-1), means.max(axis=-1)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        p_values = scipy.special.stdtr(freedom, (middle[..., None] - means) / (errors + 1e-12))
        evidence = -np.log(np.sort(p_values)[..., -rank:] + 1e-300).sum(axis=-1)
        low, high = np.where(evidence > critical, [middle, high], [low, middle])
    return low
