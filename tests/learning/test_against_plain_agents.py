"""Whole agents on the fast path against the plain ones, on the same random numbers."""

import itertools
from dataclasses import replace

import gymnasium
import numpy as np
import pytest

from curiosity.agents import DQN, PPO, Training
from curiosity.bonuses import ICM, RND
from curiosity.bonuses.rnd import RNDModel
from curiosity.envs import Maze
from curiosity.nn import Trunk
from fixtures.protocols import protocol
from tests.learning.reference import plain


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


def networks(learner):
    bonus = learner.bonus
    if isinstance(bonus, RNDModel):
        return [learner.network, bonus.target, bonus.predictor]
    return [learner.network, *(bonus.networks if bonus else [])]


def both_ways(settings, rounds):
    fast, slow = Training(3, **settings), plain(Training(3, **settings))
    for _ in itertools.islice(fast, rounds):
        slow.round()
    return fast, slow, [slow.network, *(slow.bonus.networks if slow.bonus else [])]


def flat(arrays):
    return np.concatenate([array.ravel() for array in arrays])


@pytest.mark.parametrize("settings", PPO_CASES.values(), ids=PPO_CASES)
def test_ppo_and_bonus_gradients_equal_the_plain_ones(settings):
    once = replace(
        settings["agent"], epochs=1, minibatches=1, bonus_updates=1, max_gradient_norm=None
    )
    fast, _, plain_networks = both_ways(settings | {"agent": once}, rounds=1)
    for ours, theirs in zip(networks(fast.learner), plain_networks, strict=True):
        if theirs.layers[0].weight.grad is None:
            assert not flat(ours.gradients()).any()
            continue
        for found, expected in zip(ours.gradients(), theirs.arrays("grad"), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-4 * abs(expected).max())


@pytest.mark.parametrize(
    ("settings", "rounds"),
    [(settings, 2) for settings in PPO_CASES.values()]
    + [(s, s["games"]) for s in DQN_CASES.values()],
    ids=[f"ppo, {name}" for name in PPO_CASES] + [f"dqn, {name}" for name in DQN_CASES],
)
def test_training_follows_the_plain_agent(settings, rounds):
    first = [flat(network.parameters()) for network in networks(Training(3, **settings).learner)]
    fast, slow, plain_networks = both_ways(settings, rounds)
    assert (fast.learner.ledger.steps, fast.learner.ledger.scores) == (slow.steps, slow.scores)
    for start, ours, theirs in zip(first, networks(fast.learner), plain_networks, strict=True):
        travelled = np.linalg.norm(flat(theirs.arrays()) - start)
        # Adam magnifies rounding where a gradient is near zero, and a ReLU can flip on it.
        assert np.linalg.norm(flat(ours.parameters()) - flat(theirs.arrays())) <= 0.002 * travelled
