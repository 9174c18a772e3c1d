"""A real adaptive Dask cluster on loopback, whose workers have their own copy of the code."""

import io
import os
import signal
import subprocess
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil
import pytest

import curiosity
from curiosity import Arm
from curiosity.errors import RunError, RunTimedOut, SettingError, WorkerDied, WorkerRefused
from curiosity.runs.runner import Runner
from tests.runs.helpers import values, wait_until

distributed = pytest.importorskip("distributed")

LEARNER = """
    import numpy as np

    def train(seed):
        return {"score": np.random.default_rng(seed).normal() + np.random.normal()}
    """
# In a process of its own, as Dask sets variables in the one that starts workers.
CLUSTER = """
import sys, dask, distributed
dask.config.set({"distributed.scheduler.allowed-failures": 1})
with distributed.LocalCluster(
    n_workers=0, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
) as cluster:
    print(cluster.scheduler_address, flush=True)
    for line in sys.stdin:
        least, most = map(int, line.split())
        cluster.adapt(minimum=least, maximum=most, interval="100ms", target_duration="1ms")
"""


class Cluster:
    def __init__(self, folder):
        path = os.pathsep.join([str(folder), str(Path(curiosity.__file__).parents[1])])
        self.process = subprocess.Popen(
            [sys.executable, "-c", CLUSTER],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path, "DASK_TEMPORARY_DIRECTORY": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            process_group=0,
        )
        self.address = self.process.stdout.readline().strip()

    def adapt(self, least, most):
        print(least, most, file=self.process.stdin, flush=True)

    def workers(self):
        with distributed.Client(self.address, set_as_default=False) as client:
            return set(client.nthreads())

    def resize(self, size):
        self.adapt(size, size)
        wait_until(lambda: len(self.workers()) == size)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            os.killpg(self.process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    for name in ("same_learner", "other_learner"):
        (folder / f"{name}.py").write_text(textwrap.dedent(LEARNER))
    with Cluster(folder) as cluster:
        yield cluster


def connect(cluster, store, **options):
    return Runner(store, scheduler=cluster.address, budget=90, output=io.StringIO(), **options)


@pytest.fixture
def remote(cluster, store):
    """A runner on two workers."""
    cluster.resize(2)
    with connect(cluster, store) as runner:
        yield runner


def gated(seed, folder, after):
    """Leaves its process id, and ends once the file that `after` names for it exists."""
    Path(folder, str(seed)).write_text(str(os.getpid()))
    while seed in after and not Path(folder, str(after[seed])).exists():
        time.sleep(0.01)
    return {"score": seed}


def process_of(seed, folder):
    file = folder / str(seed)
    return int(wait_until(lambda: file.exists() and file.read_text()))


def warnings_of(runner):
    return sum("has no workers" in notice for notice in runner.notices)


def test_an_adaptive_cluster_grows_from_zero_and_shrinks_again(cluster, store, tmp_path):
    cluster.resize(0)
    cluster.adapt(0, 2)
    with connect(cluster, store) as runner:
        needs_two_workers = Arm(gated, folder=str(tmp_path), after={0: 1, 1: 0})
        assert values(runner, needs_two_workers, [0, 1]) == [0, 1]
        assert warnings_of(runner) == 1
        wait_until(lambda: not cluster.workers())


def test_a_job_says_when_its_workers_leave_and_the_wait_is_not_timed(cluster, store, tmp_path):
    cluster.resize(1)
    arm = Arm(gated, folder=str(tmp_path), after={0: "open"})
    with connect(cluster, store, run_limit=4) as runner, ThreadPoolExecutor(1) as thread:
        job = thread.submit(values, runner, arm, [0, 1])
        first = process_of(0, tmp_path)
        assert warnings_of(runner) == 0
        cluster.adapt(0, 0)
        wait_until(lambda: warnings_of(runner))
        wait_until(lambda: not psutil.pid_exists(first))
        time.sleep(4)
        (tmp_path / "open").touch()
        cluster.adapt(2, 2)
        assert job.result() == [0, 1]
        assert len(runner.notices) == 1


def test_a_cluster_gives_the_numbers_that_local_workers_give(remote, project, tmp_path):
    project.write("same_learner.py", LEARNER)
    arm = Arm(project.load("same_learner").train)
    with Runner(tmp_path / "local", workers=2) as local:
        assert values(remote, arm, range(8)) == values(local, arm, range(8))


def test_a_function_in_the_test_file_needs_no_shared_disk(remote):
    assert values(remote, Arm(lambda seed: {"score": seed + 1})) == [1, 2, 3]
    with pytest.raises(RunError, match="ZeroDivisionError"):
        values(remote, Arm(lambda seed: {"score": 1 / seed}))


def with_children(seed):
    with get_context("fork").Pool(1) as pool:
        return {"score": pool.apply(abs, [-seed])}


def test_a_run_can_start_children(remote):
    assert values(remote, Arm(with_children), [1, 2]) == [1, 2]


def test_a_crashing_seed_costs_no_worker_and_no_other_arm(remote, cluster):
    before = cluster.workers()
    with pytest.raises(WorkerDied, match=r"(?s)seed 1: .*exit code -9"):
        values(remote, Arm(lambda seed: {"score": seed == 1 and signal.raise_signal(9)}))
    assert values(remote, Arm(lambda seed: {"score": seed})) == [0, 1, 2]
    assert cluster.workers() == before


def test_an_idle_worker_trains_ahead_and_gives_way_to_wanted_runs(remote, tmp_path):
    arm = Arm(gated, folder=str(tmp_path), after={0: 1, 1: "never"})
    remote.runs([arm], [0], ahead=[1])
    ahead = process_of(1, tmp_path)
    needs_two_workers = Arm(gated, folder=str(tmp_path), after={2: 3, 3: 2})
    assert values(remote, needs_two_workers, [2, 3]) == [2, 3]
    wait_until(lambda: not psutil.pid_exists(ahead))


def test_the_time_limit_stops_a_run_and_withdraws_those_that_wait(cluster, store, tmp_path):
    cluster.resize(2)
    endless = Arm(gated, folder=str(tmp_path), after=dict.fromkeys(range(8), "never"))
    with connect(cluster, store, run_limit=1) as runner:
        with pytest.raises(RunTimedOut, match="time limit"):
            values(runner, endless, range(8))
        # Together they take longer than the limit, which each one keeps.
        brief = Arm(lambda seed: {"score": time.sleep(0.3) or seed})
        assert values(runner, brief, range(10)) == list(range(10))
        begun = [int(file.read_text()) for file in tmp_path.glob("[0-7]")]
        assert 1 <= len(begun) <= 4
        wait_until(lambda: not any(map(psutil.pid_exists, begun)))


def test_the_runs_of_a_killed_job_end(cluster, tmp_path):
    cluster.resize(2)
    script = f"""
        import os, pathlib, time
        from curiosity import Arm
        from curiosity.runs.runner import Runner

        def endless(seed):
            pathlib.Path({str(tmp_path / "0")!r}).write_text(str(os.getpid()))
            time.sleep(600)

        Runner({str(tmp_path / "store")!r}, scheduler={cluster.address!r}).runs([Arm(endless)], [0])
        """
    with subprocess.Popen([sys.executable, "-c", textwrap.dedent(script)]) as job:
        try:
            run = process_of(0, tmp_path)
        finally:
            job.kill()
    wait_until(lambda: not psutil.pid_exists(run))


@pytest.mark.parametrize(
    ("module", "message"),
    [("other_learner", "there, other_learner changed"), ("absent", "absent is gone")],
)
def test_a_worker_with_other_code_is_refused(remote, project, store, module, message):
    project.write(f"{module}.py", LEARNER.replace("normal", "random"))
    with pytest.raises(WorkerRefused, match=message):
        values(remote, Arm(project.load(module).train))
    assert not list(store.glob("*.run"))


def fatal(seed, folder):
    """Takes its Dask worker down, as a run does when a whole job is ended for its memory."""
    worker = psutil.Process().parent().parent()
    Path(folder, f"killed-{worker.pid}").touch()
    worker.kill()
    time.sleep(600)


def test_a_seed_that_takes_workers_down_is_tried_only_as_often_as_dask_allows(remote, tmp_path):
    with pytest.raises(WorkerDied, match="seed 0: 2 workers died"):
        values(remote, Arm(fatal, folder=str(tmp_path)), [0])
    assert values(remote, Arm(lambda seed: {"score": seed})) == [0, 1, 2]
    assert len(list(tmp_path.glob("killed-*"))) == 2


def test_a_lost_scheduler_is_an_error_that_names_it(store, tmp_path, monkeypatch):
    monkeypatch.setattr("curiosity.workers.cluster._CONNECT_SECONDS", 2)
    with ThreadPoolExecutor(1) as thread:
        with Cluster(tmp_path) as cluster:
            runner = connect(cluster, store)
            job = thread.submit(values, runner, Arm(lambda seed: {"score": seed}))
            wait_until(lambda: warnings_of(runner))
        with runner, pytest.raises(SettingError, match=f"scheduler at {cluster.address}"):
            job.result()
