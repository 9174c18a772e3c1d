"""The DQN agent's training loop."""

import math
from collections.abc import Iterator
from itertools import starmap
from typing import Any, Protocol

import numpy as np

from curiosity.agents.dqn_game import GameNotes, GameRules, Player, play_game
from curiosity.agents.dqn_settings import DQN
from curiosity.agents.ledger import GAMES_A_CHECKPOINT, Ledger, Mean
from curiosity.agents.payment import Terms, payment
from curiosity.agents.replay import AFTER_FIRST_STEP, START, STEP, Replay, Rings, Window
from curiosity.bonuses import Bonus, Transitions
from curiosity.envs.world import Environment
from curiosity.nn.compiled import runner

_REPLAY_CURVES = (
    "buffer_terminal_share",
    "batch_terminal_share",
    "collected_bonus",
    "current_bonus",
)


class QFunction(Protocol):
    """DQN's two networks and its loss, on either backend."""

    @property
    def player(self) -> Player: ...

    def learn(self, rings: Rings, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """One Adam step on these transitions. Returns their TD errors."""
        ...

    def move_target(self, rate: float) -> None: ...

    def set_learning_rate(self, rate: float) -> None: ...


class DQNLearner:
    def __init__(
        self,
        settings: DQN,
        q: QFunction,
        env: Environment,
        bonus: Bonus | None,
        ledger: Ledger,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.bonus, self.ledger, self.rng = settings, bonus, ledger, rng
        self.q, self.world = q, env.build(1, rng)
        self._actions, self._width = env.actions, math.prod(env.shape)
        self._terms = Terms(float(settings.eta), settings.masked)
        self.replay = Replay(settings, self._width)
        self.latest_batch = np.zeros(0, np.int64)  # its slots in the replay
        seen = np.zeros((settings.n_steps + 1, self._width), np.float32)
        window = Window(np.zeros(settings.n_steps, STEP), seen)
        self._notes = GameNotes(window, self.replay.rings, np.zeros((2, 2)))
        self._curves: dict[str, list[float]] = {name: [] for name in _REPLAY_CURVES}

    def run(self) -> Iterator[None]:
        """Train until the budget is spent, pausing after each game."""
        settings, ledger = self.settings, self.ledger
        while ledger.spent < 1:
            if settings.late_learning_rate and ledger.spent >= settings.late_after:
                self.q.set_learning_rate(settings.late_learning_rate)
                if self.bonus is not None:
                    self.bonus.set_learning_rate(settings.late_learning_rate)
            if not self._play_game():
                yield
                return
            ledger.scores.append(self.world.score(0))
            for _ in range(settings.replay_updates):
                slots, weights = self.replay.sample(self.rng)
                self.latest_batch = slots
                if len(slots):
                    errors = self.q.learn(self.replay.rings, slots, weights)
                    self.replay.reprioritise(slots, errors)
            if len(ledger.scores) % settings.target_every == 0:
                self.q.move_target(settings.target_rate)
            if len(ledger.scores) % GAMES_A_CHECKPOINT == 0:
                self._measure_replay(self.latest_batch)
            yield

    def epsilon(self) -> float:
        settings, games = self.settings, self.settings.exploration_games
        explored = len(self.ledger.scores) / games if games else 2 * self.ledger.spent
        return max(settings.final_epsilon, 1 - (1 - settings.final_epsilon) * explored)

    def _play_game(self) -> bool:
        """False if the steps ran out first."""
        settings, ledger = self.settings, self.ledger
        rules = GameRules(
            self._actions,
            float(self.epsilon()),
            int(ledger.step_budget) - ledger.steps if ledger.step_budget else -1,
            self._terms,
            int(settings.foundation_steps),
            settings.duplicate_terminal,
            settings.replay_only,
        )
        bonus = None if self.bonus is None else self.bonus.stepper(self._width)
        parts = self.world, self.q.player, bonus
        steps, ended = runner(play_game, *parts)(*parts, rules, self._notes, self.rng)
        ledger.steps += int(steps)
        ledger.mean_bonus, ledger.terminal_bonus = starmap(Mean, self._notes.bonuses)
        return ended

    def _measure_replay(self, slots: np.ndarray) -> None:
        """Terminals in the buffer and the latest batch; its first steps' bonuses then and now."""
        replay, figures = self.replay, [np.nan] * len(_REPLAY_CURVES)
        if len(slots):
            batch, seen = replay.transitions[slots], replay.observations[slots]
            now = np.zeros(len(slots))
            if self.bonus is not None:
                steps = Transitions.between(
                    seen[:, START], seen[:, AFTER_FIRST_STEP], batch["action"]
                )
                now = np.asarray(self.bonus.score(steps), float)
                now = payment(self._terms, now, batch["first_step_ended"])
            buffer = replay.transitions[: len(replay)]
            figures = [
                x.mean() for x in (buffer["terminal"], batch["terminal"], batch["first_bonus"], now)
            ]
        for name, figure in zip(_REPLAY_CURVES, figures, strict=True):
            self._curves[name].append(figure)

    def act(self, observation: np.ndarray, rng: np.random.Generator) -> int:
        """The greedy action, for one flat observation."""
        return self.q.player.greedy(observation)

    def results(self) -> dict[str, Any]:
        stored = self.replay.transitions[: len(self.replay)]
        found, last_steps = stored["gain"] - stored["reward_gain"], stored["first_step_ended"]
        self.ledger.bonus_learned_from = Mean(found.sum(), len(found))
        self.ledger.terminal_bonus_learned_from = Mean(found[last_steps].sum(), last_steps.sum())
        return self.ledger.results() | {
            name: np.array(curve) for name, curve in self._curves.items()
        }
