import shlex
import sys

import pytest

CLAIM = "assert study.mean('score', Arm(train, mean=9)).above(0)"


def test_ini_values_are_relative_to_the_ini_file_and_the_command_line_wins(project, monkeypatch):
    project.claim(CLAIM)
    project.pytester.makeini(
        "[pytest]\nclaims_report = out\nclaims_store = kept\nclaims_first_seed = 50"
    )
    monkeypatch.chdir(project.pytester.mkdir("below"))
    project.run("..").assert_outcomes(passed=1)
    assert project.finding()["design"]["first_seed"] == 50
    assert (project.path / "kept").is_dir()
    project.run("..", "--claims-first-seed=0", "--claims-report=here")
    assert project.finding("below/here")["design"]["first_seed"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--claims-workers=0", "--claims-workers: expected a whole number from 1*"),
        ("--claims-first-seed=-1", "--claims-first-seed: *"),
        ("--claims-first-seed=9999999999", "The first seed must be*"),
        ("--claims-budget=soon", "--claims-budget: *soon*"),
        ("--claims-shard=3/2", "--claims-shard: *"),
        ("--claims-seeds=12", "--claims-seeds needs --claims-baseline*"),
        ("--claims-replay=absent.json", "cannot read *absent.json*"),
        ("--claims-replay=test_claims.py", "*is not a claims.json*"),
        ("--claims-replay=a --claims-baseline=b", "*cannot go with a replay*"),
        ("--claims-report=test_claims.py/out", "*is not a folder*"),
    ],
)
def test_a_bad_option_is_a_usage_error(project, arguments, message):
    project.claim(CLAIM)
    result = project.run(*arguments.split())
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"ERROR: {message}"])


@pytest.mark.parametrize("typed", [True, False], ids=["command line", "PYTEST_ADDOPTS"])
def test_a_folder_outside_the_project_does_not_move_the_rootdir(
    project, tmp_path, monkeypatch, typed
):
    project.claim(CLAIM)
    project.pytester.makeini("[pytest]\nclaims_report = out")
    option = ["--claims-store", str(tmp_path)]
    monkeypatch.setenv("PYTEST_ADDOPTS", "" if typed else shlex.join(option))
    project.run(*option if typed else []).assert_outcomes(passed=1)
    assert [claim["id"] for claim in project.record()["claims"]] == ["test_claims.py::test_it"]
    assert any(tmp_path.iterdir())


def test_a_store_in_another_checkout_does_not_bring_that_checkouts_code(project, tmp_path):
    for folder, level in ((project.path, 10), (tmp_path, -10)):
        (folder / "pytest.ini").write_text("[pytest]\npythonpath = src")
        (folder / "conftest.py").write_text("import levels")
        (folder / "src").mkdir()
        (folder / "src/levels.py").write_text(f"LEVEL = {level}")
    (project.path / "test_it.py").write_text("import levels\ndef test(): assert levels.LEVEL > 0")
    (tmp_path / "store").mkdir()
    command = [sys.executable, "-m", "pytest", "-p", "curiosity.plugin"]
    run = project.pytester.run(*command, "--claims-store", tmp_path / "store")
    run.assert_outcomes(passed=1)


def test_a_project_names_its_first_seed_and_a_flag_or_a_replay_overrules_it(project):
    project.claim(CLAIM)
    hook = "def pytest_claims_first_seed():\n    return {}"
    project.pytester.makeconftest(hook.format(500))
    project.run("--claims-report=out")
    project.run("--claims-report=flag", "--claims-first-seed=0")
    project.pytester.makeconftest(hook.format(70000))
    project.run("--claims-report=again", "--claims-replay=out/claims.json")
    firsts = [project.finding(folder)["arms"][0]["seeds"][0] for folder in ("out", "flag", "again")]
    assert firsts == [500, 0, 500]


def test_the_jobs_least_seeds_are_judged_even_past_the_cap_and_in_a_replay(project):
    project.claim('assert study.median("score", Arm(train, mean=10), max_seeds=9).above(0)')
    project.run("--claims-report=out", "--claims-min-seeds=14")
    project.run("--claims-report=again", "--claims-replay=out/claims.json")
    assert project.finding()["seeds"] == 14
    assert project.finding("again") == project.finding()


def test_the_jobs_least_seeds_lift_an_exhibits_cap(project):
    project.claim(
        'study.show("Score", "score", Arm(train, mean=10), seeds=3)',
        'assert study.median("score", Arm(train, mean=10)).above(0)',
    )
    project.run("--claims-report=plain")
    project.run("--claims-report=out", "--claims-min-seeds=14")
    exhibits = [project.record(folder)["claims"][0]["exhibits"][0] for folder in ("plain", "out")]
    assert [len(exhibit["series"][0]["seeds"]) for exhibit in exhibits] == [3, 14]
