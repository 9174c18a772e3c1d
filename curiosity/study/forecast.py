"""What a claim would train, found by judging it as far as the store reaches."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from curiosity import stats
from curiosity.arm import Arm
from curiosity.errors import BudgetExhausted
from curiosity.keys.patches import active_patches
from curiosity.runs.request import KeyedArm
from curiosity.runs.runner import Runner
from curiosity.study.finding import Finding
from curiosity.study.inquiry import Inquiry
from curiosity.study.metric import Metric
from curiosity.study.question import Question
from curiosity.study.readings import Readings
from curiosity.study.sources import Column, TrainedValues


class Need(NamedTuple):
    arm: Arm
    least: Sequence[int]  # seeds
    most: Sequence[int]


class PlanningRunner(Runner):
    """Has no time to train. As nothing can change its store, it keys an unpatched arm only once."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options["budget"] = 0
        super().__init__(*arguments, **options)
        self._keyed_once = functools.cache(super()._keyed)

    def _keyed(self, arm: Arm) -> KeyedArm:
        patches = active_patches()
        return super()._keyed(arm) if patches.values or patches.variables else self._keyed_once(arm)


class _StoredValues(TrainedValues):
    """Notes what is asked of a runner that has no time to train."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.needs: list[Need] = []

    def columns(
        self, metric: Metric, arms: Sequence[Arm], seeds: Sequence[int], ahead: Sequence[int]
    ) -> list[Column]:
        self.needs += [Need(arm, seeds, seeds) for arm in arms]
        return super().columns(metric, arms, seeds, ahead)


class _Untrained(Finding):
    """Stands in for a finding that needs training, so that the test goes on to its next one."""

    def __init__(self) -> None:
        self.verdict, self.excused = "incomplete", True


class Forecast(Inquiry):
    def __init__(
        self, runner: Runner, first_seed: int, cap: int | None, min_seeds: int | None
    ) -> None:
        self._stored = _StoredValues(runner)
        super().__init__(Readings(self._stored, first_seed), cap=cap, min_seeds=min_seeds)
        self.excuse_findings = True
        self._open: list[tuple[int, int]] = []  # the least and most seeds of each open question

    def judge(self, question: Question, region: stats.Region) -> Finding:
        with contextlib.suppress(BudgetExhausted):
            return super().judge(question, region)
        most = question.batches(at_least=self.min_seeds)[-1][-1]
        fewest = question.estimand.kind.fewest_seeds(question.estimand, question.confidence)
        least = min(most, max(fewest, len(self._stored.needs[-1].least)))
        self._open.append((least, most))
        self._stored.needs += self._needs(question.arms, least, most)
        return _Untrained()

    def needs(self, recorded_seeds: int) -> list[Need]:
        """Those of the questions, and of the numbers that follow the questions' seeds."""
        counts = [*self._open, (max(self._judged_seeds.values(), default=stats.FIRST_LOOK),) * 2]
        least, most = map(max, zip(*counts, strict=True))
        compared = [arm for _, arms in self.tracked for arm in arms]
        compared += [precondition.arm for precondition in self.preconditions]
        needs = self._stored.needs + self._needs(compared, least, most)
        seeds = self._seeds(recorded_seeds)
        needs += [Need(need.arm, seeds, seeds) for need in needs]
        for request in self.requested_exhibits:
            limit = request.most_seeds or most
            arms = [arm for _, arm in request.arms]
            needs += self._needs(arms, min(least, limit), min(most, limit))
        return needs

    def _seeds(self, count: int) -> range:
        return range(self.readings.first_seed, self.readings.first_seed + count)

    def _needs(self, arms: Sequence[object], least: int, most: int) -> list[Need]:
        seeds = self._seeds(least), self._seeds(most)
        return [Need(arm, *seeds) for arm in arms if isinstance(arm, Arm)]
