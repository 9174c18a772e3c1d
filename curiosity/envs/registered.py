"""The maze and Snake behind Gymnasium's interface. Keyword arguments are their settings."""

from collections.abc import Callable
from typing import Any, ClassVar

import gymnasium
import numpy as np

from curiosity.envs.maze import Maze
from curiosity.envs.pictures import maze_picture, snake_picture
from curiosity.envs.snake import Snake
from curiosity.envs.world import Environment
from curiosity.settings import check_choice


class _WorldEnv(gymnasium.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012 (Gymnasium's own)
    make_settings: ClassVar[Callable[..., Environment]]
    picture: ClassVar[Callable[..., np.ndarray]]

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        check_choice("render_mode", render_mode, (None, "rgb_array"))
        self.render_mode = render_mode
        self.settings = type(self).make_settings(**settings)
        self.observation_space = gymnasium.spaces.Box(0, 1, self.settings.shape, np.float32)
        self.action_space = gymnasium.spaces.Discrete(self.settings.actions)
        self.world = self.settings.build(1, self.np_random)
        self._playing = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:
            self.world = self.settings.build(1, self.np_random)
        observation = np.empty(self.settings.shape, np.float32)
        self.world.reset(0, observation.ravel())
        self._playing = True
        return observation, {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        # The kernels check no bounds, so both of these guard memory.
        check_choice("action", action, range(self.settings.actions))
        if not self._playing:
            raise gymnasium.error.ResetNeeded("no game is under way: call reset() before step()")
        observation = np.empty(self.settings.shape, np.float32)
        reward, terminated, truncated = self.world.step(0, int(action), observation.ravel())
        self._playing = not (terminated or truncated)
        return observation, reward, terminated, truncated, {"score": self.world.score(0)}

    def render(self) -> Any:
        return type(self).picture(self.world) if self.render_mode else None


class MazeEnv(_WorldEnv):
    make_settings, picture = Maze, maze_picture


class SnakeEnv(_WorldEnv):
    make_settings, picture = Snake, snake_picture
