"""How often the intervals over tasks miss, beside the stratified percentile bootstrap.

A world is a set of tasks whose runs are resampled. Each entry gives the percentage of trials on
the worse side, on average over the worlds and in the worst. The nominal rate is 2.5.
"""

import argparse
import functools
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import special

from benchmarks.populations import ARM_PAIRS, correlated_scores
from curiosity import stats
from curiosity.aggregate.normalising import read_scales, with_scales
from curiosity.aggregate.suites import suites_of
from curiosity.aggregate.task_runs import runs_by_task
from curiosity.results import read_results
from curiosity.stats import stratified, task_means
from curiosity.stats.middle_half import middle_mean, middle_mean_band
from curiosity.stats.sample import Values
from curiosity.stats.sequential import look_level
from curiosity.stats.strata import Band, Strata


class Look(NamedTuple):
    seeds: int
    level: float


LOOKS = [Look(seeds, look_level(seeds, 0.95)) for seeds in range(stats.FIRST_LOOK, 33)]
RESAMPLES = 1000
SLOWER = 2  # What is not vectorised over trials gets this many times fewer.

type World = Sequence[Values]
type Method = Callable[[Values, Strata, float], Band]

METHODS: dict[str, Method] = {
    "IQM": middle_mean_band,
    "mean": task_means.mean_over_tasks,
    "median": task_means.median_over_tasks,
    "optimality gap": task_means.optimality_gap,
    "profile at 0.5": functools.partial(task_means.share_above, threshold=0.5),
}
ESTIMATES: dict[str, Callable[[Values, Strata], Values]] = {
    "IQM": middle_mean,
    "mean": lambda scores, strata: strata.task_means(scores).mean(-1),
    "median": lambda scores, strata: np.median(strata.task_means(scores), -1),
    "optimality gap": lambda scores, strata: np.maximum(1 - scores, 0) @ strata.weights,
    "profile at 0.5": lambda scores, strata: (scores > 0.5) @ strata.weights,
}


def bootstrap(name: str, resamples: int = RESAMPLES) -> Method:
    """rliable's method: seeds are resampled within each task. `against_rliable` checks it."""

    def method(scores: Values, strata: Strata, level: float) -> Band:
        picks = np.random.default_rng(0).integers(strata.seeds, size=(resamples, strata.draws))
        picks += np.arange(strata.draws) // strata.seeds * strata.seeds
        tails = [(1 - level) / 2, (1 + level) / 2]
        ends = [np.quantile(ESTIMATES[name](trial[picks], strata), tails) for trial in scores]
        return Band(ESTIMATES[name](scores, strata), *np.transpose(ends))

    return method


