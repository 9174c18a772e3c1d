"""The DQN agent's training loop."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from curiosity.agents.dqn_maths import (
    CACHED_ROWS,
    QNetworks,
    ReplayBatch,
    Workspace,
    greedy_action,
    loss_gradient,
    workspace,
)
from curiosity.agents.dqn_settings import DQN
from curiosity.agents.ledger import GAMES_A_CHECKPOINT, Ledger, Mean
from curiosity.agents.payment import Terms, payment
from curiosity.agents.replay import AFTER_FIRST_STEP, START, Replay, Step
from curiosity.bonuses import Bonus, Transitions
from curiosity.envs.world import Environment
from curiosity.nn import Adam, Network

_REPLAY_CURVES = (
    "buffer_terminal_share",
    "batch_terminal_share",
    "collected_bonus",
    "current_bonus",
)


class DQNLearner:
    def __init__(
        self,
        settings: DQN,
        env: Environment,
        bonus: Bonus | None,
        ledger: Ledger,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.bonus, self.ledger, self.rng = settings, bonus, ledger, rng
        self._terms = Terms(settings.eta, settings.masked)
        adam = Adam(settings.learning_rate, max_norm=settings.max_gradient_norm)
        self.network, self.target = (
            Network(env.shape, settings.trunk, (1, env.actions), rng, adam, settings.stream)
            for _ in range(2)
        )
        self.target.move_towards(self.network, 1)
        self.network.reserve(max(settings.batch, CACHED_ROWS))
        self.target.reserve(CACHED_ROWS)
        self.world, width = env.build(1, rng), self.network.inputs
        self.replay = Replay(settings, width)
        self._values = np.zeros((1, env.actions))
        self._batch_room = workspace(settings.batch, width, env.actions)
        # A batch of one: its slot, weight and orders, and its own small workspace.
        self._alone = (
            np.zeros(1, np.int64),
            np.ones(1),
            np.zeros((2, 1), np.int64),
            workspace(1, width, env.actions),
        )
        blank = np.zeros((1, width), np.float32)
        self._step = Transitions.between(blank, blank, np.zeros(1))
        self._curves: dict[str, list[float]] = {name: [] for name in _REPLAY_CURVES}

    def run(self) -> Iterator[None]:
        """Train until the budget is spent, pausing after each game."""
        settings, ledger, slots = self.settings, self.ledger, np.zeros(0, np.int64)
        while ledger.spent < 1:
            if settings.late_learning_rate and ledger.spent >= settings.late_after:
                self.network.set_learning_rate(settings.late_learning_rate)
                if self.bonus is not None:
                    self.bonus.set_learning_rate(settings.late_learning_rate)
            if not self._play_game(self.epsilon()):
                yield
                return
            ledger.scores.append(self.world.score(0))
            for _ in range(settings.replay_updates):
                slots, weights = self.replay.sample(self.rng)
                if len(slots):
                    self._update(slots, weights, self.replay.orders(slots), self._batch_room)
                    self.replay.reprioritise(slots, self._batch_room.errors[: len(slots)])
            if len(ledger.scores) % settings.target_every == 0:
                self.target.move_towards(self.network, settings.target_rate)
            if len(ledger.scores) % GAMES_A_CHECKPOINT == 0:
                self._measure_replay(slots)
            yield

    def epsilon(self) -> float:
        settings, games = self.settings, self.settings.exploration_games
        explored = len(self.ledger.scores) / games if games else 2 * self.ledger.spent
        return max(settings.final_epsilon, 1 - (1 - settings.final_epsilon) * explored)

    def _play_game(self, epsilon: float) -> bool:
        """Play, learning from each transition as it is stored. False if the steps ran out first."""
        settings, ledger = self.settings, self.ledger
        window: list[Step] = []
        next_observation, ended, first_step = (
            np.empty(self.network.inputs, np.float32),
            False,
            ledger.steps,
        )
        self.world.reset(0, next_observation)
        while not ended:
            if ledger.steps == ledger.step_budget:
                return False
            observation, next_observation = next_observation, np.empty_like(next_observation)
            if (luck := self.rng.random()) < epsilon:
                action = int(luck / epsilon * self._values.shape[1])
            else:
                action = self.act(observation, self.rng)
            reward, terminated, truncated = self.world.step(0, action, next_observation)
            ended = terminated or truncated
            ledger.steps += 1
            bonus = self._bonus(observation, action, next_observation, ended)
            window.append(
                Step(observation, action, reward, bonus, next_observation, terminated, ended)
            )
            if len(window) == settings.n_steps:
                self._remember(window, ledger.steps - first_step <= settings.foundation_steps)
                if not (ended and settings.duplicate_terminal):
                    del window[0]
        for oldest in range(len(window)):
            self._remember(window[oldest:], foundational=False)
        return True

    def _bonus(
        self, observation: np.ndarray, action: int, next_observation: np.ndarray, ended: bool
    ) -> float:
        if self.bonus is None:
            return 0.0
        step = self._step
        step.states[0], step.action[0], step.states[1] = observation, action, next_observation
        bonus = float(self.bonus.score_then_update(step)[0])
        mean = self.ledger.terminal_bonus if ended else self.ledger.mean_bonus
        mean.add(payment(self._terms, bonus, ended=False))
        return payment(self._terms, bonus, ended)

    def _remember(self, steps: list[Step], foundational: bool) -> None:
        self._alone[0][0] = self.replay.add(steps, foundational)
        self._update(*self._alone)

    def _update(
        self, slots: np.ndarray, weights: np.ndarray, orders: np.ndarray, room: Workspace
    ) -> None:
        """One Adam step on these transitions, which leaves their TD errors in `room`."""
        networks = QNetworks(self.network.memory, self.target.memory, self.network.head_columns)
        replay = self.replay
        batch = ReplayBatch(replay.observations, replay.transitions, slots, weights, orders)
        self.network.learn(rows=loss_gradient(networks, batch, room))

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
        return greedy_action(
            self.network.memory, self.network.head_columns, observation[None], self._values
        )

    def results(self) -> dict[str, Any]:
        stored = self.replay.transitions[: len(self.replay)]
        found, last_steps = stored["gain"] - stored["reward_gain"], stored["first_step_ended"]
        self.ledger.bonus_learned_from = Mean(found.sum(), len(found))
        self.ledger.terminal_bonus_learned_from = Mean(found[last_steps].sum(), last_steps.sum())
        return self.ledger.results() | {
            name: np.array(curve) for name, curve in self._curves.items()
        }
