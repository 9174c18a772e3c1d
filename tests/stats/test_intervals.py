"""Single-look intervals against scipy and statsmodels, and the rules that guard them."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats as reference
from statsmodels.stats.proportion import proportion_confint

from curiosity import stats
from curiosity.errors import DataError
from curiosity.stats import Region, Sample, Verdict
from tests.stats.helpers import ends, interval

A, B, C = np.random.default_rng(0).normal([[12], [10], [11]], [[1], [2], [1]], (3, 14))
OPEN = (-math.inf, math.inf)


@pytest.mark.parametrize("seeds", [6, 7, 9, 14])
def test_the_median_s_interval_matches_scipy(seeds):
    expected = reference.quantile_test(A[:seeds]).confidence_interval()
    assert ends("median", A[:seeds]) == tuple(expected)


@pytest.mark.parametrize(
    ("kind", "hits"), [("rate", 0), *itertools.product(["rate", "mean"], [1, 7, 12])]
)
def test_values_of_0_and_1_get_clopper_pearson(kind, hits):
    expected = proportion_confint(hits, 12, method="beta")
    assert ends(kind, np.arange(12) < hits) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "bad"),
    [("median", math.nan), ("mean", math.inf), ("geometric_mean", 0), ("rate", 0.5)],
)
def test_an_unusable_value_is_an_error_that_names_the_arm_metric_and_seed(kind, bad):
    with pytest.raises(DataError, match="arm 'ICM', metric 'score', seed 8 "):
        interval(kind, Sample([1, bad, 1], "ICM", "score", seeds=[7, 8, 9]))


def test_a_median_may_be_infinite():
    never = interval("median", [5, math.inf, math.inf, math.inf, math.inf, math.inf])
    assert (never.estimate, never.low, never.high) == (math.inf, 5, math.inf)
    assert Region.above(9).judge(interval("median", [math.inf] * 6)) is Verdict.SUPPORTED


def test_a_negative_denominator_or_bound_points_to_the_difference():
    with pytest.raises(DataError, match=r"'B'.*\.difference"):
        interval("ratio", -A, -B)
    with pytest.raises(ValueError, match=r"\.difference"):
        stats.Estimand("ratio").check_region(Region.within(0, 2))


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("bottom", [[1, -2, 3, 0.5], [-1, 2, -3, 0.5], [0, 0, 0, 0]])
def test_a_denominator_that_may_be_0_leaves_the_bounds_open(bottom, paired):
    ratio = interval("ratio", A[:4], bottom, paired=paired)
    assert (ratio.low, ratio.high) == OPEN and "holds 0" in ratio.notes[0]


@pytest.mark.parametrize(
    ("kind", "arms", "value"),
    [
        ("median", [[0.3, 0.1 + 0.2] * 7], 0.3),
        ("median", [[0.1 + 0.2] * 14], 0.3),
        ("median_difference", [A + 0.1, A], 0.1),
        ("median_difference", [A.astype("f4") + np.float32(0.1), A.astype("f4")], 0.1),
        ("median_ratio", [1.1 * A, A], 1.1),
        ("median_ratio", [[3.0] * 14, [2.0] * 14], 1.5),
    ],
)
def test_rounding_error_is_no_effect(kind, arms, value):
    found = interval(kind, *arms, paired=True)
    assert (found.low, found.high) == pytest.approx((value, value), rel=1e-4)
    assert Region.above(value).judge(found) is not Verdict.SUPPORTED
    assert Region.below(value).judge(found) is not Verdict.SUPPORTED


def test_a_small_real_spread_is_not_taken_for_rounding():
    assert np.subtract(ends("mean", 1e9 + A), 1e9 + 100) == pytest.approx(ends("mean", A - 100))
    assert np.multiply(ends("mean", 1e-200 * A), 1e200) == pytest.approx(ends("mean", A))
    diverged = interval("median_difference", [*(A + 1), 1e30], [*A, 0], paired=True)
    assert Region.above(0.9).judge(diverged) is Verdict.SUPPORTED


@pytest.mark.parametrize(
    ("kind", "arms", "needed"),
    [
        ("mean", [[9.0]], 2),
        ("geometric_mean", [[9.0]], 2),
        ("difference", [[9.0], A], 2),
        ("ratio", [[9.0], [2.0]], 2),
        ("median", [A[:5]], 6),
        ("interquartile_mean", [A[:2]], 13),
        ("probability_of_improvement", [A[:2], B], 5),
        ("median_difference", [A[:4], B], 5),
        ("median_ratio", [A[:4], B], 5),
    ],
)
def test_too_few_seeds_leave_the_bounds_open_and_say_how_many_are_needed(kind, arms, needed):
    found = interval(kind, *arms)
    assert (found.low, found.high) == OPEN and f"at least {needed} " in found.notes[0]


@pytest.mark.parametrize("kind", ["difference", "median_difference"])
def test_outlying_seeds_are_named_and_counted(kind):
    notes = interval(kind, [10, 11, 12, 11, 10, -40], [1, 2, 3, 4, 5, 6]).notes
    assert "Outlying in A, 1 of 6 runs: seed 5 (-40)." in notes
    assert not any("Outlying" in note for note in interval(kind, A, B).notes)


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((1316.73, 1032.62, 1600.84), "1317 [1033, 1601]"),
        ((0.98904, 0.98871, 0.98937), "0.98904 [0.98871, 0.98937]"),
        ((math.nan, *OPEN), "undefined [-inf, inf]"),
    ],
)
def test_an_interval_is_written_with_enough_digits_to_tell_its_ends_apart(numbers, text):
    assert str(stats.Interval(*numbers, level=0.95, method="t", seeds=6)) == text


@pytest.mark.parametrize(
    ("numbers", "edges", "text"),
    [
        ((1.0525, 1.0035, 1.1056), [1], "1.052 [1.004, 1.106]"),
        ((1.04, 1.01, 1.0752), [0.925, 1.075], "1.04 [1.01, 1.0752]"),
        ((0.9, 0.7, 1.0748), [1.074], "0.9 [0.7, 1.075]"),
        ((0.5123, 0.1 + 0.2, np.inf), [0.3], "0.512 [0.3, inf]"),
    ],
)
def test_an_end_is_never_written_on_the_wrong_side_of_an_edge(numbers, edges, text):
    assert stats.Interval(*numbers, level=0.95, method="t", seeds=6).beside(edges) == text
