"""Faults in real pytest and worker processes."""

import io
import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from benchmarks.sandbox import Sandbox
from curiosity import Arm
from curiosity.errors import RunTimedOut, WorkerDied
from curiosity.runs.runner import Runner
from tests.runs.helpers import values, wait_until

ONE_WORKER = ("--claims-workers=1", "-x")


@pytest.fixture
def sandbox(tmp_path):
    sandbox = Sandbox(tmp_path)
    yield sandbox
    assert sandbox.survivors() == []


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    sandbox = Sandbox(tmp_path_factory.mktemp("calm"))
    assert sandbox.run(*ONE_WORKER)[0] == 0
    return sandbox.stored()


def start_and_hold(sandbox, *options):
    """A job that has stored seeds 0 to 2 and is in the middle of seed 3."""
    (sandbox.folder / "hold-3").touch()
    job = sandbox.start(*ONE_WORKER, *options)
    wait_until(lambda: 3 in dict(sandbox.events("start")))
    return job


def assert_resumes(sandbox, undisturbed):
    assert sandbox.survivors() == []
    assert sorted(sandbox.stored()) == [0, 1, 2]
    (sandbox.folder / "hold-3").unlink()
    assert sandbox.run(*ONE_WORKER)[0] == 0
    assert sandbox.stored() == undisturbed
    assert [seed for seed, _ in sandbox.events("start")] == [0, 1, 2, 3, 3, 4, 5]


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT], ids=lambda sent: sent.name)
def test_a_killed_or_interrupted_job_resumes(sandbox, undisturbed, sent):
    job = start_and_hold(sandbox)
    os.killpg(job.pid, sent)
    job.communicate()
    assert job.returncode != 0
    assert_resumes(sandbox, undisturbed)


def test_a_run_past_its_time_limit_is_an_error(sandbox, undisturbed):
    (sandbox.folder / "hold-3").touch()
    code, output = sandbox.run(*ONE_WORKER, "--claims-run-limit=1s")
    assert code != 0
    assert "seed 3: stopped at its time limit of 1.0 s" in output
    assert_resumes(sandbox, undisturbed)


def test_the_budget_stops_a_run_that_is_under_way(sandbox):
    (sandbox.folder / "hold-0").touch()
    code, output = sandbox.run(*ONE_WORKER, "--claims-budget=2s")
    assert code != 0
    assert "incomplete" in output.lower()


def test_a_dead_workers_seed_is_retried(sandbox, undisturbed):
    (sandbox.folder / "crash-2").write_text("x")
    code, output = sandbox.run(*ONE_WORKER)
    assert code == 0
    assert "seed 2 died" in output
    assert sandbox.stored() == undisturbed


@pytest.mark.skipif(sys.platform != "linux", reason="limits the file size of another process")
def test_a_full_disk_is_an_error_that_keeps_what_was_stored(sandbox, undisturbed):
    job = start_and_hold(sandbox)
    resource.prlimit(job.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    (sandbox.folder / "hold-3").unlink()
    assert "Cannot write to the run store" in job.communicate()[0]
    assert job.returncode != 0
    assert not list(sandbox.store.glob(".*.*"))
    (sandbox.folder / "hold-3").touch()
    assert_resumes(sandbox, undisturbed)


def test_source_edited_during_a_job_is_not_stored_under_the_old_key(sandbox, undisturbed):
    learner = sandbox.folder / "learner.py"
    original = learner.read_text()
    job = start_and_hold(sandbox)
    learner.write_text(original.replace("SHIFT = 1.0", "SHIFT = 2.0"))
    (sandbox.folder / "hold-3").unlink()
    assert "learner.py changed" in job.communicate()[0]
    assert job.returncode != 0
    learner.write_text(original)
    (sandbox.folder / "hold-3").touch()
    assert_resumes(sandbox, undisturbed)


def test_two_jobs_on_one_store_train_no_run_twice(sandbox, undisturbed):
    first = start_and_hold(sandbox)
    second = sandbox.start(*ONE_WORKER)
    wait_until(lambda: 5 in dict(sandbox.events("end")))  # the second job has passed over seed 3
    (sandbox.folder / "hold-3").unlink()
    for job in (first, second):
        output, _ = job.communicate()
        assert job.returncode == 0, output
    assert sorted(seed for seed, _ in sandbox.events("start")) == list(range(6))
    assert sandbox.stored() == undisturbed


def test_a_job_takes_over_the_run_of_one_that_was_killed(sandbox, undisturbed):
    first = start_and_hold(sandbox)
    second = sandbox.start(*ONE_WORKER)
    wait_until(lambda: 5 in dict(sandbox.events("end")))
    first.kill()
    first.communicate()
    (sandbox.folder / "hold-3").unlink()
    second.communicate()
    assert second.returncode == 0
    assert sandbox.stored() == undisturbed


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def dies_leaving_a_child(seed, log):
    if (child := os.fork()) == 0:
        time.sleep(600)
    with open(log, "a") as file:
        print(child, file=file)
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_seed_that_kills_two_workers_is_an_error_and_leaves_no_child(store, tmp_path):
    log = tmp_path / "children"
    with Runner(store, workers=1, budget=60, output=io.StringIO()) as runner:
        with pytest.raises(WorkerDied, match="seed 0: its worker died twice"):
            runner.runs([Arm(dies_leaving_a_child, log=str(log))], [0])
        assert values(runner, Arm(lambda seed: {"score": seed})) == [0, 1, 2]
    children = [int(pid) for pid in log.read_text().split()]
    assert len(children) == 2
    wait_until(lambda: all(map(is_gone, children)))


def never_yields(seed, log):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    Path(log).write_text(f"{os.getpid()} {child.pid}")
    re.match("(a+)+$", "a" * 99 + "b")  # keeps the interpreter lock, as compiled code can


def test_the_time_limit_stops_code_that_never_yields_and_its_children(store, tmp_path):
    log = tmp_path / "processes"
    with Runner(store, workers=1, run_limit=0.5, output=io.StringIO()) as runner:
        with pytest.raises(RunTimedOut):
            runner.runs([Arm(never_yields, log=str(log))], [0])
        wait_until(lambda: all(is_gone(int(pid)) for pid in log.read_text().split()))


def test_a_script_that_fails_does_not_wait_for_its_other_runs(sandbox):
    script = """
import time
from curiosity import Arm
from curiosity.runs.runner import Runner
runner = Runner(workers=2)
runner.runs([Arm(lambda seed: time.sleep(600) if seed == 0 else 1 / 0)], [0, 1])
"""
    command = [sys.executable, "-c", script]
    ended = subprocess.run(command, cwd=sandbox.folder, capture_output=True, text=True, timeout=60)
    assert ended.stderr.endswith("ZeroDivisionError: division by zero\n")
