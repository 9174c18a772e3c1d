from itertools import combinations

import numpy as np
import pytest

from curiosity.stats.outsiders import chance_outside, place


@pytest.mark.parametrize(("theirs", "ours"), [(1, 8), (3, 6), (4, 2), (2, 1)])
def test_the_chance_of_runs_outside_is_that_of_every_order(theirs, ours):
    ranks = range(theirs + ours)
    counts = [
        sum(not min(kept) <= rank <= max(kept) for rank in ranks)
        for kept in combinations(ranks, ours)
    ]
    for at_least in range(theirs + 1):
        expected = np.mean(np.array(counts) >= at_least)
        assert chance_outside(at_least, theirs, ours) == pytest.approx(expected)


def test_each_run_is_placed_and_a_tie_is_not_outside():
    found = place([0.5, 2.5, 4], [4, 3, 2, 1])
    assert (found.beaten, found.outside) == ([0, 2, 3], 1)


def test_three_runs_below_twenty_differ_and_one_cannot():
    ours = np.arange(20.0)
    assert place([-3, -2, -1], ours).p_value == pytest.approx(2 / 1771)
    assert place([-100], ours).p_value == pytest.approx(2 / 21)


def test_outcomes_of_0_and_1_get_an_exact_test():
    assert place([0], [1] * 30).p_value == pytest.approx(1 / 31)
