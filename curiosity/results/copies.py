"""Tell runs that were copied from runs that honestly tie."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from curiosity.stats.sample import Values

_TELLING_DIGITS = 7
_TELLING_LEVELS = 10  # Different values in a curve.
_MOST_EPISODES = 100  # A mean of so many whole scores has many digits, and yet ties.
_MOST_TIES = 1000


def copied_runs(values: Values, curve: Callable[[int], Values] | None) -> list[list[int]]:
    """Groups of one task's runs that are too alike for chance.

    If all of them are alike, the study says that the seed is probably ignored.
    """
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    tied = np.flatnonzero(counts > 1)[:_MOST_TIES].tolist()
    if not tied or not np.isfinite(distinct).any():
        return []
    members = np.argsort(codes, kind="stable")
    stops = np.cumsum(counts)
    groups = {tie: members[stops[tie] - counts[tie] : stops[tie]].tolist() for tie in tied}
    unlikely = set(_unlikely_ties(distinct, counts, tied))
    if curve is None:
        return [groups[tie] for tie in tied if tie in unlikely]
    return [
        runs
        for tie, group in groups.items()
        for runs in _same_curves(group, curve)
        if tie in unlikely or (len(runs) < len(values) and _is_rich(curve(runs[0])))
    ]


def _unlikely_ties(distinct: Values, counts: np.ndarray, tied: list[int]) -> list[int]:
    if len(distinct) == 1 or not np.isfinite(distinct).all() or _is_lattice(distinct):
        return []
    if len(distinct) > 2 and not np.ptp(counts) and _is_fine_grained(distinct):
        return tied  # The whole list was repeated.
    telling = [tie for tie in tied if _is_telling(distinct, tie)]
    is_bound = telling in ([0], [len(distinct) - 1])  # A floor or a ceiling.
    return [] if is_bound else telling


def _same_curves(runs: list[int], curve: Callable[[int], Values]) -> list[list[int]]:
    alike = defaultdict(list)
    for run in runs:
        alike[curve(run).tobytes()].append(run)
    return [group for group in alike.values() if len(group) > 1]


def _is_rich(curve: Values) -> bool:
    levels = np.unique(curve[np.isfinite(curve)])
    fine = [level for level in levels[:_TELLING_LEVELS].tolist() if _digits(level) > 3]
    return len(levels) >= _TELLING_LEVELS or sum(level % 1 > 0 for level in fine) > 2


def _is_lattice(distinct: Values) -> bool:
    """Such as 1 − 0.9 × steps / 640."""
    gaps = np.diff(distinct) / np.diff(distinct).min()
    is_whole = (np.allclose(n * gaps, (n * gaps).round(), 0, 1e-3) for n in range(1, 7))
    return len(gaps) > 1 and float(gaps.max()) < 100 and any(is_whole)


def _is_fine_grained(distinct: Values) -> bool:
    unit = min(map(_last_place, distinct[:_MOST_TIES].tolist()))
    return (
        unit < 1 and float(np.ptp(distinct)) > 100 * unit and max(map(_digits, distinct[:99])) > 3
    )


def _is_telling(distinct: Values, index: int) -> bool:
    value = float(distinct[index])
    if _digits(value) < _TELLING_DIGITS or not value * 1024 % 1:
        return False
    unit = _last_place(value)
    error = abs(value - Fraction(value).limit_denominator(_MOST_EPISODES))
    nearest = float(np.diff(distinct[max(index - 1, 0) : index + 2]).min())
    is_ratio = error <= max(unit / 2, 1e-7 * abs(value))
    return not is_ratio and nearest > 1000 * unit * len(distinct)


def _written(value: float) -> str:
    """A single-precision number has only its own digits, however it was widened."""
    narrow = np.float32(value) if abs(value) < 1e38 else 0
    return np.format_float_scientific(narrow if float(narrow) == value else value, precision=11)


def _digits(value: float) -> int:
    return len(_written(abs(value)).partition("e")[0].replace(".", "").rstrip("0"))


def _last_place(value: float) -> float:
    return 10.0 ** (int(_written(value).partition("e")[2]) - _digits(value) + 1) if value else 1.0
