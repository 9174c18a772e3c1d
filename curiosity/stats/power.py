"""Roughly how many seeds would settle a claim, if the present estimate were the truth."""

import math
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
import scipy

from curiosity.stats import order, stratified
from curiosity.stats.estimands import Estimand
from curiosity.stats.interval import Interval, check_level
from curiosity.stats.sequential import FIRST_LOOK, Look, ladder, looks
from curiosity.stats.student import t_quantile
from curiosity.stats.verdicts import Region, Verdict

POWER = 0.8
_MOST_SEEDS = 1_000_000


def seeds_to_settle(
    estimand: Estimand,
    interval: Interval,
    region: Region,
    level: float = 0.95,
    sequential: bool = True,
    power: float = POWER,
) -> int | None:
    """Seeds an arm, as a `max_seeds` if sequential; None if no practical number would do.

    For an interval that has not settled the claim, the answer is more seeds than it has.
    """
    check_level(level)
    unsettled = region.judge(interval) is Verdict.INCONCLUSIVE
    for look in _last_looks(level, sequential):
        if unsettled and look.seeds <= interval.seeds:
            continue
        if look.seeds < _fewest_seeds(estimand, interval, look.level):
            continue
        if _chance_to_settle(interval, region, look) >= power:
            return look.seeds
    return None


def describe_seeds_to_settle(seeds: int | None) -> str:
    if seeds is None:
        return (
            "The estimate is undefined or on the region's edge, so it cannot say how many seeds "
            "would settle it. If the truth is on the edge, no number would."
        )
    return f"About {seeds:,} seeds an arm would settle it, if the estimate holds."


def _last_looks(level: float, sequential: bool) -> Iterator[Look]:
    """The last look of ever larger designs. Earlier looks only add to the chance of settling."""
    if sequential:
        for seeds in takewhile(lambda n: n <= _MOST_SEEDS, ladder()):
            yield looks(FIRST_LOOK, seeds, level)[-1]
    else:
        seeds = 2
        while seeds <= _MOST_SEEDS:
            yield Look(seeds, level)
            seeds += 10 ** max(0, len(str(seeds)) - 2)  # Two significant digits are plenty.


def _fewest_seeds(estimand: Estimand, interval: Interval, level: float) -> int:
    if interval.method == order.METHOD:
        separate = 1 if estimand.paired else estimand.arm_count
        return order.seeds_for_median(1 - (1 - level) / separate)
    return stratified.FEWEST_SEEDS if estimand.kind.across_tasks else 2


def _chance_to_settle(interval: Interval, region: Region, look: Look) -> float:
    truth, error = interval.estimate, interval.spread / math.sqrt(look.seeds)
    if math.isnan(truth):
        return 0.0
    if math.isinf(truth) or not 0 < error < math.inf:
        return 1.0  # Nothing is known of the spread, so only the interval's own minimum applies.
    critical = t_quantile(look.level, look.seeds - 1)
    # One less the noncentral t's distribution function, which is NaN far out in its tail.
    distances = [abs(truth - edge) / error for edge in region.edges]
    clears = [
        1 - np.nan_to_num(scipy.special.nctdtr(look.seeds - 1, d, critical)) for d in distances
    ]
    if region.low < truth < region.high:
        return float(sum(clears) - (len(clears) - 1))
    return float(min(clears))
