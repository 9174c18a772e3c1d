"""How often each interval misses a known truth, by simulation through the product's own code.

A miss is an interval that lies wholly on one side of the truth, at any look. The rate on the worse
side bounds the wrong verdicts for any region, and should be at most 2.5%.
"""

import argparse
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import special

from benchmarks.populations import ARM_PAIRS, Population, collapsing, correlated_scores, from_files
from curiosity import stats
from curiosity.stats.order import median_depth
from curiosity.stats.pairs import mann_whitney_depth
from curiosity.stats.sample import Values
from curiosity.stats.sequential import look_level

LEVEL = 0.95
SEED_COUNTS = (5, 10, 20)
SHARED_SEED_CORRELATION = 0.5
BOOTSTRAP_RESAMPLES = 400
TOLERATED = 0.032

type Draws = Sequence[np.ndarray]  # for each arm, a row a trial
type Sides = Callable[[Draws, float, bool], np.ndarray]
"""For each trial: −1 if the interval is under the truth, 1 if it is over, and otherwise 0."""


@dataclass(frozen=True)
class Case:
    name: str
    arms: Sequence[Population]
    truth: float
    sides: Sides
    correlation: float = 0.0
    looks: bool = True


def product(estimand: stats.Estimand, suspects: Sides | None = None) -> Sides:
    """The product's interval. To save time, only where a narrower one, `suspects`, misses."""

    def sides(draws: Draws, truth: float, sequential: bool) -> np.ndarray:
        asked = replace(estimand, sequential=sequential)
        found = np.zeros(len(draws[0]), int)
        for trial in np.flatnonzero(suspects(draws, truth, sequential) if suspects else found + 1):
            samples = [stats.Sample(arm[trial]) for arm in draws]
            interval = asked.kind.interval(asked, samples, LEVEL)
            slack = interval.rounding
            found[trial] = int(interval.low - slack > truth) - int(interval.high + slack < truth)
        return found

    return sides


def _sums(draws: Draws) -> np.ndarray:
    return draws[0] - sum(draws[1:])


def _side(low: Values, high: Values, truth: float) -> np.ndarray:
    slack = 1e-12 * abs(truth)
    return (low - slack > truth).astype(int) - (high + slack < truth)


def student(paired: bool, shrink: float = 1.0) -> Sides:
    def sides(draws: Draws, truth: float, sequential: bool) -> np.ndarray:
        seeds = draws[0].shape[1]
        variances = [x.var(axis=1, ddof=1) / seeds for x in ([_sums(draws)] if paired else draws)]
        total = sum(variances) + 1e-300
        freedom = (seeds - 1) / np.maximum(sum((v / total) ** 2 for v in variances), 0.5)
        tail = (1 - (look_level(seeds, LEVEL) if sequential else LEVEL)) / 2
        if shrink < 1:  # a screen needs no exact degrees of freedom
            freedom = (seeds - 1) * len(variances)
        half = -special.stdtrit(freedom, tail) * np.sqrt(total) * shrink
        return _side(_sums(draws).mean(axis=1) - half, _sums(draws).mean(axis=1) + half, truth)

    return sides


def percentile_bootstrap(draws: Draws, truth: float, _: bool) -> np.ndarray:
    seeds, generator = draws[0].shape[1], np.random.default_rng(0)
    resample = lambda: generator.multinomial(seeds, [1 / seeds] * seeds, BOOTSTRAP_RESAMPLES)  # noqa: E731
    means = _sums([arm @ resample().T / seeds for arm in draws])
    return _side(*np.quantile(means, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1), truth)


def _by_depth(values: np.ndarray, depth: int, truth: float) -> np.ndarray:
    return ((values <= truth).sum(axis=1) < depth) | ((values >= truth).sum(axis=1) < depth)


def _sign_test(draws: Draws, truth: float, sequential: bool) -> np.ndarray:
    return _by_depth(_sums(draws), median_depth(draws[0].shape[1], LEVEL, sequential), truth)


