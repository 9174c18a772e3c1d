"""One finished run, and the results that a training function may return."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Results = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Run:
    seed: int
    key: str
    fingerprint: str  # all that the key covers but the seed
    results: Results
    cpu_seconds: float
    wall_seconds: float
    libraries: Mapping[str, str]
    trained: bool = False  # by the runner that returned it, rather than found in the store


def storable_results(returned: object) -> Results:
    """What a training function returned, as Python scalars and numeric arrays."""
    if not isinstance(returned, Mapping):
        raise TypeError(
            f"The function returned {type(returned).__name__}. "
            "It must return a dict of named results, such as {'score': 3.1}."
        )
    return {name: _storable(name, value) for name, value in returned.items()}


def _storable(name: object, value: Any) -> Any:
    if not isinstance(name, str):
        raise TypeError(f"The names of results must be strings, but one is {name!r}.")
    if value is None:
        return None
    if isinstance(value, str):
        return str(value)
    if np.ma.is_masked(value):  # np.asarray would bring the masked values back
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
