"""Gather the claims from the test reports, wherever they ran, and close the job with them."""

import json
import time

import pytest

from curiosity.errors import CuriosityError
from curiosity.plugin.inventory import Inventory
from curiosity.plugin.job import Job
from curiosity.plugin.running import RECORD_ATTRIBUTE
from curiosity.report.schema import Record


class Results:
    def __init__(self, config: pytest.Config, job: Job, inventory: Inventory) -> None:
        self._config, self._job, self._inventory = config, job, inventory
        self._parts: list[Record] = []
        self._record: Record | None = None
        self._remarks: list[str] = []
        self._problems: list[str] = []

    @pytest.hookimpl(trylast=True)  # after pytest's own dot or PASSED
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not hasattr(report, RECORD_ATTRIBUTE):
            return
        self._parts.append(json.loads(getattr(report, RECORD_ATTRIBUTE)))
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            from curiosity.plugin.terminal import print_verdict

            print_verdict(terminal, self._parts[-1]["claims"][0])

    @pytest.hookimpl(trylast=True)  # after the workers have stopped
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        shard = self._job.options.shard
        if shard and shard[0] > 1 and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK  # the first shard is never empty without cause
        if not self._parts:
            return
        from curiosity.plugin.publishing import publish

        self._record = record = self._whole_record()
        if record["baseline"] and not shard and not any(c["comparisons"] for c in record["claims"]):
            self._problems.append(
                "None of tonight's numbers is in the baseline: nothing was compared."
            )
        succeeded = session.exitstatus == pytest.ExitCode.OK
        try:
            self._remarks += publish(
                record, self._job.options, self._inventory if succeeded else None
            )
        except (CuriosityError, OSError) as error:
            self._problems.append(f"The report was not written: {error}")
        if self._problems and succeeded:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._record:
            from curiosity.plugin.terminal import print_summary

            print_summary(terminalreporter, self._record, self._remarks, self._problems)

    def _whole_record(self) -> Record:
        from curiosity.report.merge import merge

        record = merge(self._parts)
        if job := record["jobs"].get(self._job.id):
            job["wall_seconds"] = round(time.time() - self._job.started, 1)
            for part in self._parts:
                job["versions"] |= part["jobs"][self._job.id]["versions"]
        if self._job.baseline:
            record["baseline"] = baseline = self._job.baseline.describe()
            baseline["removed"] = list(filter(self._inventory.is_gone, baseline["claims"]))
        return record
