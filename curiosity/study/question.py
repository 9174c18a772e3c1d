"""What a claim estimates, from which arms, and with how many seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np

from curiosity import stats
from curiosity.arm import Arm
from curiosity.errors import SettingError, suggest
from curiosity.record.queries import samples_of
from curiosity.record.schema import ArmValues, Bounds, Design, FindingRecord
from curiosity.results.recorded_arm import RecordedArm
from curiosity.study.finding import Published
from curiosity.study.metric import Metric
from curiosity.study.readings import AnyArm
from curiosity.study.sources import Column


class ClaimOptions(TypedDict, total=False):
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
    options: ClaimOptions

    def __post_init__(self) -> None:
        valid = ClaimOptions.__annotations__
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
        weighted = stats.KINDS[self.kind].arms == "weighted"
        weights = [term.weight or 0 for term in self.terms] if weighted else []
        return stats.Estimand(self.kind, paired, tuple(weights))

    @property
    def confidence(self) -> float:
        return float(self.options.get("confidence", 0.95))

    def looks(self) -> tuple[stats.Look, ...]:
        most = self.options.get("max_seeds", max(32, self.options.get("min_seeds", 0)))
        fewest = self.options.get("min_seeds", min(stats.FIRST_LOOK, most))
        return stats.looks(fewest, most, self.confidence)

    def values(self, columns: Sequence[Column]) -> list[ArmValues]:
        return [part for pair in zip(self.terms, columns, strict=True) for part in _by_task(*pair)]

    def samples(self, columns: Sequence[Column]) -> list[stats.Sample]:
        return samples_of(self.estimand, self.metric.name, self.values(columns))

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
            subject=self.subject,
            estimand=self.kind,
            metric=self.metric.name,
            metric_id=self.metric.id,
            unit=_text(self.options.get("unit")),
            region=Bounds(low=region.low, high=region.high),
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
            arms=self.values(columns),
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

    @property
    def subject(self) -> str:
        """The arms, and how they are combined."""
        labels, kind = [arm.label for arm in self.arms], self.estimand.kind
        if kind.arms == "weighted":
            return " ".join(
                f"{'+' if weight > 0 else '−'} {f'{abs(weight):g} × ' * (abs(weight) != 1)}{label}"
                for weight, label in zip(self.estimand.weights, labels, strict=True)
            ).removeprefix("+ ")
        if kind.across_tasks:
            sides = [[t.arm.label for t in self.terms if t.weight == sign] for sign in (1, -1)]
            return " over ".join(", ".join(dict.fromkeys(side)) for side in sides if side)
        return (" / " if kind.form == "ratio" else " − ").join(labels)

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ')} of {self.metric.name}, {self.subject}"


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _by_task(term: Term, column: Column) -> Iterator[ArmValues]:
    places: dict[str | None, list[int]] = {}
    if term.task is None:
        for index, task in enumerate(column.tasks):
            places.setdefault(task, []).append(index)
    for name, indices in (places or {term.task: list(range(len(column.seeds)))}).items():
        seeds, values = column.seeds, column.values
        yield ArmValues(
            arm=column.key,
            label=column.label,
            weight=term.weight,
            task=name,
            seeds=[seeds[index] for index in indices],
            values=[values[index] for index in indices],
        )
