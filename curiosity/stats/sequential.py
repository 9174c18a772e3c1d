"""Looking after every seed. Nothing here depends on the cap, so seeds can be added at any time."""

import math
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import scipy

from curiosity.errors import SettingError

FIRST_LOOK = 6
MOST_SEEDS = 100_000

# The prior's weight, in seeds. This one makes the boundary lowest at a few dozen seeds.
_PRIOR_SEEDS = 2.5


def look_level(seeds: int, level: float) -> float:
    """The level of one look at a roughly normal estimate, so that all looks together keep `level`.

    This is the one-sided normal mixture boundary of Howard, Ramdas, McAuliffe and Sekhon (2021).
    """
    growth = 1 + seeds / _PRIOR_SEEDS
    z = math.sqrt(2 * growth / (growth - 1) * math.log1p(math.sqrt(growth) / (1 - level)))
    return 1 - 2 * float(scipy.special.ndtr(-z))


def batches(first: int, last: int) -> Iterator[range]:
    """The seed counts to look at, grouped into those that are trained together.

    A batch adds about a quarter, so that workers share it and little is trained in vain.
    """
    start = end = min(first, last)
    while start <= last:
        yield range(start, end + 1)
        start, end = end + 1, min(last, end + max(2, 1 << max(0, end.bit_length() - 3)))


def check_seed_count(name: str, seeds: Any) -> int:
    if (
        isinstance(seeds, bool)
        or not isinstance(seeds, Integral)
        or not 1 <= int(seeds) <= MOST_SEEDS
    ):
        raise SettingError(f"{name} must be a whole number from 1 to {MOST_SEEDS:,}; got {seeds!r}")
    return int(seeds)
