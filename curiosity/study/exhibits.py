"""Numbers, curves and heat-maps that a report shows beside a claim's findings."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from curiosity.record.schema import Exhibit, ExhibitSeries
from curiosity.study.metric import Metric
from curiosity.study.readings import AnyArm, Readings
from curiosity.study.sources import Column

_KINDS: tuple[Literal["numbers", "curves", "heatmap"], ...] = ("numbers", "curves", "heatmap")


@dataclass(frozen=True)
class ExhibitRequest:
    title: str
    metric: Metric
    arms: Sequence[tuple[str, AnyArm]]  # with their labels
    x: Metric | None
    most_seeds: int | None
    hints: dict[str, Any]

    def fulfil(self, readings: Readings, seed_count: Callable[[AnyArm], int]) -> Exhibit:
        series: list[ExhibitSeries] = []
        dimensions = None
        for label, arm in self.arms:
            count = readings.at_most(seed_count(arm), self.metric, arm)
            seeds = readings.seeds(count, self.metric, [arm])[: self.most_seeds]
            (column,) = readings.read(self.metric, [arm], seeds)
            dimensions = np.ndim(column.values[0]) if dimensions is None else dimensions
            self._check_dimensions(column, dimensions)
            x_id = None
            if self.x:
                self._check_axis(column, *readings.read(self.x, [arm], seeds))
                x_id = self.x.id
            elif dimensions == 1:
                x_id = readings.record_places(column, self.metric)
            if not (dimensions or self.most_seeds or any(map(math.isnan, column.values))):
                readings.compare_at_night(self.metric, arm, column)
            series.append(
                ExhibitSeries(
                    arm=column.key,
                    metric=self.metric.id,
                    seeds=column.seeds,
                    label=label,
                    x=x_id,
                )
            )
        return Exhibit(
            title=self.title,
            kind=_KINDS[dimensions or 0],
            metric=self.metric.name,
            x=self.x.name if self.x else None,
            hints=self.hints,
            series=series,
        )

    def _check_dimensions(self, column: Column, dimensions: int) -> None:
        for seed, value in zip(column.seeds, column.values, strict=True):
            if np.ndim(value) != dimensions or dimensions >= len(_KINDS):
                reason = "an exhibit shows numbers, curves or 2-D grids, and only one of these"
                raise self.metric.refusal(column.label, seed, f"{reason}; got {np.shape(value)}")

    def _check_axis(self, column: Column, axis: Column) -> None:
        for seed, value, x in zip(column.seeds, column.values, axis.values, strict=True):
            if np.ndim(x) != 1 or np.shape(x) != np.shape(value):
                reason = f"its shape is {np.shape(value)}, and the x axis's is {np.shape(x)}"
                raise self.metric.refusal(column.label, seed, reason)
