import numpy as np
import pandas as pd
import pytest
from scipy.stats import trim_mean

from curiosity.aggregate.efficiency import efficiency_of
from curiosity.aggregate.suites import Suite
from curiosity.aggregate.task_runs import TaskRuns


def efficiency(**tasks):
    arm = {t: TaskRuns(range(len(c)), np.zeros(len(c)), c) for t, c in tasks.items()}
    return efficiency_of(Suite("", list(arm), {"a": arm}), 0.95)


def test_a_file_s_curves_are_normalised_and_aggregated_at_their_own_steps(tmp_path, aggregate):
    scores = np.random.default_rng(0).uniform(size=(2, 8, 5)).cumsum(axis=-1)
    rows = [("a", f"t{t}", s, 100 * (n + 1), x) for (t, s, n), x in np.ndenumerate(scores)]
    frame = pd.DataFrame(rows, columns=["arm", "task", "seed", "step", "score"])
    frame.to_csv(tmp_path / "runs.csv", index=False)
    (tmp_path / "scales.csv").write_text("task,low,high\nt0,0,2\nt1,0,4")
    options = "--normalise", tmp_path / "scales.csv", "--output", tmp_path / "out"
    found = aggregate(tmp_path / "runs.csv", *options)
    curve = found["suites"][0]["efficiency"]["arms"]["a"]
    assert curve["x"] == [100, 200, 300, 400, 500]
    assert curve["estimate"] == pytest.approx(trim_mean([*scores[0] / 2, *scores[1] / 4], 0.25))
    assert curve["low"][-1] == pytest.approx(found["arms"]["a"]["iqm"]["low"])
    assert (tmp_path / "out/figures/efficiency.pdf").exists()
    earlier = aggregate(tmp_path / "runs.csv", "--step", 300)["suites"][0]["efficiency"]
    assert earlier["arms"]["a"]["x"] == [100, 200, 300]


def test_uneven_steps_are_averaged_without_looking_ahead_or_past_any_run_s_end():
    steps = np.random.default_rng(0).uniform(1, 3, size=(4, 2000)).cumsum(axis=1)
    curve = efficiency(t=[(x, x) for x in steps]).arms["a"]
    assert (curve.x[0], curve.x[-1]) == (steps[:, 0].max(), steps[:, -1].min())
    lag = np.subtract(curve.x, curve.estimate)
    assert lag[1:] == pytest.approx(np.diff(curve.x) / 2, rel=0.05) and lag[0] >= 0


def test_tasks_with_different_budgets_are_lined_up_by_their_share():
    shares = np.array([0.25, 0.5, 1])
    found = efficiency(short=[(8 * shares, shares)] * 3, long=[(64 * shares, shares)] * 3)
    assert not found.in_steps
    assert found.arms["a"].x == found.arms["a"].estimate == [0.25, 0.5, 1]


@pytest.fixture
def ramps(tmp_path):
    """Runs that rise in a straight line, each at its own slope."""
    slopes = np.random.default_rng(0).uniform([[1], [2]], [[2], [3]], size=(2, 16))
    rows = [
        (["slow", "fast"][arm], seed, step, slope * step)
        for (arm, seed), slope in np.ndenumerate(slopes)
        for step in range(11)
    ]
    frame = pd.DataFrame(rows, columns=["arm", "seed", "step", "score"])
    frame.to_csv(tmp_path / "runs.csv", index=False)
    return tmp_path / "runs.csv", frame, slopes


@pytest.mark.parametrize(("flags", "step"), [([], 10), (["--area"], 5), (["--last", 3], 9)])
def test_a_curve_becomes_the_score_that_is_asked_for(ramps, aggregate, flags, step):
    file, _, slopes = ramps
    found = aggregate(file, *flags)["arms"]["fast"]["mean"]
    assert found["estimate"] == pytest.approx(step * slopes[1].mean())


def test_fewer_steps_rank_higher_and_never_ranks_last(ramps, aggregate, tmp_path):
    file, _, slopes = ramps
    found = aggregate(file, "--steps-to", 18, "--output", tmp_path / "out")
    assert [note[:9] for note in found["notes"]] == ["Every arm"]
    assert found["suites"][0]["ranking"][0]["ahead_of"] == ["slow"]
    assert found["arms"]["slow"]["iqm"]["estimate"] == "Infinity"
    assert found["arms"]["fast"]["mean"]["estimate"] == np.ceil(18 / slopes[1]).mean()


def test_arms_that_end_at_different_steps_are_not_ranked(ramps, aggregate, refusal):
    file, frame, slopes = ramps
    frame.query("arm == 'slow' or step <= 4").to_csv(file, index=False)
    assert "different steps" in refusal(file)
    found = aggregate(file, "--step", 4)["arms"]["slow"]["mean"]
    assert found["estimate"] == pytest.approx(4 * slopes[0].mean())
