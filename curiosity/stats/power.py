"""Roughly how many seeds would settle a claim, if the present estimate were the truth."""

import math
from collections.abc import Iterator

import scipy

from curiosity.stats.estimands import Estimand
from curiosity.stats.interval import Interval, check_level
from curiosity.stats.means import unseen_tail
from curiosity.stats.ranks import POWER
from curiosity.stats.sequential import FIRST_LOOK, MOST_SEEDS
from curiosity.stats.student import t_quantile
from curiosity.stats.verdicts import Region, Verdict


def seeds_to_settle(
    estimand: Estimand, interval: Interval, region: Region, power: float = POWER
) -> int | None:
    """Seeds an arm; None if no practical number would do, or if one run is all there is to go by.

    For an interval that has not settled the claim, the answer is more seeds than it has.
    """
    check_level(interval.level)
    if interval.seeds == 1 or math.isnan(interval.estimate):
        return None
    fewest = estimand.kind.fewest_seeds(estimand, interval.level)
    fewest = max(fewest, interval.fewest, FIRST_LOOK * estimand.sequential)
    if region.judge(interval) is Verdict.INCONCLUSIVE:
        fewest = max(fewest, interval.seeds + 1)
    for seeds in _round_numbers():
        if seeds >= fewest and _chance_to_settle(estimand, interval, region, seeds) >= power:
            return seeds
    return None


def _round_numbers() -> Iterator[int]:
    seeds = 2
    while seeds <= MOST_SEEDS:
        yield seeds
        seeds += 10 ** max(0, len(str(seeds)) - 2)  # Two significant digits are plenty.


def _chance_to_settle(estimand: Estimand, interval: Interval, region: Region, seeds: int) -> float:
    """At the last look. Earlier looks only add to the chance."""
    truth, error = interval.estimate, interval.spread / math.sqrt(seeds)
    if truth in region.edges:
        return 0.0
    if math.isinf(truth) or not error < math.inf:
        return 1.0  # Nothing is known of the spread, so only the interval's own minimum applies.
    level, tail = interval.level, unseen_tail(interval.level, estimand.sequential, seeds)
    by_t = error * t_quantile(estimand.sampling.nominal(level, seeds), seeds - 1)
    clears = []
    for edge in region.edges:
        pull = interval.reach[edge > truth] * (1 - tail ** (1 / seeds))
        margin = max(by_t, math.hypot(pull, error * float(scipy.special.ndtri(tail))))
        if margin == math.inf:
            return 0.0
        # The margin rests on the sample's deviation, which varies too.
        noise = math.hypot(error, margin / math.sqrt(2 * seeds)) if error else 1e-300
        clears.append(float(scipy.special.ndtr((abs(truth - edge) - margin) / noise)))
    return sum(clears) - (len(clears) - 1) if region.low < truth < region.high else min(clears)
