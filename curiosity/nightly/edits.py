"""How a claim differs from the baseline's copy of it, so that a sliding threshold is seen."""

from collections.abc import Mapping
from typing import Any

from curiosity import stats
from curiosity.record.changes import changed_arm
from curiosity.record.counterparts import PRIVATE_PART
from curiosity.record.queries import is_judged
from curiosity.record.schema import ArmRecord, Claim, FindingRecord
from curiosity.text import format_level


def asks_the_same(was: FindingRecord, now: FindingRecord, formerly: Mapping[str, str]) -> bool:
    same_terms = (was["estimand"], was["region"]) == (now["estimand"], now["region"])
    return same_terms and _same_metric(was, now) and _arms(was, {}) == _arms(now, formerly)


def edits_since(
    before: Claim,
    after: Claim,
    formerly: Mapping[str, str],
    pairs: list[tuple[ArmRecord, ArmRecord]],
) -> list[str]:
    """`formerly` gives the baseline's key for each of tonight's, and `pairs` holds those arms."""
    edits = _changes(_terms_of_claim(before), _terms_of_claim(after))
    old, new = before["findings"], after["findings"]
    # A test that stopped early, on an error or a failed assert, may have left things unsaid.
    lost = len(new) < len(old) or set(before["preconditions"]) - set(after["preconditions"])
    if is_judged(after) and (lost or before["verdict"] == "supported"):
        edits += _changes(_extent(before), _extent(after))
    for number, (was, now) in enumerate(zip(old, new, strict=False), start=1):
        changes = _changes(_terms_of_finding(was), _terms_of_finding(now))
        if was["metric"] == now["metric"] and not _same_metric(was, now):
            changes.append(f"metric: the code of {now['metric']} changed")
        if _arms(was, {}) != _arms(now, formerly):
            changes.append(f"arms: {was['description']} → {now['description']}")
        edits += [f"finding {number}, {change}" if len(new) > 1 else change for change in changes]
    return edits + [
        f"settings of {now['label']}: {'; '.join(changes)}"
        for was, now in pairs
        if (changes := changed_arm(was, now))
    ]


def _same_metric(was: FindingRecord, now: FindingRecord) -> bool:
    return was["metric_id"] in (now["metric_id"], now["metric_id"].partition(PRIVATE_PART)[0])


def _arms(finding: FindingRecord, formerly: Mapping[str, str]) -> list[Any]:
    """The arms in order and with their weights, counting an edited arm as the one it replaced."""
    return [(formerly.get(arm["arm"], arm["arm"]), arm["weight"]) for arm in finding["arms"]]


def _terms_of_claim(claim: Claim) -> dict[str, Any]:
    return {
        "statement": f"“{claim['statement']}”",
        "expected verdict": claim["expected"]["verdict"] if claim["expected"] else "supported",
    }


def _extent(claim: Claim) -> dict[str, Any]:
    return {
        "findings": len(claim["findings"]),
        "preconditions": "; ".join(claim["preconditions"]) or "none",
    }


def _terms_of_finding(finding: FindingRecord) -> dict[str, Any]:
    design = finding["design"]
    return {
        "estimand": finding["estimand"],
        "metric": finding["metric"],
        "region": str(stats.Region(**finding["region"])),
        "range": design["range"] or "not stated",
        "design": f"{design['min_seeds']} to {design['max_seeds']} seeds at "
        + format_level(design["confidence"]),
    }


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [f"{name}: {old[name]} → {new[name]}" for name in old if old[name] != new[name]]
