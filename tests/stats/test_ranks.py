import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu, permutation_test, rankdata

from benchmarks import false_alarms
from curiosity.errors import DataError
from curiosity.stats import check_rank_design, detectable_shift, find_shift
from tests.stats.helpers import quick

TIED = st.lists(st.sampled_from([0, 1, 2, math.inf]), min_size=2, max_size=5)


def test_without_ties_the_p_value_is_scipy_s():
    generator = np.random.default_rng(0)
    baseline, fresh = generator.normal(size=32), generator.normal(1, size=12)
    expected = mannwhitneyu(baseline, fresh, method="exact").pvalue
    assert find_shift(baseline, fresh, 1).p_value == pytest.approx(expected)


@quick
@given(TIED, TIED)
def test_with_ties_the_p_value_is_that_of_all_permutations(baseline, fresh):
    ranks = np.split(rankdata(baseline + fresh), [len(baseline)])
    expected = permutation_test(ranks, lambda a, _, axis: a.sum(axis), vectorized=True).pvalue
    assert find_shift(baseline, fresh, 1).p_value == pytest.approx(expected)


def test_a_shift_is_sized_and_alarms_only_at_its_share_of_alpha():
    baseline = np.arange(8.0)
    shift = find_shift(baseline, baseline - 20, comparisons=20)
    assert (shift.alarm, shift.size, shift.standardised) == (True, -20, -20 / baseline.std(ddof=1))
    assert not find_shift(baseline, baseline - 20, comparisons=100).alarm


def test_nan_is_no_rank():
    with pytest.raises(DataError, match="NaN"):
        find_shift([1, 2], [math.nan, 3], 1)


def test_a_design_that_cannot_fire_is_refused():
    with pytest.raises(ValueError, match="at least 8 baseline and 8 fresh"):
        check_rank_design(6, 6, comparisons=20)
    check_rank_design(12, 12, comparisons=100)


def test_the_detectable_shift_is_caught_four_nights_in_five():
    assert detectable_shift(12, 12, 20) == pytest.approx(2.1, abs=0.06)
    assert false_alarms.catch_rate(12, 12, 20, nights=1000) == pytest.approx(0.8, abs=0.04)


def test_unchanged_code_rarely_alarms():
    by_rank, by_welch = false_alarms.false_alarm_rates(32, 6, false_alarms.SHAPES, nights=400)
    assert by_rank <= 0.02 < by_welch
