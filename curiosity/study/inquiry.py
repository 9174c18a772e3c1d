"""The work behind one study: sequential looks, preconditions, exhibits and tracked metrics."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from curiosity import stats
from curiosity.errors import BudgetExhausted, ClaimError
from curiosity.record.schema import Exhibit, FindingRecord
from curiosity.study.exhibits import ExhibitRequest
from curiosity.study.finding import Finding
from curiosity.study.metric import Metric
from curiosity.study.question import Question
from curiosity.study.readings import AnyArm, Readings
from curiosity.study.sameness import find_sameness


class Precondition(NamedTuple):
    statement: str
    metric: Metric
    arm: AnyArm
    holds: Callable[[float], Any]


class Inquiry:
    """With `fixed_seeds`, as in a nightly job, every question gets one look at that many seeds.

    A test's inquiry ends with `finish`. A script's is `open_ended`, so no check may wait for that.
    """

    def __init__(
        self, readings: Readings, fixed_seeds: int | None = None, open_ended: bool = False
    ) -> None:
        self._open_ended = open_ended
        self.readings = readings
        self._fixed_seeds = fixed_seeds
        self._judged_seeds: dict[AnyArm, int] = {}
        self._checked_seeds: dict[int, int] = {}
        self.asked = False
        self.excuse_findings = False
        self.findings: list[Finding] = []
        self.preconditions: list[Precondition] = []
        self.tracked: list[tuple[Metric, Sequence[AnyArm]]] = []
        self.requested_exhibits: list[ExhibitRequest] = []
        self.exhibits: list[Exhibit] = []
        self.error: Exception | None = None

    @contextlib.contextmanager
    def remembering_errors(self) -> Iterator[None]:
        """A test that catches an error has still met it."""
        try:
            yield
        except Exception as error:
            self.error = self.error or error
            raise

    def judge(self, question: Question, region: stats.Region) -> Finding:
        """Look at ever more seeds, until the question is settled or the seeds are spent."""
        question.estimand.check_region(region)
        looks = question.looks()
        sequential = question.trains and self._fixed_seeds is None
        if not sequential:
            looks = (stats.Look(self._fixed_seeds or 0, question.confidence),)
        latest = None
        for look in looks:
            try:
                columns = self.readings.numbers(
                    question.metric, question.arms, look.seeds, most=looks[-1].seeds
                )
            except BudgetExhausted:
                if latest:
                    self._keep(question.record(*latest, region), incomplete=True)
                raise
            for arm in question.arms:
                self._judged_seeds[arm] = max(look.seeds, self._judged_seeds.get(arm, 0))
            self.check_preconditions()
            same = find_sameness(question.arms, columns)
            if same and (not same.could_be_chance or (sequential and look is looks[-1])):
                raise ClaimError(same.message)
            interval = stats.estimate(question.estimand, question.samples(columns), look.level)
            latest = columns, interval
            if not same and region.judge(interval) is not stats.Verdict.INCONCLUSIVE:
                break
        if question.trains and not sequential:
            note = "A nightly job looks once, at a fixed number of seeds, whatever the design says."
            interval = interval.with_notes(note)
        return self._keep(question.record(columns, interval, region))

    def check_preconditions(self, of_unjudged_arms: bool = False) -> None:
        for index, (statement, metric, arm, holds) in enumerate(self.preconditions):
            count = self._seed_count(arm)
            due = arm in self._judged_seeds or of_unjudged_arms or self._open_ended
            if not due or self._checked_seeds.get(index) == count:
                continue
            (column,) = self.readings.numbers(metric, [arm], count)
            for seed, value in zip(column.seeds, column.values, strict=True):
                if not holds(value):
                    reason = f"the value is {value:g}, so it is not true that {statement}"
                    raise metric.refusal(column.label, seed, reason)
            self._checked_seeds[index] = count

    def finish(self, fewest_recorded_seeds: int = 0) -> None:
        """Do what waits on the number of seeds that the findings took."""
        with self.remembering_errors():
            for metric, arms in self.tracked:
                for arm in arms:
                    self.readings.numbers(metric, [arm], self._seed_count(arm))
            self.check_preconditions(of_unjudged_arms=True)
            self.exhibits = [
                request.fulfil(self.readings, self._seed_count)
                for request in self.requested_exhibits
            ]
            self.readings.extend(fewest_recorded_seeds)

    def _seed_count(self, arm: AnyArm) -> int:
        most = max(self._judged_seeds.values(), default=0)
        return self._fixed_seeds or self._judged_seeds.get(arm) or most or stats.FIRST_LOOK

    def _keep(self, record: FindingRecord, incomplete: bool = False) -> Finding:
        if incomplete:
            record["verdict"] = "incomplete"
        finding = Finding(record)
        finding.excused = self.excuse_findings
        self.findings.append(finding)
        return finding
