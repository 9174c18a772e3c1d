"""Each run has a clean process, which gets the test's patches and may start processes."""

import math
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import threading
from unittest import mock

import gymnasium
import numpy as np
import psutil
import pytest

from curiosity import Arm
from curiosity.errors import RunError
from tests.runs import helpers
from tests.runs.helpers import values

LEAKY = """
    import os, numpy as np
    np.random.seed(3)
    DEFAULTS = {"bonus": 0}

    def train(seed, **overrides):
        before = DEFAULTS["bonus"] + len(os.getenv("LEFT", "")) + hasattr(np, "left")
        before += os.getcwd() == "/"
        DEFAULTS.update(overrides)
        os.environ["LEFT"] = np.left = "behind"
        os.chdir("/")
        return {"score": before, "noise": np.random.normal()}
    """


def test_no_run_inherits_from_another(project, runner):
    project.write("leaky.py", LEAKY)
    train = project.load("leaky").train
    assert values(runner, Arm(train, bonus=5)) == values(runner, Arm(train)) == [0, 0, 0]
    expected = [np.random.RandomState(seed).normal() for seed in range(3)]
    assert values(runner, Arm(train), metric="noise") == expected
    drawn = values(runner, Arm(lambda seed: {"score": random.random()}))
    assert drawn == [random.Random(seed).random() for seed in range(3)]


def test_torch_starts_afresh_and_may_load_data_in_processes(runner):
    torch = pytest.importorskip("torch")

    def train(seed):
        drawn = torch.rand(1)
        torch.set_default_dtype(torch.float64)
        loader = torch.utils.data.DataLoader([drawn], num_workers=seed)
        return {"score": next(iter(loader)).item()}

    generators = [torch.Generator().manual_seed(seed) for seed in (0, 1)]
    assert values(runner, Arm(train), [0, 1]) == [
        torch.rand(1, generator=g).item() for g in generators
    ]


def test_a_library_that_starts_a_thread_is_not_forked(project, runner, monkeypatch):
    project.write(
        "site-packages/threaded.py",
        "from threading import *\nT = Thread(target=Event().wait, daemon=True)\nT.start()",
    )
    monkeypatch.syspath_prepend(project.folder / "site-packages")
    threaded = project.load("threaded")
    assert values(runner, Arm(lambda seed: {"score": threaded.T.is_alive()}), [0]) == [True]


def double(x):
    return 2 * x


def pooled(seed, method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        return {"score": pool.map(double if method == "fork" else abs, [seed])[0]}


@pytest.mark.parametrize(("method", "score"), [(None, 3), ("fork", 6), ("spawn", 3)])
def test_a_run_may_start_a_pool(runner, method, score):
    assert values(runner, Arm(pooled, method=method), [3]) == [score]


def test_a_run_may_step_environments_in_processes(runner):
    def train(seed, mode):
        envs = gymnasium.make_vec("CartPole-v1", 1, vectorization_mode=mode)
        return {"score": envs.reset(seed=seed)[0].sum()}

    assert values(runner, Arm(train, mode="async"), [0]) == [train(0, "sync")["score"]]


@pytest.mark.parametrize("detached", [False, True][: 1 + (sys.platform == "linux")])
def test_what_a_run_starts_ends_with_it(runner, detached):
    def train(seed):
        return {"score": subprocess.Popen(["sleep", "600"], start_new_session=detached).pid}

    assert not any(map(psutil.pid_exists, values(runner, Arm(train))))


def test_a_file_left_open_is_flushed(project, runner):
    project.write(
        "logger.py", "LOG = open('log', 'a')\ndef train(seed): return {'n': LOG.write('x')}"
    )
    runner.runs([Arm(project.load("logger").train)], [0, 1])
    assert (project.folder / "log").read_text() == "xx"


AGENT = """
    import argparse, math, os, statistics, numpy as np, gymnasium, config

    REWARD = statistics.NormalDist(10, 1)
    PARSER = argparse.ArgumentParser("a")
    TABLE = {"g": 10}

    def of(settings): return settings.GAIN
    def bonus(): return 10

    def train(seed):
        gains = [of(config), REWARD.mean, np.clip(10, 0, 99), bonus(), TABLE["g"], math.tau + 4]
        gains += [float(os.getenv("GAIN", 10)), 10 if PARSER.prog == "a" else 1]
        gains += [gymnasium.make("CartPole-v1").unwrapped.reset()[1].get("gain", 10)]
        return {"score": min(*gains, 1 if os.path.exists("here") else 10)}
    """
CARTPOLE = "gymnasium.envs.classic_control.cartpole.CartPoleEnv"
PATCHES = {
    "a module handed on": lambda patch, agent: patch.setattr(agent.config, "GAIN", 1),
    "an object": lambda patch, agent: patch.setattr(agent, "REWARD", statistics.NormalDist(1)),
    "a function": lambda patch, agent: patch.setattr(agent, "bonus", lambda: 1),
    "an entry": lambda patch, agent: patch.setitem(agent.TABLE, "g", 1),
    "a library's function": lambda patch, agent: patch.setattr(np, "clip", lambda *_: 1),
    "a library's object": lambda patch, agent: patch.setattr(agent.PARSER, "prog", "b"),
    "a class that is imported late": lambda patch, agent: patch.setattr(
        f"{CARTPOLE}.reset", lambda self: (0, {"gain": 1})
    ),
    "a variable": lambda patch, agent: patch.setenv("GAIN", "1"),
    "the folder": lambda patch, agent: patch.chdir("other"),
}


@pytest.fixture
def agent(project):
    project.write("config.py", "GAIN = 10")
    project.write("other/here", "")
    project.write("agent.py", AGENT)
    return project.load("agent")


def test_a_patch_reaches_the_run_and_only_while_it_holds(agent, local):
    scores = {}
    for name, apply in PATCHES.items():
        assert values(local, Arm(agent.train), [0]) == [10]
        with pytest.MonkeyPatch.context() as patch:
            apply(patch, agent)
            (scores[name],) = values(local, Arm(agent.train), [0])
    assert scores == dict.fromkeys(PATCHES, 1)
    for patcher in (mock.patch("math.tau", -3), mock.patch.dict(os.environ, GAIN="1")):
        with patcher:
            assert values(local, Arm(agent.train), [0]) == [1]
        assert values(local, Arm(agent.train), [0]) == [10]


def test_a_plain_assignment_reaches_the_run(runner):
    arm, before = Arm(lambda seed: {"score": math.e}), math.e
    try:
        math.e = 1.0
        assert values(runner, arm, [0]) == [1]
    finally:
        math.e = before
    assert values(runner, arm, [0]) == [before]


def test_an_assignment_in_an_imported_helper_reaches_the_run(runner):
    arm, before = Arm(lambda seed: {"score": math.tau}), math.tau
    assert values(runner, arm, [0]) == [before]
    try:
        helpers.round_tau(6.0)
        assert values(runner, arm, [0]) == [6]
    finally:
        helpers.round_tau(before)


@pytest.mark.parametrize("target", ["agent.bonus", "numpy.clip"])
@pytest.mark.parametrize("value", [mock.Mock(return_value=1), threading.Lock()])
def test_a_patch_that_cannot_be_sent_is_an_error_that_names_it(agent, runner, target, value):
    with mock.patch(target, value), pytest.raises(RunError, match=f"{target} is patched"):
        values(runner, Arm(agent.train), [0])


def test_a_mock_of_what_the_run_never_imports_does_no_harm(runner):
    with mock.patch("smtplib.SMTP"):
        assert values(runner, Arm(lambda seed: {"score": seed})) == [0, 1, 2]
