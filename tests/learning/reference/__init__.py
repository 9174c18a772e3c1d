"""The agents and bonuses in plain eager torch, one row for every step and nothing skipped.

Each takes over a fresh `Training`: its first weights, its world and its random numbers. So the two
must agree up to rounding, and the benchmarks can time the same work both ways.
"""

from curiosity.agents import PPO
from tests.learning.reference.dqn import PlainDQN
from tests.learning.reference.ppo import PlainPPO


def plain(training):
    kind = PlainPPO if isinstance(training.learner.settings, PPO) else PlainDQN
    return kind(training.env, training.learner)
