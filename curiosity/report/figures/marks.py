"""Findings as the plain data that the figures draw, in the units that the reader sees."""

from dataclasses import dataclass

from curiosity.record.schema import FindingRecord
from curiosity.report import numbers
from curiosity.report.numbers import Scale
from curiosity.report.outline import arm_label


@dataclass(frozen=True)
class IntervalRow:
    label: str
    quantity: str
    scale: Scale
    estimate: float
    ends: tuple[float, float]
    region: tuple[float, float]
    published: float | None
    numbers: str
    verdict: str


@dataclass(frozen=True)
class Strip:
    """One arm's seeds along a line."""

    label: str
    quantity: str
    scale: Scale
    values: list[float]
    published: list[float]


def interval_row(label: str, finding: FindingRecord) -> IntervalRow:
    scale, region = numbers.scale_of(finding), finding["region"]
    published = finding["published"]["value"] if finding["published"] else None
    return IntervalRow(
        label=label,
        quantity=numbers.quantity(finding),
        scale=scale,
        estimate=scale.shown(finding["estimate"]),
        ends=(scale.shown(finding["low"]), scale.shown(finding["high"])),
        region=(scale.shown(region["low"]), scale.shown(region["high"])),
        published=None if published is None else scale.shown(float(published)),
        numbers=f"{numbers.estimate(finding)}  ({numbers.interval(finding)})",
        verdict=finding["verdict"],
    )


def seed_strips(prefix: str, finding: FindingRecord) -> list[Strip]:
    arms, scale = finding["arms"], numbers.seed_scale_of(finding)
    runs = (finding["published"] and finding["published"]["runs"]) or [[]] * len(arms)
    return [
        strip(prefix + arm_label(arm), finding["metric"], scale, arm["values"], published)
        for arm, published in zip(arms, runs, strict=True)
    ]


def strip(
    label: str, metric: str, scale: Scale, values: list[float], published: list[float]
) -> Strip:
    ours, theirs = ([scale.shown(float(value)) for value in runs] for runs in (values, published))
    return Strip(label, metric.replace("_", " "), scale, ours, theirs)
