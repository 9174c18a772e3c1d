"""How often the intervals over several tasks miss, beside the stratified percentile bootstrap.

Each cell is the percentage of trials on the worse side, in the worst scenario of its row. The
product's refusal of few seeds is lifted here, to show where it comes from.
"""

import argparse
from collections.abc import Iterator, Sequence
from unittest import mock

import numpy as np

from benchmarks.calibration import LEVEL, Bounds, Case, miss_rates, print_header, print_row
from benchmarks.populations import ARM_PAIRS, Population
from curiosity import stats
from curiosity.stats import stratified
from curiosity.stats.sample import Values

SEED_COUNTS = (2, 3, 5, 8, 12, 24)
TASK_COUNTS = (1, 3, 10)
RESAMPLES = 500
KINDS = ("interquartile_mean", "probability_of_improvement")


def tasks_like(arm: Population, count: int, lift: float = 0) -> list[Population]:
    """Tasks that differ in level and in spread."""
    if arm.name == "0/1":
        return [arm] * count
    centre, deviation = arm.values.mean(), arm.values.std()
    scores = (arm.values - centre) / deviation + lift
    return [Population(arm.name, task / 2 + (1 + task % 3) * scores) for task in range(count)]


def middle_mean(values: Values) -> Values:
    """The interquartile mean along the last axis."""
    size = values.shape[-1]
    kept = np.diff(np.clip(np.arange(size + 1) / size, 0.25, 0.75))
    return 2 * np.sort(values) @ kept


def chance_to_beat(a: Population, b: Population) -> float:
    beaten = sum(b.values.searchsorted(a.values, side) for side in ("left", "right"))
    return beaten.mean() / (2 * len(b.values))


def product(kind: str, paired: bool) -> Bounds:
    estimand = stats.Estimand(kind, paired)

    def bounds(runs: Sequence[Values], level: float) -> tuple[float, float]:
        arms = np.reshape(runs, (estimand.arm_count, -1, len(runs[0])))
        tasks = [str(task) for task in range(arms.shape[1]) for _ in runs[0]]
        samples = [stats.Sample(arm.ravel(), tasks=tasks) for arm in arms]
        interval = stats.estimate(estimand, samples, level)
        return interval.low, interval.high

    return bounds


def bootstrap(kind: str) -> Bounds:
    generator = np.random.default_rng(0)

    def bounds(runs: Sequence[Values], level: float) -> tuple[float, float]:
        table = np.array(runs)
        picks = generator.integers(table.shape[1], size=(RESAMPLES, *table.shape))
        drawn = np.take_along_axis(table[None], picks, axis=2)
        if kind == "interquartile_mean":
            estimates = middle_mean(drawn.reshape(RESAMPLES, -1))
        else:
            a, b = np.split(drawn, 2, axis=1)
            estimates = (np.sign(a[..., None] - b[..., None, :]).mean(axis=(1, 2, 3)) + 1) / 2
        low, high = np.quantile(estimates, [(1 - level) / 2, (1 + level) / 2])
        return low, high

    return bounds


def scenarios(kind: str, shape: str) -> Iterator[tuple[list[Population], float]]:
    a, b = ARM_PAIRS[shape]
    for count in TASK_COUNTS:
        if kind == "interquartile_mean":
            tasks = tasks_like(a, count)
            yield tasks, float(middle_mean(np.concatenate([task.values for task in tasks])))
            continue
        for lift in (0,) if shape == "0/1" else (0, 1.5):
            ours, theirs = tasks_like(a, count, lift), tasks_like(b, count)
            yield (
                ours + theirs,
                float(np.mean(list(map(chance_to_beat, ours, theirs, strict=True)))),
            )


def print_worst(name: str, cases: list[Case], designs: list, trials: int) -> None:
    worst = [max(max(miss_rates(case, design, trials)) for case in cases) for design in designs]
    blank = [""] * (len(SEED_COUNTS) + 1 - len(worst))
    print_row(name, *(f"{100 * rate:.1f}" for rate in worst), *blank)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS)
    parser.add_argument("--only", choices=list(ARM_PAIRS), help="one shape of data")
    parser.add_argument("--trials", type=int, default=2000)
    options = parser.parse_args(arguments)
    fixed = [stats.looks(n, n, LEVEL) for n in SEED_COUNTS]
    sequential = stats.looks(stats.FIRST_LOOK, 32, LEVEL)
    for kind in [options.kind] if options.kind else KINDS:
        print_header(kind, *(f"{n} seeds" for n in SEED_COUNTS), "looks to 32")
        for shape in [options.only] if options.only else ARM_PAIRS:
            worlds = list(scenarios(kind, shape))
            cases = [
                Case(shape, arms, truth, product(kind, paired), correlation=0.5 * paired)
                for arms, truth in worlds
                for paired in (False, True)
            ]
            with mock.patch.object(stratified, "FEWEST_SEEDS", 2):
                print_worst(shape, cases, [*fixed, sequential], options.trials)
            if shape == "normal":
                cases = [Case(shape, arms, truth, bootstrap(kind)) for arms, truth in worlds]
                print_worst("normal, bootstrap", cases, fixed[:-1], options.trials)


if __name__ == "__main__":
    main()
