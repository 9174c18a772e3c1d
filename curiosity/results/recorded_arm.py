"""An arm whose runs were made elsewhere, and the mapping that holds a file's arms."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from curiosity.curves import CURVE, STEPS
from curiosity.errors import suggest
from curiosity.results.endings import Progress, ending_problems
from curiosity.results.names import label_key, metric_key
from curiosity.results.read_options import ReadOptions, ResultFileError, option, quoted
from curiosity.stats.sample import Values
from curiosity.text import list_some

UNNAMED = "value"
"""The metric of a file that names none. It answers to any name."""

type Curve = tuple[Values, Values]
type FileMetric = str | Callable[[Mapping[str, Any]], Any]


class Measured(NamedTuple):
    """One metric's value in each run. Its problems are raised only if the metric is asked for."""

    values: Values
    problems: Sequence[str] = ()
    curve: Callable[[int], Curve] | None = None
    leaders: Mapping[str, Progress] = {}
    """The run of each task that got furthest."""


@dataclass(frozen=True, eq=False, repr=False)
class RecordedArm:
    label: str
    source: str
    seeds: Sequence[int | str]
    tasks: Sequence[str]
    measured: Mapping[str, Callable[[], Measured]]
    likely_metrics: Sequence[str]
    """What someone who names no metric may mean."""
    notes: Sequence[str]
    digest: Callable[[], str]
    options: ReadOptions

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(self.measured)

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(repr((self.label, self.digest())).encode()).hexdigest()[:16]

    def describe(self) -> dict[str, Any]:
        return {"file": self.source, "arm": self.label}

    def named(self, label: str) -> RecordedArm:
        return replace(self, label=label)

    def only_metric(self) -> str:
        candidates = self.likely_metrics or self.metrics
        if len(candidates) != 1:
            raise self._error(
                f"choose a metric with --metric: {quoted(candidates)}. If these are tasks, give "
                "--columns tasks (columns=)."
            )
        return candidates[0]

    def values(self, metric: FileMetric) -> Values:
        """One number a run. No run is left out: one that has no number is an error."""
        if callable(metric):
            return np.array([metric(_Run(self, index)) for index in range(len(self))], dtype=float)
        return self._sound(metric).values

    def curves(self, metric: str) -> list[Curve] | None:
        """Each run's steps and values, or None if the file has no steps."""
        curve = self._sound(metric).curve
        return None if curve is None else [curve(run) for run in range(len(self))]

    def results(self) -> list[dict[str, float]]:
        """Each run's numbers, NaN where there is none."""
        rows = zip(*(measure().values.tolist() for measure in self.measured.values()), strict=True)
        return [dict(zip(self.measured, row, strict=True)) for row in rows]

    def _sound(self, metric: str) -> Measured:
        if (name := self._resolve(metric)) is None:
            raise self._error(
                f"there is no metric {metric!r}.{suggest(metric, self.metrics)} "
                f"The metrics are {quoted(self.metrics)}."
            )
        measured = self.measured[name]()
        if measured.problems:
            raise self._error(f"metric {name!r}: {list_some(list(measured.problems), 5)}")
        return measured

    def _resolve(self, metric: str) -> str | None:
        if metric in self.measured:
            return metric
        if self.metrics == (UNNAMED,):
            return UNNAMED
        return _only_match(metric, self.metrics, metric_key)

    def _error(self, message: str) -> ResultFileError:
        return ResultFileError(f"{self.source}, arm {self.label!r}: {message}")

    def __len__(self) -> int:
        return len(self.seeds)

    def __repr__(self) -> str:
        return f"<{self.label}: {len(self)} runs from {self.source}>"


class _Run(Mapping[str, Any]):
    """One run as a metric function sees it: only the metrics that it reads must be sound."""

    def __init__(self, arm: RecordedArm, index: int) -> None:
        self._arm, self._index = arm, index
        self.asked: list[str] = []

    def __getitem__(self, name: str) -> Any:
        metric, part = self._curve_part(name) or (name, None)
        self.asked.append(metric)
        measured = self._arm._sound(metric)
        if part is None or measured.curve is None:
            return float(measured.values[self._index])
        return measured.curve(self._index)[part].copy()

    def _curve_part(self, name: str) -> tuple[str, int] | None:
        for part, suffix in enumerate((STEPS, CURVE)):
            metric = name.removesuffix(suffix)
            if metric != name and name not in self._arm.measured and self._arm._resolve(metric):
                return (metric, part) if self._arm._sound(metric).curve else None
        return None

    def __contains__(self, name: object) -> bool:
        return name in self._arm.measured or self._curve_part(str(name)) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._arm.metrics)

    def __len__(self) -> int:
        return len(self._arm.metrics)


def refuse_unequal_steps(metric: FileMetric, arms: Sequence[RecordedArm]) -> None:
    """Arms are compared at the same step of each task, unless each was read at one of its own."""
    if len(arms) < 2 or len({arm.options.step for arm in arms}) > 1:
        return
    leaders: dict[tuple[int, str], list[Progress]] = {}
    for arm in arms:
        run = _Run(arm, 0)
        metric(run) if callable(metric) else run[metric]
        for position, name in enumerate(dict.fromkeys(run.asked)):
            by_task = arm._sound(name).leaders
            for task, leader in by_task.items():
                title = f"arm {arm.label!r}" + f" on task {task!r}" * bool(task)
                leaders.setdefault((position, task), []).append(leader._replace(name=title))
    for rivals in leaders.values():
        if problems := ending_problems(rivals, arms[0].options, "the arms end at different steps"):
            raise ResultFileError(f"{arms[0].source}: {list_some(problems)}")


class UnknownArm(ResultFileError, KeyError):
    __str__ = Exception.__str__  # KeyError's would print the message in quotes.


class RecordedArms(Mapping[str, RecordedArm]):
    """Arms by name. Each is read on first use, so a fault in one does not block the others."""

    def __init__(
        self,
        source: str,
        readers: Mapping[str, Callable[[], RecordedArm]],
        advise: Callable[[str], str],
    ) -> None:
        self._source, self._readers = source, readers
        self.advise = advise
        """The options under which there might be an arm of this name."""
        self._arms: dict[str, RecordedArm] = {}

    def __getitem__(self, name: object) -> RecordedArm:
        label = str(name) if str(name) in self._readers else _only_match(str(name), self, label_key)
        if label is None:
            advice = self.advise(str(name))
            raise UnknownArm(
                f"{self._source} has no arm {name!r}.{suggest(str(name), self)} Its arms are "
                f"{quoted(self)}. "
                + (advice or f"If a column names the arms, pick it with {option('arm_column')}.")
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
