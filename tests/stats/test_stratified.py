import numpy as np
import pytest
from scipy.stats import binom, mannwhitneyu, trim_mean

from benchmarks import calibration_tasks
from curiosity.errors import DataError
from curiosity.stats import Sample
from curiosity.stats.middle_half import middle_mean_band
from curiosity.stats.strata import Strata
from curiosity.stats.stratified import pooled_middle_mean
from tests.stats.helpers import ends, interval

A, B = np.random.default_rng(0).normal([[[1], [2], [4]], [[0], [2], [3]]], size=(2, 3, 8))
IQM, IMPROVEMENT = "interquartile_mean", "probability_of_improvement"


def across(tasks):
    labels = [str(task) for task, runs in enumerate(tasks) for _ in runs]
    return Sample(np.concatenate(tasks), tasks=labels)


def pooled(tasks):
    found = pooled_middle_mean(list(tasks), False, 0.95)
    return found.low, found.high


def test_the_estimates_match_scipy():
    assert interval(IQM, across(A)).estimate == pytest.approx(trim_mean(A.ravel(), 0.25))
    a, b = A.round(), B.round()
    expected = mannwhitneyu(a, b, axis=1).statistic.mean() / 64
    assert interval(IMPROVEMENT, across(a), across(b)).estimate == pytest.approx(expected)


def test_a_task_with_more_runs_weighs_no_more():
    repeated = across([A[0], A[1], np.tile(A[2], 3)])
    assert interval(IQM, repeated).estimate == pytest.approx(interval(IQM, across(A)).estimate)


def test_tasks_that_share_their_luck_add_no_evidence():
    for kind, arms in ((IQM, [[A.ravel()]]), (IMPROVEMENT, [A + 9, B])):
        once, often = (
            ends(kind, *(across([arm[0]] * copies) for arm in arms), paired=True)
            for copies in (1, 10)
        )
        assert often == pytest.approx(once)


def test_winning_on_the_same_seed_is_not_winning_against_another_run():
    assert interval(IMPROVEMENT, across(A + 1e-9), across(A), paired=True).estimate == 0.5


def test_a_middle_half_without_spread_gets_no_zero_width_interval():
    found = interval(IQM, across([[1] * 7 + [0]] * 3))
    assert 0 < found.low < 0.9 and found.high == 1


def test_tasks_are_neither_pooled_as_seeds_nor_left_out():
    with pytest.raises(DataError, match="span 3 tasks"):
        interval("mean", across(A))
    with pytest.raises(DataError, match="only one has '2'"):
        interval(IMPROVEMENT, across(A), across(B[:2]))


@pytest.mark.parametrize("level", [0.95, 0.99, 0.999])
@pytest.mark.parametrize("seeds", [13, 20, 32, 64])
def test_on_two_humps_the_exact_error_rate_is_kept(level, seeds):
    samples = np.tril(np.ones((seeds + 1, seeds)), -1)  # 0, 1, 2, … successes
    band = middle_mean_band(5 + samples, Strata.of([samples]), level)
    for rate in np.linspace(0.01, 0.99, 99):
        truth = 5 + np.clip(2 * rate - 0.5, 0, 1)
        chances = binom.pmf(np.arange(seeds + 1), seeds, rate)
        assert chances[band.low > truth + 1e-9].sum() <= (1 - level) / 2
        assert chances[band.high < truth - 1e-9].sum() <= (1 - level) / 2


@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize("name", list(calibration_tasks.METHODS))
def test_few_seeds_keep_the_error_rate_where_runs_collapse(name, seeds):
    world = calibration_tasks.shaped_suites()[2][2]
    case = world, calibration_tasks.truth_of(name, world), [calibration_tasks.Look(seeds, 0.95)]
    rate, width = calibration_tasks.miss_rate(calibration_tasks.METHODS[name], *case, 400)
    assert rate <= 0.025 and width < 6
    assert calibration_tasks.miss_rate(calibration_tasks.bootstrap(name, 200), *case, 200)[0] > 0.04


def test_five_seeds_keep_the_error_rate_of_an_improvement():
    better, worse, _ = calibration_tasks.shaped_suites()[0]
    world = [*better[:3], *worse[:3]]
    case = world, calibration_tasks.chance_to_beat(world), [calibration_tasks.Look(5, 0.95)]
    assert calibration_tasks.miss_rate(calibration_tasks.improvement, *case, 400)[0] <= 0.025


def test_one_task_needs_thirteen_runs_and_several_state_their_bound():
    runs = np.random.default_rng(1).normal(size=13)
    assert "at least 13" in interval(IQM, runs[:12]).notes[0]
    assert np.isfinite(ends(IQM, runs)).all() and not interval(IQM, runs).notes
    few = interval(IQM, across(A[:, :3]))
    assert np.isfinite([few.low, few.high]).all() and "12 standard deviations" in few.notes[0]


@pytest.mark.parametrize("unit", [1e-200, 1e-3, 1e200])
def test_the_interval_scales_shifts_and_mirrors(unit):
    low, high = pooled(A)
    assert pooled(unit * A) == pytest.approx((unit * low, unit * high), rel=1e-9, abs=0)
    assert pooled(A - 70) == pytest.approx((low - 70, high - 70))
    assert pooled(-A) == pytest.approx((-high, -low))


def sized(sizes):
    return across([size * np.linspace(0.8, 1, 5) for size in sizes])


@pytest.mark.parametrize(
    "sizes",
    [
        [0.9, 500],
        [21, 400, 5000],
        [21, 500],
        [0.5, 0.8, 5000],
        [-200, 500],
        [-20, 35, 600, 900, 1200, 4000, 15000],
        [21, 30, 33, 900],
    ],
)
def test_tasks_on_different_scales_are_not_pooled(sizes):
    with pytest.raises(DataError, match=r"different scales.*\(score − low\) / \(high − low\)"):
        interval(IQM, sized(sizes))
    assert interval(IMPROVEMENT, sized(sizes), sized(sizes)).estimate == pytest.approx(0.5)


@pytest.mark.parametrize(
    "sizes",
    [
        [0.001, 30],
        [-0.05, 0.01, 0.3, 1.2, 8, 45],
        [0, 1, 2, 9, 20, 30, 110, 480, 1400],
        [0.2, 15, 90, 700, 950, 1000],
        [0, 900],
        [3000, 11000],
        [-90, -200],
    ],
)
def test_failing_on_a_common_scale_is_no_difference_of_scale(sizes):
    assert np.isfinite(interval(IQM, sized(sizes)).estimate)
