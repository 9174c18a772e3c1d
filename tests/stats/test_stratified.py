import numpy as np
import pytest
from scipy.stats import mannwhitneyu, trim_mean

from benchmarks import calibration, calibration_tasks
from curiosity.errors import DataError
from curiosity.stats import Sample, looks
from tests.stats.helpers import ends, interval

A, B = np.random.default_rng(0).normal([[[1], [2], [4]], [[0], [2], [3]]], size=(2, 3, 8))
IQM, IMPROVEMENT = "interquartile_mean", "probability_of_improvement"


def across(tasks):
    labels = [str(task) for task, runs in enumerate(tasks) for _ in runs]
    return Sample(np.concatenate(tasks), tasks=labels)


def test_the_estimates_match_scipy():
    assert interval(IQM, across(A)).estimate == pytest.approx(trim_mean(A.ravel(), 0.25))
    a, b = A.round(), B.round()
    expected = mannwhitneyu(a, b, axis=1).statistic.mean() / 64
    assert interval(IMPROVEMENT, across(a), across(b)).estimate == pytest.approx(expected)


def test_a_task_with_more_runs_weighs_no_more():
    repeated = across([A[0], A[1], np.tile(A[2], 3)])
    assert interval(IQM, repeated).estimate == pytest.approx(interval(IQM, across(A)).estimate)


def test_tasks_that_share_their_luck_add_no_evidence():
    for kind, arms in ((IQM, [A]), (IMPROVEMENT, [A + 9, B])):
        once, often = (
            ends(kind, *(across([arm[0]] * copies) for arm in arms), paired=True)
            for copies in (1, 10)
        )
        assert often == pytest.approx(once)


def test_winning_on_the_same_seed_is_not_winning_against_another_run():
    assert interval(IMPROVEMENT, across(A + 1e-9), across(A), paired=True).estimate == 0.5


def test_a_middle_half_without_spread_gets_no_zero_width_interval():
    found = interval(IQM, across([[1] * 7 + [0]] * 3))
    assert (found.low, found.high) == (0, 1) and "No spread" in found.notes[0]


def test_tasks_are_neither_pooled_as_seeds_nor_left_out():
    with pytest.raises(DataError, match="span 3 tasks"):
        interval("mean", across(A))
    with pytest.raises(DataError, match="only one has '2'"):
        interval(IMPROVEMENT, across(A), across(B[:2]))


@pytest.mark.parametrize("kind", [IQM, IMPROVEMENT])
def test_five_seeds_a_task_keep_the_error_rate(kind):
    tasks, truth = list(calibration_tasks.scenarios(kind, "normal"))[-2]
    case = calibration.Case(kind, tasks, truth, calibration_tasks.product(kind, paired=False))
    assert max(calibration.miss_rates(case, looks(5, 5), trials=400)) <= 0.04
