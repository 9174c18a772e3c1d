"""The compiled kernels against plain torch, on the same random numbers."""

import itertools
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from curiosity.agents import DQN, PPO, Training
from curiosity.bonuses import ICM, RND
from curiosity.envs import Maze
from curiosity.nn import Trunk
from fixtures.protocols import protocol
from tests.learning.torch_layers import arrays


def published(name, **changes):
    return protocol(name, **changes).settings


def maze(name, **changes):
    return published(name, **{"copies": 4, "rollout_steps": 32, "max_steps": 20} | changes)


def snake_dqn(name, **changes):
    return published(name, games=14, batch=32, capacity=60, **changes)


def cartpole():
    return gymnasium.make("CartPole-v1", max_episode_steps=12)


PPO_CASES = {
    "maze": maze("maze-ppo"),
    "rnd": maze("maze-rnd"),
    "icm": maze("maze-icm"),
    "attached icm": maze("maze-icm", detach=False),
    "pixel, remote": maze("maze-pixel", variant="remote"),
    "sound maze": maze("maze-icm", timeouts_are_terminal=False, bonus_sees_restarts=False),
    "snake": published("snake-ppo-icm-10x10-dense", rollout_steps=128),
    "constant": published("snake-ppo-constant-5x5-dense", rollout_steps=128, amount=0.1),
    "described": published(
        "snake-ppo-described-icm-5x5-sparse", rollout_steps=128, steering="repaired"
    ),
    "cartpole": {
        "env": cartpole,
        "agent": PPO(rollout_steps=64, copies=2, epochs=2, minibatches=2),
        "bonus": RND(),
        "games": 99,
    },
}
DQN_CASES = {
    "uniform": snake_dqn("snake-dqn-icm-8x8-dense"),
    "prioritised": snake_dqn("snake-oversampling-unmasked", duplicate_terminal=False),
    "early": snake_dqn(
        "snake-early-masked", target_every=3, foundation_steps=6, foundation_capacity=10
    ),
    "cartpole": {
        "env": cartpole,
        "agent": DQN(Trunk((20,)), 16, batch=32),
        "bonus": ICM(),
        "games": 6,
    },
    "maze": {
        "env": Maze(max_steps=6),
        "agent": DQN(Trunk((9,), ((16, 2),)), 0, batch=8),
        "bonus": RND(),
        "games": 6,
    },
}


def networks(training):
    """Those of the agent and then of the bonus, in the same order on both backends."""
    learner = training.learner
    agent = (
        [learner.policy.network]
        if isinstance(learner.settings, PPO)
        else [learner.q.network, learner.q.target]
    )
    return [*agent, *getattr(learner.bonus, "networks", getattr(learner.bonus, "module", []))]


def both_ways(settings, rounds):
    runs = [Training(3, **settings | {"backend": backend}) for backend in ("numba", "torch")]
    for training in runs:
        list(itertools.islice(training, rounds))
    return runs


def flat(arrays):
    return np.concatenate([array.ravel() for array in arrays])


def assert_same_gradients(ours, theirs):
    for found, expected in zip(ours.gradients(), arrays(theirs, "grad"), strict=True):
        assert expected.any()
        np.testing.assert_allclose(found, expected, atol=2e-5 * abs(expected).max())


@pytest.mark.parametrize("settings", PPO_CASES.values(), ids=PPO_CASES)
def test_ppo_and_bonus_gradients_agree(settings):
    once = replace(
        settings["agent"], epochs=1, minibatches=1, bonus_updates=1, max_gradient_norm=None
    )
    fast, plain = both_ways(settings | {"agent": once}, rounds=1)
    for ours, theirs in zip(networks(fast), networks(plain), strict=True):
        if next(theirs.parameters()).requires_grad:
            assert_same_gradients(ours, theirs)
        else:
            assert not flat(ours.gradients()).any()


@pytest.mark.parametrize("settings", DQN_CASES.values(), ids=DQN_CASES)
def test_dqn_gradients_and_errors_agree(settings):
    settings = settings | {"agent": replace(settings["agent"], max_gradient_norm=None)}
    played = Training(0, **settings)
    list(played)
    replay = played.learner.replay
    slots, weights = np.arange(len(replay)), np.linspace(0.1, 1, len(replay))
    batch = replay.rings, slots[: replay.settings.batch], weights[: replay.settings.batch]
    fast, plain = (training.learner.q for training in both_ways(settings, rounds=0))
    for _ in range(2):  # the second time, the two networks differ
        np.testing.assert_allclose(fast.learn(*batch), plain.learn(*batch), atol=2e-5)
        assert_same_gradients(fast.network, plain.network)


@pytest.mark.parametrize(
    ("settings", "rounds"),
    [(settings, 2) for settings in PPO_CASES.values()]
    + [(s, s["games"]) for s in DQN_CASES.values()],
    ids=[f"ppo, {name}" for name in PPO_CASES] + [f"dqn, {name}" for name in DQN_CASES],
)
def test_training_takes_the_same_course(settings, rounds):
    first = [flat(network.parameters()) for network in networks(Training(3, **settings))]
    fast, plain = both_ways(settings, rounds)
    assert fast.learner.ledger.scores == plain.learner.ledger.scores
    for start, ours, theirs in zip(first, networks(fast), networks(plain), strict=True):
        travelled = np.linalg.norm(flat(arrays(theirs)) - start)
        # Adam magnifies rounding where a gradient is near zero, and a ReLU can flip on it.
        assert np.linalg.norm(flat(ours.parameters()) - flat(arrays(theirs))) <= 0.002 * travelled


@pytest.mark.parametrize("name", ["maze-icm", "maze-rnd"])
def test_the_probe_measures_either_backend(name):
    fast, plain = (training.results() for training in both_ways(maze(name, steps=128), rounds=1))
    assert fast.keys() == plain.keys() >= {"probe_bonus"}
    for result in fast:
        np.testing.assert_allclose(fast[result], plain[result], rtol=1e-3)
