"""Where per-seed values come from: training or a result file. `replay.py` has a third way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from curiosity.arm import Arm
from curiosity.record.schema import ArmRecord, Series
from curiosity.results.recorded_arm import RecordedArm
from curiosity.runs.request import Run
from curiosity.runs.runner import Runner
from curiosity.study.metric import Metric
from curiosity.study.origins import Origins
from curiosity.workers.returned import results_digest


@dataclass(frozen=True)
class Column:
    """One metric of one arm, seed by seed, with what a report needs to know of the arm."""

    key: str
    arm: ArmRecord  # holds just this metric
    tasks: Sequence[str] = ()

    @property
    def is_trained(self) -> bool:
        return self.arm["function"] is not None

    def first(self, count: int) -> Column:
        """Just the first seeds, unless the runs come from a file, which gives them all."""
        if not self.is_trained or count == len(self.seeds):
            return self
        ((metric, series),) = self.arm["metrics"].items()
        cut = Series(name=series["name"], seeds=self.seeds[:count], values=self.values[:count])
        return Column(self.key, self.arm | {"metrics": {metric: cut}})

    @property
    def label(self) -> str:
        return self.arm["label"]

    @property
    def series(self) -> Series:
        (series,) = self.arm["metrics"].values()
        return series

    @property
    def seeds(self) -> list[Any]:
        return self.series["seeds"]

    @property
    def values(self) -> list[Any]:
        return self.series["values"]


class Source(Protocol):
    def columns(
        self, metric: Metric, arms: Sequence[Arm], seeds: Sequence[int], ahead: Sequence[int]
    ) -> list[Column]:
        """One column an arm. `ahead` holds the seeds that may be asked for next."""

    def start(self, metric: Metric, arms: Sequence[Arm]) -> int | None:
        """Where recorded values stand in for a night's fresh ones, their first seed."""

    def recorded(self, metric: Metric, arm: Arm, first_seed: int) -> int | None:
        """How many seeds in a row there are to be had, or None if there is no limit."""

    def series(self, key: str, metric_id: str) -> Series | None:
        """A series that was recorded earlier, if there is one."""


class TrainedValues:
    """Values from the run store, which trains what it lacks."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._origins = runner, Origins()
        self.libraries: dict[str, str] = {}

    def columns(
        self, metric: Metric, arms: Sequence[Arm], seeds: Sequence[int], ahead: Sequence[int]
    ) -> list[Column]:
        runs = self._runner.runs(arms, seeds, ahead)
        return [self._column(metric, *pair) for pair in zip(arms, runs, strict=True)]

    def start(self, metric: Metric, arms: Sequence[Arm]) -> None:
        return None

    def recorded(self, metric: Metric, arm: Arm, first_seed: int) -> None:
        return None

    def series(self, key: str, metric_id: str) -> None:
        return None

    def _column(self, metric: Metric, arm: Arm, runs: list[Run]) -> Column:
        self.libraries.update(runs[0].libraries)
        values = [metric.measure(run.results, arm.label, run.seed) for run in runs]
        series = Series(name=metric.name, seeds=[run.seed for run in runs], values=values)
        key, record = self._origins.of(arm, runs)
        return Column(key, record | {"metrics": {metric.id: series}})


def file_column(metric: Metric, arm: RecordedArm) -> Column:
    """Every run of an arm that was read from a result file."""
    seeds: list[Any] = list(arm.seeds)
    if len(set(arm.tasks)) > 1:
        seeds = [f"{task}/{seed}" for task, seed in zip(arm.tasks, seeds, strict=True)]
    values = arm.values(metric.given).tolist()
    record = ArmRecord(
        id=arm.id,
        label=arm.label,
        function=None,
        settings=arm.describe(),
        runs={},
        digests={},
        metrics={metric.id: Series(name=metric.name, seeds=seeds, values=values)},
    )
    return Column(arm.id, record, arm.tasks)


def digests_of(arm: Arm | RecordedArm, column: Column) -> list[str]:
    """A digest of each run's whole results, by which identical runs are noticed."""
    if isinstance(arm, RecordedArm):
        return [results_digest(results) for results in arm.results()]
    return [column.arm["digests"][str(seed)] for seed in column.seeds]
