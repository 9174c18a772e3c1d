"""A user's own torch modules, as trunks and as bonuses."""

import subprocess
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch
from torch import nn

from curiosity.agents import DQN, PPO, Training, train
from curiosity.bonuses import ICM, RND, Transitions
from curiosity.envs import Maze
from curiosity.errors import SettingError

MAZE = Maze(max_steps=8)
AGENTS = {"ppo": PPO(rollout_steps=16, minibatches=2, epochs=1), "dqn": DQN(stream=16, batch=8)}
either_agent = pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)


class Eyes(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(shape[2], 3, 3, stride=3), nn.BatchNorm2d(3), nn.Dropout(0.1), nn.Flatten()
        )

    def forward(self, images):
        return self.layers(images.permute(0, 3, 1, 2))


class Surprise(nn.Module):
    def __init__(self, env, rng):
        super().__init__()
        self.eyes = Eyes(env.shape)

    def forward(self, observations, action, next_observations):
        return self.eyes(next_observations).square().mean(1)


class Camera(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 255, (6, 6, 3), np.uint8)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        frame = self.np_random.integers(256, size=(6, 6, 3), dtype=np.uint8)
        return frame, 1.0, action == 1, False, {}


def run(seed, *settings):
    training = Training(seed, *settings, steps=16, backend="torch")
    list(training)
    return training


@either_agent
@pytest.mark.parametrize(
    ("env", "bonus"), [(MAZE, RND(Eyes)), (MAZE, ICM(Eyes)), (Camera, Surprise)], ids=str
)
def test_they_train_on_images_and_the_seed_alone_fixes_the_run(agent, env, bonus):
    agent = replace(agent, trunk=Eyes)
    first, other, again = (run(seed, env, agent, bonus).results() for seed in (0, 1, 0))
    np.testing.assert_equal(first, again)
    assert other["bonus_learned_from"] != first["bonus_learned_from"] > 0


def test_a_trunk_is_trained_and_starts_alike_with_and_without_a_bonus():
    agent = replace(AGENTS["ppo"], trunk=Eyes)
    runs = [Training(0, MAZE, agent, b, steps=16, backend="torch") for b in (None, Surprise)]
    plain, curious = (next(r.learner.policy.network.trunk.parameters()) for r in runs)
    assert torch.equal(plain, curious)
    list(runs[0])
    assert not torch.equal(plain, curious)


def test_scoring_changes_nothing_and_a_module_learns_from_its_loss_or_else_its_pay():
    class Contrary(Surprise):
        learning_rate = 0.01

        def loss(self, *step):
            return -self.eyes.eval()(step[2]).square()

    frames = np.random.default_rng(0).random((8, np.prod(MAZE.shape)), np.float32)
    batch, changes = Transitions.between(frames, frames, np.zeros(8)), []
    for bonus in (Surprise, Contrary):
        model = Training(0, MAZE, DQN(), bonus, steps=1, backend="torch").learner.bonus
        first = model.score(batch)
        np.testing.assert_array_equal(model.score(batch), first)
        for _ in range(20):
            model.update(batch)
        changes.append(next(model.module.eyes.layers[1].parameters()).mean().item() - 1)
    assert changes == pytest.approx([-0.02, 0.2], rel=0.3)


def test_a_module_without_parameters_just_pays():
    class Flat(nn.Module):
        def forward(self, observations, action, next_observations):
            return torch.full((len(action),), 0.5)

    assert run(0, MAZE, AGENTS["ppo"], lambda env, rng: Flat()).results()["mean_bonus"] == 0.5


class Unreduced(Surprise):
    def forward(self, observations, action, next_observations):
        return self.eyes(next_observations)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bonus": Unreduced}, r"one bonus for each transition.*\(16,\), not shape \(16, 45\)"),
        ({"bonus": Surprise(MAZE, None)}, "every seed would start from the same weights"),
        ({"bonus": Surprise, "backend": "numba"}, 'needs backend="torch"'),
        ({"bonus": ICM(Eyes), "backend": "numba"}, 'needs backend="torch"'),
        ({"agent": DQN(Eyes), "backend": "numba"}, 'needs backend="torch"'),
        ({"agent": DQN(lambda shape: nn.Identity())}, r"returned shape \(2, 9, 15, 5\)"),
        ({"agent": DQN(lambda shape: None)}, "must make a torch module"),
        ({"backend": "jax"}, "backend must be one of 'numba', 'torch'"),
        ({"backend": "numba", "device": "cuda"}, 'needs backend="torch"'),
        ({"device": "abacus"}, "torch cannot use device 'abacus'"),
        ({"device": "cuda:99"}, "torch cannot use device 'cuda:99'"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(SettingError, match=message):
        train(0, MAZE, steps=16, **{"agent": AGENTS["ppo"], "backend": "torch"} | changes)


def test_a_built_trunk_is_refused():
    with pytest.raises(SettingError, match="every seed would start from the same weights"):
        PPO(Eyes(MAZE.shape))


@either_agent
def test_divergence_is_an_error(agent):
    with pytest.raises(FloatingPointError, match="diverged"):
        train(0, MAZE, replace(agent, learning_rate=1e30), steps=64, backend="torch")


def test_without_torch_the_default_trains_and_the_backend_says_how_to_install():
    script = """
import sys
sys.modules["torch"] = None
from curiosity.agents import PPO, train
from curiosity.bonuses import RND
for backend in ("numba", "torch"):
    print(train(0, "CartPole-v1", PPO(rollout_steps=64), RND(), steps=64, backend=backend)["steps"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "64\n"
    assert 'pip install "curiosity-claims[torch]"' in done.stderr
