"""A tiny environment and bonus, whose right answers are known."""

from typing import ClassVar

import gymnasium
import numpy as np

from curiosity.bonuses import Bonus


class Corridor(gymnasium.Env):
    """The observation counts the steps. Step n pays `pay`·n, and the last ends the game."""

    observation_space = gymnasium.spaces.Box(0, 99, (1,))
    action_space = gymnasium.spaces.Discrete(2, start=7)
    metadata: ClassVar = {"render_modes": []}

    def __init__(self, length=6, pay=1.0, cut_short=False):
        self.length, self.pay, self.cut_short = length, pay, cut_short

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        ended = self.steps == self.length
        observation, reward = np.full(1, self.steps, np.float32), self.pay * self.steps
        return observation, reward, ended and not self.cut_short, ended and self.cut_short, {}


class PaysForPosition(Bonus):
    def __init__(self, env, rng):
        self.seen = []

    def score(self, batch):
        return 100.0 * batch.next_observations[:, 0]

    def update(self, batch):
        self.seen += batch.next_observations[:, 0].tolist()
