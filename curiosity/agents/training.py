"""One training run: an agent, an environment, perhaps a bonus, and a budget."""

from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np

from curiosity.agents.dqn import DQNLearner
from curiosity.agents.dqn_settings import DQN
from curiosity.agents.ledger import Ledger
from curiosity.agents.maze_log import MazeLog
from curiosity.agents.ppo import PPO, PPOLearner
from curiosity.bonuses.interface import BonusFactory
from curiosity.envs import GymnasiumEnvironment, Maze, Snake
from curiosity.envs.snake import coverage
from curiosity.errors import SettingError
from curiosity.settings import check_kind, check_whole

EnvSetting = Maze | Snake | str | Callable[[], gymnasium.Env]


def check_run(env: Any, agent: Any, bonus: Any, games: int | None, steps: int | None) -> None:
    if not (isinstance(env, Maze | Snake | str) or callable(env)):
        raise SettingError(
            f"env must be Maze(), Snake(), a Gymnasium id or a function, not {env!r}"
        )
    check_kind("agent", agent, PPO | DQN, "PPO() or DQN()")
    if not (bonus is None or callable(bonus)):
        raise SettingError(
            f"bonus must be None, settings such as ICM(), or a Bonus subclass, not {bonus!r}"
        )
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
    ) -> None:
        check_whole("seed", seed, 0)
        check_run(env, agent, bonus, games, steps)
        self.env = env if isinstance(env, Maze | Snake) else GymnasiumEnvironment(env)
        # Separate streams, so that arms with and without a bonus start from the same agent.
        agent_rng, bonus_rng = np.random.default_rng(seed).spawn(2)
        parts = (
            self.env,
            bonus(self.env, bonus_rng) if bonus else None,
            Ledger(games, steps),
            agent_rng,
        )
        self.learner = (
            PPOLearner(agent, *parts) if isinstance(agent, PPO) else DQNLearner(agent, *parts)
        )
        self._maze_log = MazeLog(env, self.learner) if isinstance(env, Maze) else None

    def __iter__(self) -> Iterator[float]:
        for _ in self.learner.run():
            if self._maze_log:
                self._maze_log.record()
            yield min(self.learner.ledger.spent, 1.0)

    def results(self) -> dict[str, Any]:
        results = self.learner.results()
        if self._maze_log:
            results |= self._maze_log.results()
        if isinstance(self.env, Snake):
            world: Any = self.learner.world
            final = float(coverage(world, np.array(results["games"])))
            results |= {
                "coverage": final,
                "coverage_of_ceiling": final / (1 - 1 / self.env.size**2),
                "coverage_curve": coverage(world, results["curve_games"]),
            }
        return results


def train(
    seed: int,
    env: EnvSetting,
    agent: PPO | DQN,
    bonus: BonusFactory | None = None,
    games: int | None = None,
    steps: int | None = None,
) -> dict[str, Any]:
    """Train for so many games or steps, and return the run's numbers and curves."""
    training = Training(seed, env, agent, bonus, games, steps)
    for _ in training:
        pass
    return training.results()
