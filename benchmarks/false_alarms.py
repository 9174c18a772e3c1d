"""Nights of unchanged code that raise an alarm, and nights of changed code that do."""

import argparse
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from benchmarks.calibration import print_header, print_row
from benchmarks.populations import ARM_PAIRS, Population, binary, normal
from curiosity import stats
from curiosity.stats.ranks import FAMILY_ALPHA, rank_test

# Baseline seeds, fresh seeds, comparisons.
DESIGNS = ((12, 12, 20), (32, 6, 20), (32, 12, 100))
_COUNTS = Population("counts", np.round(normal(90, 2).values))
SHAPES = [*(pair[0] for pair in ARM_PAIRS.values()), _COUNTS, binary(0.1)]


def false_alarm_rates(
    baseline_seeds: int, fresh_seeds: int, metrics: Sequence[Population], nights: int
) -> tuple[float, float]:
    """The rank test's and Welch's. Every night has a new baseline, and independent metrics."""
    generator = np.random.default_rng(0)
    alpha = FAMILY_ALPHA / len(metrics)
    rank_alarms, welch_alarms = np.zeros((2, nights), dtype=bool)
    for metric in metrics:
        draws = metric.at(generator.normal(size=(nights, baseline_seeds + fresh_seeds)))
        for night, runs in enumerate(draws):
            baseline, fresh = runs[:baseline_seeds], runs[baseline_seeds:]
            rank_alarms[night] |= rank_test(baseline, fresh) <= alpha
            if metric.name != "0/1":
                welch_alarms[night] |= not stats.welch_interval(
                    baseline, fresh, 1 - alpha
                ).contains(0)
    return rank_alarms.mean(), welch_alarms.mean()


def catch_rate(baseline_seeds: int, fresh_seeds: int, comparisons: int, nights: int) -> float:
    """How often a shift of exactly the advertised size raises the alarm."""
    generator = np.random.default_rng(1)
    shift = stats.detectable_shift(baseline_seeds, fresh_seeds, comparisons)
    baselines = generator.normal(size=(nights, baseline_seeds))
    fresh = generator.normal(shift, size=(nights, fresh_seeds))
    pairs = zip(baselines, fresh, strict=True)
    return float(np.mean([stats.find_shift(*pair, comparisons).alarm for pair in pairs]))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=2000)
    nights = parser.parse_args(arguments).nights
    print_header(
        "baseline", "fresh", "comparisons", "false alarms", "by Welch", "detectable shift", "caught"
    )
    for baseline_seeds, fresh_seeds, comparisons in DESIGNS:
        design = (baseline_seeds, fresh_seeds, comparisons)
        metrics = list(islice(cycle(SHAPES), comparisons))
        rates = false_alarm_rates(baseline_seeds, fresh_seeds, metrics, nights)
        shift = f"{stats.detectable_shift(*design):.1f} sd"
        print_row(
            *design, *(f"{r:.2%}" for r in rates), shift, f"{catch_rate(*design, nights):.0%}"
        )


if __name__ == "__main__":
    main()
