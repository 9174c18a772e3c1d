"""What the agents need from an environment."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from curiosity.envs.measurement import Measurement, Played
from curiosity.nn.compiled import helper, method_caller


class World(Protocol):
    """Some copies of one environment. Observations are written, flat, into a float32 row.

    A world whose methods are kernels, on a named tuple, is stepped without leaving compiled code.
    """

    def reset(self, copy: int, observation: np.ndarray) -> None: ...

    def step(self, copy: int, action: int, observation: np.ndarray) -> tuple[float, bool, bool]:
        """The reward, whether the game ended by its rules, and whether it was cut short."""
        ...

    def score(self, copy: int) -> float:
        """The score of the game so far."""
        ...


reset, step, score = map(method_caller, ("reset", "step", "score"))


@runtime_checkable
class Environment(Protocol):
    """An environment's settings."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def actions(self) -> int: ...

    def build(self, copies: int, rng: np.random.Generator) -> World: ...

    def measure(self, world: Any, played: Played) -> Measurement:
        """What a world from `build` counts of a run."""
        ...


def seeded_games(kind: np.dtype, copies: int, rng: np.random.Generator) -> np.ndarray:
    """Blank game records, each with its own stream for `uniform`."""
    games = np.zeros(copies, kind)
    games["luck"] = rng.integers(2**64, size=copies, dtype=np.uint64)
    return games


@helper
def uniform(game: np.record) -> float:
    """The game's next number in [0, 1), by SplitMix64.

    Handing numba a numpy Generator costs more than a whole step.
    """
    game.luck += np.uint64(0x9E3779B97F4A7C15)
    bits = (game.luck ^ (game.luck >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    # 24 bits, so that the number is still below 1 as a float32.
    return ((bits ^ (bits >> np.uint64(31))) >> np.uint64(40)) / 2.0**24
