"""The contract that every environment keeps."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from curiosity.envs.maze import VARIANTS
from curiosity.envs.snake import STEERING

ENVIRONMENTS = [
    *(("curiosity/Maze-v0", {"variant": variant}) for variant in VARIANTS),
    *(("curiosity/Snake-v0", {"steering": steering}) for steering in STEERING),
    ("curiosity/Snake-v0", {"size": 3, "reward": "pure_sparse", "observation_size": 14}),
    ("curiosity/Snake-v0", {"size": 30, "reward": "sparse", "curriculum": ((4, 2),)}),
]
every_environment = pytest.mark.parametrize(("name", "settings"), ENVIRONMENTS, ids=str)


@every_environment
@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_it(name, settings):
    check_env(gymnasium.make(name, **settings).unwrapped)


@every_environment
def test_a_seed_fixes_every_step(name, settings):
    def play():
        env, rng = gymnasium.make(name, **settings), np.random.default_rng(0)
        seen = [env.reset(seed=4)[0]]
        for _ in range(300):
            observation, _, terminated, truncated, _ = env.step(rng.integers(env.action_space.n))
            assert observation in env.observation_space
            seen.append(env.reset()[0] if terminated or truncated else observation)
        return seen

    np.testing.assert_array_equal(play(), play())


def test_a_bad_action_or_a_finished_game_never_reaches_the_kernel():
    env = gymnasium.make("curiosity/Maze-v0", max_steps=1).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="action must be one of 0, 1, 2, 3, not 4"):
        env.step(4)
    env.step(0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
