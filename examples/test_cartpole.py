"""The shipped agents on a Gymnasium environment."""

import numpy as np
import pytest

from curiosity import Arm
from curiosity.agents import DQN, PPO, Training
from curiosity.nn import Trunk

AGENTS = {
    "PPO": PPO(),
    "DQN": DQN(
        Trunk((64, 64)),
        stream=32,
        discount=0.99,
        n_steps=8,
        batch=256,
        replay_updates=32,
        target_rate=0.5,
        late_learning_rate=1e-5,
        late_after=0.6,
    ),
}
TOO_CLOSE = pytest.mark.finding("inconclusive", reason="Its seeds fall on both sides of 475.")


def cartpole(seed, agent):
    """Train, then play 100 fresh games with the trained policy."""
    training = Training(seed, "CartPole-v1", agent, steps=100_000)
    for _ in training:
        pass
    return {"return": np.mean(list(evaluate(training, games=100, seed=seed)))}


def evaluate(training, games, seed):
    rng = np.random.default_rng(seed)
    world, observation = training.env.build(1, rng), np.empty(4, np.float32)
    for _ in range(games):
        world.reset(0, observation)
        while not any(world.step(0, training.learner.act(observation, rng), observation)[1:]):
            pass
        yield world.score(0)


@pytest.mark.claims
@pytest.mark.parametrize("name", ["PPO", pytest.param("DQN", marks=TOO_CLOSE)])
def test_cartpole_is_solved(study, name):
    """The typical seed beats Gymnasium's threshold for CartPole, a mean return of 475."""
    arm = Arm(cartpole, agent=AGENTS[name]).named(name)
    assert study.median("return", arm).above(475)
