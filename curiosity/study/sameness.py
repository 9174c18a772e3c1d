"""Notice a metric that is identical where it should differ: a seed or a setting was ignored."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from curiosity.study.readings import AnyArm
from curiosity.study.sources import Column, digests_of
from curiosity.workers.returned import WHOLE_NUMBERS

# Counts, and shares of up to so many episodes or states, can tie honestly.
_LARGEST_DENOMINATOR = 1000


class Sameness(NamedTuple):
    message: str
    could_be_chance: bool  # six runs that return only "solved" may well all be solved


def find_sameness(
    arms: Sequence[AnyArm], columns: Sequence[Column], limits: Sequence[float]
) -> Sameness | None:
    """`limits` are the ends of the metric's stated range, at which any number of runs may tie."""
    suspects = _suspects(list(zip(arms, columns, strict=True)), limits)
    return min(suspects, key=lambda found: found.could_be_chance, default=None)


def _suspects(pairs: list[tuple[AnyArm, Column]], limits: Sequence[float]) -> Iterator[Sameness]:
    def could_tie(values: set[float]) -> bool:
        return all(value in limits or _is_round(value) for value in values)

    for arm, column in pairs:
        if len(column.values) > 1 and len(values := set(column.values)) == 1:
            seeds = f"All {len(column.values)} seeds of arm {column.label!r}"
            if not could_tie(values):
                yield Sameness(
                    f"{seeds} give the identical {column.series['name']}, {column.values[0]!r}, so "
                    "the seed is probably ignored. If that is the most or least that a run can "
                    "give, say so with range=.",
                    False,
                )
            elif len(set(digests := digests_of(arm, column))) == 1 and not values <= set(limits):
                yield Sameness(
                    f"{seeds} returned identical results throughout, so the seed is probably "
                    "ignored. If it is not, return one more result that varies, such as the "
                    "number of steps.",
                    _whole(digests),
                )
    for (first_arm, first), (second_arm, second) in combinations(pairs, 2):
        if first.values != second.values:
            continue
        both, values = f"Arms {first.label!r} and {second.label!r}", set(first.values)
        cause = f"on {len(first.values)} seeds, so the setting that differs is probably ignored."
        if (digests := digests_of(first_arm, first)) == digests_of(second_arm, second):
            by_chance = _whole(digests) and len(set(digests)) <= 2
            yield Sameness(f"{both} returned identical results throughout {cause}", by_chance)
        elif len(values) > 2 or not could_tie(values):
            yield Sameness(
                f"{both} give the identical {first.series['name']} {cause}", could_tie(values)
            )


def _is_round(value: float) -> bool:
    if not math.isfinite(value):
        return True
    simple = float(Fraction(value).limit_denominator(_LARGEST_DENOMINATOR))
    return value in (float(np.float32(simple)), simple) or math.isclose(
        value, simple, rel_tol=1e-12
    )


def _whole(digests: list[str]) -> bool:
    return all(digest.startswith(WHOLE_NUMBERS) for digest in digests)
