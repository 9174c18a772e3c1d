"""A new bonus in plain torch, plugged into the shipped PPO and tested in the maze."""

import math

import pytest
import torch
from torch import nn

from curiosity import Arm
from curiosity.agents import PPO, train
from curiosity.envs import Maze


class Reconstruction(nn.Module):
    """Pays an autoencoder's error on the state that a step reaches, and learns to lower it."""

    def __init__(self, env, rng):
        super().__init__()
        size = math.prod(env.shape)
        self.autoencoder = nn.Sequential(nn.Linear(size, 32), nn.ReLU(), nn.Linear(32, size))

    def forward(self, observations, action, next_observations):
        seen = next_observations.flatten(1)
        return torch.square(self.autoencoder(seen) - seen).sum(1)


@pytest.mark.claims
def test_reconstruction_explores_more(study):
    """In 100,000 steps, PPO covers more of the maze with a reconstruction bonus than with none."""
    agent = PPO(
        copies=16,
        rollout_steps=128,
        epochs=4,
        minibatches=4,
        normalise_bonus=True,
        bonus_head=True,
        bonus_updates=4,
    )
    settings = {"env": Maze(), "agent": agent, "steps": 100_000, "backend": "torch"}
    curious = Arm(train, bonus=Reconstruction, **settings).named("reconstruction")
    plain = Arm(train, **settings).named("no bonus")
    assert study.median_ratio("coverage", curious, plain).above(1)
