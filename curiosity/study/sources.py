"""Where per-seed values come from: training, a result file, or a replayed `claims.json`."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from curiosity.arm import Arm
from curiosity.errors import ReplayError
from curiosity.keys.values import digest
from curiosity.record.changes import changed_settings
from curiosity.record.machine import processor
from curiosity.record.queries import values_at
from curiosity.record.schema import ArmRecord, Record, Series
from curiosity.results.recorded_arm import RecordedArm
from curiosity.runs.request import Run
from curiosity.runs.runner import Runner
from curiosity.study.metric import Metric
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

    def recorded(self, metric: Metric, arm: Arm, first_seed: int) -> int | None:
        """How many seeds in a row there are to be had, or None if there is no limit."""

    def series(self, key: str, metric_id: str) -> Series | None:
        """A series that was recorded earlier, if there is one."""


class TrainedValues:
    """Values from the run store, which trains what it lacks."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.libraries: dict[str, str] = {}

    def columns(
        self, metric: Metric, arms: Sequence[Arm], seeds: Sequence[int], ahead: Sequence[int]
    ) -> list[Column]:
        runs = self._runner.runs(arms, seeds, ahead)
        return [self._column(metric, *pair) for pair in zip(arms, runs, strict=True)]

    def recorded(self, metric: Metric, arm: Arm, first_seed: int) -> None:
        return None

    def series(self, key: str, metric_id: str) -> None:
        return None

    def _column(self, metric: Metric, arm: Arm, runs: list[Run]) -> Column:
        label, description = arm.label, arm.describe()
        self.libraries.update(runs[0].libraries)
        values = [metric.measure(run.results, label, run.seed) for run in runs]
        series = Series(name=metric.name, seeds=[run.seed for run in runs], values=values)
        record = ArmRecord(
            id=arm.id,
            label=label,
            function=description["function"],
            settings=description["settings"],
            runs={str(r.seed): (round(r.cpu_seconds, 3), round(r.wall_seconds, 3)) for r in runs},
            digests={str(run.seed): results_digest(run.results) for run in runs},
            metrics={metric.id: series},
        )
        if adopted := [run.seed for run in runs if run.adopted]:
            record["adopted"] = adopted
        # Merged reports pool the seeds of one key, so other code must give another key.
        edition = digest([runs[0].edition, processor()])[:8]
        return Column(f"{arm.id}-{edition}", record)


class ReplayedValues:
    """Values from a `claims.json`. Nothing is trained, and nothing is made up."""

    def __init__(self, record: Record, file: str) -> None:
        self._arms, self._file = record["arms"], file
        self._editions: dict[str, list[str]] = {}
        for key, arm in self._arms.items():
            self._editions.setdefault(arm["id"], []).append(key)
        self.preferred: Sequence[str] = ()
        """The keys that the present claim used when it was recorded."""

    def columns(
        self, metric: Metric, arms: Sequence[Arm], seeds: Sequence[int], ahead: Sequence[int]
    ) -> list[Column]:
        return [self._column(metric, arm, seeds) for arm in arms]

    def recorded(self, metric: Metric, arm: Arm, first_seed: int) -> int:
        seeds = set(self._arms[self._key(metric, arm)]["metrics"][metric.id]["seeds"])
        return next(count for count in itertools.count() if first_seed + count not in seeds)

    def series(self, key: str, metric_id: str) -> Series | None:
        return self._arms[key]["metrics"].get(metric_id) if key in self._arms else None

    def _column(self, metric: Metric, arm: Arm, seeds: Sequence[int]) -> Column:
        key = self._key(metric, arm)
        recorded = self._arms[key]
        series = recorded["metrics"][metric.id]
        if missing := sorted(set(seeds) - set(series["seeds"])):
            raise self._lacks(
                f"{len(missing)} of the {len(seeds)} seeds needed for {metric.name!r} of arm "
                f"{arm.label!r}: seed {missing[0]} is the first that is missing"
            )
        record = recorded.copy()
        record["label"] = arm.label
        record["runs"] = {str(seed): recorded["runs"][str(seed)] for seed in seeds}
        values = values_at(series, seeds)
        record["metrics"] = {metric.id: Series(name=metric.name, seeds=list(seeds), values=values)}
        return Column(key, record)

    def _key(self, metric: Metric, arm: Arm) -> str:
        if arm.id not in self._editions:
            raise self._lacks(f"arm {arm.label!r} with these settings{self._nearest(arm)}")
        keys = self._editions[arm.id]
        counts = {
            key: len(self._arms[key]["metrics"][metric.id]["seeds"])
            for key in keys
            if metric.id in self._arms[key]["metrics"]
        }
        if not counts:
            names = {s["name"] for key in keys for s in self._arms[key]["metrics"].values()}
            raise self._lacks(
                f"metric {metric.name!r} of arm {arm.label!r}, "
                + (
                    "as it is now defined: its code, or a value that it uses, differs"
                    if metric.name in names
                    else f"which has: {', '.join(sorted(names))}"
                )
            )
        return max(counts, key=lambda key: (key in self.preferred, counts[key]))

    def _nearest(self, arm: Arm) -> str:
        description = arm.describe()
        changes = [
            changed_settings(recorded["settings"], description["settings"])
            for recorded in self._arms.values()
            if recorded["function"] == description["function"]
        ]
        nearest = min(changes, key=len, default=None)
        return f" (from the nearest recorded arm: {'; '.join(nearest)})" if nearest else ""

    def _lacks(self, what: str) -> ReplayError:
        return ReplayError(f"Cannot replay: {self._file} lacks {what}.")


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
