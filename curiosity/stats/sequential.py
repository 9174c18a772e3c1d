"""When to look, and at what level, so that looking many times keeps the error of looking once."""

from collections.abc import Iterator
from itertools import count, pairwise, takewhile
from numbers import Integral
from typing import NamedTuple

from curiosity.errors import SettingError
from curiosity.stats.interval import check_level

FIRST_LOOK = 6


class Look(NamedTuple):
    seeds: int
    level: float


def ladder() -> Iterator[int]:
    """6, 8, 12, 16, 24, 32, 48, …"""
    for doublings in count():
        yield FIRST_LOOK << doublings
        yield 8 << doublings


def looks(min_seeds: int, max_seeds: int, level: float = 0.95) -> tuple[Look, ...]:
    """Each look spends α in proportion to the seeds that it adds, so together they spend α."""
    check_level(level)
    for name, seeds in (("max_seeds", max_seeds), ("min_seeds", min_seeds)):
        if isinstance(seeds, bool) or not isinstance(seeds, Integral) or seeds < 1:
            raise SettingError(f"{name} must be a whole number, 1 or more; got {seeds!r}")
    if min_seeds > max_seeds:
        raise SettingError(f"min_seeds ({min_seeds}) is above max_seeds ({max_seeds})")
    if min_seeds == max_seeds:
        return (Look(int(max_seeds), level),)
    between = [n for n in takewhile(lambda n: n < max_seeds, ladder()) if n > min_seeds]
    return tuple(
        Look(seeds, 1 - (1 - level) * (seeds - before) / int(max_seeds))
        for before, seeds in pairwise([0, int(min_seeds), *between, int(max_seeds)])
    )
