"""Which interval a sum or a ratio of means gets, given what its values look like."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from curiosity.errors import DataError
from curiosity.stats import order, rates
from curiosity.stats.interval import Interval, too_few_seeds
from curiosity.stats.sample import Sample, Values, is_binary, rounding_error
from curiosity.stats.student import fieller, independent_sum, mean_of
from curiosity.text import format_number

_NO_SPREAD = "No spread across seeds, so this is the exact median interval, not a t interval."
_NO_SPREAD_IN_RATES = (
    "No spread across seeds. Every value is 0 or 1, so this is the exact interval for rates, "
    "not a t or median interval."
)
_OPEN_DENOMINATOR = "The denominator's interval holds 0, so the ratio's bounds are open."


def sum_of_means(
    arms: Sequence[Values], weights: Sequence[float], paired: bool, level: float
) -> Interval:
    """A weighted sum of the arms' means: one mean, a difference, or any contrast."""
    if _all_binary(arms):
        return _noting_no_spread(rates.sum_of_rates(arms, weights, paired, level), arms)
    return t_sum(arms, weights, paired, level)


def t_sum(arms: Sequence[Values], weights: Sequence[float], paired: bool, level: float) -> Interval:
    seeds = min(len(arm) for arm in arms)
    method = "approximate t" if len(arms) == 1 else "paired t" if paired else "Welch t"
    terms = [weight * arm for arm, weight in zip(arms, weights, strict=True)]
    roundings = [
        abs(weight) * rounding_error(arm) for arm, weight in zip(arms, weights, strict=True)
    ]
    if paired:
        terms, roundings = [np.sum(terms, axis=0)], [sum(roundings)]
    if seeds < 2:
        estimate = math.fsum(float(term.mean()) for term in terms)
        return too_few_seeds(estimate, level, method, seeds, needed=2)
    if all(np.ptp(term) <= rounding for term, rounding in zip(terms, roundings, strict=True)):
        return _sum_of_medians(terms, level, sum(roundings))
    means = [mean_of(term) for term in terms]
    return independent_sum(means, [1] * len(means)).interval(level, method, seeds)


def ratio_of_means(numerator: Sample, denominator: Sample, paired: bool, level: float) -> Interval:
    top, bottom = numerator.values, denominator.values
    seeds, divisor = min(len(top), len(bottom)), float(bottom.mean())
    if divisor < 0 and (len(bottom) < 2 or -divisor > mean_of(bottom).half_width(level)):
        raise DataError(
            f"arm {denominator.arm!r}, metric {denominator.metric!r}: the denominator's mean is "
            f"negative ({format_number(divisor)}), so a larger ratio would mean a lower value. "
            "Use .difference instead."
        )
    if not divisor:
        return Interval(
            math.nan, -math.inf, math.inf, level, "Fieller", seeds, (_OPEN_DENOMINATOR,)
        )
    if _all_binary((top, bottom)):
        return _noting_no_spread(rates.ratio_of_rates(top, bottom, level), (top, bottom))
    if seeds < 2:
        return too_few_seeds(float(top.mean()) / divisor, level, "Fieller", seeds, needed=2)
    interval = fieller(top, bottom, paired, level)
    if math.isinf(interval.high):
        return interval.with_notes(_OPEN_DENOMINATOR)
    ratio = interval.estimate
    rounding = rounding_error(top) + abs(ratio) * rounding_error(bottom)
    parts = [top - ratio * bottom] if paired else [top, -ratio * bottom]
    if all(np.ptp(part) <= rounding for part in parts):
        # The parts sum to the estimate's error, in units of the numerator.
        error = _sum_of_medians(parts, level, rounding)
        low, high = ratio + error.low / divisor, ratio + error.high / divisor
        return replace(error, estimate=ratio, low=low, high=high, rounding=rounding / divisor)
    return interval


def _sum_of_medians(terms: Sequence[Values], level: float, rounding: float) -> Interval:
    each = [order.median_interval(term, 1 - (1 - level) / len(terms)) for term in terms]
    fewest = min(each, key=lambda interval: interval.seeds)
    return replace(
        fewest,
        estimate=math.fsum(interval.estimate for interval in each),
        low=math.fsum(interval.low for interval in each),
        high=math.fsum(interval.high for interval in each),
        level=level,
        notes=(_NO_SPREAD, *fewest.notes),
        spread=0.0,
        rounding=rounding,
    )


def _all_binary(arms: Sequence[Values]) -> bool:
    return all(is_binary(arm).all() for arm in arms)


def _noting_no_spread(interval: Interval, arms: Sequence[Values]) -> Interval:
    varies = any(np.ptp(arm) for arm in arms)
    return interval if varies else interval.with_notes(_NO_SPREAD_IN_RATES)
