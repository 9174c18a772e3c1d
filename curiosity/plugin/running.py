"""The hooks around each test, in the process that runs it."""

import functools
import json
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from curiosity.plugin import markers
from curiosity.plugin.job import Job

if TYPE_CHECKING:
    from curiosity.plugin.bench import Bench
    from curiosity.plugin.outcome import Outcome
    from curiosity.study.inquiry import Inquiry
    from curiosity.study.study import Study

RECORD_ATTRIBUTE = "curiosity_record"
"""On a test report: a one-claim record as JSON, which xdist carries to the controller."""

_INQUIRY: pytest.StashKey[Inquiry] = pytest.StashKey()
_OUTCOME: pytest.StashKey[Outcome] = pytest.StashKey()


class Running:
    def __init__(self, config: pytest.Config, job: Job) -> None:
        self._config, self._job = config, job

    @functools.cached_property
    def _bench(self) -> Bench:
        from curiosity.plugin.bench import Bench

        return Bench(self._config, self._job)

    def study_for(self, item: pytest.Item) -> Study:
        from curiosity.study.study import Study

        # Read here only so that a malformed marker is refused before any training.
        markers.expected_of(item)
        markers.group_of(item)
        item.stash[_INQUIRY] = self._bench.inquiry_for(item)
        return Study(inquiry=item.stash[_INQUIRY])

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        raised: BaseException | None = None
        try:
            yield
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            if isinstance(error, pytest.exit.Exception) or not self._is_claim(item):
                raise
            raised = error
        if self._is_claim(item):
            raised = self._conclude(item, raised)
        if raised:
            raise raised

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # outermost, so it overrules an xfail marker
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.when == "setup" and call.excinfo and self._is_claim(item):
            self._conclude(item, call.excinfo.value)
        if call.when == "teardown" or _OUTCOME not in item.stash:
            return report
        outcome = item.stash[_OUTCOME]
        del item.stash[_OUTCOME]
        if outcome.cannot_be_excused:
            report.outcome = "failed"
            vars(report).pop("wasxfail", None)
        elif outcome.excuse and not self._config.getoption("runxfail", False):
            report.outcome, report.wasxfail = "skipped", outcome.excuse
        item.user_properties += outcome.properties
        report.user_properties += outcome.properties
        setattr(report, RECORD_ATTRIBUTE, json.dumps(outcome.record))
        return report

    def pytest_sessionfinish(self) -> None:
        if "_bench" in vars(self):
            self._bench.close()

    def _is_claim(self, item: pytest.Item) -> bool:
        return _INQUIRY in item.stash or markers.is_marked(item)

    def _conclude(self, item: pytest.Item, raised: BaseException | None) -> BaseException | None:
        """Keep the test's outcome, and return what the test should now raise."""
        from curiosity.plugin.outcome import conclude

        inquiry = item.stash.get(_INQUIRY, None) or self._bench.inquiry_for(item)
        outcome = conclude(item, inquiry, raised, self._bench)
        if outcome is None:
            return raised
        item.stash[_OUTCOME] = outcome
        return outcome.failure
