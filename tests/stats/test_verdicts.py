import math

import numpy as np
import pytest

from benchmarks import calibration, populations
from curiosity.stats import (
    Estimand,
    Evidence,
    Interval,
    Region,
    Sample,
    looks,
    overall_verdict,
    seeds_to_settle,
)
from tests.stats.helpers import interval

MEAN = Estimand("mean")
NOISE = np.array([-1.5, -1, -0.5, 0.5, 1, 1.5])  # Its mean's 95% interval is ±1.24.


@pytest.mark.parametrize(
    ("region", "low", "high", "verdict"),
    [
        (Region.above(1), 1.1, math.inf, "supported"),
        (Region.above(1), 1, 2, "inconclusive"),
        (Region.above(1), 0, 1, "refuted"),
        (Region.below(1), 0, 0.9, "supported"),
        (Region.below(1), -math.inf, math.inf, "inconclusive"),
        (Region.below(1), math.nan, math.nan, "inconclusive"),
        (Region.within(-1, 1), -1, 1, "supported"),
        (Region.within(-1, 1), -5, 5, "inconclusive"),  # No difference found is not "equal".
        (Region.within(-1, 1), 1.5, 2, "refuted"),
    ],
)
def test_verdicts(region, low, high, verdict):
    assert region.judge(Interval(low, low, high, 0.95, "t", 6)) == verdict


@pytest.mark.parametrize(
    "make",
    [
        lambda: Region.above(math.nan),
        lambda: Region.below("1"),
        lambda: Region.within(2, 1),
        lambda: looks(8, 6),
        lambda: looks(6, 32.0),
        lambda: looks(6, 32, level=95),
        lambda: looks(6, 32, level=0.05),
        lambda: Estimand("contrast", weights=(1, 0)),
    ],
)
def test_a_meaningless_question_is_refused(make):
    with pytest.raises(ValueError):
        make()


def test_the_looks_follow_the_ladder():
    assert [look.seeds for look in looks(6, 96)] == [6, 8, 12, 16, 24, 32, 48, 64, 96]
    assert [look.seeds for look in looks(10, 20)] == [10, 12, 16, 20]
    assert looks(24, 96)[0].level == pytest.approx(1 - 0.05 / 4)


def test_looking_many_times_keeps_the_error_that_plain_peeking_triples():
    case = next(calibration.one_arm_cases(populations.normal(0, 1)))
    design = looks(6, 32)
    assert max(calibration.miss_rates(case, design, trials=1500)) <= 0.025
    peeking = [look._replace(level=0.95) for look in design]
    assert min(calibration.miss_rates(case, peeking, trials=500)) > 0.05


@pytest.mark.parametrize(
    ("means", "verdict"),
    [
        ([1.3, 1.3, 1.3, 1.3], "supported"),
        ([1.3, 1.3, 1.3, 0.5], "inconclusive"),
        ([-1.3], "refuted"),
        ([1.3, 1.3, 1.3, -1.3], "inconclusive"),
        ([1.3, 1.3, 1.3, -2.0], "refuted"),
        ([], "inconclusive"),
    ],
)
def test_one_cell_refutes_a_group_only_at_a_level_that_allows_for_the_rest(means, verdict):
    cells = [Evidence(MEAN, [Sample(mean + NOISE)], 0.95, Region.above(0)) for mean in means]
    assert overall_verdict(cells) == verdict


@pytest.mark.parametrize("region", [Region.above(0), Region.below(0), Region.within(0, 1.1)])
def test_the_seeds_said_to_settle_a_claim_mostly_do(region):
    seeds = seeds_to_settle(MEAN, interval("mean", 0.5 + NOISE), region, sequential=False)
    draws = np.random.default_rng(0).normal(0.5, NOISE.std(ddof=1), (500, seeds))
    settled = np.mean([region.judge(interval("mean", runs)) != "inconclusive" for runs in draws])
    assert 0.75 < settled < 0.88


def test_no_count_is_promised_for_an_estimate_on_the_edge():
    assert seeds_to_settle(MEAN, interval("mean", NOISE), Region.above(0)) is None


def test_a_median_is_told_the_fewest_seeds_that_give_it_an_interval():
    assert seeds_to_settle(Estimand("median"), interval("median", [9, 9]), Region.above(0)) == 6
