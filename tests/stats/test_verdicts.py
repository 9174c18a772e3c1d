import dataclasses
import math

import numpy as np
import pytest
from scipy import special

from benchmarks import calibration, populations
from curiosity.stats import (
    Estimand,
    Interval,
    Region,
    check_seed_count,
    seeds_to_settle,
)
from tests.stats.helpers import interval

MEAN = Estimand("mean")
NOISE = np.array([-1.5, -1, -0.5, 0.5, 1, 1.5])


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
        lambda: check_seed_count("max_seeds", 32.0),
        lambda: check_seed_count("min_seeds", 10**8),
        lambda: interval("mean", NOISE, level=95),
        lambda: interval("mean", NOISE, level=0.05),
        lambda: Estimand("contrast", weights=(1, 0)),
    ],
)
def test_a_meaningless_question_is_refused(make):
    with pytest.raises(ValueError):
        make()


def test_looking_after_every_seed_keeps_the_error_that_plain_peeking_multiplies():
    by_t = {case.name: case for case in calibration.one_arm_cases(populations.normal(0, 1))}[
        "mean by t"
    ]
    assert 0.005 < calibration.miss_rate(by_t, 64, 4000, sequential=True) <= 0.025
    peeking = dataclasses.replace(
        by_t, sides=lambda draws, truth, _: by_t.sides(draws, truth, False)
    )
    assert calibration.miss_rate(peeking, 64, 4000, sequential=True) > 0.1


@pytest.mark.parametrize("kind", ["mean", "median"])
@pytest.mark.parametrize("sequential", [False, True])
@pytest.mark.parametrize("region", [Region.above(0), Region.below(0), Region.within(0, 1.3)])
def test_the_seeds_said_to_settle_a_claim_mostly_do(kind, sequential, region):
    pilot = interval(kind, 0.6 + special.ndtri((np.arange(99) + 0.5) / 99), sequential=sequential)
    estimand = Estimand(kind, sequential=sequential)
    seeds = seeds_to_settle(estimand, dataclasses.replace(pilot, seeds=0), region)
    draws = np.random.default_rng(0).normal(0.6, 1, (150, seeds))
    verdicts = [region.judge(interval(kind, runs, sequential=sequential)) for runs in draws]
    assert 0.65 < np.mean([verdict != "inconclusive" for verdict in verdicts]) < 0.95


def test_no_count_is_promised_for_an_estimate_on_the_edge_or_from_one_run():
    assert seeds_to_settle(MEAN, interval("mean", NOISE), Region.above(0)) is None
    assert seeds_to_settle(Estimand("median"), interval("median", [9]), Region.above(0)) is None


@pytest.mark.parametrize(("sequential", "fewest"), [(False, 6), (True, 8)])
def test_a_median_is_told_the_fewest_seeds_that_give_it_an_interval(sequential, fewest):
    found = interval("median", [9, 9], sequential=sequential)
    assert (
        seeds_to_settle(Estimand("median", sequential=sequential), found, Region.above(0)) == fewest
    )
