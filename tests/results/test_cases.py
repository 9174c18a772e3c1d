"""Small files, each shaped like a real one that is easily misread."""

import re
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

from curiosity import read_results

CASES = Path(__file__).with_name("cases")
OVER_TASKS = "--estimand probability-of-improvement"


@pytest.fixture
def enter(compare, monkeypatch):
    return lambda case: monkeypatch.chdir(CASES / case)


@pytest.mark.parametrize(
    ("case", "arguments", "estimate", "runs"),
    [
        ("resumed-monitor", "logs ppo --above 100", approx(199.9, abs=0.05), [3]),
        ("unknown-step-name", "curve.csv red blue", approx(181.5 - 78.6), [1, 1]),
        ("unknown-step-name", "chart.csv calm-owl-1 bold-fox-2", approx(5.68 - 4.66), [1, 1]),
        ("eval-episodes", "eval.csv red blue", approx(4.68, abs=0.005), [4, 4]),
        ("total-row-note", "runs.csv red blue", approx(3.5), [3, 3]),
        ("dot-and-arm", ". ppo --above 0", approx(153.8, abs=0.05), [3]),
        ("curve-records-json", "scores.json red blue --metric ys", approx(3.33, abs=0.005), [3, 3]),
        ("curve-records-json", "scores.json.gz red blue", approx(3.33, abs=0.005), [3, 3]),
        ("npy-curves", "curves --above 0", approx(100.5, abs=0.05), [3]),
        ("wandb-chart-export", "chart.csv red blue", approx(23.5, abs=0.05), [3, 3]),
        ("seeds-in-columns", "by_row.csv red blue", 9, [4, 4]),
    ],
)
def test_the_right_answer(enter, compare, case, arguments, estimate, runs):
    enter(case)
    assert compare(arguments) == (estimate, runs)


@pytest.mark.parametrize(
    ("case", "arguments", "flag", "estimate", "runs"),
    [
        ("arms-at-different-steps", "runs.csv long short", "--step", -0.40, [4, 4]),
        ("arms-at-different-steps", "long/reach.csv short/reach.csv", "--step", -0.40, [4, 4]),
        ("wide-batches", "batches red blue", "--columns", 3.03, [6, 6]),
        (
            "tasks-in-paths",
            f"results red blue {OVER_TASKS}",
            "--pattern .{arm}/{task}.",
            0.891,
            [4] * 4,
        ),
        ("tasks-in-paths", f"red.json blue.json {OVER_TASKS}", "--columns", 0.891, [4] * 4),
    ],
)
def test_the_refusal_s_advice_gives_the_right_answer(
    enter, compare, case, arguments, flag, estimate, runs
):
    enter(case)
    assert compare(compare.advised(arguments, flag)) == (approx(estimate, abs=0.005), runs)


@pytest.mark.parametrize(
    ("case", "arguments", "message"),
    [
        ("tasks-pooled-as-seeds", "sweep --above 500", "holds the arms( '[^']*',?){6}\\."),
        ("copied-runs", "runs.csv red blue", "look like copies.*seed 1 = seed 5 = seed 9"),
        (
            "ignored-seed-with-timing",
            "runs.csv red blue --metric score",
            "seed is probably ignored",
        ),
        ("empty-arm-column", "runs.csv red blue", "'blue' is empty"),
        ("marl-eval-json", "metrics.json red blue", r"read_results\(pandas.DataFrame\("),
    ],
)
def test_the_refusal_names_the_cause(enter, compare, case, arguments, message):
    enter(case)
    assert re.search(message, compare.refusal(arguments))


def test_one_run_an_arm_gives_no_forecast(enter, compare):
    enter("one-seed-advice")
    finding = compare.finding("runs.csv red blue")
    assert (finding["verdict"], finding["seeds_needed"]) == ("inconclusive", None)


def test_a_total_row_is_reported_as_left_out(enter, compare):
    enter("total-row-note")
    notes = " ".join(compare.finding("runs.csv red blue")["notes"])
    assert "left out as a summary of other rows: row 8" in notes and "misspelt" not in notes


def test_stacked_curves_are_refused_with_a_dataframe_that_works(enter, compare):
    enter("stacked-curves-json")
    call = re.search(r"read_results\(.*\)", compare.refusal("dock.json red blue"))[0]
    arms = eval(call, {"read_results": read_results, "frame": pd.read_json("dock.json")})
    assert arms["red"].values("Value").tolist() == [25.9, 24.2, 27.3]