def _mann_whitney(draws: Draws, truth: float, _: bool) -> np.ndarray:
    trials, seeds = draws[0].shape
    differences = (draws[0][:, :, None] - draws[1][:, None]).reshape(trials, -1)
    return _by_depth(differences, mann_whitney_depth(seeds, seeds, LEVEL), truth)


def _far_from_truth(draws: Draws, truth: float, _: bool) -> np.ndarray:
    seeds, (a, b) = draws[0].shape[1], (draws[0][:, :, None], draws[1][:, None])
    wins = ((a > b) + (a == b) / 2).mean(axis=(1, 2))
    return np.abs(wins - truth) > 1.4 * math.sqrt(truth * (1 - truth) / seeds)


def _bounded(low: float, high: float, paired: bool) -> Sides:
    def suspects(draws: Draws, truth: float, sequential: bool) -> np.ndarray:
        if not sequential:
            return student(paired, shrink=0.7)(draws, truth, False)
        # No mixture of stakes wins more than the best one, and the ends are where it wins 40-fold.
        sums, others = _sums(draws), len(draws) - 1
        stakes, found = np.linspace(0.05, 0.99, 6), np.zeros(len(sums), bool)
        for edge in (low - others * high, high - others * low):
            gains = (sums - truth) / (truth - edge) if truth != edge else 0 * sums
            found |= np.log1p(gains[..., None] * stakes).sum(axis=1).max(axis=1) > math.log(30)
        return found

    return suspects


def _shrink(arm: Population) -> float:
    """A mean's interval holds t's, unless a sample is all 0s and 1s and so is taken as a rate."""
    return 0.6 if 1 in arm.values else 0.99


def one_arm_cases(arm: Population) -> Iterator[Case]:
    values, mean = arm.values, float(arm.values.mean())
    median = float(np.median(values))
    yield Case("median", [arm], median, product(stats.Estimand("median"), _sign_test))
    upper_half = Population(arm.name, (values > median).astype(float))
    if upper_half.values.any():
        rate = product(stats.Estimand("rate"), _bounded(0, 1, paired=True))
        yield Case("rate", [upper_half], float(upper_half.values.mean()), rate)
    yield Case("mean", [arm], mean, product(stats.Estimand("mean"), student(True, _shrink(arm))))
    if values[0] < values[-1]:
        bounded = stats.Estimand("mean", range=(values[0], values[-1]))
        yield Case("mean, range", [arm], mean, product(bounded, _bounded(*bounded.range, True)))
    yield Case("mean by t", [arm], mean, student(True), looks=False)
    yield Case("mean by bootstrap", [arm], mean, percentile_bootstrap, looks=False)


