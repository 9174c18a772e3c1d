"""The interquartile mean, with bounds that from 13 runs on assume nothing about how far runs fall.

With every run clipped to [a, b], twice the mean less (a + b) / 2 is the interquartile mean when a
and b are the quartiles, and any other a gives more. Clipped runs have a known range, so their mean
can be bounded. The true first quartile is unknown, so the lower end is the least over every a.
"""

import math

import numpy as np
from numpy.typing import NDArray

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
)

TRIMMED = 0.25
# Where `a` is tried, as shares of the runs: most densely near the first quartile.
_TRIED = TRIMMED * (1 - np.linspace(0, 1, 16) ** 2)
_BATCH = 10_000  # scores


def runs_needed(level: float) -> int:
    """With fewer, a quarter of all runs could lie anywhere and the sample show none of them."""
    return math.ceil(math.log((1 - level) / 2) / math.log(1 - TRIMMED))


def middle_mean(scores: Values, strata: Strata) -> Values:
    ordered, reached = _ranked(scores, strata)
    kept = np.diff(np.clip(reached, TRIMMED, 1 - TRIMMED), prepend=TRIMMED)
    middle = ordered[..., ordered.shape[-1] // 2, None]  # taken out, so that ties stay exact
    return middle[..., 0] + 2 * (kept * (ordered - middle)).sum(axis=-1)


def middle_mean_band(scores: Values, strata: Strata, level: float, limits: Limits = None) -> Band:
    estimate = middle_mean(scores, strata)
    if strata.seeds < FEWEST_SEEDS:
        return Band(estimate, estimate - np.inf, estimate + np.inf)
    low, negated_high = (
        _lowest(side, strata, limit, bool(limits), level) * unit_of(scores)[..., 0]
        for side, limit in both_sides(scores, limits)
    )
    return Band(estimate, np.minimum(low, estimate), np.maximum(-negated_high, estimate))


def assumes_a_bound(scores: Values, strata: Strata, level: float) -> NDArray[np.bool_]:
    """Whether the runs are too few for an interval that assumes nothing."""
    return strata.independent_draws(winsorised(scores, strata)) < runs_needed(level)


def winsorised(scores: Values, strata: Strata) -> Values:
    low, high = (sign * _quantiles(sign * scores, strata, _TRIED[:1]) for sign in (1, -1))
    return np.clip(scores, low, high)


def _lowest(scores: Values, strata: Strata, limit: Values, known: bool, level: float) -> Values:
    inner = winsorised(scores, strata)
    draws, top = strata.independent_draws(inner), inner.max(axis=-1, keepdims=True)
    floors = _quantiles(scores, strata, _TRIED)
    least, spread = floors[..., -1:], scores.std(axis=-1, ddof=1, keepdims=True)
    far = np.clip(scores.mean(axis=-1, keepdims=True) - UNSEEN_DEVIATIONS * spread, limit, least)
    far = limit if known else far
    enough = draws >= runs_needed(level)
    floors = np.concatenate([floors, np.where(enough[..., None], least, far)], axis=-1)
    # Samples hold few distinct floors, and a small one is quickest with all of them at once.
    distinct = np.diff(floors, append=-np.inf).reshape(-1, floors.shape[-1]).any(axis=0)
    tried = np.moveaxis(floors[..., distinct, None], -2, 0)
    lowest = np.full(scores.shape[:-1], np.inf)
    for floor in np.array_split(tried, min(len(tried), 1 + scores.size // _BATCH)):
        mean = lowest_mean(np.clip(scores, floor, top), strata, floor, draws, level)
        lowest = np.minimum(lowest, (2 * mean - (floor + top)[..., 0] / 2).min(axis=0))
    # One task's few runs can all sit in one narrow hump, so their spread bounds nothing.
    bounded = (len(strata.counts) > 1) & (spread[..., 0] > 1e-6) & (draws >= 2 * FEWEST_SEEDS)
    return np.where(enough | bounded | known, np.maximum(lowest, floors[..., -1]), -np.inf)


def _ranked(scores: Values, strata: Strata) -> tuple[Values, Values]:
    """The scores in ascending order, and the weight up to and including each."""
    order = np.argsort(scores, axis=-1)
    return np.take_along_axis(scores, order, axis=-1), strata.weights[order].cumsum(axis=-1)


def _quantiles(scores: Values, strata: Strata, shares: Values) -> Values:
    ordered, reached = _ranked(scores, strata)
    places = (reached[..., None, :] < shares[:, None] - 1e-9).sum(axis=-1)
    return np.take_along_axis(ordered, places, axis=-1)
