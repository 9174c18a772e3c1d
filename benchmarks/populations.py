"""Distributions of per-seed results whose true means and medians are known exactly."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special

from curiosity import read_results
from curiosity.stats.sample import Values

_QUANTILES = (np.arange(100_000) + 0.5) / 100_000
_NORMAL = special.ndtri(_QUANTILES)


@dataclass(frozen=True)
class Population:
    """Equally likely values, in ascending order."""

    name: str
    values: Values

    def at(self, scores: Values) -> Values:
        """Turn standard normal scores into draws, so that correlated scores give paired arms."""
        size = len(self.values)
        return self.values[np.minimum((special.ndtr(scores) * size).astype(int), size - 1)]


def normal(mean: float, deviation: float) -> Population:
    return Population("normal", mean + deviation * _NORMAL)


def skewed(log_deviation: float) -> Population:
    return Population("skewed", np.exp(log_deviation * _NORMAL))


def two_humped(collapses: float) -> Population:
    """Most runs score about 10; a share collapses to about 3."""
    collapsed = round(collapses * len(_NORMAL))
    humps = [
        centre + 0.5 * special.ndtri((np.arange(size) + 0.5) / size)
        for centre, size in ((3, collapsed), (10, len(_NORMAL) - collapsed))
    ]
    return Population("two-humped", np.sort(np.concatenate(humps)))


def collapsing() -> Population:
    """One run in ten lies ten of the others' standard deviations under them."""
    return Population(
        "collapsing", np.sort(100 + _NORMAL - 10 * (np.arange(len(_NORMAL)) % 10 == 5))
    )


def binary(rate: float) -> Population:
    return Population("0/1", (1 - rate < _QUANTILES).astype(float))


def from_files(paths: list[Path]) -> list[list[Population]]:
    """For each task, its arms. Files that hold one arm and no task are taken as one task."""
    tasks = defaultdict(list)
    for path in paths:
        arms = read_results(path).values()
        for arm in arms:
            values = arm.values(arm.only_metric())
            labels = np.array(arm.tasks or [""] * len(values))
            for task in dict.fromkeys(labels):
                place = (path, task) if len(arms) > 1 or task else None
                tasks[place].append(
                    Population(f"{arm.label} {task}", np.sort(values[labels == task]))
                )
    return list(tasks.values())


# The two arms differ in shape, since equal shapes would cancel their skew and flatter t.
ARM_PAIRS = {
    "normal": (normal(11, 1), normal(10, 2)),
    "skewed": (skewed(1.0), skewed(0.5)),
    "two-humped": (two_humped(0.2), two_humped(0.1)),
    "0/1": (binary(0.6), binary(0.3)),
}


def correlated_scores(
    generator: np.random.Generator, shape: tuple[int, ...], correlation: float
) -> Values:
    """Standard normal scores in which the rows along the first axis share a common part."""
    common = generator.normal(size=shape[1:])
    return np.sqrt(correlation) * common + np.sqrt(1 - correlation) * generator.normal(size=shape)
