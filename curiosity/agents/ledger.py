"""What every run records, and how much of its budget it has spent."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

GAMES_A_CHECKPOINT = 100
FINAL_GAMES = 500


@dataclass
class Mean:
    total: float = 0.0
    count: int = 0

    def add(self, total: float, count: int = 1) -> None:
        self.total += total
        self.count += count

    @property
    def value(self) -> float:
        return float(self.total / max(self.count, 1))


@dataclass
class Ledger:
    """The budget is a number of games or of steps; the other is None."""

    game_budget: int | None
    step_budget: int | None
    steps: int = 0
    scores: list[float] = field(default_factory=list)
    # η × the model's bonus, before any mask.
    mean_bonus: Mean = field(default_factory=Mean)
    terminal_bonus: Mean = field(default_factory=Mean)
    # Read back from what the learner trains on, to show that the bonus and the mask reach it.
    bonus_learned_from: Mean = field(default_factory=Mean)
    terminal_bonus_learned_from: Mean = field(default_factory=Mean)

    @property
    def spent(self) -> float:
        """The share of the budget used so far."""
        if self.game_budget:
            return len(self.scores) / self.game_budget
        return self.steps / (self.step_budget or 1)

    @property
    def games(self) -> int:
        """The games that count: PPO's last rollout may end more than the budget."""
        return len(self.scores[: self.game_budget])

    @property
    def curve_games(self) -> np.ndarray:
        return np.arange(GAMES_A_CHECKPOINT, self.games + 1, GAMES_A_CHECKPOINT)

    def results(self) -> dict[str, Any]:
        scores, games = np.array(self.scores[: self.games]), self.curve_games
        results: dict[str, Any] = {"steps": self.steps, "games": len(scores)}
        results |= {name: mean.value for name, mean in vars(self).items() if isinstance(mean, Mean)}
        totals = np.cumsum(scores)[games - 1]
        return results | {
            "score": float(scores.mean()) if len(scores) else np.nan,
            "final_score": float(scores[-FINAL_GAMES:].mean()) if len(scores) else np.nan,
            "curve_games": games,
            "score_curve": totals / games,
            "recent_score_curve": np.diff(totals, prepend=0) / GAMES_A_CHECKPOINT,
        }
