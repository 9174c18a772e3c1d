"""The one entry from per-seed values to an interval, with every rule applied on the way."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from curiosity.errors import DataError, SettingError
from curiosity.stats import means, order, rates, stratified
from curiosity.stats.interval import Interval, check_level
from curiosity.stats.sample import Sample, Values, is_binary, median, outlying
from curiosity.stats.verdicts import Region
from curiosity.text import format_number, list_some

type Form = Literal["value", "difference", "ratio", "chance"]


@dataclass(frozen=True)
class Kind:
    """A row of the table that the study, the command line, planning and the report all read."""

    summary: str
    arms: Literal[1, 2, "weighted"]
    form: Form
    interval: Callable[[Estimand, Sequence[Sample], float], Interval]
    across_tasks: bool = False
    by_rank: bool = False  # so a value may be infinite, and an outlier does no harm
    refuses: tuple[Callable[[Values], NDArray[np.bool_]], str] | None = None  # which, and why

    @property
    def no_effect(self) -> float | None:
        """What equal arms would give."""
        return {"difference": 0.0, "ratio": 1.0, "chance": 0.5}.get(self.form)


def _sum_of_means(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    arms = [sample.values for sample in samples]
    weights = estimand.weights or (1, -1)[: len(arms)]
    return means.sum_of_means(arms, weights, estimand.paired, level)


KINDS = {
    "mean": Kind("The mean.", 1, "value", _sum_of_means),
    "geometric_mean": Kind(
        "The mean on a log scale, for ratios and other positive, skewed metrics.",
        1,
        "value",
        lambda _, samples, level: _geometric_mean(samples[0], level),
        refuses=(lambda x: x <= 0, "a geometric mean takes logs, so values must be above 0"),
    ),
    "median": Kind(
        'The median. A value may be infinite, for "never reached".',
        1,
        "value",
        lambda _, samples, level: order.median_interval(samples[0].values, level),
        by_rank=True,
    ),
    "rate": Kind(
        "The share of runs in which a 0/1 metric is 1.",
        1,
        "value",
        lambda _, samples, level: rates.sum_of_rates([samples[0].values], (1,), False, level),
        refuses=(lambda x: ~is_binary(x), "a rate takes only the values 0 and 1"),
    ),
    "difference": Kind("The mean of `a` less the mean of `b`.", 2, "difference", _sum_of_means),
    "ratio": Kind(
        "The mean of `a` over the mean of `b`.",
        2,
        "ratio",
        lambda e, samples, level: means.ratio_of_means(samples[0], samples[1], e.paired, level),
    ),
    "contrast": Kind(
        "A weighted sum of the arms' means, from `{arm: weight}`.",
        "weighted",
        "difference",
        _sum_of_means,
    ),
    "interquartile_mean": Kind(
        "The mean of the middle half of all runs, with every task weighing the same.",
        1,
        "value",
        lambda e, samples, level: stratified.interquartile_mean(samples[0], e.paired, level),
        across_tasks=True,
    ),
    "probability_of_improvement": Kind(
        "The chance that a run of `a` beats a run of `b` on a random task. Ties count half.",
        2,
        "chance",
        lambda e, samples, level: stratified.probability_of_improvement(
            samples[0], samples[1], e.paired, level
        ),
        across_tasks=True,
        by_rank=True,
    ),
}
ALIASES = {"iqm": "interquartile_mean"}


@dataclass(frozen=True)
class Estimand:
    """What to estimate. `paired` says that the arms, and their tasks, share their seeds."""

    name: str
    paired: bool = False
    weights: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", tuple(float(weight) for weight in self.weights))
        if self.name not in KINDS:
            raise SettingError(f"unknown estimand {self.name!r}; choose from {', '.join(KINDS)}")
        usable = self.weights and all(math.isfinite(w) and w for w in self.weights)
        if self.kind.arms == "weighted" and not usable:
            raise SettingError(f"a contrast needs finite, non-zero weights; got {self.weights}")

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]

    @property
    def arm_count(self) -> int:
        return len(self.weights) if self.kind.arms == "weighted" else self.kind.arms

    def check_tasks(self, tasks: set[str]) -> None:
        if len(tasks) > 1 and not self.kind.across_tasks:
            raise DataError(
                f"these runs span {len(tasks)} tasks ({list_some(sorted(tasks))}), and runs of "
                "different tasks are not seeds of one experiment. Pick one task, or use .iqm or "
                ".probability_of_improvement."
            )

    def check_region(self, region: Region) -> None:
        """Refuse a region that cannot mean what its author thinks."""
        if self.kind.form == "ratio" and min(region.edges) <= 0:
            raise SettingError(
                f"a ratio's bound must be above 0, and this region is {region}. "
                '"No lower" is .above(1); to compare with 0, use .difference.'
            )


def estimate(estimand: Estimand, samples: Sequence[Sample], level: float = 0.95) -> Interval:
    """The estimand's two-sided interval, or a `DataError` naming the arm, seed and metric."""
    check_level(level)
    _check_shapes(estimand, samples)
    kind = estimand.kind
    for sample in samples:
        _check_values(kind, sample)
    interval = kind.interval(estimand, samples, level)
    if kind.by_rank or kind.across_tasks:
        return interval
    return interval.with_notes(*_outlier_notes(estimand.name, samples))


def _geometric_mean(sample: Sample, level: float) -> Interval:
    plain = means.t_sum([sample.values], (1,), False, level)
    if plain.method == order.METHOD:  # No spread. Logs would hide the size of the rounding error.
        return plain
    logs = means.t_sum([np.log(sample.values)], (1,), False, level)
    with np.errstate(over="ignore"):
        centre, low, high = np.exp([logs.estimate, logs.low, logs.high]).tolist()
    return replace(
        logs,
        estimate=centre,
        low=low if math.isfinite(logs.low) else -math.inf,
        high=high,
        method=f"{logs.method} on logs",
        spread=centre * logs.spread,
        rounding=centre * logs.rounding,
    )


def _check_shapes(estimand: Estimand, samples: Sequence[Sample]) -> None:
    if len(samples) != estimand.arm_count:
        raise SettingError(
            f"a {estimand.name} takes {estimand.arm_count} arm(s); got {len(samples)}"
        )
    if estimand.paired and len({len(sample) for sample in samples}) > 1:
        raise SettingError("paired arms must have the same seeds")
    estimand.check_tasks({task for sample in samples for task in sample.tasks})


def _check_values(kind: Kind, sample: Sample) -> None:
    values = sample.values
    if not np.isfinite(values).all():
        sample.refuse_nan()
        if not kind.by_rank:
            sample.refuse(np.isinf(values), "an infinite value has no mean; .median allows it")
    if kind.refuses:
        is_unfit, reason = kind.refuses
        sample.refuse(is_unfit(values), reason)


def _outlier_notes(kind: str, samples: Sequence[Sample]) -> list[str]:
    notes = []
    for sample in samples:
        far = outlying(np.log(sample.values) if kind == "geometric_mean" else sample.values)
        if far.any() and not is_binary(sample.values).all():
            notes.append(f"Outlying in {sample.arm or 'the sample'}: {sample.name_seeds(far)}.")
    if notes:
        medians = ", ".join(
            f"{sample.arm} {format_number(median(sample.values))}".strip() for sample in samples
        )
        notes.append(f"Outliers make a mean's interval less reliable. By the median: {medians}.")
    return notes
