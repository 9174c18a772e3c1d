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
