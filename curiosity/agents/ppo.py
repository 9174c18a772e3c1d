"""Proximal policy optimisation (Schulman et al. 2017, arXiv:1707.06347)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from curiosity.agents.ledger import Ledger
from curiosity.agents.payment import Terms, payment
from curiosity.agents.ppo_maths import Minibatch, advantages, running_sums, standardise
from curiosity.agents.rollout import Actor, collect, first_rollout
from curiosity.bonuses import Bonus, Transitions
from curiosity.bonuses.moments import RunningMoments
from curiosity.envs.world import Environment
from curiosity.nn import Adam, Trunk
from curiosity.nn.layout import TrunkSetting, check_trunk
from curiosity.settings import check_choice, check_number, check_switches, check_whole


@dataclass(frozen=True)
class PPO:
    trunk: TrunkSetting = field(default_factory=Trunk)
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
        check_trunk("trunk", self.trunk)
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

    @property
    def value_heads(self) -> int:
        return 1 + self.bonus_head

    @property
    def adam(self) -> Adam:
        return Adam(self.learning_rate, self.adam_epsilon, self.max_gradient_norm)


class Policy(Protocol):
    """PPO's network and loss, on either backend."""

    def actor(self) -> Actor:
        """For one rollout."""
        ...

    def logits(self, observation: np.ndarray) -> np.ndarray: ...

    def learn(self, states: np.ndarray, minibatches: Iterable[Minibatch]) -> None:
        """One Adam step on each minibatch, whose steps refer to these states."""
        ...


class PPOLearner:
    def __init__(
        self,
        settings: PPO,
        policy: Policy,
        env: Environment,
        bonus: Bonus | None,
        ledger: Ledger,
        rng: np.random.Generator,
    ) -> None:
        self.settings, self.bonus, self.ledger, self.rng = settings, bonus, ledger, rng
        self.policy, self.world = policy, env.build(settings.copies, rng)
        self.rollout = first_rollout(
            self.world, env, settings.rollout_steps, settings.copies, settings.value_heads
        )
        self._terms = Terms(settings.eta, settings.masked)
        self._bonus_sums, self._bonus_moments = np.zeros(settings.copies), RunningMoments(1)
        steps = self.rollout.action.size
        parts = np.array_split(np.arange(steps), settings.minibatches)
        self._parts = [slice(part[0], part[-1] + 1) for part in parts]
        if ledger.step_budget:
            ledger.step_budget -= ledger.step_budget % steps

    def run(self) -> Iterator[None]:
        """Train until the budget is spent, pausing after each rollout."""
        rollout, ledger = self.rollout, self.ledger
        while ledger.spent < 1:
            collect(self.world, self.policy.actor(), rollout, self.rng)
            ledger.steps += rollout.action.size
            ledger.scores += rollout.score[rollout.ended].tolist()
            advantage, targets = self._advantages(self._bonuses())
            self.policy.learn(rollout.states(), self._minibatches(advantage, targets))
            yield

    def _bonuses(self) -> np.ndarray:
        """Score the rollout with the bonus model as it stands, then train the model on it."""
        settings, rollout, ledger = self.settings, self.rollout, self.ledger
        if self.bonus is None:
            return np.zeros_like(rollout.reward)
        after = rollout.state[1:] if settings.bonus_sees_restarts else rollout.reached
        batch = Transitions(
            rollout.states(), rollout.state[:-1].ravel(), rollout.action.ravel(), after.ravel()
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

    def _minibatches(self, advantage: np.ndarray, targets: np.ndarray) -> Iterator[Minibatch]:
        settings, rollout = self.settings, self.rollout
        if settings.standardise_per == "rollout":
            advantage = standardise(advantage)
        state, action = rollout.state[:-1].ravel(), rollout.action.ravel()
        whole = Minibatch(state, action, rollout.policy[state, action], advantage, targets)
        for _ in range(settings.epochs):
            order = self.rng.permutation(len(state))
            shuffled = [column.take(order, axis=0) for column in whole]
            for part in self._parts:
                batch = Minibatch._make([column[part] for column in shuffled])
                if settings.standardise_per == "minibatch":
                    batch.advantage[:] = standardise(batch.advantage)
                yield batch

    def act(self, observation: np.ndarray, rng: np.random.Generator) -> int:
        """Sample the trained policy, for one flat observation."""
        logits = self.policy.logits(observation)
        return int(np.argmax(logits + rng.gumbel(size=len(logits))))

    def results(self) -> dict[str, Any]:
        return self.ledger.results()
