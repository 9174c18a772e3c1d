from itertools import combinations

import numpy as np
import pytest

from benchmarks import false_alarms
from curiosity.stats.alarms import chance_outside, detectable_outside, find_movement


@pytest.mark.parametrize(("baseline", "fresh"), [(2, 3), (5, 4), (3, 7)])
def test_the_chance_of_runs_outside_the_range_is_that_of_counting_every_order(baseline, fresh):
    total = baseline + fresh
    counts = np.array([min(c) + total - 1 - max(c) for c in combinations(range(total), baseline)])
    for outside in range(fresh + 1):
        assert chance_outside(outside, baseline, fresh) == pytest.approx((counts >= outside).mean())


def test_a_tie_with_an_end_is_inside_and_too_few_seeds_are_known_to_be():
    assert find_movement(np.array([0, 0.5, 1]), np.array([0, 1, 1 + 2e-16, 2]), 1).outside == 1
    assert detectable_outside(4, 4, 20) is None


def test_a_collapse_and_a_wider_spread_are_caught():
    rates = false_alarms.breakage_rates(32, 32, 20, nights=200)
    assert rates["half collapse"] >= 0.8
    assert rates["spread × 10"] >= 0.95
