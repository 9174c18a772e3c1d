"""How often each interval misses a known truth, by simulation through the product's own code.

Each cell is the percentage of trials in which the interval lay wholly below / wholly above the
truth. That bounds the wrong verdicts for any region. The nominal rate is 2.5% a side.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.populations import ARM_PAIRS, Population, correlated_scores, from_files
from curiosity import stats
from curiosity.stats.sample import Values

LEVEL = 0.95
SEED_COUNTS = (3, 6, 12, 32)
SHARED_SEED_CORRELATION = 0.5
BOOTSTRAP_RESAMPLES = 1000

Design = Sequence[stats.Look]
Bounds = Callable[[Sequence[Values], float], tuple[float, float]]


@dataclass(frozen=True)
class Case:
    name: str
    arms: Sequence[Population]
    truth: float
    bounds: Bounds
    correlation: float = 0.0


def product(estimand: stats.Estimand) -> Bounds:
    def bounds(arms: Sequence[Values], level: float) -> tuple[float, float]:
        interval = stats.estimate(estimand, [stats.Sample(arm) for arm in arms], level)
        return interval.low, interval.high

    return bounds


def percentile_bootstrap(arms: Sequence[Values], level: float) -> tuple[float, float]:
    """The usual alternative, for one mean or a difference of two."""
    generator = np.random.default_rng(abs(hash(tuple(arms[0]))))
    means = [generator.choice(arm, (BOOTSTRAP_RESAMPLES, len(arm))).mean(axis=1) for arm in arms]
    low, high = np.quantile(means[0] - sum(means[1:]), [(1 - level) / 2, (1 + level) / 2])
    return low, high


def one_arm_cases(arm: Population) -> Iterator[Case]:
    values = arm.values
    yield Case("mean", [arm], values.mean(), product(stats.Estimand("mean")))
    yield Case("mean, bootstrap", [arm], values.mean(), percentile_bootstrap)
    if values.min() > 0:
        truth = np.exp(np.log(values).mean())
        yield Case("geometric mean", [arm], truth, product(stats.Estimand("geometric_mean")))
    yield Case("median", [arm], np.median(values), product(stats.Estimand("median")))


def two_arm_cases(a: Population, b: Population, correlation: float) -> Iterator[Case]:
    mean_a, mean_b = a.values.mean(), b.values.mean()
    truths = {"difference": mean_a - mean_b} | ({"ratio": mean_a / mean_b} if mean_b > 0 else {})
    for kind, truth in truths.items():
        paired, unpaired = (product(stats.Estimand(kind, paired)) for paired in (True, False))
        yield Case(f"{kind}, paired", [a, b], truth, paired, correlation)
        yield Case(f"{kind}, unpaired", [a, b], truth, unpaired)
    yield Case("difference, bootstrap", [a, b], mean_a - mean_b, percentile_bootstrap)
    contrast = product(stats.Estimand("contrast", True, (1, -0.5, -0.5)))
    yield Case("contrast, paired", [a, b, b], mean_a - mean_b, contrast, correlation)


def miss_rates(case: Case, design: Design, trials: int, seed: int = 0) -> tuple[float, float]:
    """The shares of trials that stop at a look whose interval is below, and above, the truth."""
    shape = (len(case.arms), trials, design[-1].seeds)
    scores = correlated_scores(np.random.default_rng(seed), shape, case.correlation)
    draws = [arm.at(arm_scores) for arm, arm_scores in zip(case.arms, scores, strict=True)]
    below = above = 0
    for trial in zip(*draws, strict=True):
        for look in design:
            low, high = case.bounds([arm[: look.seeds] for arm in trial], look.level)
            below += high < case.truth
            above += low > case.truth
            if not low <= case.truth <= high:
                break
    return below / trials, above / trials


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def format_misses(below: float, above: float) -> str:
    return f"{100 * below:.1f} / {100 * above:.1f}"


def print_table(title: str, cases: Sequence[Case], trials: int) -> None:
    print_header(title, *(f"{n} seeds" for n in SEED_COUNTS), "looks to 32")
    for case in cases:
        designs = [stats.looks(n, n, LEVEL) for n in SEED_COUNTS]
        if case.bounds is not percentile_bootstrap:  # Too few resamples for a look's level.
            designs.append(stats.looks(stats.FIRST_LOOK, 32, LEVEL))
        cells = [format_misses(*miss_rates(case, design, trials)) for design in designs]
        print_row(case.name, *cells, *[""] * (len(SEED_COUNTS) + 1 - len(cells)))


def print_peeking(trials: int) -> None:
    case = next(one_arm_cases(ARM_PAIRS["normal"][0]))
    print_header("a normal mean", "α spread over the looks", "every look at 95%")
    for max_seeds in (16, 32, 96):
        design = stats.looks(stats.FIRST_LOOK, max_seeds, LEVEL)
        unadjusted = [look._replace(level=LEVEL) for look in design]
        cells = (format_misses(*miss_rates(case, each, trials)) for each in (design, unadjusted))
        print_row(f"looks to {max_seeds}", *cells)


def main(arguments: list[str] | None = None) -> None:
    tables = [*ARM_PAIRS, "peeking"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="result files to resample instead")
    parser.add_argument("--only", choices=tables, help="print one table")
    parser.add_argument("--trials", type=int, default=10_000)
    options = parser.parse_args(arguments)
    if options.files:
        arms = from_files(options.files)
        for arm in arms:
            print_table(arm.name, list(one_arm_cases(arm)), options.trials)
        for other in arms[1:]:
            cases = list(two_arm_cases(arms[0], other, correlation=0))
            print_table(f"{arms[0].name} against {other.name}", cases, options.trials)
        return
    for name in [options.only] if options.only else tables:
        if name == "peeking":
            print_peeking(options.trials)
        else:
            a, b = ARM_PAIRS[name]
            cases = [*one_arm_cases(a), *two_arm_cases(a, b, SHARED_SEED_CORRELATION)]
            print_table(name, cases, options.trials)


if __name__ == "__main__":
    main()
