"""The one entry from per-seed values to an interval, with every rule applied on the way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curiosity.errors import SettingError
from curiosity.stats import means, order, rates, stratified
from curiosity.stats.interval import Interval, check_level
from curiosity.stats.sample import DataError, Sample, is_binary, median, outlying
from curiosity.stats.verdicts import Region
from curiosity.stats.wording import format_number, list_some

_ARM_COUNTS = {
    "mean": 1,
    "geometric_mean": 1,
    "median": 1,
    "rate": 1,
    "interquartile_mean": 1,
    "difference": 2,
    "ratio": 2,
    "probability_of_improvement": 2,
}
_RANK_BASED = ("median", "probability_of_improvement")
_MEAN_BASED = ("mean", "geometric_mean", "difference", "ratio", "contrast")


@dataclass(frozen=True)
class Estimand:
    """What to estimate. `paired` says that the arms, and their tasks, share their seeds."""

    kind: str
    paired: bool = False
    weights: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", tuple(float(weight) for weight in self.weights))
        if self.kind == "contrast":
            if not self.weights or not all(math.isfinite(w) and w for w in self.weights):
                raise SettingError(f"a contrast needs finite, non-zero weights; got {self.weights}")
        elif self.kind not in _ARM_COUNTS:
            kinds = ", ".join([*_ARM_COUNTS, "contrast"])
            raise SettingError(f"unknown estimand {self.kind!r}; choose from {kinds}")

    @property
    def arm_count(self) -> int:
        return _ARM_COUNTS.get(self.kind, len(self.weights))

    @property
    def is_stratified(self) -> bool:
        return self.kind in ("interquartile_mean", "probability_of_improvement")

    def check_region(self, region: Region) -> None:
        """Refuse a region that cannot mean what its author thinks."""
        if self.kind == "ratio" and min(region.edges) <= 0:
            raise SettingError(
                f"a ratio's bound must be above 0, and this region is {region}. "
                '"No lower" is .above(1); to compare with 0, use .difference.'
            )


def estimate(estimand: Estimand, samples: Sequence[Sample], level: float = 0.95) -> Interval:
    """The estimand's two-sided interval, or a `DataError` naming the arm, seed and metric."""
    check_level(level)
    _check_shapes(estimand, samples)
    for sample in samples:
        _check_values(estimand.kind, sample)
    interval = _interval(estimand, samples, level)
    if estimand.kind in _MEAN_BASED:
        return interval.with_notes(*_outlier_notes(estimand.kind, samples))
    return interval


def _interval(estimand: Estimand, samples: Sequence[Sample], level: float) -> Interval:
    arms, paired = [sample.values for sample in samples], estimand.paired
    match estimand.kind:
        case "mean":
            return means.sum_of_means(arms, (1,), paired, level)
        case "difference":
            return means.sum_of_means(arms, (1, -1), paired, level)
        case "contrast":
            return means.sum_of_means(arms, estimand.weights, paired, level)
        case "ratio":
            return means.ratio_of_means(samples[0], samples[1], paired, level)
        case "geometric_mean":
            return _geometric_mean(samples[0], level)
        case "median":
            return order.median_interval(arms[0], level)
        case "rate":
            return rates.sum_of_rates(arms, (1,), paired, level)
        case "interquartile_mean":
            return stratified.interquartile_mean(samples[0], paired, level)
        case _:
            return stratified.probability_of_improvement(samples[0], samples[1], paired, level)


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
            f"a {estimand.kind} takes {estimand.arm_count} arm(s); got {len(samples)}"
        )
    if estimand.paired and len({len(sample) for sample in samples}) > 1:
        raise SettingError("paired arms must have the same seeds")
    tasks = sorted({task for sample in samples for task in sample.tasks})
    if len(tasks) > 1 and not estimand.is_stratified:
        raise DataError(
            f"these runs span {len(tasks)} tasks ({list_some(tasks)}), and runs of different tasks "
            "are not seeds of one experiment. Pick one task, or use .iqm or "
            ".probability_of_improvement."
        )


def _check_values(kind: str, sample: Sample) -> None:
    values = sample.values
    if not np.isfinite(values).all():
        sample.refuse_nan()
        if kind not in _RANK_BASED:
            sample.refuse(np.isinf(values), "an infinite value has no mean; .median allows it")
    if kind == "geometric_mean":
        sample.refuse(values <= 0, "a geometric mean takes logs, so values must be above 0")
    if kind == "rate":
        sample.refuse(~is_binary(values), "a rate takes only the values 0 and 1")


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
