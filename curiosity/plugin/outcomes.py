"""From what a test did to its claim's verdict, and from that to pass, fail or xfail."""

import contextlib
import json
from collections.abc import Generator
from dataclasses import dataclass

import pytest

from curiosity.errors import BudgetExhausted, ClaimError, CuriosityError, DataError
from curiosity.plugin import junit, markers
from curiosity.plugin.session import Job
from curiosity.record.schema import Claim, ClaimVerdict, Record
from curiosity.text import printable
lazy from curiosity.record.wording import failures_of
lazy from curiosity.study.finding import Finding
lazy from curiosity.study.inquiry import Inquiry
lazy from curiosity.study.study import Study

RECORD_ATTRIBUTE = "curiosity_record"
"""On a test report: a one-claim record and the run counts as JSON, which xdist carries home."""

_INQUIRY: pytest.StashKey[Inquiry] = pytest.StashKey()
_IN_SUBTESTS = pytest.StashKey[list[BaseException]]()
_OUTCOME: pytest.StashKey[Outcome] = pytest.StashKey()
_SKIPS = (pytest.skip.Exception, pytest.xfail.Exception)


@dataclass
class Outcome:
    record: Record  # holds this one claim
    failure: BaseException | None = None  # what the test raises
    excuse: str | None = None  # the reason that makes the failure an xfail
    cannot_be_excused: bool = False  # not even by pytest's own xfail marker


class ClaimHooks:
    """The hooks around each test, in the process that runs it."""

    def __init__(self, config: pytest.Config, job: Job) -> None:
        self._config, self._job = config, job

    def study_for(self, item: pytest.Item) -> Study:
        # Read here only so that a malformed marker is refused before any training.
        markers.expected_of(item)
        markers.group_of(item)
        item.stash[_INQUIRY] = self._job.inquiry_for(item)
        return Study(inquiry=item.stash[_INQUIRY])

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        raised: BaseException | None = None
        in_subtests: list[BaseException] = []
        item.stash[_IN_SUBTESTS] = in_subtests
        try:
            yield
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            if isinstance(error, pytest.exit.Exception) or not self._is_claim(item):
                raise
            raised = error
        finally:
            del item.stash[_IN_SUBTESTS]
        if self._is_claim(item):
            # pytest keeps a TestCase's failures aside, and has no public way to ask for them.
            by_unittest = [info.value for info in vars(item).pop("_excinfo", None) or ()]
            failures = [*filter(None, [raised]), *by_unittest, *in_subtests]
            worst = min(failures, key=_mildness, default=None)
            raised = self._conclude(item, worst)
        if raised:
            raise raised

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # outermost, so it overrules an xfail marker
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if _IN_SUBTESTS in item.stash:  # the test is still running, so this is one of its subtests
            if report.failed and call.excinfo and self._is_claim(item):
                item.stash[_IN_SUBTESTS].append(call.excinfo.value)
                if item.get_closest_marker("finding"):  # the test as a whole decides
                    report.outcome, report.wasxfail = "skipped", "see the claim's verdict"
            return report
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
        if junit.allows_test_properties(self._config):
            properties = junit.properties_of(outcome.record["claims"][0])
            item.user_properties += properties
            report.user_properties += properties
        setattr(report, RECORD_ATTRIBUTE, json.dumps([outcome.record, self._job.runs_so_far()]))
        return report

    def _is_claim(self, item: pytest.Item) -> bool:
        return _INQUIRY in item.stash or markers.is_marked(item)

    def _conclude(self, item: pytest.Item, raised: BaseException | None) -> BaseException | None:
        """Keep the test's outcome, and return what the test should now raise."""
        inquiry = item.stash.get(_INQUIRY, None) or self._job.inquiry_for(item)
        outcome = _outcome(item, inquiry, raised, self._job)
        if outcome is None:
            return raised
        item.stash[_OUTCOME] = outcome
        return outcome.failure


