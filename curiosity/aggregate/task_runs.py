"""The one shape of data that everything here takes: each arm's runs on each task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from curiosity.results import RecordedArm
from curiosity.stats.sample import Sample, Values

type StepsAndValues = tuple[Values, Values]
type ArmTasks = Mapping[str, TaskRuns]
"""One arm's runs by task. Results that name no task have the one task ""."""


@dataclass(frozen=True)
class TaskRuns:
    seeds: Sequence[int | str]
    raw: Values
    curves: Sequence[StepsAndValues] | None = None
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
    common = [{note.removeprefix(f"{arm.label} ") for note in arm.notes} for arm in arms]
    shared = set.intersection(*common) if len(arms) > 1 else set()
    notes = []
    for arm in arms:
        for note in arm.notes:
            rest = note.removeprefix(f"{arm.label} ")
            notes.append(f"Every arm {rest}" if rest != note and rest in shared else note)
    return list(dict.fromkeys(notes))


def runs_by_task(arm: RecordedArm, metric: str) -> dict[str, TaskRuns]:
    """Each task's runs in the order of their seeds, whatever their order in the file."""
    values = arm.values(metric)
    sample = Sample(values, arm.label, metric, arm.seeds, arm.tasks)
    sample.refuse_nan()
    sample.refuse(values == -np.inf, "a score of minus infinity has no place in a mean")
    every = TaskRuns(arm.seeds, values, arm.curves(metric))
    places: dict[str, list[int]] = {}
    for place, _ in sorted(enumerate(arm.seeds), key=lambda p: (isinstance(p[1], str), p[1])):
        places.setdefault(arm.tasks[place] if len(arm.tasks) else "", []).append(place)
    return {task: every.only(places[task]) for task in sorted(places)}
