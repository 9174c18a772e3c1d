"""The environments. Importing this registers `curiosity/Maze-v0` and `curiosity/Snake-v0`."""

import gymnasium

from curiosity.envs.external import GymnasiumEnvironment
from curiosity.envs.maze import Maze
from curiosity.envs.snake import Snake

__all__ = ["GymnasiumEnvironment", "Maze", "Snake"]

gymnasium.register("curiosity/Maze-v0", "curiosity.envs.registered:MazeEnv")
gymnasium.register("curiosity/Snake-v0", "curiosity.envs.registered:SnakeEnv")
