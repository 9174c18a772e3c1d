"""What a claim estimates, from which arms, and with how many seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np

from curiosity import stats
from curiosity.errors import SettingError, suggest
from curiosity.report.schema import Design, FindingRecord, Region, Sample
from curiosity.runs.arm import Arm
from curiosity.runs.files.arm import RecordedArm
from curiosity.study.finding import Published
from curiosity.study.ledger import AnyArm
from curiosity.study.metric import Metric
from curiosity.study.sources import Column

_ACROSS_TASKS = ("interquartile_mean", "probability_of_improvement")


class Options(TypedDict, total=False):
    """What every estimand takes besides its metric and arms."""

    min_seeds: int  # the first look: 6, or max_seeds if that is smaller
    max_seeds: int  # the last look: 32
    confidence: float  # over all looks together: 0.95
    label: str  # tells the findings of one test apart
    unit: str  # "%" shows a share as a percentage in the report
    published: Published | str


class Term(NamedTuple):
    arm: AnyArm
    weight: float | None = None
    task: str | None = None


@dataclass(frozen=True)
class Question:
    kind: str
    metric: Metric
    terms: Sequence[Term]
    options: Options

    def __post_init__(self) -> None:
        valid = Options.__annotations__
        for name in self.options.keys() - valid:
            raise SettingError(
                f"There is no option {name!r}.{suggest(name, valid)} "
                f"The options are: {', '.join(valid)}."
            )
        runs = getattr(self.options.get("published"), "runs", None)
        if runs is not None and [np.ndim(arm) for arm in runs] != [1] * len(self.terms):
            raise SettingError(
                f"Published runs need one list of values for each of the {len(self.terms)} arm(s)."
            )

    @property
    def arms(self) -> list[AnyArm]:
        return [term.arm for term in self.terms]

    @property
    def trains(self) -> bool:
        return any(isinstance(arm, Arm) for arm in self.arms)

    @property
    def estimand(self) -> stats.Estimand:
        paired = all(isinstance(arm, Arm) for arm in self.arms)
        weights = [term.weight or 0 for term in self.terms] if self.kind == "contrast" else []
        return stats.Estimand(self.kind, paired, tuple(weights))

    @property
    def confidence(self) -> float:
        return float(self.options.get("confidence", 0.95))

    def looks(self) -> tuple[stats.Look, ...]:
        most = self.options.get("max_seeds", max(32, self.options.get("min_seeds", 0)))
        fewest = self.options.get("min_seeds", min(stats.FIRST_LOOK, most))
        return stats.looks(fewest, most, self.confidence)

    def samples(self, columns: Sequence[Column]) -> list[stats.Sample]:
        """One sample an arm, except that the tasks of one side share a sample."""
        sides: dict[object, list[tuple[Term, Column]]] = {}
        for index, (term, column) in enumerate(zip(self.terms, columns, strict=True)):
            side = term.weight if self.kind in _ACROSS_TASKS else index
            sides.setdefault(side, []).append((term, column))
        return [
            stats.Sample(
                [value for _, column in side for value in column.values],
                arm=", ".join(dict.fromkeys(column.label for _, column in side)),
                metric=self.metric.name,
                seeds=[seed for _, column in side for seed in column.seeds],
                tasks=[task for term, column in side for task in _tasks(term, column)],
            )
            for side in sides.values()
        ]

    def record(
        self, columns: Sequence[Column], interval: stats.Interval, region: stats.Region
    ) -> FindingRecord:
        estimand, verdict = self.estimand, region.judge(interval)
        published = self.options.get("published")
        if not isinstance(published, Published | None):
            published = Published(str(published))
        file_notes = [n for arm in self.arms if isinstance(arm, RecordedArm) for n in arm.notes]
        return FindingRecord(
            label=_text(self.options.get("label")),
            description=str(self),
            estimand=self.kind,
            metric=self.metric.name,
            metric_id=self.metric.id,
            unit=_text(self.options.get("unit")),
            region=Region(low=region.low, high=region.high),
            estimate=float(interval.estimate),
            low=float(interval.low),
            high=float(interval.high),
            level=interval.level,
            method=interval.method,
            notes=list(dict.fromkeys([*interval.notes, *file_notes])),
            seeds=int(interval.seeds),
            verdict=verdict.value,
            seeds_needed=stats.seeds_to_settle(
                estimand, interval, region, self.confidence, sequential=self.trains
            )
            if verdict is stats.Verdict.INCONCLUSIVE
            else None,
            design=self._design(columns, interval),
            published=None if published is None else published.beside(interval),
            arms=[s for pair in zip(self.terms, columns, strict=True) for s in _by_task(*pair)],
        )

    def _design(self, columns: Sequence[Column], interval: stats.Interval) -> Design:
        trained = [c for arm, c in zip(self.arms, columns, strict=True) if isinstance(arm, Arm)]
        counts = [look.seeds for look in self.looks()] if trained else [int(interval.seeds)]
        return Design(
            min_seeds=counts[0],
            max_seeds=counts[-1],
            first_seed=trained[0].seeds[0] if trained else None,
            confidence=self.confidence,
            paired=self.estimand.paired,
        )

    def __str__(self) -> str:
        labels = [arm.label for arm in self.arms]
        if self.kind == "contrast":
            arms = " ".join(
                f"{'+' if weight > 0 else '−'} {f'{abs(weight):g} × ' * (abs(weight) != 1)}{label}"
                for weight, label in zip(self.estimand.weights, labels, strict=True)
            ).removeprefix("+ ")
        elif self.kind in _ACROSS_TASKS:
            sides = [[t.arm.label for t in self.terms if t.weight == sign] for sign in (1, -1)]
            arms = " over ".join(", ".join(dict.fromkeys(side)) for side in sides if side)
        else:
            arms = (" / " if self.kind == "ratio" else " − ").join(labels)
        return f"{self.kind.replace('_', ' ')} of {self.metric.name}, {arms}"


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _tasks(term: Term, column: Column) -> Sequence[str]:
    return column.tasks if term.task is None else [term.task] * len(column.seeds)


def _by_task(term: Term, column: Column) -> Iterator[Sample]:
    tasks: Sequence[Any] = _tasks(term, column) or [None] * len(column.seeds)
    samples: dict[str | None, Sample] = {}
    for task, seed, value in zip(tasks, column.seeds, column.values, strict=True):
        if task not in samples:
            samples[task] = Sample(
                arm=column.key,
                label=column.label,
                weight=term.weight,
                task=task,
                seeds=[],
                values=[],
            )
        samples[task]["seeds"].append(seed)
        samples[task]["values"].append(value)
    yield from samples.values()
