"""How results are added to a run: by its environment, and by whoever asks for `measure`."""

from typing import Any, Protocol

import numpy as np


class Measurement:
    """Watches one run. It must train nothing, and draw none of the run's random numbers."""

    def after_round(self) -> None:
        """Called after each of PPO's rollouts, or each of DQN's games."""

    def results(self) -> dict[str, Any]:
        """Numbers and curves, by name."""
        return {}


class Played(Protocol):
    """How far a run has come, as an environment's own measurement sees it."""

    steps: int
    scores: list[float]

    @property
    def games(self) -> int: ...

    @property
    def curve_games(self) -> np.ndarray: ...
