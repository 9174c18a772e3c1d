"""One training run: an agent, an environment, perhaps a bonus, and a budget."""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np

from curiosity.agents.backends import check_backend, open_backend
from curiosity.agents.dqn import DQNLearner
from curiosity.agents.dqn_settings import DQN
from curiosity.agents.ledger import Ledger
from curiosity.agents.ppo import PPO, PPOLearner
from curiosity.bonuses.interface import BonusFactory
from curiosity.envs.external import GymnasiumEnvironment
from curiosity.envs.measurement import Measurement
from curiosity.envs.world import Environment
from curiosity.errors import SettingError
from curiosity.settings import check_kind, check_whole, refuse_built_module

type EnvSetting = Environment | str | Callable[[], gymnasium.Env]
type MeasureSetting = Callable[[Training], Measurement]


def check_run(
    env: Any,
    agent: Any,
    bonus: Any,
    games: int | None,
    steps: int | None,
    measure: Any,
    backend: Any,
    device: Any,
) -> None:
    if not (isinstance(env, Environment | str) or callable(env)):
        raise SettingError(
            f"env must be Maze(), Snake(), a Gymnasium id or a function, not {env!r}"
        )
    check_kind("agent", agent, PPO | DQN, "PPO() or DQN()")
    check_backend(backend, device)
    refuse_built_module("bonus", bonus, "lambda env, rng: MyBonus(env, rng, size=32)")
    if not (bonus is None or callable(bonus)):
        raise SettingError(
            f"bonus must be None, settings such as ICM(), or a Bonus subclass, not {bonus!r}"
        )
    if not (measure is None or callable(measure)):
        raise SettingError(f"measure must be None or a Measurement subclass, not {measure!r}")
    if (games is None) == (steps is None):
        raise SettingError(f"give one budget, games or steps, not games={games} and steps={steps}")
    if games is None:
        check_whole(
            "steps", steps, agent.copies * agent.rollout_steps if isinstance(agent, PPO) else 1
        )
    else:
        check_whole("games", games)


class Training:
    """A run that can be watched: iterate over it for the share done, then ask for `results`."""

    def __init__(
        self,
        seed: int,
        env: EnvSetting,
        agent: PPO | DQN,
        bonus: BonusFactory | None = None,
        games: int | None = None,
        steps: int | None = None,
        measure: MeasureSetting | None = None,
        backend: str = "numba",
        device: str = "cpu",
    ) -> None:
        check_whole("seed", seed, 0)
        check_run(env, agent, bonus, games, steps, measure, backend, device)
        self.env: Environment = (
            GymnasiumEnvironment(env) if isinstance(env, str) or callable(env) else env
        )
        # Separate streams, so that arms with and without a bonus start from the same agent.
        agent_rng, bonus_rng = np.random.default_rng(seed).spawn(2)
        networks = open_backend(backend, device)
        model = networks.bonus(bonus, self.env, bonus_rng) if bonus else None
        parts = self.env, model, Ledger(games, steps), agent_rng
        self.learner = (
            PPOLearner(agent, networks.policy(agent, self.env, agent_rng), *parts)
            if isinstance(agent, PPO)
            else DQNLearner(agent, networks.q_function(agent, self.env, agent_rng), *parts)
        )
        self._measurements = [self.env.measure(self.learner.world, self.learner.ledger)]
        if measure:
            self._measurements.append(measure(self))

    def __iter__(self) -> Iterator[float]:
        for _ in self.learner.run():
            for measurement in self._measurements:
                measurement.after_round()
            yield min(self.learner.ledger.spent, 1.0)

    def results(self) -> dict[str, Any]:
        results = self.learner.results()
        for measurement in self._measurements:
            added = measurement.results()
            if taken := sorted(added.keys() & results.keys()):
                raise SettingError(f"measure returns {taken[0]!r}, which the run already reports")
            results |= added
        return results


def train(
    seed: int,
    env: EnvSetting,
    agent: PPO | DQN,
    bonus: BonusFactory | None = None,
    games: int | None = None,
    steps: int | None = None,
    measure: MeasureSetting | None = None,
    backend: str = "numba",
    device: str = "cpu",
) -> dict[str, Any]:
    """Train for so many games or steps, and return the run's numbers and curves."""
    training = Training(seed, env, agent, bonus, games, steps, measure, backend, device)
    for _ in training:
        pass
    return training.results()
