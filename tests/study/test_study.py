"""`Study` outside pytest: each estimand against a direct computation."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats

from curiosity import Arm, CuriosityError, Published, Study, read_results, stats
from curiosity.record.queries import evidence_of


def train(seed, mean=10.0, stream=0):
    generator = np.random.default_rng([seed, stream])
    score = mean + generator.normal()
    return {
        "score": score,
        "solved": score > 9,
        "first_success": score if score < 11 else math.inf,
        "curve": generator.normal(size=5),
    }


def scores(arm, seeds=range(12), metric="score"):
    return np.array([arm(seed)[metric] for seed in seeds], dtype=float)


A, B, C = Arm(train, mean=12, stream=1), Arm(train), Arm(train, mean=9, stream=2)
TWELVE = {"min_seeds": 12, "max_seeds": 12}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture
def study(store):
    with ThreadPoolExecutor(1) as thread, Study(store=store, executor=thread, workers=1) as study:
        yield study


def ends(finding):
    return pytest.approx([finding.low, finding.high])


def direct(name, *arms, **sampling):
    found = stats.estimate(stats.Estimand(name, **sampling), [stats.Sample(arm) for arm in arms])
    return [found.low, found.high]


@pytest.mark.parametrize("name", ["median", "mean", "geometric_mean"])
def test_one_arm(study, name):
    finding = getattr(study, name)("score", A, **TWELVE).above(1)
    assert direct(name, scores(A), sequential=True) == ends(finding)


def test_trained_arms_are_paired_by_seed(study):
    def second_from_each_end(values):
        return np.sort(values)[[1, -2]].tolist()

    a, b, c = scores(A), scores(B), scores(C)
    assert second_from_each_end(a - b) == ends(
        study.median_difference("score", A, B, **TWELVE).above(0)
    )
    assert second_from_each_end(a / b) == ends(study.median_ratio("score", A, B, **TWELVE).above(1))
    contrast = study.median_contrast("score", {A: 1, B: -2, C: 1}, **TWELVE).above(0)
    assert second_from_each_end(a - 2 * b + c) == ends(contrast)


def test_an_inconclusive_mean_states_its_bound_and_the_ways_out(study):
    text = str(study.difference("score", A, B, **TWELVE).above(0))
    for words in (
        "inconclusive",
        "12 standard deviations",
        "median_difference",
        "range=",
        "--claims-max-seeds",
    ):
        assert words in text
    assert "stated range, 5 to 17" in str(study.mean("score", A, range=(5, 17)).above(9))


@pytest.mark.parametrize("name", ["median", "mean"])
def test_a_settled_finding_is_the_same_under_any_cap_that_reaches_it(study, name):
    bound = {"median": 9.5, "mean": 7.5}[name]
    settled = getattr(study, name)("score", B, max_seeds=200).above(bound)
    assert settled and settled.seeds > 9
    for cap in (settled.seeds - 1, settled.seeds, settled.seeds + 1, settled.seeds + 7):
        found = getattr(study, name)("score", B, max_seeds=cap).above(bound)
        if cap < settled.seeds:
            assert (found.verdict, found.seeds) == ("inconclusive", cap)
        else:
            assert (found.seeds, found.low, found.high) == (
                settled.seeds,
                settled.low,
                settled.high,
            )


def test_swapping_the_arms_inverts_a_ratio(study):
    forward = study.ratio("score", A, B, **TWELVE).above(1)
    backward = study.ratio("score", B, A, **TWELVE).below(1)
    assert forward.estimate == pytest.approx(scores(A).mean() / scores(B).mean())
    assert [1 / backward.high, 1 / backward.low] == ends(forward)


def test_rate(study):
    finding = study.rate("solved", B, **TWELVE).above(0.1)
    assert direct("rate", scores(B, metric="solved"), sequential=True) == ends(finding)
    assert finding


def test_a_median_allows_never(study):
    finding = study.median("first_success", A, **TWELVE).above(9)
    assert finding.estimate == math.inf
    assert finding.to_json()["estimate"] == "Infinity"
    assert finding


def test_claims_across_tasks(study):
    ours, theirs = {"x": A, "y": B}, {"y": C, "x": Arm(train, stream=3)}
    middle = study.interquartile_mean("score", ours, min_seeds=32).above(5)
    assert middle.estimate == pytest.approx(
        scipy_stats.trim_mean([*scores(A, range(32)), *scores(B, range(32))], 0.25)
    )
    better = study.probability_of_improvement("score", ours, theirs, min_seeds=32).above(0.5)
    wins = [
        (scores(ours[task], range(32))[:, None] > scores(theirs[task], range(32))).mean()
        for task in "xy"
    ]
    assert better.estimate == pytest.approx(np.mean(wins), abs=0.02)
    for finding in (middle, better):
        assert finding.seeds == 32
        assert evidence_of(finding.record).verdict() == finding.verdict == "supported"


@pytest.mark.parametrize("offset", [-1e-7, 1e-7])
def test_a_printed_interval_agrees_with_its_verdict_however_close(study, offset):
    mean = study.mean("score", B, **TWELVE)
    edge = mean.above(0).low + offset
    finding = mean.above(edge)
    printed_low = float(str(finding).split("[")[1].split(",")[0])
    assert (printed_low > edge) == (finding.verdict == "supported") == (offset < 0)


def test_looks_stop_when_settled_and_ignore_what_else_is_stored(study):
    unsettled = study.median("score", B, max_seeds=17).within(9.5, 10.5)
    assert (unsettled.verdict, unsettled.seeds) == ("inconclusive", 17)
    assert f"--claims-max-seeds {unsettled.seeds_needed}" in str(unsettled)
    settled = study.median("score", B).above(0)
    assert settled.record["arms"][0]["values"] == scores(B, range(8)).tolist()


def test_a_metric_cannot_change_the_runs_that_others_read(study):
    def sorts(results):
        results["curve"].sort()
        return results["curve"][0]

    study.mean(sorts, B).below(0)
    assert study.values(lambda r: r["curve"][0], B, [0]) == [B(0)["curve"][0]]


def test_arms_from_a_file_get_one_look_at_every_run(study):
    a, b = scores(A, range(40)), scores(B, range(7))
    rows = [(arm, seed, value) for arm, v in (("A", a), ("B", b)) for seed, value in enumerate(v)]
    arms = read_results(pd.DataFrame(rows, columns=["arm", "seed", "score"]))
    finding = study.difference("score", arms["A"], arms["B"]).above(0)
    assert direct("difference", a, b) == ends(finding)
    assert (finding.seeds, finding.record["level"]) == (7, 0.95)
    mixed = study.difference("score", C, arms["A"], **TWELVE).below(0)
    assert direct("difference", scores(C), a, sequential=True) == ends(mixed)


def test_a_file_with_tasks_goes_only_to_the_stratified_estimands(study):
    rows = [
        ("A", task, seed, value)
        for task, arm in (("x", A), ("y", B))
        for seed, value in enumerate(scores(arm))
    ]
    arm = read_results(pd.DataFrame(rows, columns=["arm", "task", "seed", "score"]))["A"]
    finding = study.interquartile_mean("score", arm).above(5)
    assert [sample["task"] for sample in finding.record["arms"]] == ["x", "y"]
    assert finding.seeds == 12
    with pytest.raises(ValueError, match="2 tasks"):
        study.mean("score", arm).above(5)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda s: s.mean(A, "score"), "metric comes first"),
        (lambda s: s.mean("score", train), "Expected Arm"),
        (lambda s: s.mean("score", A, max_seed=3), "Did you mean 'max_seeds'"),
        (lambda s: s.mean("scor", A).above(0), "Did you mean 'score'"),
        (lambda s: s.mean("score", A, min_seeds=9, max_seeds=8).above(0), "min_seeds"),
        (lambda s: s.mean("score", A).within(2, 1), "low below high"),
        (lambda s: s.contrast("score", {B: 1, Arm(train, stream=0): -1}), "two or more"),
        (lambda s: s.difference("score", A, A).within(-1, 1), "identical results"),
        (lambda s: s.probability_of_improvement("score", {"x": A}, {"y": B}), "same tasks"),
        (lambda s: s.mean("score", A, published=Published("3", runs=[3, 4])), "one list of values"),
        (lambda s: s.values("score", A, []), "No seeds"),
        (lambda s: s.require("it is low", "score", C, lambda v: v < 0), "not true that it is low"),
        (lambda s: s.mean("score", A).above(0, max_seeds=64), r"study.mean\(..., max_seeds=64\)"),
        (lambda s: s.mean("score", A, min_seeds=10**8), "from 1 to 100,000"),
        (lambda s: s.mean("score", A, range=(0, 1)).above(0), "outside the stated range"),
        (lambda s: s.show("Score", "score", A), "report of a pytest job"),
        (lambda s: s.track(A, "score"), "report of a pytest job"),
        (lambda s: bool(s.mean("score", A)), "no region"),
    ],
)
def test_a_mistake_is_named(study, mistake, message):
    with pytest.raises((CuriosityError, ValueError), match=message):
        mistake(study)


def test_arms_from_files_must_end_at_the_same_step(study):
    ends = {"A": 4000, "B": 2000}
    rows = [
        (a, s, t, s + t)
        for a, end in ends.items()
        for s in range(5)
        for t in range(0, end + 1, 1000)
    ]
    arms = read_results(pd.DataFrame(rows, columns=["arm", "seed", "step", "score"]))
    with pytest.raises(CuriosityError, match="different steps"):
        study.median_difference("score", arms["A"], arms["B"]).above(0)
