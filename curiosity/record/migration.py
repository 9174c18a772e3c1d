"""Bring what an earlier release wrote up to date."""

from typing import Any, TypedDict

import msgspec

from curiosity.keys.values import arm_id
from curiosity.record.moved_arms import described_today
from curiosity.record.queries import evidence_of
from curiosity.record.schema import FORMAT, ArmRecord, Record


class _Format1Finding(TypedDict):
    description: str
    metric: str
    design: dict[str, Any]


class _Format1Claim(TypedDict):
    id: str
    cell: str | None
    order: list[Any]
    findings: list[_Format1Finding]


class _Format1(TypedDict):
    """The fields that the migration reads."""

    claims: list[_Format1Claim]


def migrate_format_1(stored: dict[str, Any]) -> None:
    """Format 1 held a claim's path and a finding's subject only inside other text."""
    msgspec.convert(stored, _Format1)
    stored["format"] = FORMAT
    for claim in stored["claims"]:
        claim["path"] = claim["id"].removesuffix(f"[{claim['cell']}]").split("::")
        claim["order"] = claim["order"][1:]
        claim["refutes_group"] = False
        for finding in claim["findings"]:
            finding["design"] |= {"sequential": False, "range": None}
            finding["subject"] = finding["description"].partition(f"{finding['metric']}, ")[2]


def judge_groups(record: Record) -> None:
    """Format 1 left it to the reader to work out whether a claim refutes its group."""
    for claim in record["claims"]:
        if claim["group"] and claim["verdict"] == "refuted":
            shared_by = claim["group"]["cells"] * len(claim["findings"])
            claim["refutes_group"] = shared_by == 1 or any(
                evidence_of(finding).verdict(shared_by) == "refuted"
                for finding in claim["findings"]
            )


def follow_moves(arm: ArmRecord) -> None:
    """Give a recorded arm the id that the same arm has today."""
    recorded = {"function": arm["function"], "settings": arm["settings"]}
    # The id of a closure also covers values that are not recorded, so it cannot be made again.
    if arm["function"] and arm_id(recorded) == arm["id"]:
        today = described_today(recorded)
        arm["id"], arm["function"], arm["settings"] = (
            arm_id(today),
            today["function"],
            today["settings"],
        )
