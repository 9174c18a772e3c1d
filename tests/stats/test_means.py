"""A mean's interval allows for the run that the sample missed."""

import math

import numpy as np
import pytest
from scipy import stats as reference

from benchmarks import calibration, populations
from curiosity.errors import DataError, SettingError
from curiosity.stats import Region
from curiosity.stats.unseen import lower_bound_with
from tests.stats.helpers import ends, interval

A, B = np.random.default_rng(0).normal([[32], [30]], [[1], [2]], (2, 14))


def dirichlet_quantile(values, share):
    weights = np.random.default_rng(1).dirichlet(np.ones(len(values)), 200_000)
    return np.quantile(weights @ values, share)


@pytest.mark.parametrize("values", [A[:3], A, np.exp(A - 30), np.append(A, 300)])
def test_the_bound_is_the_dirichlet_quantile(values):
    found, mean = lower_bound_with(values, 0, 0.025), values.mean()
    assert mean - found == pytest.approx(mean - dirichlet_quantile([*values, 0], 0.025), rel=0.02)


def test_without_a_range_the_unseen_run_is_twelve_deviations_away_and_is_stated():
    found, reach = interval("mean", A), 12 * A.std(ddof=1)
    low, high = A.mean() - reach, A.mean() + reach
    assert found.low == pytest.approx(dirichlet_quantile([*A, low], 0.025), abs=0.03)
    assert found.high == pytest.approx(dirichlet_quantile([*A, high], 0.975), abs=0.03)
    assert f"{low:.3g} to {high:.3g}" in found.notes[0]


def test_the_unseen_run_is_not_negative_unless_a_seen_one_is():
    assert "mean: 0 to" in interval("mean", A - 28).notes[0]
    assert "mean: -" in interval("mean", A - 32).notes[0]


@pytest.mark.parametrize("seeds", [2, 3, 14])
def test_no_interval_is_narrower_than_t(seeds):
    a, b = A[:seeds], B[:seeds]
    for found, by_t in [
        (ends("mean", a), reference.ttest_1samp(a, 0)),
        (ends("difference", a, b, paired=True), reference.ttest_rel(a, b)),
        (ends("difference", a, B), reference.ttest_ind(a, B, equal_var=False)),
    ]:
        low, high = by_t.confidence_interval()
        assert found[0] <= low + 1e-9 and high - 1e-9 <= found[1]


@pytest.mark.parametrize("paired", [True, False])
def test_a_ratio_ends_where_the_contrast_just_clears_0(paired):
    low, high = ends("ratio", A, B, paired=paired)
    assert ends("contrast", A, B, weights=(1, -low), paired=paired)[0] == pytest.approx(0, abs=1e-6)
    assert ends("contrast", A, B, weights=(1, -high), paired=paired)[1] == pytest.approx(
        0, abs=1e-6
    )


def test_a_geometric_mean_is_a_mean_of_logs():
    assert np.log(ends("geometric_mean", A)) == pytest.approx(
        np.add(ends("mean", np.log(A) - 9), 9)
    )


def test_runs_at_a_ceiling_do_not_show_that_none_ever_fails():
    found = interval("mean", [500.0] * 10)
    assert (found.low, found.high) == (pytest.approx(500 * 0.025**0.1, rel=0.01), math.inf)
    assert "range=" in found.notes[0]
    assert ends("mean", [500.0] * 10, range=(0, 500))[1] == 500


def test_runs_that_all_score_0_do_not_bound_a_jackpot():
    assert ends("mean", [0.0] * 10) == (0, math.inf)
    assert ends("mean", [0.0] * 10, range=(0, 1)) == ends("rate", [0.0] * 10)


def test_a_constant_arm_borrows_the_other_s_spread():
    assert Region.above(0).judge(interval("difference", A, [0.0] * 14)) == "supported"


@pytest.mark.parametrize("kind", ["mean", "median"])
def test_a_value_outside_the_range_is_an_error(kind):
    with pytest.raises(DataError, match=r"seed 1 \(12\): outside the stated range, 0 to 10"):
        interval(kind, [3, 12, 4], range=(0, 10))


@pytest.mark.parametrize("stated", [(1, 0), 5, (0, 1, 2), ("0", "1"), (0, math.nan)])
def test_a_meaningless_range_is_refused(stated):
    with pytest.raises(SettingError, match="low below high"):
        interval("mean", A, range=stated)


@pytest.mark.parametrize("name", ["mean", "mean, range"])
@pytest.mark.parametrize(("seeds", "sequential"), [(5, False), (20, False), (32, True)])
def test_one_collapse_in_ten_does_not_fool_a_mean(name, seeds, sequential):
    cases = {case.name: case for case in calibration.one_arm_cases(populations.collapsing())}
    assert calibration.miss_rate(cases[name], seeds, 300, sequential) <= 0.025
    assert calibration.miss_rate(cases["mean by t"], seeds, 300, sequential) > 0.1
