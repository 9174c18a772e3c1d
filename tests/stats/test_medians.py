"""The typical run, against scipy's sign, Mann–Whitney and Brunner–Munzel tests."""

import itertools
import math

import numpy as np
import pytest
from scipy import special
from scipy import stats as reference

from benchmarks import calibration
from curiosity.errors import DataError
from curiosity.stats import pairs
from curiosity.stats.order import median_depth
from tests.stats.helpers import ends, interval

A, B, C = np.random.default_rng(0).normal([[22], [20], [21]], [[1], [4], [1]], (3, 14))
NEVER = math.inf


def test_paired_forms_are_the_sign_test_on_each_seed_s_value():
    for found, values in [
        (ends("median_difference", A, B, paired=True), A - B),
        (ends("median_ratio", A, B, paired=True), A / B),
        (ends("median_contrast", A, B, C, weights=(2, -1, -1), paired=True), 2 * A - B - C),
    ]:
        assert found == pytest.approx(reference.quantile_test(values).confidence_interval())


@pytest.mark.parametrize("seeds", [7, 8, 12, 33, 90, 400])
def test_looks_follow_the_beta_binomial_mixture(seeds):
    wins = np.arange(seeds + 1)
    evidence = 2.0 ** (seeds + 1) * special.beta(wins + 1, seeds - wins + 1)
    evidence *= special.betaincc(wins + 1, seeds - wins + 1, 0.5)
    assert median_depth(seeds, 0.95, sequential=True) == (evidence >= 40).sum()


def test_looks_keep_a_median_s_error_up_to_1024_seeds():
    assert 0.015 < calibration.exact_sign_error(1024) <= 0.025


@pytest.mark.parametrize("sizes", [(5, 5), (5, 14), (14, 6), (14, 14)])
def test_from_files_both_rank_tests_reject_whatever_lies_outside(sizes):
    a, b = A[: sizes[0]], B[: sizes[1]]
    found = interval("median_difference", a, b)
    assert found.estimate == pytest.approx(np.median(np.subtract.outer(a, b)))

    def p_value(shift):
        separated = (a - shift).min() > b.max() or (a - shift).max() < b.min()
        by_shapes = 0 if separated else reference.brunnermunzel(a - shift, b).pvalue
        return max(reference.mannwhitneyu(a - shift, b, method="exact").pvalue, by_shapes)

    assert max(p_value(found.low - 1e-9), p_value(found.high + 1e-9)) <= 0.05
    assert min(p_value(found.low + 1e-9), p_value(found.high - 1e-9)) > 0.02


@pytest.mark.parametrize("decimals", [0, 9])
def test_pairs_too_many_to_list_give_the_same_interval(monkeypatch, decimals):
    a, b = np.random.default_rng(1).normal(50, 3, (2, 150)).round(decimals)
    listed = interval("median_difference", a, b[:99])
    monkeypatch.setattr(pairs, "_MOST_LISTED_PAIRS", 0)
    assert interval("median_difference", a, b[:99]) == listed


def test_five_seeds_can_settle_the_probability_of_improvement():
    found = interval("probability_of_improvement", A[:5] + 50, B[:5])
    assert found.estimate == 1 and 0.5 < found.low < 0.6


@pytest.mark.parametrize("shift", np.linspace(-1, 6, 15))
def test_an_improvement_needs_the_mann_whitney_test_to_agree(shift):
    if ends("probability_of_improvement", A[:8] + shift, B[:9])[0] > 0.5:
        assert reference.mannwhitneyu(A[:8] + shift, B[:9], method="exact").pvalue <= 0.05
    else:
        assert ends("median_difference", A[:8] + shift, B[:9])[0] < 0.5


def test_a_contrast_from_files_is_over_every_combination_of_runs():
    found = interval("median_contrast", A, B, C[:9], weights=(2, -1, -1))
    sums = [2 * a - b - c for a, b, c in itertools.product(A, B, C[:9])]
    assert found.estimate == pytest.approx(np.median(sums))
    assert min(sums) < found.low < np.quantile(sums, 0.2)
    many = np.random.default_rng(2).normal(size=(3, 300))
    large = interval("median_contrast", *many, weights=(1, 1, 1))
    assert large.low < 0 < large.high < large.low + 1


@pytest.mark.parametrize("paired", [True, False])
def test_two_runs_that_never_arrive_are_a_tie(paired):
    assert ends("median_difference", [NEVER] * 9, [NEVER] * 9, paired=paired) == (0, 0)
    assert ends("median_difference", [NEVER] * 9, A[:9], paired=paired) == (NEVER, NEVER)
    assert ends("median_ratio", [0] * 9, [0] * 9, paired=paired) == (1, 1)
    assert ends("median_ratio", A[:9], [0] * 9, paired=paired) == (NEVER, NEVER)


def test_a_ratio_of_negative_values_points_to_the_difference():
    with pytest.raises(DataError, match="median_difference"):
        interval("median_ratio", -A, -B)
