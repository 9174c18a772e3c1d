"""A real Dask scheduler and two worker processes on loopback, with their own copy of the code."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import curiosity
from curiosity import Arm
from curiosity.errors import RunError, WorkerRefused
from curiosity.runs.runner import Runner
from tests.runs.helpers import values, wait_until

distributed = pytest.importorskip("distributed")

LEARNER = """
    import os
    import numpy as np

    def train(seed):
        return {"score": np.random.default_rng(seed).normal(), "pid": os.getppid()}
    """


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    for name in ("same_learner", "other_learner"):
        (folder / f"{name}.py").write_text(textwrap.dedent(LEARNER))
    contact = folder / "scheduler.json"
    common = ["--scheduler-file", str(contact), "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *command, *common],
            cwd=folder,
            env=os.environ
            | {
                "PYTHONPATH": os.pathsep.join(
                    [str(folder), str(Path(curiosity.__file__).parents[1])]
                )
            },
            stderr=subprocess.DEVNULL,
        )
        for command in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(scheduler, store):
    with Runner(store, scheduler=scheduler, budget=60) as runner:
        yield runner


def test_a_cluster_gives_the_numbers_that_local_workers_give(cluster, project, tmp_path):
    project.write("same_learner.py", LEARNER)
    arm = Arm(project.load("same_learner").train)
    remote = values(cluster, arm, range(8))
    assert len(set(values(cluster, arm, range(8), "pid"))) == 2
    for workers in (1, 2):
        with Runner(tmp_path / str(workers), workers=workers) as local:
            assert values(local, arm, range(8)) == remote


def test_a_function_in_the_test_file_needs_no_shared_disk(cluster):
    assert values(cluster, Arm(lambda seed: {"score": seed + 1})) == [1, 2, 3]
    with pytest.raises(RunError, match="ZeroDivisionError"):
        values(cluster, Arm(lambda seed: {"score": 1 / seed}))


def test_an_idle_worker_trains_ahead(cluster, store):
    arm = Arm(lambda seed: {"score": seed})
    assert [run.seed for run in cluster.runs([arm], [0], ahead=[1])[0]] == [0]
    wait_until(lambda: len(list(store.glob("*.run"))) == 2)


@pytest.mark.parametrize(
    ("module", "message"),
    [("other_learner", "there, other_learner changed"), ("absent", "absent is gone")],
)
def test_a_worker_with_other_code_is_refused(cluster, project, store, module, message):
    project.write(f"{module}.py", LEARNER.replace("normal", "random"))
    with pytest.raises(WorkerRefused, match=message):
        values(cluster, Arm(project.load(module).train))
    assert not list(store.glob("*.run"))
