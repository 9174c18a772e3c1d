"""Hold one of tonight's claims against the baseline."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from curiosity import stats
from curiosity.nightly.baseline import Baseline
from curiosity.nightly.causes import changes_since
from curiosity.nightly.edits import asks_the_same, edits_since
from curiosity.nightly.tonight import NightValues
from curiosity.record.counterparts import series_in
from curiosity.record.queries import is_judged, values_at
from curiosity.record.schema import ArmRecord, Claim, Comparison, FindingRecord, Read
from curiosity.stats import alarms
from curiosity.stats.sample import Values, median
from curiosity.study.finding import interval_text


def annotate(
    claim: Claim, arms: Mapping[str, ArmRecord], night: NightValues, baseline: Baseline, root: Path
) -> None:
    """Add to the claim what was confirmed, compared and lost, and how it was edited."""
    before, old_arms = baseline.claims.get(claim["id"]), baseline.record["arms"]
    claim["added"], claim["checks"] = before is None, list(night.checks.values())
    claim["comparisons"], claim["confirmed"], claim["not_compared"] = [], [], []
    claim["edits"], claim["changes"] = [], []
    unchanged = {key for key, check in night.checks.items() if check["outcome"] == "same"}
    covered = set()
    for read in claim["reads"]:
        arm, key = arms[read["arm"]], night.formerly.get(read["arm"], "")
        found = series_in(old_arms[key], read["metric"]) if key else None
        if found is None or (number := (key, found[0])) not in baseline.series:
            name = arm["metrics"][read["metric"]]["name"]
            claim["not_compared"].append(f"{name} of {arm['label']}")
            continue
        covered.add(number)
        if read["arm"] in unchanged:
            claim["confirmed"].append(number)
        else:
            claim["comparisons"].append(_compare(read, arm, number, baseline))
            changes = changes_since(baseline.record, key, arm, root)
            claim["changes"] += [change for change in changes if change not in claim["changes"]]
    if before is None:
        return
    claim["baseline_verdict"] = before["verdict"]
    pairs = [(old_arms[was], arms[now]) for now, was in night.formerly.items() if now in arms]
    claim["edits"] = edits_since(before, claim, night.formerly, pairs)
    if is_judged(before) and is_judged(claim):  # an error fails the night in any case
        claim["lost"] = [
            f"{baseline.series[number]['name']} of {old_arms[number[0]]['label']}"
            for read in before["reads"]
            if (number := (read["arm"], read["metric"])) not in covered
        ]
        _find_reversals(before, claim, night.formerly, unchanged, baseline)


def _find_reversals(
    before: Claim,
    claim: Claim,
    formerly: Mapping[str, str],
    unchanged: set[str],
    baseline: Baseline,
) -> None:
    claim["reversals"], claim["irrefutable"] = [], 0
    supported = [was for was in before["findings"] if was["verdict"] == "supported"]
    for now in claim["findings"]:
        is_fresh = any(arm["arm"] in formerly.keys() - unchanged for arm in now["arms"])
        if is_fresh and any(asks_the_same(was, now, formerly) for was in supported):
            has_turned = alarms.has_turned(*_by_seed(now, formerly, baseline), baseline.supported)
            claim["irrefutable"] += has_turned is None
            if has_turned and now["verdict"] == "refuted":
                claim["reversals"].append(
                    f"the {now['description']} was {stats.Region(**now['region'])}, and is now "
                    f"refuted at {interval_text(now)}"
                )


def _by_seed(
    finding: FindingRecord, formerly: Mapping[str, str], baseline: Baseline
) -> tuple[Values, Values]:
    """The finding's trained arms combined seed by seed, in the baseline and tonight."""
    tonight, recorded, weights = [], [], []
    for place, arm in enumerate(finding["arms"]):
        was = baseline.record["arms"].get(formerly.get(arm["arm"], ""))
        if was and (found := series_in(was, finding["metric_id"])):
            tonight.append(arm["values"])
            recorded.append(found[1])
            weights.append(arm["weight"] or (-1 if place else 1))
    seeds = list(set.intersection(*(set(series["seeds"]) for series in recorded)))
    before = [values_at(series, seeds) for series in recorded]
    is_ratio = stats.KINDS[finding["estimand"]].form == "ratio"
    return alarms.by_seed(before, weights, is_ratio), alarms.by_seed(tonight, weights, is_ratio)


def _compare(read: Read, arm: ArmRecord, number: tuple[str, str], baseline: Baseline) -> Comparison:
    tonight, family = arm["metrics"][read["metric"]], baseline.family
    old = np.array([v for v in baseline.series[number]["values"] if not math.isnan(v)])
    new = np.array(values_at(tonight, read["seeds"]))
    shift, outside, outside_p_value, alarm = alarms.find_movement(old, new, family)
    return Comparison(
        arm=arm["id"],
        baseline_arm=number[0],
        label=arm["label"],
        metric=tonight["name"],
        metric_id=number[1],
        baseline_seeds=len(old),
        seeds=len(new),
        baseline_median=median(old),
        median=median(new),
        shift=float(shift.size),
        shift_in_deviations=shift.standardised if math.isfinite(shift.standardised) else None,
        p_value=shift.p_value,
        threshold=alarms.QUESTION_ALPHA / family,
        detectable_shift=stats.detectable_shift(len(old), len(new), family, alarms.QUESTION_ALPHA),
        outside=outside,
        outside_p_value=outside_p_value,
        detectable_outside=alarms.detectable_outside(len(old), len(new), family),
        baseline_values=old.tolist(),
        values=new.tolist(),
        alarm=alarm,
    )
