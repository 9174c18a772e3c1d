"""DQN's memory: n-step transitions, and how batches are drawn from them."""

from typing import NamedTuple

import numpy as np

from curiosity.agents.dqn_settings import DQN
from curiosity.agents.priorities import draw, priority_tree, set_priorities
from curiosity.agents.states import copy_row
from curiosity.nn.compiled import kernel

TRANSITION = np.dtype(
    [
        ("action", np.int64),
        ("gain", np.float64),  # the discounted sum of its steps' rewards and bonuses
        ("discount", np.float64),  # on the value of the state that it reached; 0 if terminal
        ("terminal", np.bool_),
        ("first_step_ended", np.bool_),
        ("first_bonus", np.float64),
        ("reward_gain", np.float64),  # the part of `gain` that the environment paid
    ],
    align=True,
)
START, AFTER_FIRST_STEP, REACHED = range(3)
STEP = np.dtype(
    [
        ("action", np.int64),
        ("reward", np.float64),
        ("bonus", np.float64),
        ("terminated", np.bool_),
        ("ended", np.bool_),
    ],
    align=True,
)


class Window(NamedTuple):
    """A game's latest steps and observations, each in a ring. Step t starts from observation t."""

    steps: np.ndarray
    observations: np.ndarray  # one more than the steps


class Rings(NamedTuple):
    """A ring of `capacity` slots, followed by the foundation memory's ring."""

    observations: np.ndarray
    transitions: np.ndarray
    added: np.ndarray  # to each of the two, so far
    capacity: int
    discount: float

    @kernel
    def store(self, window: Window, first: int, end: int, foundational: bool) -> int:
        """Keep a game's steps from `first` up to `end` as one transition, and return its slot."""
        steps, seen = window
        gain, reward_gain, discount = 0.0, 0.0, 1.0
        for t in range(first, end):
            step = steps[t % len(steps)]
            reward_gain += discount * step.reward
            gain += discount * (step.reward + step.bonus)
            discount *= self.discount
        slot, opening = self.added[0] % self.capacity, steps[first % len(steps)]
        self.added[0] += 1
        stored = self.transitions[slot]
        stored.terminal = steps[(end - 1) % len(steps)].terminated
        stored.gain, stored.reward_gain = gain, reward_gain
        stored.discount = 0.0 if stored.terminal else discount
        stored.action, stored.first_bonus = opening.action, opening.bonus
        stored.first_step_ended = opening.ended
        for at, t in enumerate((first, first + 1, end)):
            copy_row(seen[t % len(seen)], self.observations[slot, at])
        if foundational and len(self.transitions) > self.capacity:
            twin = self.capacity + self.added[1] % (len(self.transitions) - self.capacity)
            self.added[1] += 1
            self.transitions[twin] = stored
            for at in range(3):
                copy_row(self.observations[slot, at], self.observations[twin, at])
        return slot


class Replay:
    def __init__(self, settings: DQN, width: int) -> None:
        self.settings = settings
        slots = settings.capacity + settings.foundation_capacity
        self.observations = np.zeros((slots, 3, width), np.float32)
        self.transitions = np.zeros(slots, TRANSITION)
        sizes = np.zeros(2, np.int64), int(settings.capacity), float(settings.discount)
        self.rings = Rings(self.observations, self.transitions, *sizes)
        self.tree = priority_tree(settings.capacity)
        self.highest_priority, self.beta = 1.0, settings.beta_start
        self._prioritised = 0

    def __len__(self) -> int:
        return min(int(self.rings.added[0]), self.settings.capacity)

    def sample(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A batch's slots and weights: empty while uniform replay is short of a whole batch."""
        settings = self.settings
        founded = min(self.rings.added[1], settings.foundation_capacity)
        extra = min(founded, round(settings.foundation_share * settings.batch))
        if settings.replay == "prioritised":
            slots, weights = self._by_priority(min(settings.batch - extra, len(self)), rng)
        elif len(self) >= settings.batch:
            slots = rng.choice(len(self), settings.batch - extra, replace=False, shuffle=False)
            weights = np.ones(len(slots))
        else:
            return np.zeros(0, np.int64), np.zeros(0)
        if extra:
            twins = settings.capacity + rng.choice(founded, extra, replace=False, shuffle=False)
            slots, weights = np.append(slots, twins), np.append(weights, np.ones(extra))
        return slots, weights

    def _by_priority(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        # The highest priority changes only after a draw, so new entries can wait for theirs.
        new = np.arange(self._prioritised, self.rings.added[0]) % self.settings.capacity
        set_priorities(self.tree, new, np.full(len(new), self.highest_priority))
        self._prioritised = self.rings.added[0]
        self.beta = min(1.0, self.beta + self.settings.beta_step)
        slots, weights = np.empty(count, np.int64), np.empty(count)
        draw(self.tree, rng.random(count), self.beta, slots, weights)
        if self.settings.weightless_until_full and len(self) < self.settings.capacity:
            weights[:] = 0
        return slots, weights

    def reprioritise(self, slots: np.ndarray, errors: np.ndarray) -> None:
        """Set the priorities of the batch just sampled from its TD errors."""
        settings = self.settings
        if settings.replay == "prioritised":
            own = slots < settings.capacity
            priorities = (
                np.abs(errors[own]) + settings.priority_offset
            ) ** settings.priority_exponent
            priorities = np.minimum(priorities, settings.priority_cap or np.inf)
            set_priorities(self.tree, slots[own], priorities)
            self.highest_priority = priorities.max(initial=self.highest_priority)
