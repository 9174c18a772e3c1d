"""The one entry from per-seed values to an interval, with every rule applied on the way."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from curiosity.errors import DataError, SettingError
from curiosity.stats import means, medians, pairs, rates, stratified
from curiosity.stats.interval import Interval, check_level
from curiosity.stats.sample import Sample, Values, is_binary, outlying
from curiosity.stats.sampling import ANY_VALUE, Sampling
from curiosity.stats.verdicts import Region
from curiosity.text import format_number, list_some

type Form = Literal["value", "difference", "ratio", "chance"]
type Method = Callable[[Estimand, Sequence[Sample], float], Interval]


@dataclass(frozen=True)
class Kind:
    """A row of the table that the study, the command line, planning and the report all read."""

    summary: str
    arms: Literal[1, 2, "weighted"]
    form: Form
    interval: Method
    fewest_seeds: Callable[[Estimand, float], int] = lambda estimand, level: 2
    across_tasks: bool = False
    by_rank: bool = False  # so a value may be infinite
    refuses: tuple[Callable[[Values], NDArray[np.bool_]], str] | None = None  # which, and why
    cheaper: str | None = None  # the estimand that asks the same of the typical run

    @property
    def no_effect(self) -> float | None:
        """What equal arms would give."""
        return {"difference": 0.0, "ratio": 1.0, "chance": 0.5}.get(self.form)


def _arms(samples: Sequence[Sample]) -> list[Values]:
    return [sample.values for sample in samples]


def _median_of_sum(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    return medians.median_of_sum(_arms(samples), estimand.signs, estimand.sampling, level)


def _median_of_ratios(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    return medians.median_of_ratios(_arms(samples), estimand.sampling, level)


def _sum_of_means(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    return means.sum_of_means(samples, estimand.signs, estimand.sampling, level)


def _ratio_of_means(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    return means.ratio_of_means(samples, estimand.sampling, level)


def _geometric_mean(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    return means.geometric_mean(samples[0], estimand.sampling, level)


def _rate(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    return rates.sum_of_rates(_arms(samples), (1,), estimand.sampling, level)


def _interquartile_mean(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    (sample,), sampling = samples, estimand.sampling
    nominal = sampling.nominal(level, len(sample) // max(1, len(set(sample.tasks))))
    limits = sampling.range if all(map(math.isfinite, sampling.range)) else None
    return stratified.interquartile_mean(sample, sampling.paired, nominal, limits)


def _improvement(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    (first, second), sampling = samples, estimand.sampling
    tasks = max(1, len({*first.tasks, *second.tasks}))
    nominal = sampling.nominal(level, max(1, min(len(first), len(second)) // tasks))
    if tasks == 1 and not sampling.paired:
        return pairs.chance_of_winning(first.values, second.values, nominal)
    return stratified.probability_of_improvement(first, second, sampling.paired, nominal)


def _typical(summary: str, arms: Literal[1, 2, "weighted"], form: Form, **more: Any) -> Kind:
    def fewest(estimand: Estimand, level: float) -> int:
        return medians.fewest_seeds(estimand.arm_count, estimand.sampling, level)

    method = _median_of_ratios if form == "ratio" else _median_of_sum
    return Kind(summary, arms, form, method, fewest, by_rank=True, **more)


# The first entry for each number of arms is the command line's default.
KINDS = {
    "median": _typical('The median. A value may be infinite, for "never reached".', 1, "value"),
    "median_difference": _typical("The median of a run of `a` less a run of `b`.", 2, "difference"),
    "median_ratio": _typical(
        "The median of a run of `a` over a run of `b`.",
        2,
        "ratio",
        refuses=(lambda x: x < 0, "a ratio needs values of 0 or more. Use .median_difference"),
    ),
    "median_contrast": _typical(
        "The median of a weighted sum of runs, from `{arm: weight}`.", "weighted", "difference"
    ),
    "rate": Kind(
        "The share of runs in which a 0/1 metric is 1.",
        1,
        "value",
        _rate,
        refuses=(lambda x: ~is_binary(x), "a rate takes only the values 0 and 1"),
    ),
    "mean": Kind("The mean.", 1, "value", _sum_of_means, cheaper="median"),
    "geometric_mean": Kind(
        "The mean on a log scale, for ratios and other positive, skewed metrics.",
        1,
        "value",
        _geometric_mean,
        refuses=(lambda x: x <= 0, "a geometric mean takes logs, so values must be above 0"),
        cheaper="median",
    ),
    "difference": Kind(
        "The mean of `a` less the mean of `b`.",
        2,
        "difference",
        _sum_of_means,
        cheaper="median_difference",
    ),
    "ratio": Kind(
        "The mean of `a` over the mean of `b`.", 2, "ratio", _ratio_of_means, cheaper="median_ratio"
    ),
    "contrast": Kind(
        "A weighted sum of the arms' means, from `{arm: weight}`.",
        "weighted",
        "difference",
        _sum_of_means,
        cheaper="median_contrast",
    ),
    "interquartile_mean": Kind(
        "The mean of the middle half of all runs, with every task weighing the same.",
        1,
        "value",
        _interquartile_mean,
        lambda estimand, level: stratified.FEWEST_SEEDS,
        across_tasks=True,
    ),
    "probability_of_improvement": Kind(
        "The chance that a run of `a` beats a run of `b` on a random task. Ties count half.",
        2,
        "chance",
        _improvement,
        lambda estimand, level: pairs.seeds_for_ranks(level),
        across_tasks=True,
        by_rank=True,
    ),
}
ALIASES = {"iqm": "interquartile_mean"}


@dataclass(frozen=True)
class Estimand:
    """What to estimate, and from runs that were gathered how."""

    name: str
    paired: bool = False
    weights: tuple[float, ...] = ()
    sequential: bool = False
    range: tuple[float, float] = ANY_VALUE

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", tuple(float(weight) for weight in self.weights))
        if self.name not in KINDS:
            raise SettingError(f"unknown estimand {self.name!r}; choose from {', '.join(KINDS)}")
        usable = self.weights and all(math.isfinite(w) and w for w in self.weights)
        if self.kind.arms == "weighted" and not usable:
            raise SettingError(f"a contrast needs finite, non-zero weights; got {self.weights}")
        ends: list[Any] = list(self.range) if isinstance(self.range, Iterable) else []
        if (
            len(ends) != 2
            or not all(isinstance(end, Real) for end in ends)
            or not ends[0] < ends[1]
        ):
            raise SettingError(f"range takes (low, high), with low below high; got {self.range!r}")
        object.__setattr__(self, "range", tuple(map(float, ends)))

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.paired, self.sequential, self.range)

    @property
    def arm_count(self) -> int:
        return len(self.weights) if self.kind.arms == "weighted" else self.kind.arms

    @property
    def signs(self) -> tuple[float, ...]:
        """Each arm's weight in a sum."""
        return self.weights or (1.0, -1.0)[: self.arm_count]

    def of_means(self, arms: Sequence[Values]) -> Any:
        """The same value, difference or ratio, of each arm's mean over its last axis.

        It is NaN for a quantity across tasks, which has no such twin.
        """
        if self.kind.across_tasks:
            return math.nan
        with np.errstate(all="ignore"):
            centres = [arm.mean(-1) for arm in arms]
            if self.kind.form == "ratio":
                return centres[0] / centres[1]
            return sum(sign * mean for sign, mean in zip(self.signs, centres, strict=True))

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
                '"No lower" is .above(1); to compare with 0, use .median_difference or .difference.'
            )


