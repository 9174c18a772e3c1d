"""One arm's per-seed values, and what can be seen in them before any interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curiosity.errors import DataError
from curiosity.text import format_number, list_some

Values = NDArray[np.float64]

_FAR_OUT = 3.0  # Tukey's outer fences, in interquartile ranges.
_DOUBLE_ROUNDING = 1e-13
_SINGLE_ROUNDING = 4 * float(np.finfo(np.float32).eps)


@dataclass(frozen=True, eq=False, init=False)
class Sample:
    """One value a seed. The names are for messages; `tasks` labels each value's task, if any."""

    values: Values
    arm: str
    metric: str
    seeds: Sequence[int | str]
    tasks: Sequence[str]

    def __init__(
        self,
        values: Any,
        arm: str = "",
        metric: str = "",
        seeds: Sequence[int | str] = (),
        tasks: Sequence[str] = (),
    ) -> None:
        values = np.asarray(values, dtype=np.float64)
        if values.ndim != 1 or not values.size:
            raise DataError(f"arm {arm!r}: metric {metric!r} needs one number for each seed")
        if {len(seeds), len(tasks)} - {0, len(values)}:
            raise ValueError("seeds and tasks must label every value, or be left out")
        seeds = seeds if len(seeds) else range(len(values))
        vars(self).update(values=values, arm=arm, metric=metric, seeds=seeds, tasks=tasks)

    def __len__(self) -> int:
        return len(self.values)

    def refuse(self, bad: NDArray[np.bool_], reason: str) -> None:
        """Raise if any value is marked bad, naming the arm, the metric and the seeds."""
        if bad.any():
            raise DataError(
                f"arm {self.arm!r}, metric {self.metric!r}, {self.name_seeds(bad)}: {reason}"
            )

    def refuse_nan(self) -> None:
        self.refuse(np.isnan(self.values), "a value is NaN or missing, and no seed is dropped")

    def name_seeds(self, chosen: NDArray[np.bool_]) -> str:
        return list_some([self._name_seed(index) for index in np.flatnonzero(chosen).tolist()])

    def _name_seed(self, index: int) -> str:
        task = f" of task {self.tasks[index]!r}" if len(self.tasks) else ""
        value = self.values[index]
        return (
            f"seed {self.seeds[index]}{task} ({'NaN' if np.isnan(value) else format_number(value)})"
        )


def is_binary(values: Values) -> NDArray[np.bool_]:
    return (values == 0) | (values == 1)


def rounding_error(values: Values) -> float:
    """How far apart floating-point error alone could put values that are really equal."""
    largest = float(np.abs(values).max())
    # Single-precision results, such as a network's, arrive widened but keep their coarser steps.
    single = (
        largest < 2**24
        and bool((values.astype(np.float32) == values).all())
        and not (values == values.round()).all()
    )
    return largest * (_SINGLE_ROUNDING if single else _DOUBLE_ROUNDING)


def ordered_quantile(ordered: Values, share: float) -> float:
    """numpy's default quantile, for sorted values that may be infinite."""
    index, weight = divmod((len(ordered) - 1) * share, 1)
    below = float(ordered[int(index)])
    if not weight or below == (above := float(ordered[int(index) + 1])):
        return below
    return (1 - weight) * below + weight * above


def normal_deviation(ordered: Values) -> float:
    """The standard deviation of normal values with these quartiles."""
    return (ordered_quantile(ordered, 0.75) - ordered_quantile(ordered, 0.25)) / 1.349


def median(values: Values) -> float:
    return ordered_quantile(np.sort(values), 0.5)


def outlying(values: Values) -> NDArray[np.bool_]:
    """Mark the values more than three interquartile ranges outside the quartiles."""
    ordered = np.sort(values)
    first, third = ordered_quantile(ordered, 0.25), ordered_quantile(ordered, 0.75)
    reach = _FAR_OUT * (third - first) + _SINGLE_ROUNDING * max(abs(first), abs(third))
    return (values < first - reach) | (values > third + reach)
