"""Questions about what a record holds."""

from collections.abc import Iterable, Sequence
from typing import Any

from curiosity import stats
from curiosity.record.schema import (
    ArmValues,
    Check,
    Claim,
    Comparison,
    ExhibitSeries,
    FindingRecord,
    Read,
    Record,
    Series,
)
from curiosity.stats.sampling import ANY_VALUE


def values_of(record: Record, read: Read) -> list[Any]:
    """The number, curve or grid of each seed that a claim or an exhibit used."""
    return values_at(record["arms"][read["arm"]]["metrics"][read["metric"]], read["seeds"])


def values_at(series: Series, seeds: Iterable[Any]) -> list[Any]:
    by_seed = dict(zip(series["seeds"], series["values"], strict=True))
    return [by_seed[seed] for seed in seeds]


def x_of(record: Record, series: ExhibitSeries) -> list[Any] | None:
    """Each seed's x axis, if the exhibit has one."""
    if series["x"] is None:
        return None
    return values_of(record, Read(arm=series["arm"], metric=series["x"], seeds=series["seeds"]))


def samples_of(
    estimand: stats.Estimand, metric: str, arms: Sequence[ArmValues]
) -> list[stats.Sample]:
    """One sample an arm, except that the tasks of one side share a sample."""
    if not estimand.kind.across_tasks:
        estimand.check_tasks({arm["task"] for arm in arms if arm["task"]})
        return [stats.Sample(arm["values"], arm["label"], metric, arm["seeds"]) for arm in arms]
    return [
        stats.Sample(
            [value for arm in side for value in arm["values"]],
            arm=", ".join(dict.fromkeys(arm["label"] for arm in side)),
            metric=metric,
            seeds=[seed for arm in side for seed in arm["seeds"]],
            tasks=[arm["task"] for arm in side if arm["task"] is not None for _ in arm["values"]],
        )
        for sign in (1, -1)
        if (side := [arm for arm in arms if arm["weight"] == sign])
    ]


def evidence_of(finding: FindingRecord) -> stats.Evidence:
    """The finding's estimand, values, level and region, ready to be judged again."""
    weighted = stats.KINDS[finding["estimand"]].arms == "weighted"
    weights = tuple(arm["weight"] or 0 for arm in finding["arms"] if weighted)
    design = finding["design"]
    estimand = stats.Estimand(
        finding["estimand"],
        design["paired"],
        weights,
        design["sequential"],
        design["range"] or ANY_VALUE,
    )
    samples = samples_of(estimand, finding["metric"], finding["arms"])
    return stats.Evidence(estimand, samples, finding["level"], stats.Region(**finding["region"]))


def published_runs_of(finding: FindingRecord) -> list[list[float]]:
    runs = finding["published"]["runs"] if finding["published"] else None
    return [[float(value) for value in arm] for arm in runs or []]


def is_judged(claim: Claim) -> bool:
    return claim["verdict"] not in ("error", "incomplete")


def has_alarm(claim: Claim) -> bool:
    return bool(claim.get("reversals")) or any(c["alarm"] for c in claim.get("comparisons", []))


def differing(claim: Claim) -> list[Check]:
    return [check for check in claim.get("checks", []) if check["outcome"] != "same"]


def checks(record: Record) -> list[Check]:
    """Each retrained arm once. Shards may disagree, and a difference must not be lost."""
    every = [check for claim in record["claims"] for check in claim.get("checks", [])]
    every.sort(key=lambda check: check["outcome"] != "same")
    return list({check["arm"]: check for check in every}.values())


def comparisons(record: Record) -> list[tuple[Comparison, list[str]]]:
    """Each of a night's comparisons once, with the ids of the claims that rest on it."""
    found: dict[tuple[str, str], tuple[Comparison, list[str]]] = {}
    for claim in record["claims"]:
        for comparison in claim.get("comparisons", []):
            # Shards on different processors may disagree, and an alarm must not be lost.
            key = comparison.get("baseline_arm", comparison["arm"]), comparison["metric_id"]
            shown, claims = found.get(key, (comparison, []))
            found[key] = shown if shown["alarm"] else comparison, [*claims, claim["id"]]
    return list(found.values())


def advice(finding: FindingRecord) -> str:
    """What would settle an inconclusive finding."""
    needed, design = finding["seeds_needed"], finding["design"]
    if needed is None:
        words = (
            "One run cannot say how many seeds would settle it."
            if finding["seeds"] == 1
            else "No practical number of seeds would settle it, if the estimate holds."
        )
    else:
        words = f"About {needed:,} seeds an arm would settle it, if the estimate holds"
        go_on = design["sequential"] and needed > design["max_seeds"]
        words += f": go on with --claims-max-seeds {needed}." if go_on else "."
    if cheaper := stats.KINDS[finding["estimand"]].cheaper:
        words += f" A mean takes many seeds. Ask about the typical run with {cheaper}"
        stated = ", or state the values that a run can take with range=(low, high)"
        words += "." if design["range"] else f"{stated}."
    return words
