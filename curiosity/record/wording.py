"""What an audit or a night found, in words that the terminal and the report share."""

import math
from collections.abc import Iterator

from curiosity.record.queries import checks, comparisons, differing, has_alarm
from curiosity.record.schema import Check, Claim, Comparison, Lead, Moved, Record
from curiosity.text import count, digits_to_separate, format_level, format_number, list_some

_COMMITS_LISTED = 10
_OUTCOMES = {
    "changed": "The program changed",
    "unrepeatable": "It is not reproducible at all: a second training gave other results again",
    "processor": "It is not reproducible on this processor: the program is the same",
    "unexplained": "It repeats here, so a variable, the machine or an unrecorded file differs",
}


def describe_check(check: Check) -> str:
    """Of an arm whose results differ."""
    words = f"Seed {check['seed']} of {check['label']} differs from the record"
    words += f" ({_describe_move(check['moved'])}). " if check["moved"] else ". "
    words += _OUTCOMES[check["outcome"]]
    if check["changes"]:
        words += (
            f"{':' if check['outcome'] == 'changed' else '. Also,'} {'; '.join(check['changes'])}"
        )
    return words + (f". The record is from {check['processor']}." if check["processor"] else ".")


def describe_shift(comparison: Comparison) -> str:
    number, deviations = format_number, comparison["shift_in_deviations"]
    name = f"{comparison['metric']} of {comparison['label']}"
    medians = f"from {number(comparison['baseline_median'])} to {number(comparison['median'])}"
    seeds = f"{comparison['baseline_seeds']} baseline seeds against {comparison['seeds']} fresh"
    if comparison["p_value"] > comparison["threshold"] and "outside" in comparison:
        return (
            f"{name} has {count(comparison['outside'], 'run')} outside the baseline's range: its "
            f"median went {medians} (p = {comparison['outside_p_value']:.1e}, {seeds})"
        )
    size = number(comparison["shift"])
    if deviations is not None:
        size += f" ({number(deviations, 2)} standard deviations)"
    return (
        f"{name} shifted by {size}: its median went {medians} "
        f"(p = {comparison['p_value']:.1e}, {seeds})"
    )


def failures_of(claim: Claim) -> list[str]:
    """Why a claim fails the night."""
    shifts = [describe_shift(c) for c in claim.get("comparisons", []) if c["alarm"]]
    return [
        *(f"regression: {words}" for words in [*shifts, *claim.get("reversals", [])]),
        *(f"lost: {number} was not compared" for number in claim.get("lost", [])),
    ]


def causes(record: Record) -> list[str]:
    """What a failed audit or night leads with. Empty if nothing differed or alarmed."""
    if not (lead := lead_of(record)):
        return []
    failed = [claim for claim in record["claims"] if "lead" in claim]
    found = [check for claim in failed for check in differing(claim)]
    changes = [change for check in found for change in check["changes"]]
    changes += [change for claim in failed for change in claim.get("changes", [])]
    lines = [f"Differs from the record: {change}" for change in dict.fromkeys(changes)]
    for outcome, words in _OUTCOMES.items():
        if labels := [*dict.fromkeys(c["label"] for c in found if c["outcome"] == outcome)]:
            lines.append(f"{words} ({list_some(labels)}).")
    for processor in dict.fromkeys(filter(None, (check["processor"] for check in found))):
        lines.append(f"The record is from another processor, {processor}.")
    if commits := lead["commits"]:
        lines.append(
            f"{count(len(commits), 'commit')} since: {list_some(commits, _COMMITS_LISTED)}"
        )
    if worst := largest_alarm(record):
        lines.append(f"Moved most: {describe_shift(worst)}")
    elif moves := [(check["moved"], check["label"]) for check in found if check["moved"]]:
        moved, label = max(moves, key=lambda move: move[0]["size"])
        lines.append(f"Moved most: {_describe_move(moved)}, on seed {moved['seed']} of {label}")
    return lines


def affected(record: Record) -> Iterator[str]:
    """One line for each claim."""
    for claim in record["claims"]:
        alarms = [c for c in claim.get("comparisons", []) if c["alarm"]]
        parts = [f"{c['metric']} of {c['label']} moved" for c in alarms]
        parts += ["it is now refuted"] * bool(claim.get("reversals"))
        parts += [f"{number} was not compared" for number in claim.get("lost", [])]
        if record["mode"] == "audit":
            parts += [f"{check['label']} differs" for check in differing(claim)]
        if parts:
            yield f"{claim['id']}: {'; '.join(parts)}"


def lead_of(record: Record) -> Lead | None:
    """That of a claim which reads the number that moved most, if one has."""
    worst = largest_alarm(record)
    claims = [claim for claim in record["claims"] if "lead" in claim]
    claims.sort(key=lambda claim: worst not in claim.get("comparisons", []))
    return claims[0]["lead"] if claims else None


def largest_alarm(record: Record) -> Comparison | None:
    def size(comparison: Comparison) -> float:
        deviations = comparison["shift_in_deviations"]
        return math.inf if deviations is None else abs(deviations)

    return max((c for c, _ in comparisons(record) if c["alarm"]), key=size, default=None)


def reach(record: Record) -> Iterator[str]:
    """What was checked, and what that could and could not have caught."""
    if retrained := checks(record):
        same = sum(check["outcome"] == "same" for check in retrained)
        seeds = count(sum(len(check["seeds"]) for check in retrained), "recorded seed")
        yield (
            f"Retrained {seeds}: {same} of {count(len(retrained), 'arm')} gave the recorded "
            "results. A change that spares those seeds is not seen."
        )
    found = [check for check in retrained if check["outcome"] != "same"]
    if found and not lead_of(record):
        labels = list_some([check["label"] for check in found])
        yield f"These differ, with no alarm on fresh seeds: {labels}."
    compared = [comparison for comparison, _ in comparisons(record)]
    if not (compared and record["baseline"]):
        return
    yield (
        f"{sum(c['alarm'] for c in compared)} of {len(compared)} numbers shifted, at a family-wise "
        f"{format_level(record['baseline']['false_alarm_rate'])}. Detectable shift: "
        f"{max(c['detectable_shift'] for c in compared):.1f} standard deviations, caught 80% of "
        "the time."
    )
    if needed := [c["detectable_outside"] for c in compared if "detectable_outside" in c]:
        if known := [outside for outside in needed if outside]:
            yield (
                f"A collapse or a wider spread is caught once {max(known)} of a number's "
                f"{compared[0]['seeds']} fresh runs lie outside the baseline's range. "
                "Fewer may pass."
            )
        if blind := len(needed) - len(known):
            yield f"For {count(blind, 'number')}, the seeds are too few to catch a wider spread."
    if blind := sum(c.get("irrefutable", 0) for c in record["claims"] if not has_alarm(c)):
        yield f"For {count(blind, 'supported finding')}, the seeds are too few to refute it."


def _describe_move(moved: Moved) -> str:
    digits = digits_to_separate(*sorted((moved["was"], moved["now"])))
    was, now = (format_number(value, digits) for value in (moved["was"], moved["now"]))
    return f"{moved['metric']} went from {was} to {now}"
