"""A metric: the name of a result, or a function of one run's results."""

import reprlib
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from curiosity.errors import ClaimError, SettingError, suggest
from curiosity.study.identity import function_identity, function_name

MetricLike = str | Callable[[Mapping[str, Any]], Any]


class Metric:
    def __init__(self, given: MetricLike) -> None:
        self.given = given
        if isinstance(given, str):
            self.name = self.id = given
        elif callable(given) and not hasattr(given, "named"):  # an Arm is callable too
            self.name, self.id = function_name(given), f"function {function_identity(given)}"
        else:
            raise SettingError(
                "The metric comes first: a result's name, or a function of one run's results. "
                f"Got {reprlib.repr(given)}."
            )

    def measure(self, results: Mapping[str, Any], arm: str, seed: object) -> Any:
        """The metric of one run, as a float or as an array."""
        if isinstance(self.given, str):
            if self.given not in results:
                raise self.refusal(
                    arm,
                    seed,
                    f"the run has no such result.{suggest(self.given, results)} "
                    f"It has: {', '.join(results) or 'none'}.",
                )
            value = results[self.given]
        else:
            try:
                value = self.given(_protected(results))
            except Exception as error:  # an AssertionError here must not pass for a verdict
                raise self.refusal(arm, seed, f"the metric raised {error!r}") from error
        if np.ma.is_masked(value):
            value = np.ma.filled(value.astype(float), np.nan)
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise self.refusal(arm, seed, f"the value is {reprlib.repr(value)}, not a number")
        return array.astype(float, copy=False) if array.ndim else float(array)

    def refusal(self, arm: str, seed: object, reason: str) -> ClaimError:
        return ClaimError(f"arm {arm!r}, metric {self.name!r}, seed {seed}: {reason}")


def _protected(results: Mapping[str, Any]) -> Mapping[str, Any]:
    """Claims share runs, so a metric that sorts a curve in place must not change the next one."""
    return MappingProxyType(
        {
            name: value.copy() if isinstance(value, np.ndarray) else value
            for name, value in results.items()
        }
    )
