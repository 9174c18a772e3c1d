"""Where a few runs of someone else's fall among ours, whatever the shape of their distribution."""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

import numpy as np
import scipy

from curiosity.stats.sample import is_binary


class Placing(NamedTuple):
    beaten: list[int]  # for each of theirs, how many of ours lie below it
    outside: int  # how many of theirs lie outside our range
    chance_outside: float  # of so many or more, if all the runs come from one program
    p_value: float  # of a shift, two-sided


def place(theirs: Sequence[float], ours: Sequence[float]) -> Placing:
    few, many = np.array(theirs, float), np.sort(ours)
    outside = int(((few < many[0]) | (few > many[-1])).sum())
    if is_binary(few).all() and is_binary(many).all():
        counts = [[int(runs.sum()), int(len(runs) - runs.sum())] for runs in (few, many)]
        p_value = scipy.stats.fisher_exact(counts).pvalue
    else:
        p_value = scipy.stats.mannwhitneyu(few, many).pvalue
    chance = chance_outside(outside, len(few), len(many))
    return Placing(many.searchsorted(few).tolist(), outside, chance, float(p_value))


def chance_outside(at_least: int, theirs: int, ours: int) -> float:
    """Every order of the runs is as likely, and k runs split between the ends in k + 1 ways."""
    if ours < 2:
        return 1.0
    orders = sum(
        (k + 1) * comb(theirs - k + ours - 2, theirs - k) for k in range(at_least, theirs + 1)
    )
    return orders / comb(theirs + ours, theirs)
