"""How often uniformly random play solves the maze."""

import numpy as np

from curiosity.envs.maze import Maze, MazeWorld
from curiosity.envs.world import reset, score, step
from curiosity.nn.compiled import kernel
from curiosity.settings import check_whole


@kernel
def _play(world: MazeWorld, actions: np.ndarray, observation: np.ndarray) -> tuple[float, int]:
    """One episode's score and length."""
    copy, steps = np.int64(0), 0
    reset(world, copy, observation)
    for action in actions:
        steps += 1
        if step(world, copy, action, observation)[1]:
            break
    return score(world, copy), steps


def random_play(seed: int, env: Maze, games: int) -> dict[str, float]:
    check_whole("games", games)
    rng = np.random.default_rng(seed)
    world, observation = env.build(1, rng), env.background()
    scores, steps = np.transpose(
        [
            _play(world, rng.integers(env.actions, size=env.max_steps), observation)
            for _ in range(games)
        ]
    )
    return {
        "success_rate": scores.mean(),
        "key_share": world.visits[1].sum() / steps.sum(),
        "steps": int(steps.sum()),
        "games": games,
    }
