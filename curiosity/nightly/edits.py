"""How a claim differs from the baseline's copy of it, so that a sliding threshold is seen."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from curiosity import stats
from curiosity.record.changes import changed_settings
from curiosity.record.queries import is_judged
from curiosity.record.schema import ArmRecord, Claim, FindingRecord
from curiosity.text import format_level


def replaced_arms(
    before: Claim,
    old_arms: Mapping[str, ArmRecord],
    after: Claim,
    new_arms: Mapping[str, ArmRecord],
) -> list[tuple[ArmRecord, ArmRecord]]:
    """Pair each arm that the claim no longer uses with the new one that is most like it."""
    old, new = _trained(before, old_arms), _trained(after, new_arms)
    dropped = [arm for arm_id, arm in old.items() if arm_id not in new]
    added = [arm for arm_id, arm in new.items() if arm_id not in old]
    pairs = []
    for was, now in sorted(product(dropped, added), key=_distance):
        related = was["function"] == now["function"] or was["label"] == now["label"]
        if related and was in dropped and now in added:
            dropped.remove(was)
            added.remove(now)
            pairs.append((was, now))
    return pairs


def edits_since(
    before: Claim,
    after: Claim,
    replaced: list[tuple[ArmRecord, ArmRecord]],
    arms: Mapping[str, ArmRecord],
) -> list[str]:
    """`arms` holds the arms of both claims."""
    edits = _changes(_terms_of_claim(before), _terms_of_claim(after))
    old, new = before["findings"], after["findings"]
    # A test that stopped early, on an error or a failed assert, may have left things unsaid.
    lost = len(new) < len(old) or set(before["preconditions"]) - set(after["preconditions"])
    if is_judged(after) and (lost or before["verdict"] == "supported"):
        edits += _changes(_extent(before), _extent(after))
    for number, (was, now) in enumerate(zip(old, new, strict=False), start=1):
        changes = _changes(_terms_of_finding(was), _terms_of_finding(now))
        if was["metric"] == now["metric"] and was["metric_id"] != now["metric_id"]:
            changes.append(f"metric: the code of {now['metric']} changed")
        if _arm_ids(was, replaced, arms) != _arm_ids(now, replaced, arms):
            changes.append(f"arms: {was['description']} → {now['description']}")
        edits += [f"finding {number}, {change}" if len(new) > 1 else change for change in changes]
    return edits + [
        f"settings of {now['label']}: {'; '.join(_arm_changes(was, now)) or 'its bound values'}"
        for was, now in replaced
    ]


def _trained(claim: Claim, arms: Mapping[str, ArmRecord]) -> dict[str, ArmRecord]:
    return {arms[key]["id"]: arms[key] for key in claim["arms"] if arms[key]["function"]}


def _distance(pair: tuple[ArmRecord, ArmRecord]) -> tuple[bool, int]:
    return pair[0]["label"] != pair[1]["label"], len(_arm_changes(*pair))


def _arm_changes(was: ArmRecord, now: ArmRecord) -> list[str]:
    function = _changes({"function": was["function"]}, {"function": now["function"]})
    return function + changed_settings(was["settings"], now["settings"])


def _arm_ids(
    finding: FindingRecord,
    replaced: list[tuple[ArmRecord, ArmRecord]],
    arms: Mapping[str, ArmRecord],
) -> list[Any]:
    """The arms in order and with their weights, counting an edited arm as the one it replaced."""
    formerly = {now["id"]: was["id"] for was, now in replaced}
    ids = [(arms[arm["arm"]]["id"], arm["weight"]) for arm in finding["arms"]]
    return [(formerly.get(arm_id, arm_id), weight) for arm_id, weight in ids]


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
