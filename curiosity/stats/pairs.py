"""Two independent arms, compared over all pairs of their runs.

The Mann–Whitney test is exact when the arms have one shape, and Brunner and Munzel's allows for
different shapes but needs more seeds. Each interval here is the wider of the two.
"""

import functools
import itertools
import math
from functools import lru_cache

import numpy as np
import scipy

from curiosity.stats.interval import Interval, too_few_seeds
from curiosity.stats.ranks import pair_count_distribution
from curiosity.stats.sample import Values, normal_deviation
from curiosity.stats.student import MeanAndError, independent_sum, mean_of

_METHOD = "Mann–Whitney and Brunner–Munzel"
_FEWEST_SEEDS = 5  # With four, real runs of different shapes err 6% of the time.
_MOST_EXACT_RUNS = 60  # Past this the normal approximation stands in. It errs on the wide side.
_MOST_LISTED_PAIRS = 1_000_000


class _Pairs:
    """Every run of one arm less every run of another. The values are finite."""

    def __init__(self, first: Values, second: Values) -> None:
        self.first, self.second = np.sort(first), np.sort(second)
        self.count = len(first) * len(second)
        self._rounding = 1e-14 * max(np.abs(first).max(), np.abs(second).max())
        self._listed = None
        if self.count <= _MOST_LISTED_PAIRS:
            self._listed = np.sort(np.subtract.outer(first, second), axis=None)

    @functools.cached_property
    def _distinct(self) -> tuple[Values, Values]:
        values, counts = np.unique(self.first, return_counts=True)
        return values, counts.astype(float)

    def ranked(self, rank: int) -> float:
        """The difference with `rank` others before it. Among millions, a near neighbour will do."""
        if self._listed is not None:
            return float(self._listed[rank])
        (ours, counts), theirs = self._distinct, self.second
        lowest, highest = ours[0] - theirs[-1], ours[-1] - theirs[0]
        slack = 4 * self._rounding or 1.0
        precision = slack + 1e-6 * max(map(normal_deviation, (self.first, self.second)))

        def excess(shift: float) -> float:
            return self.count - float(counts @ theirs.searchsorted(ours - shift)) - rank - 0.5

        near = scipy.optimize.brentq(
            excess, lowest - slack, highest + slack, xtol=precision, maxiter=500
        )
        places = theirs.searchsorted(ours - near)
        around = np.concatenate([ours - theirs.take(places + k, mode="clip") for k in (-1, 0)])
        return float(around[np.abs(around - near).argmin()])

    def lower_end(self, level: float) -> float:
        depth = mann_whitney_depth(len(self.first), len(self.second), level)
        while True:
            end = self.ranked(depth - 1)
            # The share of pairs under a shift just short of this end.
            under = _share_above(self.second, self.first - end + self._rounding, ties=0)
            allowed = math.ceil(self.count * (0.5 - under.half_width(level)))
            if depth <= max(1, allowed) or under.value * self.count < allowed - 0.5:
                return end
            # The error changes with the shift, by enough to matter where the pairs are few.
            depth = max(1, allowed if self._listed is None else (depth + allowed) // 2)


def median_of_pairs(first: Values, second: Values, level: float) -> Interval:
    """The median of first − second (Hodges and Lehmann). Two infinite values are a tie."""
    both = np.concatenate((first, second))
    finite = both[np.isfinite(both)]
    centre, span = (float(finite.mean()), float(np.ptp(finite)) or 1.0) if finite.size else (0, 1)
    span = max(span, abs(centre))
    first, second = (np.clip(arm, centre - 4 * span, centre + 4 * span) for arm in (first, second))

    def restored(difference: float) -> float:
        return difference * math.inf if abs(difference) > 2 * span else difference

    pairs, seeds = _Pairs(first, second), min(len(first), len(second))
    middle = {(pairs.count - 1) // 2, pairs.count // 2}
    estimate = sum(restored(pairs.ranked(rank)) for rank in middle) / len(middle)
    spread = _spread(first, second) * math.sqrt(seeds)
    if not _has_enough(first, second, level):
        return too_few_seeds(estimate, level, _METHOD, seeds, seeds_for_ranks(level), spread)
    low, high = restored(pairs.lower_end(level)), -restored(_Pairs(second, first).lower_end(level))
    return Interval(estimate, low, high + 0.0, level, _METHOD, seeds, (), spread)


def chance_of_winning(first: Values, second: Values, level: float) -> Interval:
    """The share of pairs that the first arm wins, with ties as half."""
    share, seeds = _share_above(np.sort(first), np.sort(second), 0.5), min(len(first), len(second))
    null_variance = _null_variance(len(first), len(second))
    spread = math.sqrt(max(share.error**2, null_variance) * seeds)
    if not _has_enough(first, second, level):
        return too_few_seeds(share.value, level, _METHOD, seeds, seeds_for_ranks(level), spread)
    # The multiplier at which a score test of one half is the exact Mann–Whitney test.
    depth = mann_whitney_depth(len(first), len(second), level)
    z = (0.5 - (depth - 0.5) / (len(first) * len(second))) / math.sqrt(null_variance)

    def lower_end(won: float) -> float:
        def excess(chance: float) -> float:
            # Away from one half the shapes differ, so move to the most that any shapes allow.
            unlike = abs(2 * chance - 1)
            per_flip = (1 - unlike) * 4 * null_variance + unlike / seeds
            return won - chance - z * math.sqrt(chance * (1 - chance) * per_flip)

        by_score = scipy.optimize.brentq(excess, 0, min(won, 1 - 1e-12)) if won else 0.0
        return max(0.0, min(by_score, won - share.half_width(level)))

    low, high = lower_end(share.value), 1 - lower_end(1 - share.value)
    return Interval(share.value, low, high, level, _METHOD, seeds, (), spread)


def seeds_for_ranks(level: float) -> int:
    return next(n for n in itertools.count(_FEWEST_SEEDS) if mann_whitney_depth(n, n, level))


@lru_cache(maxsize=1024)
def mann_whitney_depth(first: int, second: int, level: float) -> int:
    """One more than the most pairs that may be out of order when the test rejects."""
    tail = (1 - level) / 2
    if first + second <= _MOST_EXACT_RUNS:
        return int((np.cumsum(pair_count_distribution(first, second)) <= tail).sum())
    share = 0.5 + scipy.special.ndtri(tail) * math.sqrt(_null_variance(first, second))
    return max(0, math.floor(first * second * share + 0.5))


def _has_enough(first: Values, second: Values, level: float) -> bool:
    sizes = len(first), len(second)
    return min(sizes) >= _FEWEST_SEEDS and mann_whitney_depth(*sizes, level) > 0


def _null_variance(first: int, second: int) -> float:
    return (first + second + 1) / (12 * first * second)


def _share_above(first: Values, second: Values, ties: float) -> MeanAndError:
    """The share of pairs in which the first is higher, with Brunner and Munzel's error."""

    def beaten(runs: Values, others: Values, ties: float) -> Values:
        below, level = (others.searchsorted(runs, side) for side in ("left", "right"))
        return (below + ties * (level - below)) / len(others)

    wins, losses = beaten(first, second, ties), beaten(second, first, 1 - ties)
    if min(len(first), len(second)) < 2:
        return MeanAndError(float(wins.mean()), 0.0, 1)
    spreads = independent_sum([mean_of(wins), mean_of(losses)], (1, 1))
    return spreads._replace(value=float(wins.mean()))


def _spread(first: Values, second: Values) -> float:
    """The estimate's standard error on normal runs, from quartiles, which ignore outliers."""
    deviations = [normal_deviation(np.sort(arm)) / math.sqrt(len(arm)) for arm in (first, second)]
    return math.sqrt(math.pi / 3) * math.hypot(*deviations)
