"""The published runs against these: is it the same agent, and what could they have shown alone?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from curiosity import stats
from curiosity.errors import DataError
from curiosity.record.queries import evidence_of
from curiosity.record.schema import FindingRecord, Record
from curiosity.report import numbers
from curiosity.report.figures.gallery import Gallery
from curiosity.report.figures.marks import strip
from curiosity.report.markup import span, table, text, unbroken
from curiosity.report.numbers import Scale
from curiosity.report.outline import FIDELITY, Topic, arm_label
from curiosity.report.shown import published_runs
from curiosity.report.summary import badge, tally
from curiosity.text import count, format_level

FIDELITY_LEVEL = 0.99


@dataclass(frozen=True)
class Replication:
    """One metric of one arm, here and as published."""

    arm: str
    label: str
    metric: str
    scale: Scale
    values: list[float]
    published: list[float]

    def check(self) -> tuple[stats.Interval, bool | None]:
        """The interval that tests agreement, and whether they agree; None if it cannot tell."""
        if len(self.published) == 1:
            interval = stats.prediction_interval(self.values, FIDELITY_LEVEL)
            agrees = interval.contains(self.published[0])
        else:
            # Welch's and not a claim's, since here the wider interval would be the flattering one.
            interval = stats.welch_interval(self.values, self.published, FIDELITY_LEVEL)
            agrees = interval.contains(0)
        return interval, agrees if math.isfinite(interval.high - interval.low) else None


def fidelity(record: Record, topics: list[Topic], gallery: Gallery) -> list[str]:
    distinct = {
        (found.arm, found.metric, tuple(found.published)): found
        for found in _replications(record, topics)
        if all(map(math.isfinite, found.values + found.published))
    }
    if not distinct:
        return []
    ordered = sorted(distinct.values(), key=lambda found: (found.metric, found.label))
    checks = [found.check() for found in ordered]
    rows = [_fidelity_row(found, *check) for found, check in zip(ordered, checks, strict=True)]
    strips = [strip(f.label, f.metric, f.scale, f.values, f.published) for f in ordered]
    header = ("arm", "metric", "published", "mean here", "seeds", "difference", "one run", "agrees")
    level = format_level(FIDELITY_LEVEL)
    return [
        "## Fidelity: are these the published agents?",
        f"**{sum(agrees is True for _, agrees in checks)} of {count(len(rows), 'comparison')} "
        "with the published runs agree.** A verdict bears on a published claim only if the agent "
        f"behaves like the published one. Agreement means that the {level} interval for the "
        "difference in means, here less published, holds 0; or, where only one run was published, "
        f"that it lies in the {level} prediction interval for one run. The fewer the "
        "published runs, the larger a mismatch must be to show. Every recorded seed of an arm "
        "counts, whether or not a claim needed it.",
        table(header, rows),
        gallery.add(FIDELITY, "seeds", strips, "Each arm's seeds beside the published runs"),
    ]


def published_seeds_alone(topics: list[Topic]) -> list[str]:
    rejudged = [
        (topic, row, theirs)
        for topic in topics
        for row in topic.rows
        if row.finding and (theirs := _on_published_runs(row.finding))
    ]
    if not rejudged:
        return []
    rows = [
        [
            f"[{text(row.claim['name'])}](#{topic.slug}) {text(row.label)}".rstrip(),
            str(theirs["seeds"]),
            unbroken(numbers.estimate(theirs)),
            unbroken(numbers.interval(theirs)),
            badge(theirs["verdict"]),
            badge(row.verdict),
        ]
        for topic, row, theirs in rejudged
    ]
    header = ("claim", "seeds", "estimate", "interval", "on the published seeds", "here")
    return [
        "## What the published seeds could have shown",
        f"The same estimands and regions, applied to the published runs "
        f"({span(theirs['seeds'] for _, _, theirs in rejudged)} an arm) as independent samples, in "
        f"one look at the full level. **On those runs: "
        f"{tally(theirs['verdict'] for _, _, theirs in rejudged)}. On the runs here: "
        f"{tally(row.verdict for _, row, _ in rejudged)}.**",
        table(header, rows),
    ]


def _replications(record: Record, topics: list[Topic]) -> Iterator[Replication]:
    for claim in (claim for topic in topics for claim in topic.claims):
        for finding in claim["findings"]:
            scale = numbers.seed_scale_of(finding)
            for arm, runs in zip(finding["arms"], _runs_of(finding), strict=False):
                whole = _every_seed(record, arm["arm"], finding["metric_id"])
                values = arm["values"] if arm["task"] else whole
                yield Replication(
                    arm["arm"], arm_label(arm), finding["metric"], scale, values, runs
                )
        for exhibit in claim["exhibits"]:
            for series in exhibit["series"]:
                if exhibit["kind"] == "numbers" and (runs := published_runs(exhibit, series)):
                    scale = Scale.of(exhibit["hints"].get("unit"))
                    values = _every_seed(record, series["arm"], series["metric"])
                    label = record["arms"][series["arm"]]["label"]
                    yield Replication(series["arm"], label, exhibit["metric"], scale, values, runs)


def _every_seed(record: Record, arm: str, metric: str) -> list[float]:
    """A claim may have stopped at 6 seeds, but a check of the agent should use all there are."""
    return list(record["arms"][arm]["metrics"][metric]["values"])


def _runs_of(finding: FindingRecord) -> list[list[float]]:
    runs = finding["published"]["runs"] if finding["published"] else None
    return [[float(value) for value in arm] for arm in runs or []]


def _fidelity_row(found: Replication, interval: stats.Interval, agrees: bool | None) -> list[str]:
    single = len(found.published) == 1
    scale = found.scale if single else replace(found.scale, signed=True)
    decimals = numbers.decimals_for(scale.factor * (interval.high - interval.low))
    ends = f"{scale.write(interval.low, decimals)} to {scale.write(interval.high, decimals)}"
    return [
        text(found.label),
        text(found.metric.replace("_", " ")),
        text(_list_runs(found)),
        text(found.scale.write(fmean(found.values), decimals)),
        str(len(found.values)),
        "" if single else unbroken(ends),
        unbroken(ends) if single else "",
        {True: "yes", False: "**no**", None: "too few seeds"}[agrees],
    ]


def _list_runs(found: Replication) -> str:
    if set(found.values + found.published) <= {0, 1}:
        return f"{sum(found.published):.0f} of {len(found.published)}"
    return ", ".join(map(found.scale.write, found.published))


def _on_published_runs(finding: FindingRecord) -> FindingRecord | None:
    runs = _runs_of(finding)
    if not runs:
        return None
    theirs = finding.copy()
    theirs["design"] = {**finding["design"], "paired": False, "sequential": False}
    theirs["arms"] = [
        {**arm, "seeds": list(range(len(values))), "values": values}
        for arm, values in zip(finding["arms"], runs, strict=True)
    ]
    cell = evidence_of(theirs)
    try:
        interval = stats.estimate(cell.estimand, cell.samples, finding["design"]["confidence"])
    except DataError:
        # Runs that the estimand cannot take, such as a 0 under a geometric mean, show nothing.
        return None
    theirs["estimate"], theirs["seeds"] = interval.estimate, interval.seeds
    theirs["low"], theirs["high"] = interval.low, interval.high
    theirs["verdict"] = cell.region.judge(interval).value
    return theirs
