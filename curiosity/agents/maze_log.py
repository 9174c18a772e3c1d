"""What a run in the maze measures: where the agent went, and what the bonus pays for each cell."""

from collections import defaultdict, deque
from typing import Any

import numpy as np

from curiosity.agents.dqn import DQNLearner
from curiosity.agents.ppo import PPOLearner
from curiosity.bonuses import Transitions
from curiosity.bonuses.icm import ICMModel
from curiosity.bonuses.rnd import RNDModel
from curiosity.envs.maze import FAR_ROOM, FLOOR, HOME_ROOM, MOVES, SCREEN, Maze, draw

ROUNDS_A_CHECKPOINT = 20  # a round is one of PPO's rollouts, or one of DQN's games
LAST_ROLLOUTS = 5
_ACCURACY_MEMORY = 0.9  # of the maze study's moving average


def probe(maze: Maze) -> Transitions:
    """For each floor cell, in reading order, the first action that enters it; no key is held."""
    background, cells = maze.background(), np.argwhere(FLOOR).tolist()
    frames = np.empty((len(cells), len(background)), np.float32)
    entries = []
    for frame, (y, x) in zip(frames, cells, strict=True):
        draw(background, x, y, 0, frame)
        origins = [[y - dy, x - dx] for dx, dy in MOVES]
        action = next(action for action, origin in enumerate(origins) if origin in cells)
        entries.append((cells.index(origins[action]), action))
    state, action = np.array(entries).T.copy()
    return Transitions(frames, state, action, np.arange(len(cells)))


def far_over_home(by_cell: np.ndarray) -> float:
    home = by_cell[HOME_ROOM[FLOOR]].mean()
    return by_cell[FAR_ROOM[FLOOR]].mean() / home if home else np.nan


class MazeLog:
    def __init__(self, maze: Maze, learner: PPOLearner | DQNLearner) -> None:
        self._learner, self._probe = learner, probe(maze)
        world: Any = learner.world
        self._visits, self._earlier_visits = world.visits, world.visits.copy()
        self._curves: dict[str, list[Any]] = defaultdict(list)
        self._action_counts: deque[np.ndarray] = deque(maxlen=LAST_ROLLOUTS)
        self._actions = maze.actions

    def record(self) -> None:
        learner, curves, recent = self._learner, self._curves, self._visits - self._earlier_visits
        self._earlier_visits += recent
        curves["curve_steps"].append(learner.ledger.steps)
        curves["coverage_curve"].append(np.count_nonzero(self._visits))
        curves["television_curve"].append(recent[:, SCREEN].sum() / recent.sum())
        if isinstance(learner, PPOLearner):
            self._action_counts.append(
                np.bincount(learner.rollout.action.ravel(), minlength=self._actions)
            )
        if len(curves["curve_steps"]) % ROUNDS_A_CHECKPOINT == 0 or learner.ledger.spent >= 1:
            self._checkpoint()

    def _checkpoint(self) -> None:
        model, curves = self._learner.bonus, self._curves
        if model is None:
            return
        bonus, heat_map = np.asarray(model.score(self._probe), float), np.full(FLOOR.shape, np.nan)
        heat_map[FLOOR] = bonus
        curves["checkpoint_steps"].append(self._learner.ledger.steps)
        curves["probe_bonus"].append(heat_map)
        curves["far_home_ratio"].append(far_over_home(bonus))
        curves["mean_probe_bonus"].append(bonus.mean())
        if isinstance(model, ICMModel) and model.settings.encoder:
            features = model.features(self._probe.states).astype(float)
            curves["feature_norm_ratio"].append(far_over_home(np.linalg.norm(features, axis=1)))
            curves["feature_spread"].append(np.sqrt(features.var(axis=0).sum()))

    def results(self) -> dict[str, Any]:
        learner, visits, model = self._learner, self._visits, self._learner.bonus
        results: dict[str, Any] = {
            name: np.array(curve) for name, curve in self._curves.items()
        } | {
            "coverage": np.count_nonzero(visits),
            "found_reward": int(any(learner.ledger.scores)),
            "key_share": visits[1].sum() / visits.sum(),
            "television_share": visits[:, SCREEN].sum() / visits.sum(),
        }
        if isinstance(model, RNDModel):
            features = model.target.forward(self._probe.states)
            results["target_feature_norm"] = float(np.linalg.norm(features, axis=1).mean())
        if isinstance(model, ICMModel) and model.accuracies and isinstance(learner, PPOLearner):
            accuracies, counts = np.array(model.accuracies), np.sum(self._action_counts, axis=0)
            unseen = accuracies[:: learner.settings.bonus_updates]
            weights = (1 - _ACCURACY_MEMORY) * _ACCURACY_MEMORY ** np.arange(len(accuracies))
            results |= {
                "inverse_accuracy_curve": unseen,
                "inverse_accuracy": unseen[-LAST_ROLLOUTS:].mean(),
                "inverse_accuracy_moving_average": (weights * accuracies[::-1]).sum(),
                "commonest_action_share": counts.max() / counts.sum(),
            }
        return results
