"""Is it the same agent? Where each published run falls among the seeds here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from curiosity import stats
from curiosity.record.queries import published_runs_of
from curiosity.record.schema import Record
from curiosity.report import numbers
from curiosity.report.figures.gallery import Gallery
from curiosity.report.figures.marks import strip
from curiosity.report.markup import table, text, unbroken
from curiosity.report.numbers import Scale
from curiosity.report.outline import FIDELITY, Topic, arm_label
from curiosity.report.shown import published_runs
from curiosity.text import count

_ALPHA = 0.01
_ENOUGH_RUNS = 10  # on each side, for a rank test to catch a shift of about two deviations
_RUNS_LISTED = 8
_HEADER = (
    "arm",
    "metric",
    "published runs",
    "seeds below each",
    "median here",
    "range here",
    "seeds",
    "reading",
)


@dataclass(frozen=True)
class Replication:
    """One metric of one arm, here and as published."""

    arm: str
    label: str
    metric: str
    scale: Scale
    values: list[float]
    published: list[float]


def section(record: Record, topics: list[Topic], gallery: Gallery) -> list[str]:
    distinct = {
        (found.arm, found.metric, tuple(found.published)): found
        for found in _replications(record, topics)
        if found.published and not any(map(math.isnan, found.values + found.published))
    }
    if not distinct:
        return []
    ordered = sorted(distinct.values(), key=lambda found: (found.metric, found.label))
    placings = [stats.place(found.published, found.values) for found in ordered]
    strips = [strip(f.label, f.metric, f.scale, f.values, f.published) for f in ordered]
    expected = sum(
        2 * len(found.published) / (len(found.values) + 1)
        for found in ordered
        if not _is_a_rate(found)
    )
    runs = sum(len(found.published) for found in ordered if not _is_a_rate(found))
    outside = sum(p.outside for f, p in zip(ordered, placings, strict=True) if not _is_a_rate(f))
    return [
        "## Fidelity: are these the published agents?",
        f"**Of {count(runs, 'published value')}, {outside:,} "
        f"{'lies' if outside == 1 else 'lie'} outside the range of the seeds here.** Identical "
        f"programs would give about {expected:.1f}." * bool(runs),
        "A verdict bears on a published claim only if the agent behaves like the published one. "
        f"An arm **differs** if a rank test says so at {_ALPHA:.0%}, or Fisher's test for outcomes "
        "of 0 and 1. Failing to tell two programs apart is not agreement, and a few runs can show "
        "only a gross mismatch. Every recorded seed of an arm counts, whether or not a claim "
        "needed it.",
        table(_HEADER, map(_row, ordered, placings, strict=True)),
        gallery.add(FIDELITY, "seeds", strips, "Each arm's seeds beside the published runs"),
    ]


def _replications(record: Record, topics: list[Topic]) -> Iterator[Replication]:
    for claim in (claim for topic in topics for claim in topic.claims):
        for finding in claim["findings"]:
            scale = numbers.seed_scale_of(finding)
            for arm, runs in zip(finding["arms"], published_runs_of(finding), strict=False):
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


def _is_a_rate(found: Replication) -> bool:
    return set(found.values + found.published) <= {0, 1}


def _row(found: Replication, placing: stats.Placing) -> list[str]:
    write, values, published = found.scale.write, found.values, found.published
    if _is_a_rate(found):
        theirs, ours = (f"{sum(runs):.0f} of {len(runs)}" for runs in (published, values))
        cells = [theirs, "", "", ours]
    else:
        cells = [
            _listed([*map(write, published)]),
            _listed([*map(str, placing.beaten)]),
            write(median(values)),
            f"{write(min(values))} to {write(max(values))}",
        ]
    names = text(found.label), text(found.metric.replace("_", " "))
    return [*names, *map(unbroken, cells), str(len(values)), _reading(found, placing)]


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_RUNS_LISTED]) + ", …" * (len(items) > _RUNS_LISTED)


def _reading(found: Replication, placing: stats.Placing) -> str:
    if placing.p_value < _ALPHA:
        return "**differs**"
    if placing.outside and not _is_a_rate(found):
        chance = numbers.chance(placing.chance_outside)
        return f"**{placing.outside} outside**, as luck gives {text(chance)} of the time"
    if min(len(found.values), len(found.published)) < _ENOUGH_RUNS:
        return "too few runs to tell"
    return "not told apart"
