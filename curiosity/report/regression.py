"""An audit's or a night's part of the report: what moved, why, and what was edited."""

import math
from typing import Any

from curiosity.record import wording
from curiosity.record.queries import checks, comparisons, is_judged
from curiosity.record.schema import Comparison, Record
from curiosity.report.figures.gallery import Gallery
from curiosity.report.markup import bullets, folded, table, text, verbatim
from curiosity.report.numbers import Scale
from curiosity.text import count, format_level, format_number

_HEADER = (
    "arm",
    "metric",
    "baseline median (seeds)",
    "tonight's median (seeds)",
    "shift",
    "p (alarm at)",
    "detectable shift",
    "runs outside the range (alarm at)",
)


def notice(record: Record) -> str:
    retrained = checks(record)
    differ = sum(check["outcome"] != "same" for check in retrained)
    if record["mode"] == "audit":
        return (
            f"**Audit: {differ} of {count(len(retrained), 'retrained arm')} differ** from "
            f"{text(record['replayed_from'])}. The verdicts come from the values recorded there."
        )
    compared, claims = comparisons(record), record["claims"]
    alarms = sum(comparison["alarm"] for comparison, _ in compared)
    alarms += sum(len(claim.get("reversals", [])) for claim in claims)
    outcome = count(alarms, "alarm") if alarms else "no alarm"
    words = f"**Nightly run: {outcome}** in {count(len(compared), 'comparison')} with the baseline."
    if _problems(record) or any(claim.get("lost") for claim in claims):
        words += " **The night failed, as it lost coverage.**"
    if retrained:
        words += (
            f" Of {count(len(retrained), 'arm')}, {len(retrained) - differ} repeated recorded "
            "seeds exactly, and claims on those alone are judged on the baseline's values."
        )
    words += " An inconclusive verdict on tonight's seeds is no alarm."
    not_run = len(_not_run(record))
    return words + f" **{count(not_run, 'claim')} of the baseline did not run.**" * bool(not_run)


def what_went_wrong(record: Record, gallery: Gallery | None) -> list[str]:
    """The cause, the number that moved most, the claims affected, and how to repeat it."""
    affected = [*wording.affected(record), *_problems(record)]
    blocks = [bullets(map(text, wording.causes(record)))]
    if gallery and (worst := wording.largest_alarm(record)) and "values" in worst:
        curves = [_sorted_runs("baseline", worst["baseline_values"])]
        curves += [_sorted_runs("tonight", worst["values"])]
        title = f"{worst['metric']} of {worst['label']}"
        data = curve_figure([(title, curves)], "runs in order, as a percentage")
        blocks.append(gallery.add("moved-most", "curves", data, title))
    if affected:
        blocks += ["Claims affected:", bullets(map(text, affected))]
    if lead := wording.lead_of(record):
        blocks += ["To repeat it:", verbatim(lead["repeat"])]
        blocks += ["To find the commit:", verbatim(lead["bisect"])] if lead["bisect"] else []
    return blocks


def curve_figure(panels: list[tuple[str, list[dict[str, Any]]]], xlabel: str) -> dict[str, Any]:
    drawn = [
        {"title": title, "lines": {}, "curves": [curve | {"published": []} for curve in curves]}
        for title, curves in panels
    ]
    return {"panels": drawn, "xlabel": xlabel, "ylabel": "", "unit": None, "log": False}


def _sorted_runs(label: str, values: list[float]) -> dict[str, Any]:
    ordered = sorted(filter(math.isfinite, values))
    places = [100 * (rank + 0.5) / len(ordered) for rank in range(len(ordered))]
    return {"label": label, "x": places, "middle": ordered, "low": ordered, "high": ordered}


def _problems(record: Record) -> list[str]:
    return record["baseline"].get("problems", []) if record["baseline"] else []


def section(record: Record) -> list[str]:
    baseline = record["baseline"]
    if baseline is None:
        return []
    commit = f" (commit {text(baseline['commit'])})" if baseline["commit"] else ""
    compared = comparisons(record)
    alarms = [_row(comparison) for comparison, _ in compared if comparison["alarm"]]
    quiet = [_row(comparison) for comparison, _ in compared if not comparison["alarm"]]
    blocks = [
        "## Against the baseline",
        f"The baseline is {text(baseline['file'])}{commit}. A false-alarm rate of "
        f"{format_level(baseline['false_alarm_rate'])} a night is shared among its "
        f"{count(baseline['family'], 'number')} and the findings that it supports.",
        bullets(map(text, wording.reach(record))),
    ]
    if alarms:
        blocks += ["### Alarms", table(_HEADER, alarms)]
    if quiet:
        summary = f"{count(len(quiet), 'comparison')} without an alarm"
        blocks.append(folded(summary, [table(_HEADER, quiet)]))
    if not_run := _not_run(record):
        summary = f"{count(len(not_run), 'claim')} of the baseline not run tonight"
        blocks.append(folded(summary, [bullets(map(text, not_run))]))
    changes = [*_changes(record), *(f"**Removed:** {text(gone)}" for gone in baseline["removed"])]
    unchanged = "No claim was added, removed or edited."
    return [*blocks, "### Changes since the baseline", bullets(changes) or unchanged]


def _not_run(record: Record) -> list[str]:
    """Claims that still exist but were not selected, or whose shard was lost."""
    baseline = record["baseline"]
    if baseline is None:
        return []
    accounted_for = {claim["id"] for claim in record["claims"]}.union(baseline["removed"])
    return [claim for claim in baseline["claims"] if claim not in accounted_for]


def _row(comparison: Comparison) -> list[str]:
    plain, signed = Scale(), Scale(signed=True)
    shift = signed.write(comparison["shift"], digits=3)
    if (deviations := comparison["shift_in_deviations"]) is not None:
        shift += f" ({signed.write(float(deviations), decimals=1)} sd)"
    return [
        text(comparison["label"]),
        text(comparison["metric"]),
        f"{plain.write(comparison['baseline_median'])} ({comparison['baseline_seeds']})",
        f"{plain.write(comparison['median'])} ({comparison['seeds']})",
        shift,
        f"{format_number(comparison['p_value'], 2)} ({format_number(comparison['threshold'], 2)})",
        f"{plain.write(float(comparison['detectable_shift']), decimals=1)} sd",
        f"{comparison['outside']} ({comparison['detectable_outside'] or 'never'})"
        if "outside" in comparison
        else "",
    ]


def _changes(record: Record) -> list[str]:
    changes = []
    for claim in record["claims"]:
        name = text(claim["id"])
        if claim.get("added"):
            changes.append(f"**Added:** {name}")
        changes += [f"**Edited:** {name}: {text(edit)}" for edit in claim.get("edits", [])]
        changes += [
            f"**Not in the baseline:** {name}: {text(x)}" for x in claim.get("not_compared", [])
        ]
        before, now = claim.get("baseline_verdict"), claim["verdict"]
        if is_judged(claim) and {before, now} == {"supported", "refuted"}:
            changes.append(f"**Reversed:** {name} was {before} and is now {now}")
    return changes
