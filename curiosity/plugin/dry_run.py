"""`--claims-plan`: run each claim against the store alone, and add up what it would train."""

from collections.abc import Generator
from dataclasses import dataclass, field
from statistics import median

import pytest

from curiosity.errors import BudgetExhausted, SettingError
from curiosity.plugin.session import Job
from curiosity.text import aligned, count, format_duration, list_some, printable
lazy from curiosity.report.record import record_in
lazy from curiosity.study.forecast import Forecast
lazy from curiosity.study.study import Study

_FORECAST: pytest.StashKey[Forecast] = pytest.StashKey()
_HEADINGS = ("arm", "stored", "to train", "a run", "stale because")


@dataclass
class _ArmPlan:
    label: str
    seconds: float | None = None
    stale: str | None = None
    stored: set[int] = field(default_factory=set)
    least: set[int] = field(default_factory=set)
    most: set[int] = field(default_factory=set)

    @property
    def runs(self) -> tuple[int, int]:
        return len(self.least - self.stored), len(self.most - self.stored)


class DryRun:
    def __init__(self, config: pytest.Config, job: Job) -> None:
        if config.getoption("numprocesses", None):
            raise SettingError("--claims-plan adds up all the claims in one process. Leave out -n.")
        self._job = job
        self._arms: dict[str, _ArmPlan] = {}
        self._cut_short: list[str] = []

    def study_for(self, item: pytest.Item) -> Study:
        job = self._job
        item.stash[_FORECAST] = Forecast(
            job.runner, job.first_seed, job.options.max_seeds, job.options.min_seeds
        )
        return Study(inquiry=item.stash[_FORECAST])

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        """Another test might train by means of its own."""
        asks = {item: "study" in getattr(item, "fixturenames", ()) for item in items}
        config.hook.pytest_deselected(items=[item for item in items if not asks[item]])
        items[:] = filter(asks.get, items)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        try:
            yield
        except BudgetExhausted:
            self._cut_short.append(item.name)
        self._add(item.stash[_FORECAST])
        pytest.skip("only planned")

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section("plan")
        self._borrow_run_times()
        plans = sorted(self._arms.values(), key=lambda plan: plan.label)
        rows = [_HEADINGS, *map(_row, plans)]
        for line in [*aligned(rows), "", *self._totals(plans)]:
            terminalreporter.write_line(printable(line))

    def _add(self, forecast: Forecast) -> None:
        """While the test's patches still hold, since they are part of what is stored."""
        needs = forecast.needs(self._job.options.record_seeds or 0)
        for arm in dict.fromkeys(need.arm for need in needs):
            plan = self._arms.setdefault(arm.id, _ArmPlan(arm.label))
            plan.least.update(*(need.least for need in needs if need.arm == arm))
            most = set().union(*(need.most for need in needs if need.arm == arm))
            survey = self._job.runner.survey(arm, sorted(most))
            plan.stored = (plan.stored | set(survey.stored)) - (most - set(survey.stored))
            plan.most |= most
            plan.seconds, plan.stale = plan.seconds or survey.seconds, plan.stale or survey.stale

    def _borrow_run_times(self) -> None:
        folder = self._job.options.report
        record = record_in(folder) if folder else None
        for arm in record["arms"].values() if record else ():
            if (plan := self._arms.get(arm["id"])) and plan.seconds is None and arm["runs"]:
                plan.seconds = median(wall for _, wall in arm["runs"].values())

    def _totals(self, plans: list[_ArmPlan]) -> list[str]:
        least, most = (sum(plan.runs[end] for plan in plans) for end in (0, 1))
        stored = count(sum(len(plan.stored) for plan in plans), "run")
        lines = [f"Nothing was trained. Stored: {stored}. To train: {_span(least, most)}."]
        timed = [(plan.runs, plan.seconds) for plan in plans if plan.seconds is not None]
        if any(runs[1] for runs, _ in timed):
            workers = self._job.runner.workers or 1
            times = (sum(runs[end] * each for runs, each in timed) / workers for end in (0, 1))
            span = " to ".join(dict.fromkeys(map(format_duration, times)))
            lines.append(f"That takes about {span} on {count(workers, 'worker')}.")
        if untimed := sum(plan.seconds is None and plan.runs[1] > 0 for plan in plans):
            lines.append(
                f"No run time is known for {count(untimed, 'arm')}. Train one seed of each with "
                "--claims-max-seeds 1, or name a report that has them with --claims-report."
            )
        if self._cut_short:
            lines.append(
                f"More runs will follow from values not yet trained: {list_some(self._cut_short)}."
            )
        return lines


def _row(plan: _ArmPlan) -> tuple[str, ...]:
    seconds = "" if plan.seconds is None else format_duration(plan.seconds)
    return plan.label, str(len(plan.stored)), _span(*plan.runs), seconds, plan.stale or ""


def _span(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"
