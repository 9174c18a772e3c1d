"""An arm whose runs were made elsewhere, and the mapping that holds a file's arms."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from curiosity.errors import suggest
from curiosity.results.names import label_key, metric_key
from curiosity.results.read_options import ResultFileError, option, quoted
from curiosity.stats.sample import Values
from curiosity.text import list_some

UNNAMED = "value"
"""The metric of a file that names none. It answers to any name."""


class Measured(NamedTuple):
    """One metric's value in each run. Its problems are raised only if the metric is asked for."""

    values: Values
    problems: Sequence[str] = ()
    curves: Callable[[], list[tuple[Values, Values]]] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class RecordedArm:
    label: str
    source: str
    seeds: Sequence[int | str]
    measured: Mapping[str, Measured]
    likely_metrics: Sequence[str]
    """What someone who names no metric may mean."""
    tasks: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(self.measured)

    @cached_property
    def id(self) -> str:
        digest = hashlib.sha256(repr((self.label, self.seeds, self.tasks, self.metrics)).encode())
        for measured in self.measured.values():
            digest.update(measured.values.tobytes())
        return digest.hexdigest()[:16]

    def describe(self) -> dict[str, Any]:
        return {"file": self.source, "arm": self.label}

    def named(self, label: str) -> RecordedArm:
        return replace(self, label=label)

    def only_metric(self) -> str:
        candidates = self.likely_metrics or self.metrics
        if len(candidates) != 1:
            raise self._error(f"choose a metric with --metric: {quoted(candidates)}")
        return candidates[0]

    def values(self, metric: str | Callable[[Mapping[str, float]], float]) -> Values:
        """One number a run. No run is left out: one that has no number is an error."""
        if callable(metric):
            return np.array([metric(_Run(self, index)) for index in range(len(self))], dtype=float)
        name = self._resolve(metric)
        values, problems, _ = self.measured[name]
        if problems:
            raise self._error(f"metric {name!r}: {list_some(list(problems), 5)}")
        return values

    def curves(self, metric: str) -> list[tuple[Values, Values]] | None:
        """Each run's steps and values, or None if the file has no steps."""
        self.values(metric)
        read = self.measured[self._resolve(metric)].curves
        return None if read is None else read()

    def results(self) -> list[dict[str, float]]:
        """Each run's numbers, NaN where there is none."""
        rows = zip(*(measured.values.tolist() for measured in self.measured.values()), strict=True)
        return [dict(zip(self.measured, row, strict=True)) for row in rows]

    def _resolve(self, metric: str) -> str:
        if metric in self.measured:
            return metric
        if self.metrics == (UNNAMED,):
            return UNNAMED
        if match := _only_match(metric, self.metrics, metric_key):
            return match
        raise self._error(
            f"there is no metric {metric!r}.{suggest(metric, self.metrics)} "
            f"The metrics are {quoted(self.metrics)}."
        )

    def _error(self, message: str) -> ResultFileError:
        return ResultFileError(f"{self.source}, arm {self.label!r}: {message}")

    def __len__(self) -> int:
        return len(self.seeds)

    def __repr__(self) -> str:
        return f"<{self.label}: {len(self)} runs from {self.source}>"


class _Run(Mapping[str, float]):
    """One run as a metric function sees it: only the metrics that it reads must be sound."""

    def __init__(self, arm: RecordedArm, index: int) -> None:
        self._arm, self._index = arm, index

    def __getitem__(self, metric: str) -> float:
        return float(self._arm.values(metric)[self._index])

    def __contains__(self, metric: object) -> bool:
        return metric in self._arm.measured

    def __iter__(self) -> Iterator[str]:
        return iter(self._arm.metrics)

    def __len__(self) -> int:
        return len(self._arm.metrics)


class UnknownArm(ResultFileError, KeyError):
    __str__ = Exception.__str__  # KeyError's would print the message in quotes.


ArmReaders = dict[str, Callable[[], RecordedArm]]


class RecordedArms(Mapping[str, RecordedArm]):
    """Arms by name. Each is read on first use, so a fault in one does not block the others."""

    def __init__(self, source: str, readers: ArmReaders) -> None:
        self._source, self._readers = source, readers
        self._arms: dict[str, RecordedArm] = {}

    def __getitem__(self, name: object) -> RecordedArm:
        label = str(name) if str(name) in self._readers else _only_match(str(name), self, label_key)
        if label is None:
            raise UnknownArm(
                f"{self._source} has no arm {name!r}.{suggest(str(name), self)} Its arms are "
                f"{quoted(self)}. If a column names the arms, pick it with {option('arm_column')}."
            )
        if label not in self._arms:
            self._arms[label] = self._readers[label]()
        return self._arms[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)

    def __repr__(self) -> str:
        return f"<RecordedArms from {self._source}: {quoted(self)}>"


def _only_match(name: str, names: Iterable[str], key: Callable[[str], str]) -> str | None:
    matches = [each for each in names if key(each) == key(name)]
    return matches[0] if len(matches) == 1 else None
