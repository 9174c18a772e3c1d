"""Notice runs that are identical throughout: a seed or a setting was probably ignored."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from curiosity.study.readings import AnyArm
from curiosity.study.sources import WHOLE_NUMBERS, Column, digests_of


class Sameness(NamedTuple):
    message: str
    could_be_chance: bool  # six runs that return only "solved" may well all be solved


def find_sameness(arms: Sequence[AnyArm], columns: Sequence[Column]) -> Sameness | None:
    return min(_suspects(arms, columns), key=lambda found: found.could_be_chance, default=None)


def _suspects(arms: Sequence[AnyArm], columns: Sequence[Column]) -> Iterator[Sameness]:
    pairs = list(zip(arms, columns, strict=True))
    for arm, column in pairs:
        if len(column.values) > 1 and len(set(column.values)) == 1:
            digests = digests_of(arm, column)
            if len(set(digests)) == 1:
                yield Sameness(
                    f"All {len(digests)} seeds of arm {column.label!r} returned identical results "
                    "throughout, so the seed is probably ignored. If it is not, return one more "
                    "result that varies, such as the number of steps.",
                    _whole(digests),
                )
    for first, second in combinations(pairs, 2):
        if first[1].values == second[1].values:
            digests = digests_of(*first)
            if digests == digests_of(*second):
                yield Sameness(
                    f"Arms {first[1].label!r} and {second[1].label!r} returned identical results "
                    f"throughout on {len(digests)} seeds, so the setting in which they differ is "
                    "probably ignored.",
                    _whole(digests) and len(set(digests)) <= 2,
                )


def _whole(digests: list[str]) -> bool:
    return all(digest.startswith(WHOLE_NUMBERS) for digest in digests)
