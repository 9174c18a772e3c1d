import shlex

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
