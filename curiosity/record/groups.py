"""One verdict for a group of claims, from cells of one version of the code."""

from itertools import product
from typing import NamedTuple

from curiosity.record.queries import is_judged
from curiosity.record.schema import ArmRecord, Claim, ClaimVerdict, Group, Record


class GroupVerdict(NamedTuple):
    group: Group
    verdict: ClaimVerdict
    left_out: list[str]  # the ids of cells that are not known to share the newest cell's code


def group_verdicts(record: Record) -> list[GroupVerdict]:
    """Until every cell is judged on one code, a group is refuted or incomplete."""
    groups = {group["name"]: group for claim in record["claims"] if (group := claim["group"])}
    verdicts = []
    for name, group in groups.items():
        cells = [c for c in record["claims"] if c["group"] and c["group"]["name"] == name]
        kept: list[Claim] = []
        left_out = []
        for cell in sorted(cells, key=lambda c: record["jobs"][c["job"]]["started"], reverse=True):
            if all(_share_code(record, cell, other) for other in kept):
                kept.append(cell)
            else:
                left_out.append(cell["id"])
        verdict = _verdict(kept, max(group["cells"], len(cells)))
        verdicts.append(GroupVerdict(group, verdict, left_out))
    return verdicts


def _verdict(claims: list[Claim], size: int) -> ClaimVerdict:
    """Support needs every cell, so it needs no correction. One cell can refute, so that does."""
    if any(claim["refutes_group"] for claim in claims):
        return "refuted"
    if len(claims) < size or not all(map(is_judged, claims)):
        return "incomplete"
    return "supported" if all(c["verdict"] == "supported" for c in claims) else "inconclusive"


def _share_code(record: Record, first: Claim, second: Claim) -> bool:
    arms = [_trained(record, claim) for claim in (first, second)]
    if first["job"] == second["job"] or not all(arms):
        return True
    if all("origin" in arm for each in arms for arm in each.values()):
        return all(_agree(*pair) for pair in product(arms[0].values(), arms[1].values()))
    # Format 1 recorded no files, but its keys covered all the code that an arm could reach.
    one, other = (record["jobs"][claim["job"]] for claim in (first, second))
    same_commit = one["commit"] and one["commit"] == other["commit"]
    if same_commit and not (one["dirty"] or other["dirty"]):
        return all(other["versions"].get(name, v) == v for name, v in one["versions"].items())
    return arms[0].keys() <= arms[1].keys() or arms[1].keys() <= arms[0].keys()


def _trained(record: Record, claim: Claim) -> dict[str, ArmRecord]:
    return {key: record["arms"][key] for key in claim["arms"] if record["arms"][key]["function"]}


def _agree(first: ArmRecord, second: ArmRecord) -> bool:
    one, other = first["origin"], second["origin"]
    pairs = (one["files"], other["files"]), (one["libraries"], other["libraries"])
    return all(
        ours[name] == theirs[name] for ours, theirs in pairs for name in ours.keys() & theirs
    )
