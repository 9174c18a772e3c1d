"""The work behind one study: sequential looks, preconditions, exhibits and tracked metrics."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from curiosity import stats
from curiosity.errors import BudgetExhausted, ClaimError
from curiosity.record.schema import Exhibit, FindingRecord
from curiosity.results.recorded_arm import RecordedArm, refuse_unequal_steps
from curiosity.study.exhibits import ExhibitRequest
from curiosity.study.finding import Finding
from curiosity.study.metric import Metric
from curiosity.study.question import Question
from curiosity.study.readings import AnyArm, Readings
from curiosity.study.sameness import find_sameness
from curiosity.study.sources import Column

_ONE_LOOK = "A nightly job looks once, at a fixed number of seeds, whatever the design says."
_RECORD_ENDS = "The replayed record has no more seeds. Training would go on to the cap."


class Precondition(NamedTuple):
    statement: str
    metric: Metric
    arm: AnyArm
    holds: Callable[[float], Any]


class Inquiry:
    """With `fixed_seeds`, as in a nightly job, every question gets one look at that many seeds.

    `cap` replaces every question's `max_seeds`, and no question stops before `min_seeds`. A
    test's inquiry ends with `finish`. A script's is `open_ended`, so no check may wait for that.
    """

    def __init__(
        self,
        readings: Readings,
        fixed_seeds: int | None = None,
        cap: int | None = None,
        min_seeds: int | None = None,
        open_ended: bool = False,
    ) -> None:
        self.readings, self.fixed_seeds, self.cap = readings, fixed_seeds, cap
        self.min_seeds, self.open_ended = min_seeds or 0, open_ended
        self._refuted: list[tuple[Question, stats.Region]] = []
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
        files = [arm for arm in question.arms if isinstance(arm, RecordedArm)]
        refuse_unequal_steps(question.metric.given, files)
        if self.readings.start(question.metric, question.arms) is not None:
            question = dataclasses.replace(question, fixed_seeds=None)  # judged as it was recorded
        latest = None
        try:
            for columns, interval, is_suspect in self._looks(question):
                latest = columns, interval
                if not is_suspect and region.judge(interval) is not stats.Verdict.INCONCLUSIVE:
                    break
        except BudgetExhausted:
            if latest:
                self._keep(question.record(*latest, region), incomplete=True)
            raise
        for arm, column in zip(question.arms, columns, strict=True):
            seeds = len(column.seeds) if column.is_trained else 0
            self._judged_seeds[arm] = max(seeds, self._judged_seeds.get(arm, 0))
        self.check_preconditions()
        record = question.record(columns, interval, region)
        if question.trains and question.fixed_seeds:
            record["notes"].append(_ONE_LOOK)
        elif record["verdict"] == "inconclusive" and self._recorded(question) in range(
            record["design"]["max_seeds"]
        ):
            record["notes"].append(_RECORD_ENDS)
        if record["verdict"] == "refuted":
            self._refuted.append((question, region))
        return self._keep(record)

    def refutes_group(self, cells: int) -> bool:
        """Whether a refutation still stands when a group's findings share the error rate.

        That can take more seeds than the finding did. The finding itself stays as it is.
        """
        return any(
            region.judge(interval) is stats.Verdict.REFUTED and not is_suspect
            for question, region in self._refuted
            for _, interval, is_suspect in self._looks(question, cells * len(self.findings))
        )

    def _looks(
        self, question: Question, shared_by: int = 1
    ) -> Iterator[tuple[list[Column], stats.Interval, bool]]:
        """Each look's values and interval, and whether it must wait for identical runs to part."""
        batches = question.batches(self._recorded(question), self.min_seeds)
        last, sequential = batches[-1][-1], question.estimand.sequential
        for batch in batches:
            whole = self.readings.numbers(question.metric, question.arms, batch[-1], most=last)
            for count in batch:
                columns = [column.first(count) for column in whole]
                same = find_sameness(question.arms, columns, question.estimand.range)
                if same and (not same.could_be_chance or (sequential and count == last)):
                    self._check_treatments(question, count)
                    raise ClaimError(same.message)
                yield columns, question.look(columns, shared_by), bool(same)
            self._check_treatments(question, batch[-1])

    def _recorded(self, question: Question) -> int | None:
        """In a replay, the seeds that have both the question's values and its preconditions'."""
        counts = [self.readings.recorded(question.metric, question.arms)] + [
            self.readings.recorded(precondition.metric, [precondition.arm])
            for precondition in self.preconditions
            if precondition.arm in question.arms
        ]
        return min((count for count in counts if count is not None), default=None)

    def _check_treatments(self, question: Question, count: int) -> None:
        """A broken precondition should end the training, and explains identical runs best."""
        for index, precondition in enumerate(self.preconditions):
            if precondition.arm in question.arms:
                self._check(index, count)

    def check_preconditions(self, of_unjudged_arms: bool = False) -> None:
        for index, precondition in enumerate(self.preconditions):
            if precondition.arm in self._judged_seeds or of_unjudged_arms or self.open_ended:
                self._check(index, self._seed_count(precondition.arm))

    def _check(self, index: int, count: int) -> None:
        statement, metric, arm, holds = self.preconditions[index]
        if self.fixed_seeds:  # at night, an unchanged arm has only the baseline's seeds
            count = self.readings.at_most(count, metric, arm)
        if self._checked_seeds.get(index, -1) >= count:
            return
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
                    count = self.readings.at_most(self._seed_count(arm), metric, arm)
                    self.readings.numbers(metric, [arm], count)
            self.check_preconditions(of_unjudged_arms=True)
            self.exhibits = [
                request.fulfil(self.readings, self._seed_count)
                for request in self.requested_exhibits
            ]
            self.readings.extend(fewest_recorded_seeds)

    def _seed_count(self, arm: AnyArm) -> int:
        most = max(self._judged_seeds.values(), default=0)
        return self.fixed_seeds or self._judged_seeds.get(arm) or most or stats.FIRST_LOOK

    def _keep(self, record: FindingRecord, incomplete: bool = False) -> Finding:
        if incomplete:
            record["verdict"] = "incomplete"
        finding = Finding(record)
        finding.excused = self.excuse_findings
        self.findings.append(finding)
        return finding