def two_arm_cases(a: Population, b: Population, correlation: float = 0.0) -> Iterator[Case]:
    arms, gap = [a, b], float(a.values.mean() - b.values.mean())
    thinned = [arm.values[:: max(1, len(arm.values) // 2000)] for arm in arms]
    differences = np.subtract.outer(*thinned)
    typical, wins = float(np.median(differences)), float((np.sign(differences).mean() + 1) / 2)
    span = min(a.values[0], b.values[0]), max(a.values[-1], b.values[-1])
    paired = product(stats.Estimand("median_difference", paired=True), _sign_test)
    yield Case("median difference, paired", arms, typical, paired)
    unpaired = product(stats.Estimand("median_difference"), _mann_whitney)
    yield Case("median difference, files", arms, typical, unpaired, looks=False)
    improvement = product(stats.Estimand("probability_of_improvement"), _far_from_truth)
    yield Case("probability of improvement, files", arms, wins, improvement, looks=False)
    for source, is_paired in (("paired", True), ("files", False)):
        plain = stats.Estimand("difference", is_paired)
        shared = correlation * is_paired
        sides = product(plain, student(is_paired, min(map(_shrink, arms))))
        yield Case(f"difference, {source}", arms, gap, sides, shared, is_paired)
        if span[0] < span[1]:
            sides = product(replace(plain, range=span), _bounded(*span, is_paired))
            yield Case(f"difference, {source}, range", arms, gap, sides, shared, is_paired)
    yield Case("difference by Welch", arms, gap, student(False), looks=False)
    yield Case("difference by bootstrap", arms, gap, percentile_bootstrap, looks=False)


def miss_rate(case: Case, seeds: int, trials: int, sequential: bool, seed: int = 0) -> float:
    """On the worse side. If sequential, a trial ends at its first miss."""
    shape = (len(case.arms), trials, seeds)
    scores = correlated_scores(np.random.default_rng(seed), shape, case.correlation)
    draws = [arm.at(arm_scores) for arm, arm_scores in zip(case.arms, scores, strict=True)]
    missed = np.zeros(trials, int)
    for count in range(stats.FIRST_LOOK if sequential else seeds, seeds + 1):
        going = missed == 0
        missed[going] = case.sides([arm[going, :count] for arm in draws], case.truth, sequential)
    return max(np.mean(missed < 0), np.mean(missed > 0))


def exact_sign_error(cap: int) -> float:
    """A median's error on one side with looks up to `cap`, on data without ties: the worst case."""
    chances, missed = np.ones(1), 0.0
    for seeds in range(1, cap + 1):
        chances = np.convolve(chances, (0.5, 0.5))
        depth = median_depth(seeds, LEVEL, sequential=True)
        missed += chances[:depth].sum()
        chances[:depth] = 0
    return missed


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_header(*cells: object) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def _summary(rates: Sequence[float]) -> str:
    if len(rates) == 1:
        return f"{100 * rates[0]:.1f}"
    over = np.mean(np.array(rates) > TOLERATED)
    return f"{100 * np.median(rates):.1f} / {100 * max(rates):.1f} ({100 * over:.1f})"


def print_table(title: str, cases: Sequence[Case], options: argparse.Namespace) -> None:
    """Over several populations, a cell is the typical rate / the worst (the share over 3.2%)."""
    by_name = defaultdict(list)
    for case in cases:
        if options.only in case.name:
            by_name[case.name].append(case)
    print_header(title, *(f"{n} seeds" for n in SEED_COUNTS), f"looks to {options.cap}")
    for name, alike in by_name.items():
        designs = [(n, False) for n in SEED_COUNTS] + [(options.cap, True)] * alike[0].looks
        cells = [
            _summary([_refined(case, *design, options.trials, i) for i, case in enumerate(alike)])
            for design in designs
        ]
        print_row(name, *cells, *[""] * (len(SEED_COUNTS) + 1 - len(cells)))


def _refined(case: Case, seeds: int, sequential: bool, trials: int, index: int) -> float:
    """A rate near the limit is measured afresh on more trials, or the worst would be mere luck."""
    rate = miss_rate(case, seeds, trials, sequential, 2 * index)
    if 0.025 < rate < 0.09 and " by " not in case.name:
        return miss_rate(case, seeds, 8 * trials, sequential, 2 * index + 1)
    return rate


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="result tables to resample")
    parser.add_argument("--only", default="", help="only the rows whose name holds this")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--cap", type=int, default=32)
    options = parser.parse_args(arguments)
    if options.files:
        tasks = from_files(options.files)
        arms = [arm for task in tasks for arm in task]
        pairs = [pair for task in tasks for pair in itertools.combinations(task, 2)]
        print_table(f"{len(arms)} arms", [c for arm in arms for c in one_arm_cases(arm)], options)
        print_table(f"{len(pairs)} pairs", [c for p in pairs for c in two_arm_cases(*p)], options)
        return
    for name, (a, b) in ARM_PAIRS.items():
        cases = [*one_arm_cases(a), *two_arm_cases(a, b, SHARED_SEED_CORRELATION)]
        print_table(name, cases, options)
    print_table("collapsing", list(one_arm_cases(collapsing())), options)
    print_header("cap", "a median's exact error")
    for cap in (32, 128, 1024):
        print_row(cap, f"{100 * exact_sign_error(cap):.2f}")


if __name__ == "__main__":
    main()
