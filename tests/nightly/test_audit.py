"""The audit, and the same first step of a night."""

import shlex
import subprocess

import pytest

from curiosity.record import machine

AGENT = """\
import numpy as np

def learn(seed, rate=1):
    noise = np.random.default_rng(seed).normal(size=2)
    return {"score": 10 * rate + noise[0], "loss": noise[1]}
"""
CLAIMS = """
    import agent

    def test_learns(study):
        assert study.median("score", Arm(agent.learn)).above(5)

    def test_other(study):
        assert study.median("score", Arm(train, mean=9)).above(5)
"""
AUDIT = "--claims-audit=base/claims.json"
NIGHT = ("--claims-baseline=base/claims.json", "--claims-report=out")


def record(project, agent=AGENT):
    (project.path / "agent.py").write_text(agent)
    project.write(CLAIMS)
    project.run("--claims-report=base", "--claims-record-seeds=12").assert_outcomes(passed=2)
    return project


@pytest.fixture
def recorded(project):
    return record(project)


def edit(project, old, new):
    assert old in AGENT
    (project.path / "agent.py").write_text(AGENT.replace(old, new))


def test_an_audit_retrains_one_seed_an_arm_though_the_store_has_it(recorded):
    result = recorded.run(AUDIT, "--claims-report=out")
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["*2 of 2 arms gave the recorded*", "Trained 2 runs and reused 0."])
    assert recorded.finding() == recorded.finding("base")


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("10 * rate", "11 * rate", ["*: agent.py changed", "Moved most: score went from 10.*"]),
        ("noise[1]", "-noise[1]", ["*: agent.py changed", "The program changed*"]),
        ("rate=1", "rate=2", ["Differs from the record: rate 1 → 2"]),
        ("default_rng(seed)", "default_rng()", ["It is not reproducible at all*"]),
    ],
)
def test_an_audit_fails_where_results_differ_and_names_the_cause(recorded, old, new, lines):
    edit(recorded, old, new)
    result = recorded.run(AUDIT)
    result.assert_outcomes(failed=1, passed=1)
    result.stdout.fnmatch_lines([*lines, "  affects test_claims.py::test_learns: learn() differs"])


def test_an_audit_tells_another_processor_from_another_program(recorded, monkeypatch):
    file = recorded.path / "base/claims.json"
    digest = next(iter(recorded.record("base")["arms"].values()))["digests"]["0"]
    file.write_text(file.read_text().replace(digest, "0" * 10))
    recorded.run(AUDIT).stdout.fnmatch_lines(["It repeats here, so*"])
    monkeypatch.setattr(machine, "processor", lambda: "Another")
    recorded.run(AUDIT).stdout.fnmatch_lines(["It is not reproducible on this processor*"])


def test_a_claimed_number_is_audited_though_its_name_looks_like_a_timing(project):
    project.write("""
        def learn(seed): return {"time_in_room": seed + 1.5, "loss": seed / 7}
        def test_it(study): assert study.median("time_in_room", Arm(learn)).above(0)
    """)
    project.run("--claims-report=base")
    file = project.path / "test_claims.py"
    file.write_text(file.read_text().replace("1.5", "2.5"))
    project.run(AUDIT).stdout.fnmatch_lines(["Moved most: time_in_room went from 1.5 to 2.5*"])


@pytest.mark.parametrize(
    ("old", "new"), [("10 * rate", "rate * 10"), ('"loss"', '"new": 1, "loss"'), ("=1", "=1, x=0")]
)
def test_an_edit_that_leaves_the_numbers_passes_the_audit_and_the_night(recorded, old, new):
    edit(recorded, old, new)
    recorded.run(AUDIT).assert_outcomes(passed=2)
    result = recorded.run(*NIGHT)
    assert result.ret == pytest.ExitCode.OK
    result.stdout.fnmatch_lines(["Trained 5 runs and reused 0."])


def test_a_quiet_night_retrains_one_seed_that_rotates_and_its_record_replays(recorded):
    seeds = []
    for first in (5000, 6000):
        result = recorded.run(*NIGHT, f"--claims-first-seed={first}")
        result.stdout.fnmatch_lines(["Trained 2 runs and reused 0."])
        seeds += recorded.record()["claims"][0]["checks"][0]["seeds"]
    assert seeds == [5, 6]
    recorded.run("--claims-replay=out/claims.json").assert_outcomes(passed=2)


def test_only_an_arm_that_differs_gets_fresh_seeds_and_alike_ones_raise_no_alarm(recorded):
    edit(recorded, "default_rng(seed)", "default_rng([seed, 1])")
    recorded.run(*NIGHT, "--claims-first-seed=5000").assert_outcomes(passed=2)
    claims = recorded.record()["claims"]
    assert [claim["findings"][0]["design"]["first_seed"] for claim in claims] == [5000, 0]
    recorded.run("--claims-replay=out/claims.json").assert_outcomes(passed=2)


def test_the_printed_command_retrains_one_run_and_tells_good_commits_from_bad(project):
    def commit(subject):
        identity = ["-c", "user.name=x", "-c", "user.email=x@example.org"]
        for command in (["init"], ["add", "agent.py"], [*identity, "commit", "-m", subject]):
            subprocess.run(["git", *command], cwd=project.path, check=True, capture_output=True)

    (project.path / "agent.py").write_text(AGENT)
    commit("Start")
    record(project)
    edit(project, "10 * rate", "0")
    commit("Break it")
    result = project.run(*NIGHT)
    result.stdout.fnmatch_lines(["1 commit since: * Break it", "Find the commit: *bisect run py*"])
    _, *arguments = shlex.split(project.record()["claims"][0]["lead"]["repeat"])
    assert project.run(*arguments).ret == pytest.ExitCode.TESTS_FAILED
    edit(project, "", "")
    result = project.run(*arguments)
    assert result.ret == pytest.ExitCode.OK
    result.stdout.fnmatch_lines(["Trained 1 run and*"])
    assert project.run(*arguments[1:], "-k", "other").ret == pytest.ExitCode.TESTS_FAILED
