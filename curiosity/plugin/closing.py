"""Gather the claims from the test reports, wherever they ran, and close the job with them."""

import json
import os
import time
from pathlib import Path

import pytest

from curiosity.errors import CuriosityError
from curiosity.plugin import junit
from curiosity.plugin.collection import Collected
from curiosity.plugin.outcomes import RECORD_ATTRIBUTE
from curiosity.plugin.session import Job
from curiosity.text import count
lazy from curiosity.plugin.coverage import lost_claims
lazy from curiosity.plugin.terminal import print_problems, print_summary, print_verdict
lazy from curiosity.record.merge import merge
lazy from curiosity.record.queries import checks
lazy from curiosity.record.schema import Record
lazy from curiosity.report.record import RECORD_FILE, can_add, publish, record_in
lazy from curiosity.report.summary import step_summary


class Closing:
    def __init__(self, config: pytest.Config, job: Job, collected: Collected) -> None:
        self._config, self._job, self._collected = config, job, collected
        self._parts: list[Record] = []
        self._runs: dict[int, tuple[int, int, dict[str, str]]] = {}
        self._record: Record | None = None
        self._ran: set[str] = set()
        self._remarks: list[str] = []
        self._problems: list[str] = []

    @pytest.hookimpl(trylast=True)  # after pytest's own dot or PASSED
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._ran.add(report.nodeid)
        if not hasattr(report, RECORD_ATTRIBUTE):
            return
        part, runs = json.loads(getattr(report, RECORD_ATTRIBUTE))
        self._parts.append(part)
        junit.add_to_suite(self._config, part["claims"][0])
        if runs:
            self._runs[runs[0]] = runs[1:]
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            print_verdict(terminal, self._parts[-1]["claims"][0])

    @pytest.hookimpl(trylast=True)  # after the workers have stopped
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        shard = self._job.options.shard
        if shard and shard[0] > 1 and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK  # the first shard is never empty without cause
        self._record = record = self._whole_record() if self._parts else None
        if not self._config.option.collectonly:
            self._problems += self._what_was_missed(record)
        succeeded = session.exitstatus == pytest.ExitCode.OK
        if record:
            self._remarks += self._what_was_trained()
            self._write(record, succeeded)
        if self._problems and succeeded:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _what_was_missed(self, record: Record | None) -> list[str]:
        options, reference = self._job.options, self._job.reference
        if not reference:
            return []
        claims = record["claims"] if record else []
        if options.retrain:
            is_met = record and checks(record)
            return [] if is_met else [f"No selected claim uses the arm {options.retrain[0]}."]
        lost = lost_claims(self._config, self._collected, self._ran, reference, claims)
        problems = [f"lost: {words}." for words in lost]
        found = any(c.get("comparisons") or c.get("confirmed") for c in claims)
        if options.baseline and not options.shard and not found:
            problems.append("None of tonight's numbers is in the baseline: nothing was compared.")
        if record and record["baseline"] and problems:
            record["baseline"]["problems"] = problems
        return problems

    def _write(self, record: Record, succeeded: bool) -> None:
        try:
            if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
                with open(summary, "a", encoding="utf-8") as file:
                    file.write(step_summary(record) + "\n")
            if self._job.options.report:
                self._publish(record, self._job.options.report, succeeded)
        except (CuriosityError, OSError) as error:
            self._problems.append(f"The report was not written: {error}")

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._record:
            print_summary(terminalreporter, self._record, self._remarks)
        if self._problems:
            print_problems(terminalreporter, self._problems)

    def _what_was_trained(self) -> list[str]:
        if not any(trained or reused for trained, reused, _ in self._runs.values()):
            return []
        trained, reused, stale = zip(*self._runs.values(), strict=True)
        causes = {arm: cause for found in stale for arm, cause in found.items()}
        return [
            f"Trained {count(sum(trained), 'run')} and reused {sum(reused):,}.",
            *(f"  stale: {arm}: {cause}" for arm, cause in causes.items()),
        ]

    def _publish(self, record: Record, folder: Path, succeeded: bool) -> None:
        options = self._job.options
        inputs = {path.resolve() for path in (self._job.replayed_file, options.baseline) if path}
        while (earlier := record_in(folder)) and (
            not can_add(record, earlier) or (folder / RECORD_FILE).resolve() in inputs
        ):
            self._remarks.append(f"{folder} holds another kind of report, which is left as it is.")
            folder /= record["mode"]
        self._remarks += publish(
            record, folder, lambda claim: succeeded and self._collected.is_gone(claim)
        )

    def _whole_record(self) -> Record:
        record = merge(self._parts)
        if job := record["jobs"].get(self._job.id):
            job["wall_seconds"] = round(time.time() - self._job.started, 1)
            for part in self._parts:
                job["versions"] |= part["jobs"][self._job.id]["versions"]
        if self._job.baseline:
            record["baseline"] = baseline = self._job.baseline.describe()
            baseline["removed"] = [
                claim["id"]
                for claim in self._job.baseline.record["claims"]
                if self._collected.is_gone(claim)
            ]
        return record
