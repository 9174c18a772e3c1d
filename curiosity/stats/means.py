"""Sums and ratios of means. No interval holds unless runs are bounded, so each states a bound."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from curiosity.errors import DataError
from curiosity.stats import betting, rates
from curiosity.stats.interval import Interval, too_few_seeds
from curiosity.stats.sample import Sample, Values, is_binary, rounding_error
from curiosity.stats.sampling import Sampling
from curiosity.stats.strata import UNSEEN_DEVIATIONS
from curiosity.stats.student import MeanAndError, independent_sum, mean_of
from curiosity.stats.unseen import lower_bound_with
from curiosity.text import format_number, list_some

# A run that is missed at one look was missed at all earlier ones, so looking often costs the
# unseen run far less than it costs t. `benchmarks.calibration` checks this share of the error.
_SHARE_A_LOOK = 0.2
_EARLY_SEEDS = 24  # earlier looks get less, since few runs often understate the deviation
_OPEN_DENOMINATOR = "The denominator's interval holds 0, so the ratio's bounds are open."
_RATES = "Every value is 0 or 1, so these are taken as rates."


def unseen_tail(level: float, sequential: bool, seeds: int) -> float:
    share = _SHARE_A_LOOK * min(1, seeds / _EARLY_SEEDS) ** 2 if sequential else 1
    return (1 - level) / 2 * share


class _Means:
    """Some arms, the lowest and highest run that each could give, and bounds on sums of them."""

    def __init__(
        self, arms: Sequence[Values], sampling: Sampling, level: float, may_floor: bool = True
    ) -> None:
        self.arms, self.level, self.seeds = arms, level, min(map(len, arms))
        self.means = [float(arm.mean()) for arm in arms]
        self._paired = sampling.paired or len(arms) == 1
        self._sampling, self._tail = sampling, unseen_tail(level, sampling.sequential, self.seeds)
        self._is_bounded = all(map(math.isfinite, sampling.range))
        deviations = [_deviation(arm) for arm in arms]
        self._has_spread = any(deviations)
        self.limits = [
            _limits(arm, own or max(deviations) or math.inf, sampling.range, may_floor)
            for arm, own in zip(arms, deviations, strict=True)
        ]
        self._margins: dict[tuple[int, float], float] = {}

    def interval(self, weights: Sequence[float]) -> Interval:
        estimate = math.fsum(w * mean for w, mean in zip(weights, self.means, strict=True))
        opposite = [-weight for weight in weights]
        if self.seeds < 2:
            return too_few_seeds(estimate, self.level, self.method, self.seeds, needed=2)
        return Interval(
            estimate,
            self.lower(weights),
            -self.lower(opposite),
            self.level,
            self.method,
            self.seeds,
            spread=self._student(weights).error * math.sqrt(self.seeds),
            rounding=sum(
                abs(w) * rounding_error(a) for w, a in zip(weights, self.arms, strict=True)
            ),
            reach=(self._reach(weights), self._reach(opposite)),
        )

    @property
    def method(self) -> str:
        if self._is_bounded:
            return (
                "betting bound" if self._paired and self._sampling.sequential else "Gaffke's bound"
            )
        return "t and Gaffke's bound"

    def lower(self, weights: Sequence[float]) -> float:
        estimate = math.fsum(w * mean for w, mean in zip(weights, self.means, strict=True))
        if self._paired:
            sums = self._sums(weights)
            unseen = min(estimate - self._reach(weights), float(sums.min()))
            if self._is_bounded and self._sampling.sequential:
                return betting.lower_bound(sums, unseen, (1 - self.level) / 2)
            bound = lower_bound_with(sums, unseen, self._tail)
        else:
            bound = estimate - self._joint_margin(weights)
        if self._is_bounded and not self._sampling.sequential:
            return bound
        nominal = self._sampling.nominal(self.level, self.seeds)
        return min(bound, estimate - self._student(weights).half_width(nominal))

    def note(self, samples: Sequence[Sample], shown: Callable[[float], float] = float) -> str:
        spans = [" to ".join(format_number(shown(end)) for end in ends) for ends in self.limits]
        if self._is_bounded:
            return f"The interval rests on every run lying in the stated range, {spans[0]}."
        if not self._has_spread:
            return (
                f"No spread across seeds, so an unseen run could lie anywhere from {spans[0]}. "
                "State the values that a run can take with range=."
            )
        if len(set(spans)) > 1:
            spans = [f"{span} for {s.arm}" for span, s in zip(spans, samples, strict=True)]
        return (
            f"The interval allows for one unseen run up to {UNSEEN_DEVIATIONS} standard "
            f"deviations from the mean: {list_some(list(dict.fromkeys(spans)), 4)}."
        )

    def _sums(self, weights: Sequence[float]) -> Values:
        return np.asarray(weights) @ np.asarray(self.arms)

    def _student(self, weights: Sequence[float]) -> MeanAndError:
        if self._paired:
            return mean_of(self._sums(weights))
        return independent_sum([mean_of(arm) for arm in self.arms], weights)

    def _reach(self, weights: Sequence[float]) -> float:
        """How far an unseen seed could lower the sum: in every arm at once, if that is stated."""
        drops = [
            weight * (mean - limits[weight < 0])
            for weight, mean, limits in zip(weights, self.means, self.limits, strict=True)
            if weight
        ]
        return math.fsum(drops) if self._is_bounded else max(drops)

    def _joint_margin(self, weights: Sequence[float]) -> float:
        """Independent arms' margins add in squares."""
        margins = [
            abs(w) * self._margin(i, math.copysign(1, w)) if w else 0 for i, w in enumerate(weights)
        ]
        if self._is_bounded:
            return math.hypot(*margins)
        plain = [
            abs(weight) * mean_of(arm).half_width(1 - 2 * self._tail)
            for weight, arm in zip(weights, self.arms, strict=True)
        ]
        return max(
            math.hypot(margin, *plain[:hurt], *plain[hurt + 1 :])
            for hurt, margin in enumerate(margins)
        )

    def _margin(self, index: int, sign: float) -> float:
        if (index, sign) not in self._margins:
            unseen = sign * self.limits[index][sign < 0]
            bound = lower_bound_with(sign * self.arms[index], unseen, self._tail)
            self._margins[index, sign] = sign * self.means[index] - bound
        return self._margins[index, sign]


