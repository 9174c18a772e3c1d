"""The same bonus for every step: a control, which pays for staying alive and nothing else."""

from dataclasses import dataclass

import numpy as np

from curiosity.bonuses.interface import Bonus, Transitions
from curiosity.envs.world import Environment
from curiosity.settings import check_number


@dataclass(frozen=True)
class Constant(Bonus):
    amount: float = 0.0

    def __post_init__(self) -> None:
        check_number("amount", self.amount)

    def __call__(self, env: Environment, rng: np.random.Generator) -> Bonus:
        return self

    def score(self, batch: Transitions) -> np.ndarray:
        return np.full(len(batch), self.amount, float)

    def update(self, batch: Transitions) -> None:
        """There is nothing to learn."""
