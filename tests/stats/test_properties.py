import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from curiosity.stats import Interval, Region, Verdict, looks
from tests.stats.helpers import ends, interval, quick

SCORES = st.integers(1, 10**6).map(lambda n: n / 7)
ONE_ARM = st.sampled_from(["mean", "geometric_mean", "median", "interquartile_mean"])
TWO_ARMS = st.sampled_from(["difference", "ratio", "probability_of_improvement"])


def two_arms(values):
    return st.lists(st.tuples(values, values), min_size=1, max_size=20).map(np.transpose)


ARMS = two_arms(SCORES) | two_arms(st.integers(0, 1)) | two_arms(st.integers(2, 4))


@quick
@given(ONE_ARM, st.lists(SCORES, min_size=1, max_size=30), st.randoms())
def test_one_arm_s_interval_holds_its_estimate_whatever_the_order_of_seeds(kind, values, random):
    found = interval(kind, values)
    slack = 1e-12 * found.estimate
    assert found.low - slack <= found.estimate <= found.high + slack
    random.shuffle(values)
    assert ends(kind, values) == pytest.approx((found.low, found.high))


@quick
@given(TWO_ARMS, ARMS, st.booleans())
def test_a_higher_level_is_never_narrower(kind, arms, paired):
    narrow, wide = (interval(kind, *arms, paired=paired, level=x) for x in (0.95, 0.997))
    assume(not math.isnan(narrow.estimate))
    assert wide.low <= narrow.low <= narrow.estimate <= narrow.high <= wide.high


@quick
@given(ARMS, st.booleans())
def test_swapping_the_arms_mirrors_the_result(arms, paired):
    low, high = ends("difference", *arms, paired=paired)
    assert ends("difference", *arms[::-1], paired=paired) == pytest.approx((-high, -low))
    low, high = ends("probability_of_improvement", *arms, paired=paired)
    swapped = ends("probability_of_improvement", *arms[::-1], paired=paired)
    assert swapped == pytest.approx((1 - high, 1 - low), abs=1e-9)
    low, high = ends("ratio", *arms, paired=paired)
    swapped = ends("ratio", *arms[::-1], paired=paired)
    if low > 0 and swapped[0] > 0:
        assert swapped == pytest.approx((1 / high, 1 / low))


@quick
@given(two_arms(SCORES), st.booleans(), st.sampled_from([1e-30, 1e30]))
def test_the_unit_of_measurement_does_not_matter(arms, paired, unit):
    scaled = np.divide(ends("difference", *(unit * arms), paired=paired), unit)
    assert scaled == pytest.approx(ends("difference", *arms, paired=paired), abs=1e-6)
    assert ends("ratio", *(unit * arms), paired=paired) == pytest.approx(
        ends("ratio", *arms, paired=paired), abs=1e-6
    )


@quick
@given(st.lists(st.integers(-3, 3), min_size=2, max_size=2).map(sorted), st.integers(-3, 3))
def test_a_claim_and_its_opposite_are_never_both_supported(bounds, edge):
    found = Interval(bounds[0], *bounds, level=0.95, method="t", seeds=6)
    above, below = Region.above(edge).judge(found), Region.below(edge).judge(found)
    assert (above is Verdict.SUPPORTED) == (bounds[0] > edge)
    assert above is not Verdict.SUPPORTED or below is Verdict.REFUTED


@quick
@given(st.lists(st.integers(1, 500), min_size=2, max_size=2).map(sorted), st.floats(0.5, 0.999))
def test_the_looks_spend_exactly_alpha(seeds, level):
    design = looks(*seeds, level)
    assert [design[0].seeds, design[-1].seeds] == seeds
    assert sum(1 - look.level for look in design) == pytest.approx(1 - level)
