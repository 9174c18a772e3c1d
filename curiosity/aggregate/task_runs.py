"""The one shape of data that everything here takes: each arm's runs on each task."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from curiosity.curves import StepsToReach
from curiosity.errors import DataError
from curiosity.results import RecordedArm
from curiosity.results.recorded_arm import Curve, FileMetric
from curiosity.stats.sample import Sample, Values

type ArmTasks = Mapping[str, TaskRuns]
"""One arm's runs by task. Results that name no task have the one task ""."""


@dataclass(frozen=True)
class TaskRuns:
    seeds: Sequence[int | str]
    raw: Values
    curves: Sequence[Curve] | None = None
    scale: tuple[float, float] = (0.0, 1.0)
    """The raw scores that count as 0 and 1."""

    @property
    def scores(self) -> Values:
        return self.normalised(self.raw)

    def normalised(self, raw: Values) -> Values:
        low, high = self.scale
        return (raw - low) / (high - low)

    def only(self, places: Iterable[int]) -> TaskRuns:
        kept = list(places)
        curves = self.curves and [self.curves[place] for place in kept]
        return replace(self, seeds=[self.seeds[p] for p in kept], raw=self.raw[kept], curves=curves)


def reading_notes(arms: Sequence[RecordedArm]) -> list[str]:
    """The reader's notes, with one that it makes of every arm given once."""
    general = [
        {note: re.sub(rf"^{re.escape(arm.label)}(?=[ ,])", "Every arm", note) for note in arm.notes}
        for arm in arms
    ]
    shared = set.intersection(*(set(notes.values()) for notes in general)) if arms[1:] else set()
    notes = (new if new in shared else old for each in general for old, new in each.items())
    return list(dict.fromkeys(notes))


def names_of(metric: FileMetric) -> tuple[str, str]:
    """What is aggregated, and the logged metric that it comes from."""
    return getattr(metric, "__name__", str(metric)), getattr(metric, "metric", str(metric))


def runs_by_task(arm: RecordedArm, metric: FileMetric) -> dict[str, TaskRuns]:
    """Each task's runs in the order of their seeds, whatever their order in the file."""
    values, (name, logged) = arm.values(metric), names_of(metric)
    sample = Sample(values, arm.label, name, arm.seeds, arm.tasks)
    sample.refuse_nan()
    sample.refuse(values == -np.inf, "a score of minus infinity has no place in a mean")
    # A number of steps is not on its curve's scale, so one normalisation cannot serve both.
    curves = None if isinstance(metric, StepsToReach) else arm.curves(logged)
    every = TaskRuns(arm.seeds, values, curves)
    places: dict[str, list[int]] = {}
    for place, _ in sorted(enumerate(arm.seeds), key=lambda p: (isinstance(p[1], str), p[1])):
        places.setdefault(arm.tasks[place] if len(arm.tasks) else "", []).append(place)
    tasks = {task: every.only(places[task]) for task in sorted(places)}
    if not arm.options.allow_ties and _ignores_its_seed(tasks):
        raise DataError(
            f"arm {arm.label!r}: on each task every seed gave the same {name}, so the seed is "
            "probably ignored. If the runs are separate, give --allow-ties."
        )
    return tasks


def _ignores_its_seed(tasks: ArmTasks) -> bool:
    """Whole scores tie honestly, and so do runs whose curves differ."""
    repeated = [runs for runs in tasks.values() if len(runs.raw) > 1]
    return any((runs.raw > np.floor(runs.raw)).any() for runs in repeated) and all(
        len(set(runs.raw)) == 1 and len({y.tobytes() for _, y in runs.curves or ()}) <= 1
        for runs in repeated
    )
