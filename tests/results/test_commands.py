import json
import math

import numpy as np
import pytest
from statsmodels.stats.power import TTestIndPower

from curiosity.cli import main

A, B = [12.0, 15.5, 11.0, 14.0, 13.5], [10.0, 14.5, 9.0, 12.5, 11.5]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [f"{arm},{seed},{x}" for arm, xs in (("A", A), ("B", B)) for seed, x in enumerate(xs)]
    (tmp_path / "runs.csv").write_text("\n".join(["arm,seed,score", *rows]))
    for name, values in (("a.txt", A), ("b.txt", B)):
        (tmp_path / name).write_text("\n".join(map(str, values)))

    def run(command):
        code, printed = main(command.split()), capsys.readouterr()
        return code, json.loads(printed.out) if "--json" in command else printed.out + printed.err

    return run


@pytest.mark.parametrize("source", ["runs.csv A B", "a.txt b.txt", ". a b"])
def test_compare_defaults_to_the_median_difference(run, source):
    code, finding = run(f"compare {source} --json")
    assert (finding["estimand"], finding["estimate"]) == (
        "median_difference",
        np.median(np.subtract.outer(A, B)),
    )
    assert (code, finding["verdict"], finding["seeds"]) == (0, "inconclusive", 5)
    assert [arm["values"] for arm in finding["arms"]] == [A, B]


def test_a_stated_region_sets_the_exit_code(run):
    assert run("compare runs.csv A B --within -10 10")[0] == 0
    assert run("compare runs.csv A B --below -10")[0] == 1
    assert run("compare runs.csv A --estimand mean --above 1")[0] == 0


def test_compare_prints_the_mean_and_the_probability_of_improvement_beneath(run):
    _, printed = run("compare runs.csv A B --range 0 20")
    assert "Difference of means: 1.7 [" in printed and "stated range, 0 to 20" in printed
    assert "Probability of improvement: 0.72 [" in printed


def test_compare_says_how_many_seeds_each_interval_needs(run, tmp_path):
    (tmp_path / "few.csv").write_text("arm,seed,score\nA,0,10.1\nB,0,10.0")
    lines = run("compare few.csv A B")[1].splitlines()
    assert [line.split("needs at least ")[1][0] for line in lines if "needs" in line] == [
        "5",
        "2",
        "5",
    ]
    assert not any("seeds an arm would" in line for line in lines)
    assert "needs at least 6" in run("compare runs.csv A --above 0")[1]


def test_successes_and_failures_are_compared_as_rates(run, tmp_path):
    (tmp_path / "solved.csv").write_text("A,B\n" + "1,0\n" * 12 + "0,0\n" * 18)
    _, finding = run("compare solved.csv A B --json")
    assert (finding["estimate"], finding["verdict"]) == (0.4, "supported")


def test_compare_says_what_would_settle_it_and_draws_on_request(run, tmp_path):
    _, printed = run("compare runs.csv A B --plot plot.png")
    assert "seeds an arm would settle it" in printed
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert not (tmp_path / ".curiosity").exists()


def test_several_tasks_are_compared_only_by_a_stratified_estimand(run, tmp_path):
    rows = [f"{a},{t},{s},{s + t + (a == 'A') / 2}" for a in "AB" for t in (0, 9) for s in range(4)]
    (tmp_path / "tasks.csv").write_text("\n".join(["arm,task,seed,score", *rows]))
    code, printed = run("compare tasks.csv A B")
    assert code == 2 and "span 2 tasks" in printed
    _, finding = run("compare tasks.csv A B --estimand probability-of-improvement --json")
    assert finding["estimate"] == 10 / 16


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare missing.csv A B", "no file or folder missing.csv"),
        ("compare runs.csv A C", "no arm 'C'"),
        ("compare runs.csv A A", "identical"),
        ("compare runs.csv A", "Name a second arm"),
        ("compare runs.csv", "holds the arms 'A', 'B'"),
        ("compare runs.csv A B --metric scor", "Did you mean 'score'"),
        ("compare runs.csv A B --confidence 95", "0.95"),
        ("compare runs.csv A B --estimand ratio --above 0", ".difference"),
        ("plan", "Give one of"),
        ("plan --spread 1", "--expect"),
        ("plan --spread -1 --expect 1", "above 0"),
        ("plan --spread 1 --expect 1 --power 80", "--power"),
    ],
)
def test_bad_input_gets_a_message_not_a_traceback(run, command, message):
    code, printed = run(command)
    assert code == 2 and message in printed


@pytest.mark.parametrize("effect", [0.3, 0.5, 1.0])
def test_plan_agrees_with_statsmodels_but_for_the_ranks_efficiency(run, effect):
    _, (plan,) = run(f"plan --spread 2 --expect {2 * effect} --json")
    exact = TTestIndPower().solve_power(effect_size=effect, alpha=0.05, power=0.8) * math.pi / 3
    assert exact <= plan["seeds"] <= 1.05 * exact + 3
    assert plan["max_seeds"] > plan["seeds"]
    _, (of_means,) = run(f"plan --spread 2 --expect {2 * effect} --estimand difference --json")
    assert of_means["seeds"] > plan["seeds"]


@pytest.mark.parametrize("estimand", ["median", "mean", "median-ratio", "ratio"])
def test_plan_takes_a_spread_for_each_estimand(run, estimand):
    _, (plan,) = run(f"plan --spread 0.2 --expect 1.3 --estimand {estimand} --above 1 --json")
    assert 5 <= plan["seeds"] < plan["max_seeds"] < 200


def test_plan_turns_pilot_runs_into_seeds_and_time(run):
    _, (plan,) = run("plan runs.csv A B --run-time 1m --workers 4 --json")
    assert plan["seeds"] == run("compare runs.csv A B --json")[1]["seeds_needed"]
    assert plan["seconds"] == plan["seeds"] * 2 * 60 / 4
    assert run("plan runs.csv A B --expect 0.5 --json")[1][0]["seeds"] > plan["seeds"]
    assert "No practical number" in run("plan runs.csv A B --expect 0")[1]


def test_plan_covers_the_inconclusive_findings_of_a_report(pytester, capsys):
    pytester.makepyfile("""
        import pytest
        from curiosity import read_results

        @pytest.mark.claims
        @pytest.mark.parametrize("bound", [0, -500])
        def test_a_wins(study, bound):
            runs = read_results("runs.csv")
            assert study.difference("score", runs["A"], runs["B"]).above(bound)
    """)
    pytester.makefile(".csv", runs="A,B\n12,10\n15.5,14.5\n11,9")
    pytester.inline_run("--claims-report", "report")
    capsys.readouterr()
    assert main(["plan", "report/claims.json", "--json"]) == 0
    (plan,) = json.loads(capsys.readouterr().out)
    assert "test_a_wins[0]" in plan["claim"] and plan["seeds"] > 3
