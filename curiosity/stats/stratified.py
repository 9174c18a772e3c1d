"""Estimands over several tasks, with the tasks held fixed and the seeds as the only chance.

Both intervals come from each run's influence on the estimate, so they need no resampling and
reach the high levels that sequential looks use.
"""

import math
from collections.abc import Sequence

import numpy as np

from curiosity.errors import DataError
from curiosity.stats.interval import Interval, too_few_seeds
from curiosity.stats.order import order_depth
from curiosity.stats.rates import clopper_pearson
from curiosity.stats.sample import Sample, Values, rounding_error
from curiosity.stats.student import MeanAndError, independent_sum, mean_of, t_quantile
from curiosity.text import list_some

IQM_METHOD = "stratified winsorised t"
IMPROVEMENT_METHOD = "stratified placement score"

# Seeds a task. With two, `python -m benchmarks.calibration_tasks` shows far too many misses.
FEWEST_SEEDS = 3

_TIED_METHOD = "order statistics around the quartiles"
_NO_SPREAD = (
    "No spread across seeds in the middle half of the runs, so this interval comes from order "
    "statistics, not from t."
)
_TRIMMED = 0.25
# Between equal arms, n runs of each are worth 1.5·n coin flips.
_MOST_FLIPS = 1.5


def interquartile_mean(sample: Sample, paired: bool, level: float) -> Interval:
    """The mean of the middle half of all runs, with every task weighing the same."""
    tasks = list(_by_task(sample).values())
    seeds = min(len(task) for task in tasks)
    values = np.concatenate(tasks)
    weights = np.concatenate([np.full(len(task), 1 / (len(task) * len(tasks))) for task in tasks])
    ranking = np.argsort(values)
    values, weights = values[ranking], weights[ranking]
    kept = np.diff(np.clip(np.cumsum(weights), _TRIMMED, 1 - _TRIMMED), prepend=_TRIMMED)
    estimate = float(kept @ values / kept.sum())
    if seeds < FEWEST_SEEDS:
        return too_few_seeds(estimate, level, IQM_METHOD, seeds, FEWEST_SEEDS)
    quartiles = _reached_from_each_end(values, weights, _TRIMMED - 1e-12)
    influence = [np.clip(task, *quartiles) / (1 - 2 * _TRIMMED) for task in tasks]
    mean = _mean_over_tasks(influence, paired)
    if mean.error <= rounding_error(np.array(quartiles)):
        draws = seeds if paired else seeds * len(tasks)
        return _between_quartiles(values, weights, draws, estimate, level, seeds)
    # As in Yuen's test, the trimmed runs give no degrees of freedom.
    freedom = max(1.0, (mean.freedom + 1) * (1 - 2 * _TRIMMED) - 1)
    down, up = _reaches(level, freedom, _skewness(influence, paired, mean.error))
    low, high = estimate - down * mean.error, estimate + up * mean.error
    return Interval(estimate, low, high, level, IQM_METHOD, seeds, (), mean.error * seeds**0.5)


def _reaches(level: float, freedom: float, skewness: float) -> tuple[float, float]:
    """Standard errors down and up: t, with Johnson's correction added on the long side only."""
    t = t_quantile(level, freedom)
    lean = skewness * (2 * t**2 + 1) / 6
    return t - min(lean, 0), t + max(lean, 0)


def _skewness(tasks: Sequence[Values], paired: bool, error: float) -> float:
    """The skewness of the mean over tasks, whose standard error is given."""
    draws = [np.mean(tasks, axis=0)] if paired else [task / len(tasks) for task in tasks]
    total = 0.0
    for draw in draws:
        cubes, count = ((draw - draw.mean()) / error) ** 3, len(draw)
        total += float(cubes.sum()) / (count * (count - 1) * max(1, count - 2))
    return total


def _between_quartiles(
    ordered: Values, weights: Values, draws: int, estimate: float, level: float, seeds: int
) -> Interval:
    """From an order-statistic bound under the first quartile to one over the third."""
    tail = (1 - level) / 2
    depth = order_depth(draws, _TRIMMED, tail)
    if not depth:
        needed = math.ceil(math.log(tail) / math.log(1 - _TRIMMED) * seeds / draws)
        return too_few_seeds(estimate, level, _TIED_METHOD, seeds, needed).with_notes(_NO_SPREAD)
    low, high = _reached_from_each_end(ordered, weights, (depth - 1) / draws + 1e-12)
    spread = (high - low) / (2 * t_quantile(level, math.inf)) * math.sqrt(seeds)
    return Interval(estimate, low, high, level, _TIED_METHOD, seeds, (_NO_SPREAD,), spread)


