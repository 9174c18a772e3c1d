"""Rankings, sweeps, and arms that did not all run the same tasks."""

import numpy as np
import pytest

from curiosity.aggregate.measures import aggregates_of
from curiosity.aggregate.ranking import rank
from curiosity.aggregate.sweeps import settle_sweeps
from curiosity.aggregate.task_runs import TaskRuns


def runs(*shape, mean=5.0, seed=0):
    return np.random.default_rng([seed, *shape]).normal(mean, size=shape)


def as_arms(tables):
    return {
        f"s{n}": {f"t{t}": TaskRuns(range(len(row)), row) for t, row in enumerate(table)}
        for n, table in enumerate(tables)
    }


@pytest.mark.parametrize(("flags", "best"), [([], "high"), (["--lower-is-better"], "low")])
def test_a_ranking_says_which_arms_cannot_be_told_apart(results, aggregate, flags, best):
    means = {"x": 5, "low": 2, "y": 5, "high": 8}
    arms = {name: runs(4, 10, mean=mean, seed=n) for n, (name, mean) in enumerate(means.items())}
    first, second, third, last = aggregate(results(arms), *flags)["suites"][0]["ranking"]
    assert (first["arm"], first["worst_rank"], last["best_rank"]) == (best, 1, 4)
    assert (second["best_rank"], second["worst_rank"]) == (2, 3)
    assert second["not_told_apart_from"] == [third["arm"]]


def test_equal_arms_are_seldom_told_apart_in_any_of_many_comparisons():
    wrong = unadjusted = 0
    for trial in range(60):
        _, pairs = rank(as_arms(runs(8, 3, 20, seed=trial)), 0.95, comparisons=28)
        wrong += any(pair.ahead for pair in pairs)
        unadjusted += any(not pair.low <= 0.5 <= pair.high for pair in pairs)
    assert wrong <= 3 < 12 < unadjusted


def test_a_sweep_is_judged_on_the_seeds_that_did_not_choose(results, aggregate):
    arms = {"lr=1": runs(3, 12), "lr=2": runs(3, 12, seed=1), "base": runs(3, 12, seed=2)}
    arms["lr=2"][:, :6] += 5
    arms["lr=1"][:, 6:] += 9
    found = aggregate(results(arms), "--sweep", "lr=*")
    assert found["arms"].keys() == {"lr=2", "base"}
    assert found["arms"]["lr=2"]["mean"]["estimate"] == pytest.approx(arms["lr=2"][:, 6:].mean())
    assert found["sweeps"][0]["judging_seeds"]["t0"] == [6, 7, 8, 9, 10, 11]
    assert found["by_task"]["base"]["t0"]["seeds"] == 12


def test_the_winner_of_equal_settings_is_not_flattered():
    judged, flattered = [], []
    for trial in range(40):
        arms, (choice,) = settle_sweeps(as_arms(runs(12, 2, 8, seed=trial)), ["*"], 1, True)
        tasks = [task.scores for task in arms[choice.chosen].values()]
        judged.append(aggregates_of(tasks, 0.95, 1)["iqm"].estimate)
        flattered.append(choice.choosing_iqm[choice.chosen])
    assert abs(np.mean(judged) - 5) < 0.15 < 0.45 < np.mean(flattered) - 5


def test_a_seed_that_chose_under_another_setting_does_not_judge():
    arms = {
        "a": {"": TaskRuns([0, 1, 2, 3], np.array([9.0, 9, 1, 2]))},
        "b": {"": TaskRuns([1, 2, 3, 4], np.zeros(4))},
    }
    assert settle_sweeps(arms, ["*"], 1, True)[0]["a"][""].seeds == [3]


def test_a_sweep_that_cannot_be_split_is_refused(results, refusal):
    file = results({"a1": runs(2, 4), "a2": runs(1, 4), "b": runs(2, 4, seed=1)})
    assert "must match at least two arms" in refusal(file, "--sweep", "c*")
    assert "'a2' has fewer on 't1'" in refusal(file, "--sweep", "a*")


def test_arms_are_compared_only_on_tasks_that_all_of_them_ran(results, aggregate):
    a, b = runs(4, 5), runs(3, 6)
    file = results({"a": a, "b": b, "c": runs(4, 5, seed=1)})
    found = aggregate(file)
    assert found["arms"]["a"]["mean"]["estimate"] == pytest.approx(a[:3].mean())
    assert found["missing_tasks"] == {"b": ["t3"]} and "b did not run t3." in found["notes"]
    assert "b has 6" in found["suites"][0]["notes"][0]
    assert "--arms" in found["notes"][1]
    whole = aggregate(file, "--arms", "a", "c")
    assert whole["arms"]["a"]["mean"]["estimate"] == pytest.approx(a.mean())


def test_separate_benchmarks_become_suites(results, aggregate):
    def ran(folder, mean, seed):
        return {f"{folder}/{n}": row for n, row in enumerate(runs(3, 5, mean=mean, seed=seed))}

    arms = {"a": ran("big", 5000, 0) | ran("small", 5, 1), "b": ran("big", 5000, 2)}
    found = aggregate(results(arms | {"c": ran("small", 5, 3)}))
    suites = {suite["name"]: set(suite["arms"]) for suite in found["suites"]}
    assert suites == {"big": {"a", "b"}, "small": {"a", "c"}}
    assert found["comparisons"] == 2


def test_an_arm_that_ignores_its_seed_is_not_ranked(results, aggregate, refusal):
    file = results({"a": runs(4, 5), "stuck": np.repeat(runs(4, 1), 5, axis=1)})
    assert "arm 'stuck'" in refusal(file)
    assert "stuck" in aggregate(file, "--allow-ties")["arms"]
    assert (
        aggregate(results({"solved": np.full((4, 5), 500)}))["arms"]["solved"]["iqm"]["low"] == 500
    )
