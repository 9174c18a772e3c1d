import itertools
import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from curiosity.stats import KINDS, Interval, Region, Verdict, batches
from tests.stats.helpers import ends, interval, quick

SCORES = st.integers(1, 10**6).map(lambda n: n / 7)
ONE_ARM = st.sampled_from(["mean", "geometric_mean", "median", "interquartile_mean"])
TWO_ARMS = [name for name, kind in KINDS.items() if kind.arms == 2]
SAMPLINGS = st.fixed_dictionaries({"paired": st.booleans(), "sequential": st.booleans()})


def two_arms(values):
    return st.lists(st.tuples(values, values), min_size=1, max_size=20).map(np.transpose)


ARMS = two_arms(SCORES) | two_arms(st.integers(0, 1)) | two_arms(st.integers(2, 4))
ARMS |= two_arms(st.just(5))


@quick
@given(ONE_ARM, st.lists(SCORES, min_size=1, max_size=30), st.randoms())
def test_one_arm_s_interval_holds_its_estimate_whatever_the_order_of_seeds(kind, values, random):
    found = interval(kind, values)
    slack = 1e-12 * found.estimate
    assert found.low - slack <= found.estimate <= found.high + slack
    random.shuffle(values)
    assert ends(kind, values) == pytest.approx((found.low, found.high))


@pytest.mark.parametrize("kind", TWO_ARMS)
@quick
@given(ARMS, SAMPLINGS)
def test_an_interval_holds_its_estimate_and_a_higher_level_is_never_narrower(kind, arms, sampling):
    narrow, wide = (interval(kind, *arms, level=x, **sampling) for x in (0.95, 0.997))
    assume(not math.isnan(narrow.estimate))
    order = [wide.low, narrow.low, narrow.estimate, narrow.high, wide.high]
    assert all(a <= b or a == pytest.approx(b) for a, b in itertools.pairwise(order))


@pytest.mark.parametrize("kind", TWO_ARMS)
@quick
@given(ARMS, SAMPLINGS)
def test_swapping_the_arms_mirrors_the_result(kind, arms, sampling):
    (low, high), swapped = ends(kind, *arms, **sampling), ends(kind, *arms[::-1], **sampling)
    if KINDS[kind].form != "ratio":
        twice = 2 * KINDS[kind].no_effect
        assert swapped == pytest.approx((twice - high, twice - low), abs=1e-6)
    elif low > 0 and swapped[0] > 0:
        assert swapped == pytest.approx((1 / high, 1 / low), rel=1e-5)


@pytest.mark.parametrize("kind", TWO_ARMS)
@quick
@given(two_arms(SCORES.filter(lambda x: x != 1)), SAMPLINGS, st.sampled_from([2.0**-99, 2.0**99]))
def test_the_unit_of_measurement_does_not_matter(kind, arms, sampling, unit):
    factor = unit if KINDS[kind].form == "difference" else 1
    scaled = np.divide(ends(kind, *(unit * arms), **sampling), factor)
    assert scaled == pytest.approx(ends(kind, *arms, **sampling), rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "weights", "moves"),
    [
        ("median", (), 1),
        ("mean", (), 1),
        ("median_difference", (), 0),
        ("difference", (), 0),
        ("median_contrast", (2, -1, 1), 2),
        ("contrast", (2, -1, 1), 2),
    ],
)
@quick
@given(ARMS, SAMPLINGS, st.booleans())
def test_an_interval_shifts_with_the_data(kind, weights, moves, arms, sampling, bounded):
    # Negative throughout, where neither a floor at 0 nor the rule for rates applies.
    given = [-2.0 - arm for arm in (*arms, arms[0][::-1])][: len(weights) or KINDS[kind].arms]

    def shifted(by):
        stated = {"range": (by - 2e5, by - 1)} if bounded else {}
        return ends(kind, *(arm + by for arm in given), weights=weights, **stated, **sampling)

    assert shifted(-64) == pytest.approx(np.subtract(shifted(0), 64 * moves), rel=1e-5, abs=1e-4)


@quick
@given(st.lists(st.integers(-3, 3), min_size=2, max_size=2).map(sorted), st.integers(-3, 3))
def test_a_claim_and_its_opposite_are_never_both_supported(bounds, edge):
    found = Interval(bounds[0], *bounds, level=0.95, method="t", seeds=6)
    above, below = Region.above(edge).judge(found), Region.below(edge).judge(found)
    assert (above is Verdict.SUPPORTED) == (bounds[0] > edge)
    assert above is not Verdict.SUPPORTED or below is Verdict.REFUTED


@quick
@given(st.lists(st.integers(1, 500), min_size=2, max_size=2).map(sorted))
def test_every_seed_up_to_the_cap_is_a_look(seeds):
    first, last = seeds
    assert [count for batch in batches(first, last) for count in batch] == [*range(first, last + 1)]
