"""What a study with as few seeds as the published one could have shown, or got by luck."""

import math

import numpy as np

from curiosity import stats
from curiosity.errors import DataError
from curiosity.record.queries import evidence_of, published_runs_of
from curiosity.record.schema import FindingRecord
from curiosity.report import numbers
from curiosity.report.answers import badge, published_side, tally
from curiosity.report.markup import span, table, text, unbroken
from curiosity.report.outline import Topic
from curiosity.text import count

_FEWEST_TO_DRAW_FROM = 20  # fewer seeds show too little of their tails
_MOST_PUBLISHED_RUNS = 100
_STUDIES = 20_000


def luck_of_the_size(finding: FindingRecord) -> str | None:
    """For a published size outside the interval: how often so few of these seeds would give it."""
    runs, side = published_runs_of(finding), published_side(finding)
    if side not in ("above", "below") or finding["seeds"] < _FEWEST_TO_DRAW_FROM:
        return None
    if not runs or not all(0 < len(arm) <= _MOST_PUBLISHED_RUNS for arm in runs):
        return None
    estimand, draw = evidence_of(finding).estimand, np.random.default_rng(0).choice
    theirs = estimand.of_means([np.array(arm) for arm in runs])
    studies = estimand.of_means(
        [
            draw(arm["values"], (_STUDIES, len(published)))
            for arm, published in zip(finding["arms"], runs, strict=True)
        ]
    )
    if np.isnan(theirs) or np.isnan(studies).any():
        return None
    share = np.mean(studies >= theirs if side == "above" else studies <= theirs)
    return (
        f"Studies of as few runs as were published ({span(map(len, runs))} an arm), drawn from "
        f"these seeds, come out at least as {'high' if side == 'above' else 'low'} "
        f"{numbers.chance(share)} of the time, by their means."
    )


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
        if math.isfinite(theirs["low"]) or math.isfinite(theirs["high"])
    ]
    header = ("claim", "seeds", "estimate", "interval", "on the published seeds", "here")
    unbounded = count(len(rejudged) - len(rows), "cell")
    return [
        "## What the published seeds could have shown",
        f"These are the same estimands and regions, applied to the published runs "
        f"({span(theirs['seeds'] for _, _, theirs in rejudged)} an arm) as independent samples, in "
        f"one look at the full level. **Cells on those runs: "
        f"{tally(theirs['verdict'] for _, _, theirs in rejudged)}. On the runs here: "
        f"{tally(row.verdict for _, row, _ in rejudged)}.**"
        + f" For {unbounded}, the runs are too few for any interval."
        * (len(rows) < len(rejudged)),
        table(header, rows) if rows else "",
    ]


def _on_published_runs(finding: FindingRecord) -> FindingRecord | None:
    runs = published_runs_of(finding)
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
