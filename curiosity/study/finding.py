"""A finding: an interval, the region that it was held against, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from curiosity import stats
from curiosity.record.queries import advice
from curiosity.record.schema import ClaimVerdict, FindingRecord, PublishedRecord
from curiosity.record.storage import encode_finding
from curiosity.text import count, format_level, printable

_MEANINGS = {
    "supported": "the whole interval is {region}",
    "refuted": "no part of the interval is {region}",
    "inconclusive": "only part of the interval is {region}",
    "incomplete": "the time budget ended before it was known whether this is {region}",
}


@dataclass(frozen=True)
class Published:
    """What the claim's source reported.

    Give `value` only if it estimates the same thing as the finding. `runs` holds the source's own
    per-seed values, one list for each of the finding's arms.
    """

    text: str
    value: float | None = None
    runs: Sequence[Sequence[float]] | None = None

    def beside(self, interval: stats.Interval) -> PublishedRecord:
        value = None if self.value is None else float(self.value)
        return PublishedRecord(
            text=str(self.text),
            value=value,
            runs=None if self.runs is None else [[float(v) for v in arm] for arm in self.runs],
            contained=None if value is None else interval.contains(value),
        )


class Finding:
    """True only when supported, so that it can be asserted."""

    def __init__(self, record: FindingRecord) -> None:
        self.record = record
        self.estimate, self.low, self.high = record["estimate"], record["low"], record["high"]
        self.seeds, self.seeds_needed = record["seeds"], record["seeds_needed"]
        self.verdict: ClaimVerdict = record["verdict"]
        self.asserted = False
        self.excused = False
        """Set in a nightly job, where only a shift from the baseline may stop a test."""

    def __bool__(self) -> bool:
        self.asserted = True
        return self.verdict == "supported" or self.excused

    def to_json(self) -> dict[str, Any]:
        """The finding as it stands in `claims.json`."""
        return encode_finding(self.record)

    def __repr__(self) -> str:
        return describe_finding(self.record)


def interval_text(finding: FindingRecord) -> str:
    ends = (finding["estimate"], finding["low"], finding["high"])
    interval = stats.Interval(*ends, finding["level"], finding["method"], finding["seeds"])
    return interval.beside(stats.Region(**finding["region"]).edges)


def describe_finding(finding: FindingRecord) -> str:
    """The verdict and its numbers on one line, then what they mean, then any notes."""
    label = f"{finding['label']}: " if finding["label"] else ""
    meaning = _MEANINGS[finding["verdict"]].format(region=stats.Region(**finding["region"]))
    lines = [
        f"{finding['verdict']}: {label}{finding['description']} = {interval_text(finding)}, "
        f"{count(finding['seeds'], 'seed')}",
        f"{meaning.capitalize()} ({format_level(finding['level'])}, {finding['method']}).",
        *finding["notes"],
    ]
    if finding["verdict"] == "inconclusive":
        lines.append(advice(finding))
    return printable("\n  ".join(lines))
