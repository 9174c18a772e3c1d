"""One game of DQN, which learns from each transition as it is stored."""

from typing import NamedTuple, Protocol

import numpy as np

from curiosity.agents.payment import Terms, payment
from curiosity.agents.replay import Rings, Window
from curiosity.bonuses.interface import Stepper
from curiosity.envs.world import World, reset, step
from curiosity.nn.compiled import FIRST, NO, kernel, method_caller


class Player(Protocol):
    """A Q-function as a game uses it. A named tuple whose methods are kernels keeps it compiled."""

    def greedy(self, observation: np.ndarray) -> int: ...

    def learn_from(self, rings: Rings, slot: int) -> None:
        """One Adam step on this transition alone."""
        ...


_greedy, _learn_from = map(method_caller, ("greedy", "learn_from"))
_score_step, _store = map(method_caller, ("score_step", "store"))


class GameRules(NamedTuple):
    actions: int
    epsilon: float
    steps_left: int  # of the run's budget
    terms: Terms
    foundation_steps: int
    duplicate_terminal: bool
    replay_only: bool


class GameNotes(NamedTuple):
    """What a game writes to."""

    window: Window
    rings: Rings
    bonuses: np.ndarray  # the run's total and count, of ordinary steps and then of last steps


@kernel
def play_game(
    world: World,
    player: Player,
    bonus: Stepper | None,
    rules: GameRules,
    notes: GameNotes,
    rng: np.random.Generator,
) -> tuple[int, bool]:
    """The steps played, and whether the game ended before the budget did."""
    window, rings, bonuses = notes
    steps, seen = window
    played, stored, ended = FIRST, FIRST, NO
    reset(world, FIRST, seen[0])
    while not ended:
        if played == rules.steps_left:
            return played, False
        before, after = seen[played % len(seen)], seen[(played + 1) % len(seen)]
        luck = rng.random()
        if luck < rules.epsilon:
            action = int(luck / rules.epsilon * rules.actions)
        else:
            action = _greedy(player, before)
        reward, terminated, truncated = step(world, FIRST, action, after)
        ended, paid = terminated or truncated, 0.0
        if bonus is not None:
            score = _score_step(bonus, before, action, after)
            bonuses[int(ended), 0] += payment(rules.terms, score, False)
            bonuses[int(ended), 1] += 1
            paid = payment(rules.terms, score, ended)
        taken = steps[played % len(steps)]
        taken["action"], taken["reward"], taken["bonus"] = action, reward, paid
        taken["terminated"], taken["ended"] = terminated, ended
        played += 1
        if played - stored == len(steps):
            slot = _store(rings, window, stored, played, played <= rules.foundation_steps)
            if not rules.replay_only:
                _learn_from(player, rings, slot)
            if not (ended and rules.duplicate_terminal):
                stored += 1
    for first in range(stored, played):
        slot = _store(rings, window, first, played, NO)
        if not rules.replay_only:
            _learn_from(player, rings, slot)
    return played, True
