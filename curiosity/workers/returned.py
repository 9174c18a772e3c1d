"""What a training function may return."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.ma import is_masked  # now, or every run would spend 10 ms importing it

type Results = dict[str, Any]

MOST_NUMBERS = 20_000_000  # in all of one run's results


def storable_results(returned: object) -> Results:
    """What a training function returned, as Python scalars and numeric arrays."""
    if not isinstance(returned, Mapping):
        raise TypeError(
            f"The function returned {type(returned).__name__}. "
            "It must return a dict of named results, such as {'score': 3.1}."
        )
    total = 0
    for name, value in returned.items():
        total += _count(value)
        if total > MOST_NUMBERS:
            raise ValueError(
                f"With {name!r}, the results hold {total:,} numbers, and a run may return at most "
                f"{MOST_NUMBERS:,}. Return a summary or every nth point instead."
            )
    return {name: _storable(name, value) for name, value in returned.items()}


def _count(value: Any) -> int:
    """Without making an array of it, which is what would run out of memory."""
    if isinstance(shape := getattr(value, "shape", None), tuple):
        return math.prod(shape)
    if isinstance(value, str):
        return len(value)
    if isinstance(value, Sequence) and len(value):
        return len(value) * _count(value[0])
    return 1


def _storable(name: object, value: Any) -> Any:
    if not isinstance(name, str):
        raise TypeError(f"The names of results must be strings, but one is {name!r}.")
    if value is None:
        return None
    if isinstance(value, str):
        return str(value)
    if is_masked(value):  # np.asarray would bring the masked values back
        value = value.astype(float).filled(np.nan)
    refusal = f"Result {name!r} ({type(value).__name__}) is not a number or an array of numbers."
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise TypeError(f"{refusal} Its rows must have one length.") from error
    if array.dtype.kind not in "biuf":
        raise TypeError(refusal)
    if array.dtype.itemsize > 8:  # long doubles have no portable layout
        array = array.astype(float)
    return array.item() if array.ndim == 0 else array
