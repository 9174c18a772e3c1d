"""Bounds on a mean over fixed tasks that allow for one run which the sample missed.

Scores lie along an array's last axis, task by task. Any axes before it are separate samples,
such as the steps of a curve.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from curiosity.stats.sample import Values

FEWEST_SEEDS = 3
"""For each task. Two say too little about its spread."""
UNSEEN_DEVIATIONS = 12
_MOST_FLIPS = 10_000  # Past this, t alone is enough.

type Limits = tuple[float, float] | None
"""The values that a run can take, if they are known."""


class Band(NamedTuple):
    """An estimate and its interval's ends, for each sample."""

    estimate: Values
    low: Values
    high: Values


@dataclass(frozen=True, eq=False)
class Strata:
    """How many runs each task has. `paired` says that the tasks share their seeds."""

    counts: NDArray[np.intp]
    paired: bool = False

    @classmethod
    def of(cls, tasks: Sequence[Values], paired: bool = False) -> Strata:
        return cls(np.array([task.shape[-1] for task in tasks]), paired)

    @cached_property
    def weights(self) -> Values:
        """Of each run, so that every task weighs the same."""
        return np.repeat(1 / (self.counts * len(self.counts)), self.counts)

    @property
    def seeds(self) -> int:
        return int(self.counts.min())

    @property
    def draws(self) -> int:
        """The number of runs, if every task had as few as the one with fewest."""
        return self.seeds * len(self.counts)

    def task_means(self, scores: Values) -> Values:
        return np.add.reduceat(scores, self.counts.cumsum() - self.counts, axis=-1) / self.counts

    def task_variances(self, scores: Values) -> Values:
        deviations = scores - np.repeat(self.task_means(scores), self.counts, axis=-1)
        return self.task_means(deviations**2) * self.counts / (self.counts - 1)

    def error(self, scores: Values) -> tuple[Values, Values]:
        """The standard error of the mean over tasks, and its degrees of freedom."""
        if self.paired:
            by_seed = scores.reshape(*scores.shape[:-1], -1, self.seeds).mean(axis=-2)
            return Strata(self.counts[:1]).error(by_seed)
        parts = self.task_variances(scores) / self.counts
        total = parts.sum(axis=-1, keepdims=True)
        shares = np.divide(parts, total, out=np.ones_like(parts), where=total > 0)
        freedom = 1 / (shares**2 / (self.counts - 1)).sum(axis=-1)
        return np.sqrt(total[..., 0]) / len(self.counts), np.maximum(freedom, 1)

    def independent_draws(self, scores: Values) -> Values:
        """`draws`, less what tasks lose by sharing their luck (Kish's design effect)."""
        if not self.paired:
            return np.full(scores.shape[:-1], float(self.draws))
        shared, alone = self.error(scores)[0], Strata(self.counts).error(scores)[0]
        effect = np.divide(shared, alone, out=np.full(np.shape(alone), np.inf), where=alone > 0)
        return self.draws / np.clip(effect**2, 1, len(self.counts))


def unseen_share(draws: Values | float, level: float) -> Values:
    """The largest share of runs that so many draws could all miss, at this two-sided level."""
    return -np.expm1(np.log((1 - level) / 2) / draws)


def lowest_mean(
    scores: Values, strata: Strata, floor: Values | float, draws: Values | float, level: float
) -> Values:
    """A lower bound on the mean over tasks, if a run can fall to its task's `floor`.

    Two errors add up: t's, and the pull of one unseen run in the task where it hurts most, whose
    weight is Beta(1, draws) as in Gaffke's bound. Their distances from their centres to their
    quantiles are added as squares, as those of independent errors are.
    """
    means = strata.task_means(scores)
    error, freedom = strata.error(scores)
    fall = ((means - floor) * strata.seeds / strata.counts).max(axis=-1)
    usual = 1 / (draws + 1)
    noise = -scipy.special.stdtrit(freedom, (1 - level) / 2) * error
    reach = fall * usual + np.hypot(noise, fall * (unseen_share(draws, level) - usual))
    mean, bottom = means.mean(axis=-1), np.broadcast_to(floor, means.shape).mean(axis=-1)
    as_a_rate = _lowest_rate(mean, error, bottom, scores.max(axis=-1), level)
    return np.maximum(np.minimum(mean - reach, as_a_rate), bottom)


def _lowest_rate(mean: Values, error: Values, bottom: Values, top: Values, level: float) -> Values:
    """Clopper and Pearson's bound for the coin with this mean and error (Korn and Graubard).

    It is the lower of the two only where a few runs have fallen far, and t is too symmetric.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = (mean - bottom) / (top - bottom)
        flips = np.minimum((mean - bottom) * (top - mean) / error**2, _MOST_FLIPS)
        lowest = scipy.special.betaincinv(rate * flips, (1 - rate) * flips + 1, (1 - level) / 2)
    return np.where(
        (error > 0) & (flips < _MOST_FLIPS), np.fmin(bottom + (top - bottom) * lowest, mean), mean
    )


def unit_of(scores: Values) -> Values:
    """What to divide each sample by, so that its squares neither vanish nor overflow."""
    return np.exp2(np.frexp(np.abs(scores).max(axis=-1, keepdims=True))[1])


def both_sides(scores: Values, limits: Limits) -> list[tuple[Values, Values]]:
    """The scores in `unit_of`, and then negated, each with the lowest value that a run can take.

    An upper bound is a lower bound on the negated scores. Without limits, a run can take any
    value, except that none is negative if none in the sample is.
    """
    natural = np.where(scores.min(axis=-1, keepdims=True) >= 0, 0.0, -np.inf), np.inf
    (low, high), unit = limits or natural, unit_of(scores)
    return [(scores / unit, low / unit), (-scores / unit, -high / unit)]
