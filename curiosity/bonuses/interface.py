"""What an agent gives a bonus, and what it asks of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from curiosity.envs.world import Environment
from curiosity.nn import similar_together


@dataclass(frozen=True, eq=False)
class Transitions:
    """Steps, as indices into a table of flat observations, so that repeats cost nothing.

    The agent reuses these arrays: copy whatever you keep.
    """

    states: np.ndarray
    state: np.ndarray
    action: np.ndarray
    next_state: np.ndarray

    @classmethod
    def between(cls, before: np.ndarray, after: np.ndarray, action: np.ndarray) -> Transitions:
        rows = np.arange(len(action))
        return cls(np.concatenate([before, after]), rows, action.astype(np.int64), rows + len(rows))

    def __len__(self) -> int:
        return len(self.action)

    @property
    def observations(self) -> np.ndarray:
        return self.states[self.state]

    @property
    def next_observations(self) -> np.ndarray:
        return self.states[self.next_state]

    @cached_property
    def distinct(self) -> tuple[Transitions, np.ndarray, np.ndarray]:
        """The distinct transitions, the share of each, and which of them each step is."""
        if len(self) == 1:
            return self, np.ones(1), np.zeros(1, np.int64)
        count, actions = len(self.states), self.action.max() + 1
        order = similar_together(self.states, np.arange(count))
        keys = (np.argsort(order)[self.state] * count + self.next_state) * actions + self.action
        distinct, counts = np.unique(keys, return_counts=True)
        which = distinct.searchsorted(keys)  # quicker than asking for the inverse
        rank, next_state, action = np.unravel_index(distinct, (count, count, actions))
        kept = Transitions(self.states, *map(np.array, (order[rank], action, next_state)))
        return kept, counts / len(self), which


class Stepper(Protocol):
    """A bonus as DQN uses it. A named tuple whose method is a kernel keeps a game compiled."""

    def score_step(self, before: np.ndarray, action: int, after: np.ndarray) -> float:
        """Score one transition, and then learn from it."""
        ...


class Bonus(ABC):
    """A model that pays for transitions, and learns from them."""

    @abstractmethod
    def score(self, batch: Transitions) -> np.ndarray:
        """One bonus for each transition. This must train nothing."""

    @abstractmethod
    def update(self, batch: Transitions) -> None: ...

    def score_then_update(self, batch: Transitions) -> np.ndarray:
        """Override this where the two can share work."""
        bonuses = self.score(batch)
        self.update(batch)
        return bonuses

    def stepper(self, width: int) -> Stepper:
        """For one game, with observations of this many values."""
        return _BatchOfOne(self, width)

    def set_learning_rate(self, rate: float) -> None:  # noqa: B027 (optional)
        """Called when the agent's schedule lowers every learning rate."""


class _BatchOfOne:
    def __init__(self, bonus: Bonus, width: int) -> None:
        blank = np.zeros((1, width), np.float32)
        self._bonus, self._step = bonus, Transitions.between(blank, blank, np.zeros(1))

    def score_step(self, before: np.ndarray, action: int, after: np.ndarray) -> float:
        step = self._step
        step.states[0], step.action[0], step.states[1] = before, action, after
        return float(self._bonus.score_then_update(step)[0])


# The `bonus` setting: a subclass of `Bonus` or of torch's `nn.Module` that takes these two, or
# settings that are called so.
type BonusFactory = Callable[[Environment, np.random.Generator], Any]
