"""Nights of unchanged code that raise an alarm, and nights of changed code that do."""

import argparse
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import ttest_ind

from benchmarks.calibration import print_header, print_row
from benchmarks.populations import ARM_PAIRS, Population, binary, from_files, normal
from curiosity import stats
from curiosity.stats.alarms import QUESTION_ALPHA, find_movement, has_turned
from curiosity.stats.ranks import FAMILY_ALPHA

# Baseline seeds, fresh seeds, comparisons.
DESIGNS = ((12, 12, 20), (32, 32, 20))
_COUNTS = Population("counts", np.round(normal(90, 2).values))
SHAPES = [*(pair[0] for pair in ARM_PAIRS.values()), _COUNTS, binary(0.1)]


def false_alarm_rates(
    baseline_seeds: int,
    fresh_seeds: int,
    metrics: Sequence[Population],
    nights: int,
    with_welch: bool = True,
) -> tuple[float, float]:
    """Of shifts and ranges together, and of Welch's test. Each night has a new baseline."""
    generator = np.random.default_rng(0)
    alpha = FAMILY_ALPHA / len(metrics)
    rank_alarms, welch_alarms = np.zeros((2, nights), dtype=bool)
    for metric in metrics:
        draws = metric.at(generator.normal(size=(nights, baseline_seeds + fresh_seeds)))
        for night, runs in enumerate(draws):
            baseline, fresh = runs[:baseline_seeds], runs[baseline_seeds:]
            rank_alarms[night] |= find_movement(baseline, fresh, len(metrics)).alarm
            if with_welch and metric.name != "0/1":
                welch_alarms[night] |= ttest_ind(baseline, fresh, equal_var=False).pvalue < alpha
    return rank_alarms.mean(), welch_alarms.mean()


def false_reversal_rate(
    baseline_seeds: int, fresh_seeds: int, metrics: Sequence[Population], nights: int
) -> float:
    """At its worst: the baseline supports a claim on each number, and every night refutes it."""
    generator = np.random.default_rng(2)
    alarms = np.zeros(nights, dtype=bool)
    for metric in metrics:
        draws = metric.at(generator.normal(size=(nights, baseline_seeds + fresh_seeds)))
        alarms |= [bool(has_turned(*np.split(d, [baseline_seeds]), len(metrics))) for d in draws]
    return float(alarms.mean())


def breakage_rates(
    baseline_seeds: int, fresh_seeds: int, comparisons: int, nights: int
) -> dict[str, float]:
    """How often one broken number raises the alarm. Sound runs are normal, at 100 ± 5."""
    generator = np.random.default_rng(3)
    baselines = generator.normal(100, 5, size=(nights, baseline_seeds))
    noise, luck = (
        generator.normal(size=(nights, fresh_seeds)),
        generator.random((nights, fresh_seeds)),
    )
    broken = {
        "a fifth collapse": np.where(luck < 0.2, noise, 100 + 5 * noise),
        "half collapse": np.where(luck < 0.5, noise, 100 + 5 * noise),
        "spread × 10": 100 + 50 * noise,
    }
    return {
        name: fmean(
            find_movement(*pair, comparisons).alarm for pair in zip(baselines, fresh, strict=True)
        )
        for name, fresh in broken.items()
    }


def catch_rate(baseline_seeds: int, fresh_seeds: int, comparisons: int, nights: int) -> float:
    """How often a shift of exactly the advertised size raises the alarm."""
    generator = np.random.default_rng(1)
    shift = stats.detectable_shift(baseline_seeds, fresh_seeds, comparisons, QUESTION_ALPHA)
    baselines = generator.normal(size=(nights, baseline_seeds))
    fresh = generator.normal(shift, size=(nights, fresh_seeds))
    pairs = zip(baselines, fresh, strict=True)
    return float(np.mean([find_movement(*pair, comparisons).alarm for pair in pairs]))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=2000)
    parser.add_argument("files", nargs="*", type=Path, help="real runs, in place of the shapes")
    parser.add_argument("--design", type=int, nargs=3, metavar=("BASELINE", "FRESH", "NUMBERS"))
    options = parser.parse_args(arguments)
    nights = options.nights
    shapes = [arm for task in from_files(options.files) for arm in task] or SHAPES
    designs = [options.design] if options.design else DESIGNS
    print_header(
        *("baseline", "fresh", "numbers", "false shift or range", "false refutation"),
        *("detectable shift", "caught", "a fifth collapse", "half collapse", "spread × 10"),
    )
    for design in designs:
        baseline_seeds, fresh_seeds, numbers = design
        # Evenly spaced where there are more populations than numbers.
        metrics = list(islice(cycle(shapes[:: max(1, len(shapes) // numbers)]), numbers))
        moved, _ = false_alarm_rates(baseline_seeds, fresh_seeds, metrics, nights, with_welch=False)
        reversed_ = false_reversal_rate(baseline_seeds, fresh_seeds, metrics, nights)
        caught = [catch_rate(*design, nights), *breakage_rates(*design, nights).values()]
        print_row(
            *design,
            *(f"{rate:.2%}" for rate in (moved, reversed_)),
            f"{stats.detectable_shift(*design, QUESTION_ALPHA):.1f} sd",
            *(f"{rate:.0%}" for rate in caught),
        )


if __name__ == "__main__":
    main()
