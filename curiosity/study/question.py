"""What a claim estimates, from which arms, and with how many seeds."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

import numpy as np

from curiosity import stats
from curiosity.arm import Arm
from curiosity.errors import SettingError, suggest
from curiosity.record.queries import samples_of
from curiosity.record.schema import ArmValues, Bounds, Design, FindingRecord
from curiosity.results.recorded_arm import RecordedArm
from curiosity.stats.interval import check_level
from curiosity.stats.sampling import ANY_VALUE
from curiosity.study.finding import Published
from curiosity.study.metric import Metric
from curiosity.study.readings import AnyArm
from curiosity.study.sources import Column

_MAX_SEEDS = 32


class ClaimOptions(TypedDict, total=False):
    """What every estimand takes besides its metric and arms."""

    min_seeds: int  # the first look: 6, or max_seeds if that is smaller
    max_seeds: int  # the cap: 32
    confidence: float  # over all looks together: 0.95
    range: tuple[float, float]  # the values that a run can take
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
    cap: int | None = None  # the job's, which replaces max_seeds
    fixed_seeds: int | None = None  # a night's, which it looks at once

    def __post_init__(self) -> None:
        valid = ClaimOptions.__annotations__
        for name in self.options.keys() - valid:
            raise SettingError(
                f"There is no option {name!r}.{suggest(name, valid)} "
                f"The options are: {', '.join(valid)}."
            )
        check_level(self.confidence)
        _ = self.estimand, self.seed_limits  # a bad option is refused before any training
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

    @functools.cached_property
    def estimand(self) -> stats.Estimand:
        paired = all(isinstance(arm, Arm) for arm in self.arms)
        weighted = stats.KINDS[self.kind].arms == "weighted"
        weights = [term.weight or 0 for term in self.terms] if weighted else []
        sequential = self.trains and self.fixed_seeds is None
        stated = self.options.get("range")
        return stats.Estimand(
            self.kind, paired, tuple(weights), sequential, ANY_VALUE if stated is None else stated
        )

    @property
    def confidence(self) -> float:
        return float(self.options.get("confidence", 0.95))

    @property
    def seed_limits(self) -> tuple[int, int]:
        """The first look and the cap, as the claim states them."""
        given = {
            name: stats.check_seed_count(name, count)
            for name in ("min_seeds", "max_seeds")
            if (count := self.options.get(name)) is not None
        }
        most = given.get("max_seeds", max(_MAX_SEEDS, given.get("min_seeds", 0)))
        fewest = given.get("min_seeds", min(stats.FIRST_LOOK, most))
        if fewest > most:
            raise SettingError(f"min_seeds ({fewest}) is above max_seeds ({most})")
        return fewest, most

    def batches(self, recorded: int | None = None, at_least: int = 0) -> list[range]:
        """The seed counts to look at. A replay ends at the last seed that is `recorded`."""
        if not self.estimand.sequential:
            return [range(self.fixed_seeds or 0, (self.fixed_seeds or 0) + 1)]
        fewest, most = self.seed_limits
        last = max(self.cap or most, at_least)
        if recorded is not None:
            last = min(last, max(fewest, recorded))
        return list(stats.batches(max(fewest, at_least), last))

    def look(self, columns: Sequence[Column], shared_by: int = 1) -> stats.Interval:
        """The interval on these values, with the error rate divided among so many findings."""
        level = self.confidence if shared_by == 1 else 1 - (1 - self.confidence) / shared_by
        interval = stats.estimate(self.estimand, self.samples(columns), level)
        if self.estimand.sequential:
            seeds = min(len(column.seeds) for column in columns if column.is_trained)
            if seeds < (fewest := self.seed_limits[0]):
                note = f"The job's cap is below this claim's first look, at {fewest} seeds."
                return replace(interval, low=-math.inf, high=math.inf, notes=(note,))
        return interval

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
            seeds_needed=stats.seeds_to_settle(estimand, interval, region)
            if verdict is stats.Verdict.INCONCLUSIVE
            else None,
            design=self._design(columns, interval),
            published=None if published is None else published.beside(interval),
            arms=self.values(columns),
        )

    def _design(self, columns: Sequence[Column], interval: stats.Interval) -> Design:
        trained = [column for column in columns if column.is_trained]
        fewest, most = self.seed_limits if trained else (int(interval.seeds),) * 2
        return Design(
            min_seeds=fewest,
            max_seeds=(self.cap if trained else None) or most,
            first_seed=trained[0].seeds[0] if trained else None,
            confidence=self.confidence,
            paired=self.estimand.paired,
            sequential=self.estimand.sequential,
            range=None if self.estimand.range == ANY_VALUE else self.estimand.range,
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