def estimate(estimand: Estimand, samples: Sequence[Sample], level: float = 0.95) -> Interval:
    """The estimand's two-sided interval, or a `DataError` naming the arm, seed and metric."""
    check_level(level)
    _check_shapes(estimand, samples)
    for sample in samples:
        _check_values(estimand, sample)
    interval = replace(estimand.kind.interval(estimand, samples, level), level=level)
    return (
        interval
        if estimand.kind.across_tasks
        else interval.with_notes(*_remarks(estimand, samples))
    )


def _check_shapes(estimand: Estimand, samples: Sequence[Sample]) -> None:
    if len(samples) != estimand.arm_count:
        raise SettingError(
            f"a {estimand.name} takes {estimand.arm_count} arm(s); got {len(samples)}"
        )
    if estimand.paired and len({len(sample) for sample in samples}) > 1:
        raise SettingError("paired arms must have the same seeds")
    estimand.check_tasks({task for sample in samples for task in sample.tasks})


def _check_values(estimand: Estimand, sample: Sample) -> None:
    values, kind, (low, high) = sample.values, estimand.kind, estimand.range
    if not np.isfinite(values).all():
        sample.refuse_nan()
        if not kind.by_rank:
            sample.refuse(np.isinf(values), "an infinite value has no mean; .median allows it")
    if kind.refuses:
        is_unfit, reason = kind.refuses
        sample.refuse(is_unfit(values), reason)
    if math.isfinite(low) or math.isfinite(high):
        reason = f"outside the stated range, {format_number(low, 10)} to {format_number(high, 10)}"
        sample.refuse((values < low) | (values > high), reason)


def _remarks(estimand: Estimand, samples: Sequence[Sample]) -> list[str]:
    """What the estimate alone would hide."""
    by_rank = estimand.kind.by_rank
    if all(is_binary(sample.values).all() for sample in samples):
        hidden = "Every value is 0 or 1, so a median hides how often. Use .rate or .difference."
        return [hidden] if by_rank else []
    notes = []
    for sample in samples:
        far = outlying(
            np.log(sample.values) if estimand.name == "geometric_mean" else sample.values
        )
        if far.any():
            notes.append(
                f"Outlying in {sample.arm or 'the sample'}, {far.sum()} of {len(sample)} runs: "
                f"{sample.name_seeds(far)}."
            )
    return notes
