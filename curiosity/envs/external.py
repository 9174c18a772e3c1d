"""Anyone's Gymnasium environment, as a world that the agents can train in."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from curiosity.envs.measurement import Measurement, Played
from curiosity.envs.world import World
from curiosity.errors import SettingError


class GymnasiumWorld:
    def __init__(self, envs: list[gymnasium.Env], rng: np.random.Generator) -> None:
        self.envs = envs
        self._seeds: list[int | None] = rng.integers(2**31, size=len(envs)).tolist()
        self._returns = [0.0] * len(envs)
        actions: Any = envs[0].action_space
        self._first_action = int(actions.start)
        self._in_bytes = envs[0].observation_space.dtype == np.uint8

    def _write(self, seen: Any, observation: np.ndarray) -> None:
        flat = np.asarray(seen).ravel()
        observation[:] = flat * (1 / 255) if self._in_bytes else flat

    def reset(self, copy: int, observation: np.ndarray) -> None:
        seen, _ = self.envs[copy].reset(seed=self._seeds[copy])
        self._seeds[copy], self._returns[copy] = None, 0.0
        self._write(seen, observation)

    def step(self, copy: int, action: int, observation: np.ndarray) -> tuple[float, bool, bool]:
        seen, reward, terminated, truncated, _ = self.envs[copy].step(self._first_action + action)
        self._returns[copy] += float(reward)
        self._write(seen, observation)
        return float(reward), bool(terminated), bool(truncated and not terminated)

    def score(self, copy: int) -> float:
        return self._returns[copy]


class GymnasiumEnvironment:
    """From one of Gymnasium's own ids, or a function that makes the environment.

    Byte observations are scaled to [0, 1], and a game's score is its return.
    """

    def __init__(self, source: str | Callable[[], gymnasium.Env]) -> None:
        if isinstance(source, str):
            spec = gymnasium.registry.get(source)
            # A name tells a run's key nothing about the code behind it.
            if spec is None or not str(spec.entry_point).startswith(("gymnasium.", "curiosity.")):
                raise SettingError(
                    f"env {source!r} is not one of Gymnasium's own ids, such as 'CartPole-v1'. "
                    "For any other environment, pass a function that makes it."
                )
        self._source = source
        with self._make() as env:
            observations, actions = env.observation_space, env.action_space
        if not isinstance(observations, Box) or not isinstance(actions, Discrete):
            raise SettingError(
                "env must have Box observations and Discrete actions, "
                f"not {observations} and {actions}"
            )
        self.shape, self.actions = observations.shape, int(actions.n)

    def _make(self) -> gymnasium.Env:
        return gymnasium.make(self._source) if isinstance(self._source, str) else self._source()

    def build(self, copies: int, rng: np.random.Generator) -> GymnasiumWorld:
        return GymnasiumWorld([self._make() for _ in range(copies)], rng)

    def measure(self, world: World, played: Played) -> Measurement:
        return Measurement()
