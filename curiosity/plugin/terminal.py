"""The terminal: progress, a line for each verdict as it is reached, and a closing table."""

import contextlib
import sys
import threading
from collections import Counter
from collections.abc import Iterator

import pytest

from curiosity import stats
from curiosity.record import wording
from curiosity.record.groups import group_verdicts
from curiosity.record.queries import advice, is_judged
from curiosity.record.schema import Claim, Record
from curiosity.study.finding import interval_text
from curiosity.text import aligned, format_duration, printable

_COLOURS = {"supported": "green", "inconclusive": "yellow", "incomplete": "yellow"}
_HEADINGS = ("verdict", "claim", "estimate [interval]", "region", "seeds")


def _start_line(terminal: pytest.TerminalReporter) -> None:
    """End pytest's line of dots, if one is open."""
    terminal.ensure_newline()
    if terminal.config.get_terminal_writer().width_of_current_line:  # as it is under -q
        terminal.write("\n")
    terminal.flush()


def print_verdict(terminal: pytest.TerminalReporter, claim: Claim) -> None:
    _start_line(terminal)
    for verdict, name, interval, region, seeds in _rows(claim):
        numbers = f": {interval}, claimed {region}, {seeds} seeds" if interval else ""
        _say(terminal, f"  {verdict}: {name}{numbers}", **_colour(verdict))
    for failure in wording.failures_of(claim):
        _say(terminal, f"  {failure}", red=True)
    terminal.flush()


def print_summary(terminal: pytest.TerminalReporter, record: Record, remarks: list[str]) -> None:
    terminal.section("claims")
    rows = [_HEADINGS, *(row for claim in record["claims"] for row in _rows(claim))]
    rows += [(v, f"{group['name']}, overall", "", "", "") for group, v, _ in group_verdicts(record)]
    for row, line in zip(rows, aligned(rows), strict=True):
        _say(terminal, line, **({"bold": True} if row is _HEADINGS else _colour(row[0])))
    _say(terminal, "")
    for line in (*_settling(record), _totals(record)):
        _say(terminal, line)
    if record["baseline"] or record["mode"] == "audit":
        _print_checks(terminal, record)
    for remark in remarks:
        _say(terminal, remark)


def print_problems(terminal: pytest.TerminalReporter, problems: list[str]) -> None:
    for problem in problems:
        _say(terminal, problem, red=True, bold=True)


def _say(terminal: pytest.TerminalReporter, line: str, **markup: bool) -> None:
    terminal.write_line(printable(line), **markup)


def _rows(claim: Claim) -> Iterator[tuple[str, str, str, str, str]]:
    name, findings = _name(claim), claim["findings"]
    for number, finding in enumerate(findings, start=1):
        # Beside an error, a finding's own verdict would read as the claim's.
        verdict = finding["verdict"] if is_judged(claim) else claim["verdict"]
        which = f" ({finding['label'] or number})" if len(findings) > 1 else ""
        region = str(stats.Region(**finding["region"]))
        yield verdict, name + which, interval_text(finding), region, str(finding["seeds"])
    if not findings:
        yield claim["verdict"], name, "", "", ""


def _settling(record: Record) -> Iterator[str]:
    for claim in record["claims"] if record["mode"] != "nightly" else ():
        for finding in claim["findings"]:
            if finding["verdict"] == "inconclusive":
                yield f"{_name(claim)}: {advice(finding)}"


def _totals(record: Record) -> str:
    counts = Counter(claim["verdict"] for claim in record["claims"])
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    if record["mode"] == "audit":
        return f"{verdicts}, on the values in {record['replayed_from']}."
    if record["replayed_from"]:
        return f"{verdicts}. Replayed from {record['replayed_from']}: nothing was trained."
    seconds = [cpu for arm in record["arms"].values() for cpu, _ in arm["runs"].values()]
    runs = (
        f" They rest on {len(seconds):,} runs, which took {format_duration(sum(seconds))} of CPU."
    )
    return f"{verdicts}.{runs if seconds else ''}"


def _print_checks(terminal: pytest.TerminalReporter, record: Record) -> None:
    baseline = record["baseline"]
    against = f"the baseline {baseline['file']}" if baseline else record["replayed_from"]
    terminal.section(printable(f"against {against}"), sep="-")
    for cause in wording.causes(record):
        _say(terminal, cause, red=True, bold=True)
    for line in wording.affected(record):
        _say(terminal, f"  affects {line}")
    if lead := wording.lead_of(record):
        _say(terminal, f"Repeat it: {lead['repeat']}")
        if lead["bisect"]:
            _say(terminal, f"Find the commit: {lead['bisect']}")
    for claim in record["claims"]:
        if claim.get("added"):
            _say(terminal, f"added: {claim['id']}")
        for edit in claim.get("edits", []):
            _say(terminal, f"edited: {claim['id']}: {edit}", yellow=True)
        if numbers := claim.get("not_compared"):
            _say(terminal, f"not in the baseline: {claim['id']}: {'; '.join(numbers)}")
    for claim_id in baseline["removed"] if baseline else ():
        _say(terminal, f"removed: {claim_id}", yellow=True)
    for line in wording.reach(record):
        _say(terminal, line)


def _name(claim: Claim) -> str:
    return claim["name"] + (f"[{claim['cell']}]" if claim["cell"] else "")


def _colour(verdict: str) -> dict[str, bool]:
    return {_COLOURS.get(verdict, "red"): True}


class ProgressStream:
    """Takes the runner's progress to the terminal while pytest captures a test."""

    def __init__(self, config: pytest.Config, is_xdist_worker: bool) -> None:
        self._capture = config.pluginmanager.get_plugin("capturemanager")
        # An xdist worker has no terminal of its own, but shares the controller's stderr.
        reporter = config.pluginmanager.get_plugin("terminalreporter")
        self._terminal = None if is_xdist_worker else reporter
        self._lock = threading.Lock()  # the bar redraws itself from a thread
        with self._uncaptured():
            self._is_terminal = self._terminal is not None and sys.stdout.isatty()
            self.encoding = sys.stdout.encoding

    def write(self, text: str) -> int:
        with self._uncaptured():
            if self._terminal:
                _start_line(self._terminal)
            print(text, end="", file=sys.stdout if self._terminal else sys.stderr, flush=True)
        return len(text)

    def flush(self) -> None:
        """Every write is flushed already."""

    def isatty(self) -> bool:
        return self._is_terminal

    @contextlib.contextmanager
    def _uncaptured(self) -> Iterator[None]:
        past = (
            self._capture.global_and_fixture_disabled if self._capture else contextlib.nullcontext
        )
        with self._lock, past():
            yield