def sum_of_means(
    samples: Sequence[Sample], weights: Sequence[float], sampling: Sampling, level: float
) -> Interval:
    """A weighted sum of the arms' means: one mean, a difference, or any contrast."""
    arms = [sample.values for sample in samples]
    if _are_rates(arms, sampling):
        return rates.sum_of_rates(arms, weights, sampling, level).with_notes(_RATES)
    means = _Means(arms, sampling, level)
    interval = means.interval(weights)
    return interval.with_notes(means.note(samples)) if means.seeds > 1 else interval


def geometric_mean(sample: Sample, sampling: Sampling, level: float) -> Interval:
    values = sample.values
    if np.ptp(values) <= rounding_error(values):  # logs would hide that this is only rounding
        values = np.full_like(values, values.mean())
    low, high = (math.log(end) if end > 0 else -math.inf for end in sampling.range)
    means = _Means([np.log(values)], replace(sampling, range=(low, high)), level, may_floor=False)
    logs = means.interval((1,))
    with np.errstate(over="ignore"):
        centre, low, high = np.exp([logs.estimate, logs.low, logs.high]).tolist()
        notes = (means.note([sample], np.exp),) if means.seeds > 1 else logs.notes
    return replace(
        logs,
        estimate=centre,
        low=low if math.isfinite(logs.low) else -math.inf,
        high=high,
        method=f"{logs.method} on logs",
        notes=notes,
        spread=centre * logs.spread,
        rounding=rounding_error(sample.values),
        reach=(centre * logs.reach[0], centre * logs.reach[1]),
    )


def ratio_of_means(samples: Sequence[Sample], sampling: Sampling, level: float) -> Interval:
    """Every r for which mean(top) − r·mean(bottom) cannot be told from 0 (Fieller's method)."""
    top, bottom = arms = [sample.values for sample in samples]
    means, divisor = _Means(arms, sampling, level), float(bottom.mean())
    if divisor < 0 and (len(bottom) < 2 or -divisor > mean_of(bottom).half_width(level)):
        raise DataError(
            f"arm {samples[1].arm!r}, metric {samples[1].metric!r}: the denominator's mean is "
            f"negative ({format_number(divisor)}), so a larger ratio would mean a lower value. "
            "Use .difference instead."
        )
    ratio = float(top.mean()) / divisor if divisor else math.nan
    unbounded = Interval(ratio, -math.inf, math.inf, level, means.method, means.seeds)
    if divisor and _are_rates(arms, sampling):
        return rates.ratio_of_rates(top, bottom, sampling, level).with_notes(_RATES)
    if means.seeds < 2:
        return too_few_seeds(ratio, level, means.method, means.seeds, needed=2)
    if divisor <= 0:
        return unbounded.with_notes(_OPEN_DENOMINATOR)
    error = means.interval((1 / divisor, -ratio / divisor))
    interval = replace(error, estimate=ratio, low=-math.inf, high=math.inf)
    if means.lower((0, 1)) <= 0:
        return interval.with_notes(_OPEN_DENOMINATOR)

    def end(side: int, step: float) -> float:
        def clearance(distance: float) -> float:
            return means.lower((-side, side * (ratio + side * distance)))

        while 0 < step < 1e300 and not clearance(step) > 0:
            step *= 16
        if not 0 < step < 1e300 or not -math.inf < clearance(0) < 0:
            return ratio + side * (math.inf if step else 0)
        return ratio + side * scipy.optimize.brentq(clearance, 0, step, xtol=1e-12 * step)

    low, high = end(-1, abs(error.low)), end(1, abs(error.high))
    return replace(interval, low=low, high=high).with_notes(means.note(samples))


def _are_rates(arms: Sequence[Values], sampling: Sampling) -> bool:
    """Runs that all score 0 say nothing of what a success would score."""
    low, high = sampling.range
    allowed = low in (0, -math.inf) and (high == 1 or (high == math.inf and any(map(np.any, arms))))
    return allowed and all(is_binary(arm).all() for arm in arms)


def _deviation(values: Values) -> float:
    if np.ptp(values) <= rounding_error(values):
        return 0.0
    return mean_of(values).error * math.sqrt(len(values))


def _limits(
    values: Values, deviation: float, stated: tuple[float, float], may_floor: bool
) -> tuple[float, float]:
    mean, lowest, highest = float(values.mean()), float(values.min()), float(values.max())
    low, high = (
        min(lowest, mean - UNSEEN_DEVIATIONS * deviation),
        max(highest, mean + UNSEEN_DEVIATIONS * deviation),
    )
    if may_floor and lowest >= 0:
        low = max(low, 0.0)
    return (
        stated[0] if math.isfinite(stated[0]) else low,
        stated[1] if math.isfinite(stated[1]) else high,
    )
