"""Every pair's probability of improvement, and the ranking that all of them support together."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from curiosity import stats
from curiosity.aggregate.task_runs import ArmTasks

_IMPROVEMENT = "probability_of_improvement"


@dataclass(frozen=True)
class Pairing:
    """The chance that a run of `first`, the higher in the ranking, beats a run of `second`."""

    first: str
    second: str
    estimate: float
    low: float
    high: float
    ahead: str | None
    """The better arm, if that is settled after allowing for every comparison."""


@dataclass(frozen=True)
class Standing:
    arm: str
    best_rank: int
    worst_rank: int
    ahead_of: list[str]
    not_told_apart_from: list[str]


def rank(
    arms: Mapping[str, ArmTasks], level: float, comparisons: int, sign: int = 1
) -> tuple[list[Standing], list[Pairing]]:
    """Arms by their mean chance against the others. The comparisons share α (Bonferroni)."""
    samples = {name: _sample(name, arm, sign) for name, arm in arms.items()}
    strict = 1 - (1 - level) / max(1, comparisons)
    pairs: dict[tuple[str, str], Pairing] = {}
    for a, b in combinations(arms, 2):
        found, ahead = _chance(samples[a], samples[b], level), None
        if not found.contains(0.5) and not _chance(samples[a], samples[b], strict).contains(0.5):
            ahead = a if found.estimate > 0.5 else b
        low, high = max(found.low, 0.0), min(found.high, 1.0)
        pairs[a, b] = Pairing(a, b, found.estimate, low, high, ahead)
        pairs[b, a] = Pairing(b, a, 1 - found.estimate, 1 - high, 1 - low, ahead)
    order = sorted(arms, key=lambda a: (-sum(pairs[a, b].estimate for b in arms if b != a), a))
    standings = []
    for name in order:
        winners = {other: pairs[name, other].ahead for other in order if other != name}
        beaten = [other for other, ahead in winners.items() if ahead == name]
        level_with = [other for other, ahead in winners.items() if ahead is None]
        worst = len(order) - len(beaten)
        standings.append(Standing(name, worst - len(level_with), worst, beaten, level_with))
    return standings, [pairs[pair] for pair in combinations(order, 2)]


def _chance(first: stats.Sample, second: stats.Sample, level: float) -> stats.Interval:
    return stats.estimate(stats.Estimand(_IMPROVEMENT), [first, second], level)


def _sample(name: str, arm: ArmTasks, sign: int) -> stats.Sample:
    values = sign * np.concatenate([runs.raw for runs in arm.values()])
    return stats.Sample(values, name, tasks=[task for task in arm for _ in arm[task].seeds])
