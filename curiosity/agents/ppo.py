"""Proximal policy optimisation (Schulman et al. 2017, arXiv:1707.06347)."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from curiosity.agents.ledger import Ledger
from curiosity.agents.payment import Terms, payment
from curiosity.agents.ppo_maths import (
    LossWeights,
    Minibatch,
    advantages,
    gather_distinct,
    loss_gradient,
    running_sums,
    standardise,
)
from curiosity.agents.rollout import collect, first_rollout
from curiosity.bonuses import Bonus, Transitions
from curiosity.bonuses.moments import RunningMoments
from curiosity.envs.world import Environment
from curiosity.nn import Adam, Network, Trunk, similar_together
from curiosity.settings import check_choice, check_kind, check_number, check_switches, check_whole


@dataclass(frozen=True)
class PPO:
    trunk: Trunk = field(default_factory=Trunk)
    copies: int = 1  # of the environment, stepped together
    rollout_steps: int = 2048  # for each copy
    epochs: int = 10
    minibatches: int = 32
    discount: float = 0.99
    gae_lambda: float = 0.95
    clip: float = 0.2
    value_weight: float = 0.05  # small, so that large returns do not take over the shared trunk
    entropy_weight: float = 0.01
    standardise_per: str = "minibatch"  # or "rollout"
    learning_rate: float = 3e-4
    adam_epsilon: float = 1e-8
    max_gradient_norm: float | None = 0.5

    eta: float = 1.0  # the bonus's weight
    masked: bool = False  # no bonus on a game's last step
    normalise_bonus: bool = False  # by the running deviation of its discounted sum
    bonus_head: bool = False  # value the bonus apart from the reward, as if games never ended
    extrinsic_weight: float = 1.0  # of the reward's advantage, beside a bonus head's
    bonus_updates: int = 1  # on each rollout

    # Oddities of the published protocols.
    timeouts_are_terminal: bool = False
    bonus_sees_restarts: bool = False  # a game's last step seems to lead to the next game

    def __post_init__(self) -> None:
        check_kind("trunk", self.trunk, Trunk, "a Trunk")
        for name in ("copies", "rollout_steps", "epochs", "bonus_updates"):
            check_whole(name, getattr(self, name))
        check_whole("minibatches", self.minibatches, 1, self.copies * self.rollout_steps // 2)
        for name in ("discount", "gae_lambda"):
            check_number(name, getattr(self, name), 0, 1)
        for name in (
            "clip",
            "value_weight",
            "entropy_weight",
            "learning_rate",
            "eta",
            "extrinsic_weight",
        ):
            check_number(name, getattr(self, name))
        check_number("adam_epsilon", self.adam_epsilon, 1e-12)
        if self.max_gradient_norm is not None:
            check_number("max_gradient_norm", self.max_gradient_norm)
        check_choice("standardise_per", self.standardise_per, ("minibatch", "rollout"))
        check_switches(self)


class PPOLearner:
    def __init__(
        self,
        settings: PPO,
        env: Environment,
        bonus: Bonus | None,
        ledger: Ledger,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.bonus, self.ledger, self.rng = settings, bonus, ledger, rng
        self._terms = Terms(settings.eta, settings.masked)
        self._weights = LossWeights(
            float(settings.clip), float(settings.value_weight), float(settings.entropy_weight)
        )
        heads = 1 + settings.bonus_head
        adam = Adam(settings.learning_rate, settings.adam_epsilon, settings.max_gradient_norm)
        self.network = Network(env.shape, settings.trunk, (env.actions, heads), rng, adam)
        self.world = env.build(settings.copies, rng)
        self.rollout = first_rollout(
            self.world,
            settings.rollout_steps,
            settings.copies,
            self.network.inputs,
            env.actions,
            heads,
        )
        self._bonus_sums, self._bonus_moments = np.zeros(settings.copies), RunningMoments(1)
        steps = self.rollout.action.size
        self._row_of = np.zeros(len(self.rollout.policy), np.int64)
        self._inputs = np.zeros((steps, self.network.inputs), np.float32)
        self._policy = np.zeros((steps, 2, env.actions))
        if ledger.step_budget:
            ledger.step_budget -= ledger.step_budget % steps

    def run(self) -> Iterator[None]:
        """Train until the budget is spent, pausing after each rollout."""
        settings, rollout, ledger = self.settings, self.rollout, self.ledger
        while ledger.spent < 1:
            collect(self.world, self.network, rollout, self.rng)
            ledger.steps += rollout.action.size
            ledger.scores += rollout.score[rollout.ended].tolist()

            advantage, targets = self._advantages(self._bonuses())
            if settings.standardise_per == "rollout":
                advantage = standardise(advantage)
            order = similar_together(rollout.table.rows, np.arange(rollout.table.size[0]))
            for _ in range(settings.epochs):
                shuffled = self.rng.permutation(len(advantage))
                for steps in np.array_split(shuffled, settings.minibatches):
                    self._update(steps, advantage[steps], targets, order)
            yield

    def _bonuses(self) -> np.ndarray:
        """Score the rollout with the bonus model as it stands, then train the model on it."""
        settings, rollout, ledger = self.settings, self.rollout, self.ledger
        if self.bonus is None:
            return np.zeros_like(rollout.reward)
        after = rollout.state[1:] if settings.bonus_sees_restarts else rollout.reached
        states = rollout.table.rows[: rollout.table.size[0]]
        batch = Transitions(
            states, rollout.state[:-1].ravel(), rollout.action.ravel(), after.ravel()
        )
        bonus = np.asarray(self.bonus.score_then_update(batch), float).reshape(after.shape)
        for _ in range(settings.bonus_updates - 1):
            self.bonus.update(batch)

        for mean, steps in (
            (ledger.mean_bonus, ~rollout.ended),
            (ledger.terminal_bonus, rollout.ended),
        ):
            mean.add(payment(self._terms, bonus[steps].sum(), ended=False), steps.sum())
        rescale = self._normalised if settings.normalise_bonus else None
        return payment(self._terms, bonus, rollout.ended, rescale)

    def _normalised(self, bonus: np.ndarray) -> np.ndarray:
        sums = np.empty_like(bonus)
        running_sums(bonus, float(self.settings.discount), self._bonus_sums, sums)
        self._bonus_moments.update(sums.reshape(-1, 1))
        return bonus / self._bonus_moments.deviation()

    def _advantages(self, bonus: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each step's advantage, and each value head's targets."""
        settings, rollout = self.settings, self.rollout
        terminal = rollout.ended if settings.timeouts_are_terminal else rollout.terminated
        reward = rollout.reward if settings.bonus_head else rollout.reward + bonus
        streams = [(settings.extrinsic_weight, reward, rollout.reached, terminal, rollout.ended)]
        if settings.bonus_head:
            never = np.zeros_like(terminal)
            streams.append((1.0, bonus, rollout.state[1:], never, never))

        total, targets = np.zeros_like(bonus), np.zeros((len(streams), *bonus.shape))
        found, decay = -rollout.reward, (float(settings.discount), float(settings.gae_lambda))
        for head, (weight, pay, after, terminal, ended) in enumerate(streams):
            values, advantage = rollout.values[:, head], np.empty_like(bonus)
            value = values[rollout.state[:-1]]
            advantages(pay, value, values[after], terminal, ended, *decay, advantage)
            total += weight * advantage
            targets[head] = advantage + value
            found += pay
        self.ledger.bonus_learned_from.add(found.sum(), found.size)
        self.ledger.terminal_bonus_learned_from.add(found[rollout.ended].sum(), rollout.ended.sum())
        return total.ravel(), targets.reshape(len(streams), -1).T.copy()

    def _update(
        self, steps: np.ndarray, advantage: np.ndarray, targets: np.ndarray, order: np.ndarray
    ) -> None:
        settings, rollout, row_of = self.settings, self.rollout, self._row_of
        if settings.standardise_per == "minibatch":
            advantage = standardise(advantage)
        distinct = gather_distinct(rollout, steps, order, row_of, self._inputs)
        outputs = self.network.forward(self._inputs[:distinct])
        state, action = rollout.state.ravel()[steps], rollout.action.ravel()[steps]
        batch = Minibatch(
            row_of[state], action, rollout.policy[state, action], advantage, targets[steps]
        )
        loss_gradient(outputs, batch, self._weights, self._policy, self.network.output_gradient())
        self.network.learn()

    def act(self, observation: np.ndarray, rng: np.random.Generator) -> int:
        """Sample the trained policy, for one flat observation."""
        logits = self.network.forward(observation[None])[0, : self.rollout.policy.shape[1]]
        return int(np.argmax(logits + rng.gumbel(size=len(logits))))

    def results(self) -> dict[str, Any]:
        return self.ledger.results()
