"""A new bonus, plugged into the shipped PPO and tested in the maze."""

from collections import Counter

import numpy as np
import pytest

from curiosity import Arm
from curiosity.agents import PPO, train
from curiosity.bonuses import Bonus
from curiosity.envs import Maze


class CountBonus(Bonus):
    """Pays 1 / sqrt(1 + visits) for the state that a step reaches."""

    def __init__(self, env, rng):
        self.visits = Counter()

    def score(self, batch):
        # batch.states holds each observation once, and batch.next_state indexes it.
        visits = np.array([self.visits[state.tobytes()] for state in batch.states])
        return 1 / np.sqrt(1 + visits[batch.next_state])

    def update(self, batch):
        for state, count in zip(*np.unique(batch.next_state, return_counts=True), strict=True):
            self.visits[batch.states[state].tobytes()] += count


@pytest.mark.claims
def test_counting_explores_more(study):
    """In 100,000 steps, PPO covers more of the maze with a count bonus than with none."""
    agent = PPO(copies=16, rollout_steps=128, minibatches=4, normalise_bonus=True, bonus_head=True)
    counting = Arm(train, env=Maze(), agent=agent, bonus=CountBonus, steps=100_000).named("counts")
    plain = Arm(train, env=Maze(), agent=agent, steps=100_000).named("no bonus")
    assert study.median_ratio("coverage", counting, plain).above(1)
