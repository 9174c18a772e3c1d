"""What a training function may return."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.ma import is_masked  # now, or every run would spend 10 ms importing it

type Results = dict[str, Any]

MOST_NUMBERS = 20_000_000  # in all of one run's results
WHOLE_NUMBERS = "#"
"""Starts the digest of results that are all whole numbers, which can be equal by chance."""

# A result with one of these words in its name differs between runs that did the very same thing.
_INCIDENTAL = {"cpu", "duration", "elapsed", "fps", "pid", "runtime", "seconds", "secs", "seed"}
_INCIDENTAL |= {"sps", "time", "timestamp", "wall", "walltime"}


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


def results_digest(results: Mapping[str, Any]) -> str:
    """Equal for runs that did the very same thing, however long they took."""
    hasher, whole = hashlib.sha256(), True
    for name, value in sorted(results.items()):
        if not _INCIDENTAL.isdisjoint(re.split("[^a-z]+", name.lower())):
            continue
        if isinstance(value, np.ndarray):
            hasher.update(name.encode() + value.tobytes())
            whole = whole and (value.dtype.kind != "f" or not (value > np.floor(value)).any())
        else:
            hasher.update(repr((name, value)).encode())
            whole = whole and not (isinstance(value, float) and value % 1 > 0)
    return WHOLE_NUMBERS * whole + hasher.hexdigest()[:10]
