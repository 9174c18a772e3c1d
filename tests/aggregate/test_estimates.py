import math

import numpy as np
import pytest
from scipy.stats import binom, mannwhitneyu, trim_mean

from curiosity import stats
from curiosity.aggregate.measures import aggregates_of

A, B = np.random.default_rng(0).lognormal([[[0]], [[-0.7]]], 0.5, size=(2, 5, 8))


def test_the_estimates_are_the_usual_ones(results, aggregate):
    found = aggregate(results({"b": B, "a": A}))
    expected = {
        "iqm": trim_mean(A.ravel(), 0.25),
        "mean": A.mean(),
        "median": np.median(A.mean(axis=1)),
        "optimality_gap": 1 - np.minimum(A, 1).mean(),
    }
    for name, value in expected.items():
        each = found["arms"]["a"][name]
        assert each["low"] < each["estimate"] == pytest.approx(value) and value < each["high"]
    (suite,) = found["suites"]
    (pair,) = suite["improvement"]
    assert (pair["first"], pair["second"]) == ("a", "b")
    assert pair["estimate"] == pytest.approx(mannwhitneyu(A, B, axis=1).statistic.mean() / 64)
    profile = suite["profiles"]["b"]
    assert profile["estimate"] == pytest.approx([(x < B).mean() for x in profile["x"]])
    assert found["by_task"]["b"]["t1"] == pytest.approx(
        {"mean": B[1].mean(), "deviation": B[1].std(ddof=1), "seeds": 8}
    )


def test_the_intervals_are_those_of_a_claim():
    tasks = [str(task) for task in range(5) for _ in range(8)]
    for name, estimand, runs, sample in (
        ("iqm", "interquartile_mean", A, stats.Sample(A.ravel(), tasks=tasks)),
        ("mean", "mean", A[:1], stats.Sample(A[0])),
    ):
        claimed = stats.estimate(stats.Estimand(estimand), [sample], 0.9)
        found = aggregates_of(list(runs), 0.9, 1)[name]
        assert (found.low, found.high) == (claimed.low, claimed.high)


def test_a_task_with_more_seeds_weighs_no_more():
    once, often = (aggregates_of([np.tile(A[0], n), *A[1:]], 0.95, 1) for n in (1, 3))
    for name in once:
        assert often[name].estimate == pytest.approx(once[name].estimate)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(unit):
    plain, scaled = aggregates_of(list(A), 0.95, 1), aggregates_of(list(unit * A), 0.95, unit)
    for name, found in scaled.items():
        expected = plain[name].low, plain[name].high
        assert (found.low / unit, found.high / unit) == pytest.approx(expected)


@pytest.mark.parametrize("score", [0.0, 1.0, 7.0])
def test_equal_runs_give_no_certainty_about_a_mean(score):
    found = aggregates_of([np.full(5, score)] * 4, 0.95, 1)
    assert all(found[name].low < found[name].high for name in ("mean", "median", "optimality_gap"))


def test_too_few_seeds_leave_the_ends_open_and_say_so(results, aggregate):
    found = aggregate(results({"a": A[:, :2], "b": B[:, :2]}))
    assert found["arms"]["a"]["iqm"]["low"] is found["arms"]["a"]["mean"]["high"] is None
    assert "at least 3 seeds" in found["suites"][0]["notes"][0]
    assert found["suites"][0]["improvement"][0]["ahead"] is None


def test_a_run_that_never_arrives_moves_only_what_depends_on_it():
    steps = np.tile(np.arange(10.0, 30), (3, 1))
    slow, never = steps.copy(), steps.copy()
    slow[0, -1], never[0, -1] = 500, math.inf
    found = aggregates_of(list(never), 0.95, 1)
    assert found["iqm"].estimate == pytest.approx(trim_mean(slow.ravel(), 0.25))
    assert found["iqm"].high == pytest.approx(aggregates_of(list(slow), 0.95, 1)["iqm"].high)
    assert found["median"].estimate == pytest.approx(19.5)
    assert found["mean"].estimate == found["mean"].high == math.inf > found["mean"].low
    never[:, 10:] = math.inf
    assert aggregates_of(list(never), 0.95, 1)["iqm"].estimate == math.inf


def test_steady_runs_leave_room_for_one_that_collapses():
    found = aggregates_of(list(0.95 + A[:3, :5] / 1000), 0.95, 1)
    assert found["mean"].low < 0.75 and found["optimality_gap"].high > 0.25


@pytest.mark.parametrize("tasks", [1, 3])
def test_a_known_range_bounds_every_interval(results, aggregate, refusal, tasks):
    file = results({"a": (runs := 900 + A[:tasks, :4])})
    found = aggregate(file, "--range", 0, 1000)["arms"]["a"]
    for name in ("iqm", "mean", "median"):
        assert 0 < found[name]["low"] < runs.min() < runs.max() < found[name]["high"] <= 1000
    assert "outside --range 0 900" in refusal(file, "--range", 0, 900)


def test_with_a_range_one_task_s_exact_error_rate_is_kept_at_five_seeds():
    found = [aggregates_of([5.0 + (np.arange(5) < n)], 0.95, 1, (5, 6)) for n in range(6)]
    for rate in np.linspace(0.01, 0.99, 99):
        chances = binom.pmf(range(6), 5, rate)
        for name, truth in (("mean", 5 + rate), ("iqm", 5 + np.clip(2 * rate - 0.5, 0, 1))):
            assert chances @ [each[name].low > truth + 1e-9 for each in found] <= 0.025
            assert chances @ [each[name].high < truth - 1e-9 for each in found] <= 0.025


def test_a_success_rate_stays_between_0_and_1():
    found = aggregates_of(list((A > 0.6).astype(float)), 0.95, 1)
    assert all(0 <= each.low <= each.high <= 1 for each in found.values())
    assert found["mean"].low < found["mean"].estimate < 1
