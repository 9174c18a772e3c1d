"""The one way by which a claim reads per-seed values, and the record of what it read."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curiosity.arm import Arm
from curiosity.errors import SettingError
from curiosity.record.merge import add_arms
from curiosity.record.schema import ArmRecord, Read, Series
from curiosity.results.recorded_arm import RecordedArm
from curiosity.study.metric import Metric
from curiosity.study.sources import Column, Source, file_column

AnyArm = Arm | RecordedArm

_CURVE_DIGITS = 5
_CURVE_POINTS = 1000


class Readings:
    def __init__(self, source: Source, first_seed: int) -> None:
        self.source = source
        self.first_seed = first_seed
        self.arms: dict[str, ArmRecord] = {}
        self._compared: dict[tuple[str, str], tuple[Metric, Arm, list[int]]] = {}

    def start(self, metric: Metric, arms: Sequence[AnyArm]) -> int | None:
        """Where recorded values stand in for a night's fresh ones, their first seed."""
        trained = [arm for arm in arms if isinstance(arm, Arm)]
        return self.source.start(metric, trained) if trained else None

    def seeds(self, count: int, metric: Metric, arms: Sequence[AnyArm]) -> range:
        first = self.first_seed if (start := self.start(metric, arms)) is None else start
        return range(first, first + count)

    def recorded(self, metric: Metric, arms: Sequence[AnyArm]) -> int | None:
        """In a replay, the seeds that all these arms have."""
        trained = [arm for arm in arms if isinstance(arm, Arm)]
        first = self.seeds(0, metric, arms).start
        counts = [self.source.recorded(metric, arm, first) for arm in trained]
        return min((count for count in counts if count is not None), default=None)

    def at_most(self, count: int, metric: Metric, arm: AnyArm) -> int:
        """For numbers that no verdict rests on, a replay makes do with the seeds that it has."""
        return min(count, self.recorded(metric, [arm]) or count)

    def read(
        self,
        metric: Metric,
        arms: Sequence[AnyArm],
        seeds: Sequence[int],
        ahead: Sequence[int] = (),
    ) -> list[Column]:
        """One column an arm. An arm from a result file gives all its runs, whatever `seeds` is."""
        trained = [arm for arm in arms if isinstance(arm, Arm)]
        if trained and not seeds:
            raise SettingError(f"No seeds were given for {metric.name!r}; at least one is needed.")
        fetched = iter(self.source.columns(metric, trained, seeds, ahead) if trained else ())
        columns = [
            next(fetched) if isinstance(arm, Arm) else file_column(metric, arm) for arm in arms
        ]
        for column in columns:
            add_arms(self.arms, {column.key: _compact(column, metric).arm})
        return columns

    def numbers(
        self, metric: Metric, arms: Sequence[AnyArm], count: int, most: int = 0
    ) -> list[Column]:
        """The first `count` seeds of a metric that must be a number, of at `most` so many."""
        seeds = self.seeds(max(count, most), metric, arms)
        columns = self.read(metric, arms, seeds[:count], seeds[count:])
        for arm, column in zip(arms, columns, strict=True):
            check_numbers(metric, column)
            self.compare_at_night(metric, arm, column)
        return columns

    def record_places(self, column: Column, metric: Metric) -> str | None:
        """Give a thinned curve its points' places as an x axis, and return the axis's id."""
        axis = f"places in {metric.id}"
        series = self.source.series(column.key, axis)
        if any(len(curve) > _CURVE_POINTS for curve in column.values):
            places = [_thinned(np.arange(len(curve))).tolist() for curve in column.values]
            series = Series(name="index", seeds=column.seeds, values=places)
        if series is None:
            return None
        add_arms(self.arms, {column.key: column.arm | {"metrics": {axis: series}}})
        return axis

    def compare_at_night(self, metric: Metric, arm: AnyArm, column: Column) -> None:
        known = self._compared.get((column.key, metric.id))
        if isinstance(arm, Arm) and (known is None or len(known[2]) < len(column.seeds)):
            self._compared[column.key, metric.id] = metric, arm, column.seeds

    def extend(self, count: int) -> None:
        """Read every compared number on at least `count` seeds."""
        short: dict[tuple[str, int], tuple[Metric, list[Arm]]] = {}
        for metric, arm, seeds in self._compared.values():
            if len(seeds) < (wanted := self.at_most(count, metric, arm)):
                short.setdefault((metric.id, wanted), (metric, []))[1].append(arm)
        for (_, wanted), (metric, arms) in short.items():
            self.numbers(metric, arms, wanted)

    @property
    def reads(self) -> list[Read]:
        """The numbers that a nightly job compares with its baseline."""
        return [
            Read(arm=key, metric=metric, seeds=list(seeds))
            for (key, metric), (_, _, seeds) in self._compared.items()
        ]


def check_numbers(metric: Metric, column: Column) -> None:
    if set(map(type, column.values)) == {float} and not math.isnan(sum(column.values)):
        return  # a file may hold a million runs
    for seed, value in zip(column.seeds, column.values, strict=True):
        if isinstance(value, list | np.ndarray):
            reason = "the value is an array. Give a function that reduces it to one number."
            raise metric.refusal(column.label, seed, reason)
        if math.isnan(value):
            raise metric.refusal(column.label, seed, "the value is NaN, and no seed is dropped")


def _compact(column: Column, metric: Metric) -> Column:
    """Curves and grids are only ever drawn, so they are kept short. Numbers stay exact."""
    if not any(isinstance(value, np.ndarray) for value in column.values):
        return column
    values = [
        _rounded(_thinned(value).tolist()) if isinstance(value, np.ndarray) else value
        for value in column.values
    ]
    series = Series(name=metric.name, seeds=column.seeds, values=values)
    return replace(column, arm=column.arm | {"metrics": {metric.id: series}})


def _thinned(values: np.ndarray) -> np.ndarray:
    """Evenly spaced points and both ends. A curve and its x axis keep the same ones."""
    if values.ndim != 1 or len(values) <= _CURVE_POINTS:
        return values
    return values[np.linspace(0, len(values) - 1, _CURVE_POINTS).round().astype(int)]


def _rounded(values: Iterable[Any]) -> list[Any]:
    return [
        _rounded(value)
        if isinstance(value, list)
        else int(value)
        if value % 1 == 0 and abs(value) < 2**53
        else float(f"{value:.{_CURVE_DIGITS}g}")
        for value in values
    ]
