"""DQN's memory: n-step transitions, and how batches are drawn from them."""

from typing import NamedTuple

import numpy as np

from curiosity.agents.dqn_settings import DQN
from curiosity.agents.priorities import draw, priority_tree, set_priorities
from curiosity.nn import similar_together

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


class Step(NamedTuple):
    observation: np.ndarray
    action: int
    reward: float
    bonus: float
    next_observation: np.ndarray
    terminated: bool
    ended: bool


class Replay:
    """A ring of `capacity` slots, followed by the foundation memory's ring."""

    def __init__(self, settings: DQN, width: int) -> None:
        self.settings = settings
        slots = settings.capacity + settings.foundation_capacity
        self.observations = np.zeros((slots, 3, width), np.float32)
        self.transitions = np.zeros(slots, TRANSITION)
        self.tree = priority_tree(settings.capacity)
        self.highest_priority, self.beta = 1.0, settings.beta_start
        self._added = self._prioritised = self._founded = 0

    def __len__(self) -> int:
        return min(self._added, self.settings.capacity)

    def add(self, steps: list[Step], foundational: bool) -> int:
        """Store consecutive steps of one game as one transition, and return its slot."""
        settings, first, last = self.settings, steps[0], steps[-1]
        gain, reward_gain, discount = 0.0, 0.0, 1.0
        for step in steps:
            reward_gain += discount * step.reward
            gain += discount * (step.reward + step.bonus)
            discount *= settings.discount
        discount *= not last.terminated
        slot = self._added % settings.capacity
        self._added += 1
        self.transitions[slot] = (
            first.action,
            gain,
            discount,
            last.terminated,
            first.ended,
            first.bonus,
            reward_gain,
        )
        observations = self.observations[slot]
        observations[START] = first.observation
        observations[AFTER_FIRST_STEP] = first.next_observation
        observations[REACHED] = last.next_observation
        if foundational and settings.foundation_capacity:
            twin = settings.capacity + self._founded % settings.foundation_capacity
            self._founded += 1
            self.transitions[twin], self.observations[twin] = self.transitions[slot], observations
        return slot

    def sample(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A batch's slots and weights: empty while uniform replay is short of a whole batch."""
        settings = self.settings
        founded = min(self._founded, settings.foundation_capacity)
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
        new = np.arange(self._prioritised, self._added) % self.settings.capacity
        set_priorities(self.tree, new, np.full(len(new), self.highest_priority))
        self._prioritised = self._added
        self.beta = min(1.0, self.beta + self.settings.beta_step)
        slots, weights = np.empty(count, np.int64), np.empty(count)
        draw(self.tree, rng.random(count), self.beta, slots, weights)
        return slots, weights

    def orders(self, slots: np.ndarray) -> np.ndarray:
        """The quickest orders in which to run a batch's first states, and those it reached."""
        return np.array(
            [similar_together(self.observations[:, at], slots) for at in (START, REACHED)]
        )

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