def _reached_from_each_end(ordered: Values, weights: Values, share: float) -> tuple[float, float]:
    """Where the weight, added up from the bottom and from the top, reaches `share`."""
    up, down = (np.cumsum(side).searchsorted(share) for side in (weights, weights[::-1]))
    return float(ordered[up]), float(ordered[-1 - down])


def probability_of_improvement(
    first: Sample, second: Sample, paired: bool, level: float
) -> Interval:
    """How often a run of the first arm beats one of the second on a random task; ties are half."""
    ours, theirs = _by_task(first), _by_task(second)
    if unshared := sorted(ours.keys() ^ theirs.keys()):
        raise DataError(
            f"arms {first.arm!r} and {second.arm!r} must have run the same tasks; only one has "
            f"{list_some([repr(task) for task in unshared])}"
        )
    seeds = min(len(task) for task in (*ours.values(), *theirs.values()))
    paired = paired and seeds > 1
    wins = [_share_beaten(ours[task], theirs[task], paired) for task in ours]
    losses = [_share_beaten(theirs[task], ours[task], paired) for task in ours]
    estimate = float(np.mean([task.mean() for task in wins]))
    if seeds < FEWEST_SEEDS:
        spread = math.sqrt(1 / (6 * len(wins)))  # What equal arms would show.
        return too_few_seeds(estimate, level, IMPROVEMENT_METHOD, seeds, FEWEST_SEEDS, spread)
    if paired:
        jackknife = (seeds - 1) / max(1, seeds - 2)
        influences = [[jackknife * (won - lost) for won, lost in zip(wins, losses, strict=True)]]
    else:
        influences = [wins, [-lost for lost in losses]]
    means = [_mean_over_tasks(influence, paired) for influence in influences]
    mean = independent_sum(means, [1] * len(means))
    # A sample with few upsets understates its own error, so a t interval fails near 0 and 1.
    # Read the estimate instead as a rate over the number of coin flips that has its variance
    # (Korn and Graubard), but never more flips than equal arms would be worth.
    flips = [float(seeds if paired else seeds * len(wins))] * 2
    if mean.error > 1e-12:
        skewness = sum(_skewness(influence, paired, mean.error) for influence in influences)
        matching = estimate * (1 - estimate) * (t_quantile(level, math.inf) / mean.error) ** 2
        most = _MOST_FLIPS * seeds * len(wins)
        flips = [min(matching / t**2, most) for t in _reaches(level, mean.freedom, skewness)]
    low, high = (clopper_pearson(estimate * n, n, 1 - level)[end] for end, n in enumerate(flips))
    spread = max(mean.error, 1 / max(flips)) * math.sqrt(seeds)
    return Interval(estimate, low, high, level, IMPROVEMENT_METHOD, seeds, (), spread)


def _share_beaten(runs: Values, others: Values, paired: bool) -> Values:
    """For each run, the share of the others that it beats."""
    ordered = np.sort(others)
    beaten = (ordered.searchsorted(runs, "left") + ordered.searchsorted(runs, "right")) / 2
    if not paired:
        return beaten / len(others)
    # The run with the same seed is no independent draw, so it is left out.
    return (beaten - (runs > others) - (runs == others) / 2) / (len(others) - 1)


def _by_task(sample: Sample) -> dict[str, Values]:
    if not len(sample.tasks):
        return {"": sample.values}
    labels = np.asarray(sample.tasks)
    return {task: sample.values[labels == task] for task in sorted(set(sample.tasks))}


def _mean_over_tasks(tasks: Sequence[Values], paired: bool) -> MeanAndError:
    if paired:  # A seed shared by the tasks is one draw, not one for each task.
        return mean_of(np.mean(tasks, axis=0))
    return independent_sum([mean_of(task) for task in tasks], [1 / len(tasks)] * len(tasks))