def improvement(scores: Values, strata: Strata, level: float) -> Band:
    """The first half of the tasks are one arm's, and the second half the other's."""
    tasks = [str(place // strata.seeds) for place in range(strata.draws // 2)]
    arms = ([stats.Sample(arm, tasks=tasks) for arm in np.split(trial, 2)] for trial in scores)
    found = [stratified.probability_of_improvement(*pair, strata.paired, level) for pair in arms]
    return Band(*np.transpose([(each.estimate, each.low, each.high) for each in found]))


def chance_to_beat(world: World) -> float:
    ours, theirs = world[: len(world) // 2], world[len(world) // 2 :]
    beaten = (
        (b.searchsorted(a, "left") + b.searchsorted(a, "right")).mean() / (2 * len(b))
        for a, b in zip(ours, theirs, strict=True)
    )
    return float(np.mean(list(beaten)))


def truth_of(name: str, world: World) -> float:
    return float(ESTIMATES[name](np.concatenate(world), Strata.of(world)))


def miss_rate(
    method: Method,
    world: World,
    truth: float,
    design: Sequence[Look],
    trials: int,
    correlation: float = 0.0,
) -> tuple[float, float]:
    """The share of trials that miss on the worse side, and the width at the last look.

    The width is in units of an interval that knew the estimate's true standard error. Tasks are
    ascending, and with a correlation they share their seeds.
    """
    shape = (len(world), trials, design[-1].seeds)
    shares = special.ndtr(correlated_scores(np.random.default_rng(0), shape, correlation))
    runs = [
        task[(share * len(task)).astype(int)] for task, share in zip(world, shares, strict=True)
    ]
    below = above = np.zeros(trials, dtype=bool)
    slack = 1e-9 * abs(truth) + 1e-12
    for seeds, level in design:
        scores = np.concatenate([task[:, :seeds] for task in runs], axis=-1)
        band = method(scores, Strata(np.full(len(world), seeds), bool(correlation)), level)
        running = ~(below | above)
        below = below | running & (band.high < truth - slack)
        above = above | running & (band.low > truth + slack)
    ideal = 2 * special.ndtri((1 + level) / 2) * band.estimate.std()
    width = np.median(band.high - band.low) / ideal if ideal > slack else np.nan
    return float(max(below.mean(), above.mean())), float(width)


def shaped_suites() -> list[list[World]]:
    """Two arms of each made-up shape on 10 tasks, which differ in level and in spread."""

    def tasks_like(values: Values, lift: float) -> World:
        scores = (values - values.mean()) / values.std() + lift
        return [(task / 2 + (1 + task % 3) * scores[50::100]) / 5 for task in range(10)]

    pairs = [(a.values, b.values) for a, b in ARM_PAIRS.values()]
    return [[tasks_like(a, 1.5), tasks_like(b, 0), tasks_like(a, 0)] for a, b in pairs]


def recorded_suites(paths: Sequence[Path], scales: Path | None) -> Iterator[list[World]]:
    for path in paths:
        results = read_results(path)
        arms = {name: runs_by_task(arm, arm.only_metric()) for name, arm in results.items()}
        for suite in suites_of(with_scales(arms, read_scales(scales), scales) if scales else arms):
            yield [[np.sort(runs.scores) for runs in arm.values()] for arm in suite.arms.values()]


def worlds_of(suites: Sequence[Sequence[World]], tasks: int | None) -> list[list[World]]:
    """Each suite whole, or dealt at random into groups of so many tasks."""
    generator, groups = np.random.default_rng(0), []
    for arms in suites:
        size = tasks or max(2, len(arms[0]))
        order = generator.permutation(len(arms[0]))
        for start in range(0, len(order) - size + 1, size):
            groups.append([[arm[task] for task in order[start : start + size]] for arm in arms])
    return groups


def print_row(
    title: str,
    method: Method,
    cases: Sequence[tuple[World, float]],
    designs: Sequence[Sequence[Look]],
    trials: int,
    correlation: float = 0.0,
) -> None:
    entries = []
    for design in designs:
        found = [miss_rate(method, *case, design, trials, correlation) for case in cases]
        rates, widths = np.transpose(found)
        width = f" (×{np.nanmedian(widths):.1f})" * (len(design) == 1)
        decimals = 1 + (design[0].level > 0.99)
        typical, worst = (f"{100 * rate:.{decimals}f}" for rate in (rates.mean(), rates.max()))
        entries.append(f"{typical} / {worst}{width}")
    print(f"| {title} | {len(cases)} | {' | '.join(entries)} |", flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the four made-up shapes")
    parser.add_argument("--normalise", type=Path, metavar="FILE")
    parser.add_argument("--only", nargs="+", choices=[*METHODS, "improvement"])
    parser.add_argument("--tasks", nargs="+", type=int, default=[1, 3, 0], help="0 is all")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seeds", nargs="+", type=int, default=[3, 5, 10, 20])
    parser.add_argument("--level", type=float, default=0.95)
    options = parser.parse_args(arguments)
    suites = list(recorded_suites(options.files, options.normalise)) or shaped_suites()
    trials, designs = options.trials, [[Look(n, options.level)] for n in options.seeds]
    print(f"| estimand | tasks | worlds | {' | '.join(map(str, options.seeds))} seeds | looks |")
    for name in options.only or [*METHODS, "improvement"]:
        for tasks in options.tasks:
            groups, size = worlds_of(suites, tasks), tasks or "all"
            if tasks == 1 and name != "IQM":  # One task has estimands of its own.
                continue
            if name == "improvement":
                worlds = [[*a, *b] for arms in groups for a, b in pairwise(arms)]
                method, cases = improvement, [(world, chance_to_beat(world)) for world in worlds]
            else:
                worlds = [world for arms in groups for world in arms]
                method, cases = METHODS[name], [(w, truth_of(name, w)) for w in worlds]
            count = trials // SLOWER if name == "improvement" else trials
            in_claims = name in ("IQM", "improvement")
            every = designs + [LOOKS] * (in_claims and options.level == 0.95)
            print_row(f"{name} | {size}", method, cases, every, count)
            if in_claims and tasks != 1:
                print_row(f"{name}, shared seeds | {size}", method, cases, every, count, 0.5)
            if not tasks and name != "improvement":
                title = f"{name}, bootstrap | {size}"
                print_row(title, bootstrap(name), cases, designs, trials // SLOWER)


if __name__ == "__main__":
    main()
