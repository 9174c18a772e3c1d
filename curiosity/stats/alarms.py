"""A night's three questions, and the false-alarm rate that they share.

Has a number shifted? Do more of its runs lie outside the baseline's range than chance allows?
Is a finding that the baseline supports now refuted? Each has a third of the rate.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from curiosity.stats.ranks import FAMILY_ALPHA, Shift, find_shift, rank_test
from curiosity.stats.sample import Values, rounding_error

QUESTION_ALPHA = FAMILY_ALPHA / 3


class Movement(NamedTuple):
    shift: Shift
    outside: int  # fresh runs below or above every baseline run
    outside_p_value: float
    alarm: bool


def find_movement(baseline: Values, fresh: Values, numbers: int) -> Movement:
    """Ask the first two questions of one of so many numbers."""
    shift = find_shift(baseline, fresh, numbers, QUESTION_ALPHA)
    pooled = np.concatenate((baseline, fresh))
    # Another processor may round a constant, or a bound that runs reach, a little differently.
    finite = pooled[np.isfinite(pooled)]
    slack = rounding_error(finite) if finite.size else 0.0
    only_rounding = finite.size == pooled.size and np.ptp(pooled) <= slack
    outside = int(((fresh < baseline.min() - slack) | (fresh > baseline.max() + slack)).sum())
    chance = chance_outside(outside, len(baseline), len(fresh))
    alarm = (shift.alarm or chance <= QUESTION_ALPHA / numbers) and not only_rounding
    return Movement(shift, outside, chance, bool(alarm))


def chance_outside(outside: int, baseline_seeds: int, fresh_seeds: int) -> float:
    """That so many fresh runs or more lie outside the baseline's range, if all runs are alike.

    Every order of the runs is then equally likely. With k outside, there are k + 1 ways to share
    them between the two ends, and the rest mix with the baseline's inner runs. Ties only lower it.
    """
    if baseline_seeds < 2:
        return 1.0
    inner = baseline_seeds - 2
    orders = sum(
        (k + 1) * math.comb(inner + fresh_seeds - k, inner) for k in range(outside, fresh_seeds + 1)
    )
    return orders / math.comb(baseline_seeds + fresh_seeds, fresh_seeds)


def detectable_outside(baseline_seeds: int, fresh_seeds: int, numbers: int) -> int | None:
    """The fewest runs outside the range that raise an alarm, or None if even all would not."""
    for outside in range(1, fresh_seeds + 1):
        if chance_outside(outside, baseline_seeds, fresh_seeds) <= QUESTION_ALPHA / numbers:
            return outside
    return None


def has_turned(baseline: Values, fresh: Values, findings: int) -> bool | None:
    """Whether a refutation is more than bad luck, from one finding's value on each seed.

    An interval for a mean errs too often on runs with rare jackpots to bear a night's level, so a
    rank test bears it. None if the seeds are too few for any refutation to count.
    """
    share = QUESTION_ALPHA / findings
    if 2 / math.comb(len(baseline) + len(fresh), len(fresh)) > share:
        return None
    return rank_test(baseline, fresh) <= share


def by_seed(arms: Sequence[Sequence[float]], weights: Sequence[float], is_ratio: bool) -> Values:
    """One value for each seed, which keeps the arms' pairing."""
    values = np.array(arms)
    with np.errstate(all="ignore"):  # any rule keeps the test exact, if both nights share it
        is_quotient = is_ratio and len(values) == 2
        return np.nan_to_num(values[0] / values[1] if is_quotient else np.dot(weights, values))
