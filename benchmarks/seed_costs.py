"""The seeds that each estimand takes to settle "above no effect", on normal runs.

An effect is in standard deviations of one arm's runs. Arms are independent, so sharing a seed gains
nothing here, and their runs may be negative, so no floor at 0 helps a mean.
"""

import argparse
import math

import numpy as np

from benchmarks.calibration import print_header, print_row
from curiosity import stats

EFFECTS = (1, 2, 4)
CAP = 256
_RANGE = (-4.0, 8.0)
ESTIMANDS = {
    "median": stats.Estimand("median", paired=True, sequential=True),
    "median difference": stats.Estimand("median_difference", paired=True, sequential=True),
    "mean": stats.Estimand("mean", paired=True, sequential=True),
    "mean, range of 12": stats.Estimand("mean", paired=True, sequential=True, range=_RANGE),
    "difference": stats.Estimand("difference", paired=True, sequential=True),
    "difference, range of 12": stats.Estimand(
        "difference", paired=True, sequential=True, range=_RANGE
    ),
    "probability of improvement": stats.Estimand(
        "probability_of_improvement", paired=True, sequential=True
    ),
    "median difference, files": stats.Estimand("median_difference"),
    "probability of improvement, files": stats.Estimand("probability_of_improvement"),
    "difference, files": stats.Estimand("difference"),
}


def seeds_taken(estimand: stats.Estimand, effect: float, generator: np.random.Generator) -> float:
    arms = np.clip(generator.normal([[effect], [0]], size=(2, CAP)), *_RANGE)[: estimand.arm_count]
    # An offset of the whole problem keeps the runs negative.
    offset = 0 if estimand.range == _RANGE else -100
    edge = offset if estimand.arm_count == 1 else estimand.kind.no_effect
    for seeds in range(stats.FIRST_LOOK if estimand.sequential else 2, CAP + 1):
        samples = [stats.Sample(arm[:seeds] + offset) for arm in arms]
        if estimand.kind.interval(estimand, samples, 0.95).low > edge:
            return seeds
    return math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=101)
    trials, generator = parser.parse_args().trials, np.random.default_rng(0)
    print_header("median seeds", *(f"{effect} sd" for effect in EFFECTS))
    for name, estimand in ESTIMANDS.items():
        taken = [[seeds_taken(estimand, e, generator) for _ in range(trials)] for e in EFFECTS]
        print_row(name, *(f"{np.median(seeds):.0f}" for seeds in taken))


if __name__ == "__main__":
    main()
