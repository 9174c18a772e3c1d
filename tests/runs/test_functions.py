"""Any function works as an arm, in a real worker process."""

import dataclasses
import functools
import importlib
import os
import random
import subprocess
import sys
import threading
from random import gauss

import gymnasium
import numpy as np
import pytest
from threadpoolctl import threadpool_info

from curiosity import Arm
from curiosity.errors import RunError, SettingError, SourceChanged
from tests.runs.helpers import values


@dataclasses.dataclass(frozen=True)
class Config:
    factor: float = 2.0

    def train(self, seed):
        return {"score": seed * self.factor}

    __call__ = train


@functools.cache
def two():
    return 2


def weighted(weights, seed):
    return {"score": seed * weights.sum()}


def with_factor(function):
    @functools.wraps(function)
    def decorated(seed, extra=0):
        return function(seed, 2 + extra)

    return decorated


@with_factor
def decorated(seed, factor):
    return {"score": seed * factor}


@pytest.mark.parametrize(
    "arm",
    [
        Arm(lambda seed: {"score": seed * two()}),
        Arm(lambda seed, config: config.train(seed), config=Config()),
        Arm(lambda seed, **settings: {"score": seed * settings["k"]}, k=np.float32(2)),
        Arm(weighted, weights=np.full(32, 1 / 16)),
        Arm(functools.partial(weighted, np.ones(2))),
        Arm(functools.partial(weighted, weights=np.ones(2))),
        Arm(Config().train),
        Arm(Config()),
        Arm(decorated, extra=0),
    ],
)
def test_any_callable_is_an_arm(runner, arm):
    assert values(runner, arm) == [0, 2, 4]


def test_a_name_imported_from_random_follows_its_seed(runner):
    def train(seed):
        random.seed(seed)
        return {"score": gauss(0, 1)}

    assert values(runner, Arm(train), [5]) == [random.Random(5).gauss(0, 1)]


def test_a_script_without_a_file_or_main_guard_works_and_resumes(tmp_path):
    cells = """
import dataclasses
from curiosity import Arm
from curiosity.runs.runner import Runner
@dataclasses.dataclass
class Config:
    k: int = 2
def train(seed, config):
    return {"score": seed * config.k + OFFSET}
runner = Runner(workers=1)
for OFFSET in (0, 10, 0):
    print(runner.runs([Arm(train, config=Config())], [3])[0][0].results["score"], runner.trained)
"""
    printed = subprocess.check_output([sys.executable, "-c", cells], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["6 1", "16 2", "6 2"]


def test_a_worker_is_another_process_with_one_thread(runner):
    def train(seed):
        np.ones((2, 2)) @ np.ones((2, 2))
        return {"pid": os.getpid(), "threads": [pool["num_threads"] for pool in threadpool_info()]}

    results = runner.runs([Arm(train)], [0])[0][0].results
    assert results["pid"] != os.getpid()
    assert (results["threads"] == 1).all()


def asserts(seed):
    assert seed < 0, "diverged"


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (asserts, r"(?s)AssertionError: diverged.*test_functions\.py.*assert seed < 0"),
        (lambda seed: sys.exit(0), "SystemExit"),
        (lambda seed: pytest.skip("no"), "Skipped"),
        (lambda seed: 3.1, "must return a dict"),
        (lambda seed: {"model": object()}, "'model'.*not a number"),
        (lambda seed: {"curve": [[1], [1, 2]]}, "'curve'.*one length"),
        (lambda seed: {"curve": range(10**12)}, "'curve'.*at most 20,000,000"),
        (lambda seed: {"frames": np.broadcast_to(0.0, (10**6, 10**6))}, "'frames'.*at most"),
    ],
)
def test_a_failed_run_is_an_error_and_is_not_stored(runner, function, message):
    trained = runner.trained
    with pytest.raises(RunError, match=message) as caught:
        runner.runs([Arm(function).named("mine")], [4])
    assert str(caught.value).startswith("mine, seed 4: ")
    assert runner.trained == trained


def test_a_function_that_cannot_be_sent_is_refused(runner):
    lock = threading.Lock()
    with pytest.raises(SettingError, match="cannot be sent to a worker"):
        runner.runs([Arm(lambda seed: {"score": lock.locked()})], [0])


LEARNER = """
    SCALE = 2

    class Defaults:
        offset = 0

    def shape(x):
        return x

    def train(seed):
        return {"score": shape(seed * SCALE) + Defaults.offset}
    """


def test_a_worker_sees_what_this_process_patched_and_only_while_it_is(runner, project):
    project.write("patched.py", LEARNER)
    learner = project.load("patched")
    arm = Arm(learner.train)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(learner, "SCALE", 3)
        patch.setattr(learner.Defaults, "offset", 100)
        patch.setattr(learner, "shape", lambda x: -x)
        assert values(runner, arm) == [100, 97, 94]
    assert values(runner, arm) == [0, 2, 4]


def test_a_reloaded_module_reaches_a_worker_that_had_the_old_one(runner, project):
    project.write("reloaded.py", LEARNER)
    learner = project.load("reloaded")
    assert values(runner, Arm(learner.train)) == [0, 2, 4]
    project.edit("reloaded.py", "return x", "return-x")  # the same size, in the same second
    importlib.reload(learner)
    assert values(runner, Arm(learner.train)) == [0, -2, -4]


def test_a_module_imported_by_a_computed_name_is_watched_too(runner, project):
    def train(seed, name):
        return {"score": importlib.import_module(f"{name}_plugin").VALUE}

    project.write("some_plugin.py", "VALUE = 1")
    assert values(runner, Arm(train, name="some")) == [1, 1, 1]
    trained = runner.trained
    assert values(runner, Arm(train, name="some")) == [1, 1, 1]
    assert runner.trained == trained
    project.write("some_plugin.py", "VALUE = 22")
    assert values(runner, Arm(train, name="some")) == [22, 22, 22]


@pytest.mark.parametrize("edited", ["editor.py", "input.txt"])
def test_a_run_during_which_its_files_change_is_not_stored(runner, project, edited):
    project.write("input.txt", "")
    project.write(
        "editor.py",
        """
        def train(seed, edited):
            with open(edited, "a") as file:
                file.write("EDITED = True\\n")
            return {"score": 1}
        """,
    )
    trained = runner.trained
    with pytest.raises((SourceChanged, RunError), match=r"editor|input\.txt"):
        runner.runs([Arm(project.load("editor").train, edited=edited).reading("input.txt")], [0])
    assert runner.trained == trained


def test_an_environment_registered_only_in_this_process_reaches_the_worker(runner, monkeypatch):
    class Corridor(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(2)

        def __init__(self, length):
            self.length = length

    def train(seed, env):
        return {"score": gymnasium.make(env).unwrapped.length}

    for length in (3, 4):
        spec = gymnasium.envs.registration.EnvSpec("Hall-v0", Corridor, kwargs={"length": length})
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
        assert values(runner, Arm(train, env="Hall-v0"), [0]) == [length]
