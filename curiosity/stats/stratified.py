"""Estimands over several tasks, with the tasks held fixed and the seeds as the only chance.

Neither interval resamples, so both reach the high levels that sequential looks use.
"""

import math
from collections.abc import Sequence

import numpy as np

from curiosity.errors import DataError
from curiosity.stats.interval import Interval, too_few_seeds
from curiosity.stats.middle_half import assumes_a_bound, middle_mean_band, runs_needed, winsorised
from curiosity.stats.rates import clopper_pearson
from curiosity.stats.sample import Sample, Values
from curiosity.stats.strata import FEWEST_SEEDS, UNSEEN_DEVIATIONS, Limits, Strata, unit_of
from curiosity.stats.student import MeanAndError, independent_sum, mean_of, t_quantile
from curiosity.stats.task_scales import differing_scales
from curiosity.text import list_some

IQM_METHOD = "stratified winsorised t with one unseen run"
IMPROVEMENT_METHOD = "stratified placement score"

_BOUND = (
    f"With so few runs, the interquartile mean assumes that an unseen run lies within "
    f"{UNSEEN_DEVIATIONS} standard deviations of the mean of all runs, and not below 0 if no run "
    "is negative."
)
# Between equal arms, n runs of each are worth 1.5·n coin flips.
_MOST_FLIPS = 1.5


def interquartile_mean(
    sample: Sample, paired: bool, level: float, limits: Limits = None
) -> Interval:
    """The mean of the middle half of all runs, with every task weighing the same."""
    tasks = _by_task(sample)
    if difference := differing_scales(tasks):
        raise DataError(
            f"arm {sample.arm!r}, metric {sample.metric!r}: {difference}, so an interquartile mean "
            "would only reflect the tasks of middling scale. Claim (score − low) / (high − low) "
            "instead, with each task's own low and high score: return it from the training "
            "function, or add it as a column of the results. `curiosity aggregate --normalise` "
            "does so for a file, and probability_of_improvement needs no common scale."
        )
    return pooled_middle_mean(list(tasks.values()), paired, level, limits)


def pooled_middle_mean(
    tasks: Sequence[Values], paired: bool, level: float, limits: Limits = None
) -> Interval:
    """The interquartile mean of tasks that are known to share a scale."""
    scores, strata = np.concatenate(tasks), Strata.of(tasks, paired)
    estimate, low, high = map(float, middle_mean_band(scores, strata, level, limits))
    seeds, unit, spread = strata.seeds, unit_of(scores).item(), math.nan
    if seeds >= FEWEST_SEEDS:
        spread = 2 * unit * float(strata.error(winsorised(scores / unit, strata))[0]) * seeds**0.5
    if math.isinf(low):
        shared = paired and seeds >= FEWEST_SEEDS
        needed = max(FEWEST_SEEDS, math.ceil(runs_needed(level) / (1 if shared else len(tasks))))
        if len(tasks) > 1 and seeds < FEWEST_SEEDS:
            needed = FEWEST_SEEDS
        return too_few_seeds(estimate, level, IQM_METHOD, seeds, needed, spread)
    notes = (_BOUND,) if not limits and assumes_a_bound(scores / unit, strata, level) else ()
    return Interval(estimate, low, high, level, IQM_METHOD, seeds, notes, spread)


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
    places: dict[str, list[int]] = {}
    for place, task in enumerate(sample.tasks):
        places.setdefault(task, []).append(place)
    return {task: sample.values[places[task]] for task in sorted(places)}


def _mean_over_tasks(tasks: Sequence[Values], paired: bool) -> MeanAndError:
    if paired:  # A seed shared by the tasks is one draw, not one for each task.
        return mean_of(np.mean(tasks, axis=0))
    return independent_sum([mean_of(task) for task in tasks], [1 / len(tasks)] * len(tasks))