def _outcome(
    item: pytest.Item, inquiry: Inquiry, raised: BaseException | None, job: Job
) -> Outcome | None:
    """None for a test that made no claim: it was skipped, or used the study only for values."""
    if not _made_a_claim(item, inquiry, raised):
        return None
    record = job.record_for(item)
    claim = markers.blank_claim(item, job=next(iter(record["jobs"])))
    error = _error_in(inquiry, raised)
    try:
        claim["expected"], claim["group"] = markers.expected_of(item), markers.group_of(item)
        if error is None:
            if claim["group"]:
                with contextlib.suppress(BudgetExhausted):  # the claim itself has its verdict
                    claim["refutes_group"] = inquiry.refutes_group(claim["group"]["cells"])
            inquiry.finish(job.options.record_seeds or 0)
    except Exception as late_error:
        error = error or late_error
    if job.baseline and isinstance(error, ClaimError | DataError):
        with contextlib.suppress(CuriosityError):  # the tracked numbers may show what broke
            inquiry.finish()
    _fill(claim, inquiry, error)
    record["claims"], record["arms"] = [claim], inquiry.readings.arms
    job.annotate(claim, inquiry.readings)
    shifts = failures_of(claim)
    if error and not shifts and _needs_traceback(error):
        return Outcome(record, error, cannot_be_excused=True)
    if error or shifts:
        problems = [f"{claim['verdict']}: {claim['message']}"] if error else []
        return Outcome(record, _failure(*shifts, *problems), cannot_be_excused=True)
    if job.baseline or isinstance(raised, _SKIPS):
        return Outcome(record, raised)
    return _by_verdict(record, claim, inquiry.findings)


def _mildness(raised: BaseException) -> int:
    """An error outranks a failed assertion, which outranks a skip."""
    return 2 if isinstance(raised, _SKIPS) else isinstance(raised, AssertionError)


def _made_a_claim(item: pytest.Item, inquiry: Inquiry, raised: BaseException | None) -> bool:
    if inquiry.findings or (inquiry.error and raised):
        return True
    if isinstance(raised, _SKIPS):
        return False
    return markers.is_marked(item) or (inquiry.asked and not inquiry.error)


def _error_in(inquiry: Inquiry, raised: BaseException | None) -> BaseException | None:
    """Whatever went wrong, other than that a finding was asserted and is not supported."""
    findings = inquiry.findings
    if inquiry.error or isinstance(raised, _SKIPS):
        return inquiry.error
    false = [f for f in findings if f.asserted and f.verdict != "supported" and not f.excused]
    if raised:
        return None if false and isinstance(raised, AssertionError) else raised
    if not findings:
        return ClaimError(
            "This claim checks nothing. Assert a finding of the `study` fixture, as in "
            "`assert study.mean(...).above(x)`."
        )
    if forgotten := [finding for finding in findings if not finding.asserted]:
        return ClaimError(f"A finding was never asserted. Put `assert` before it.\n{forgotten[0]}")
    if false:
        return ClaimError(
            "The test would pass although a finding is not supported, as with `assert not`. That "
            "shows nothing: assert the opposite region, or use .within(low, high) for no effect, "
            f"or mark the test with @pytest.mark.finding.\n{false[0]}"
        )
    return None


def _fill(claim: Claim, inquiry: Inquiry, error: BaseException | None) -> None:
    claim["findings"] = [finding.record for finding in inquiry.findings]
    claim["exhibits"] = inquiry.exhibits
    claim["preconditions"] = list(dict.fromkeys(p.statement for p in inquiry.preconditions))
    claim["reads"], claim["arms"] = inquiry.readings.reads, list(inquiry.readings.arms)
    if error is None:
        verdicts = {finding.verdict for finding in inquiry.findings}
        worst_first: tuple[ClaimVerdict, ...] = ("refuted", "inconclusive", "supported")
        claim["verdict"] = next(verdict for verdict in worst_first if verdict in verdicts)
    else:
        claim["verdict"] = "incomplete" if isinstance(error, BudgetExhausted) else "error"
        is_ours = isinstance(error, CuriosityError)
        claim["message"] = str(error) if is_ours else f"{type(error).__name__}: {error}"


def _needs_traceback(error: BaseException) -> bool:
    """Our own messages name their cause, unless that is an exception in the user's metric."""
    if isinstance(error, ClaimError):
        return error.__cause__ is not None
    return not isinstance(error, CuriosityError)


def _by_verdict(record: Record, claim: Claim, findings: list[Finding]) -> Outcome:
    expected, text = claim["expected"], "\n".join(map(str, findings))
    if claim["verdict"] != "supported":
        excuse = expected and printable(f"{claim['verdict']}: {expected['reason']}")
        unsupported = [str(finding) for finding in findings if finding.verdict != "supported"]
        return Outcome(record, _failure(*unsupported), excuse)
    if expected and expected["verdict"] == "refuted":
        marked = f"marked as refuted ({expected['reason']}), but it came out supported"
        return Outcome(record, _failure(marked, text), cannot_be_excused=True)
    return Outcome(record)


def _failure(*lines: str) -> BaseException:
    return pytest.fail.Exception(printable("\n".join(lines)), pytrace=False)
