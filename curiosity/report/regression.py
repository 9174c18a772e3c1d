"""A nightly job's part of the report: what moved since the baseline, and what was edited."""

from curiosity.record.queries import comparisons, is_judged
from curiosity.record.schema import Comparison, Record
from curiosity.report.markup import bullets, folded, table, text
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
)


def notice(record: Record) -> str:
    compared = comparisons(record)
    alarms = sum(comparison["alarm"] for comparison, _ in compared)
    outcome = count(alarms, "alarm") if alarms else "no alarm"
    not_run = len(_not_run(record))
    missing = f" **{count(not_run, 'claim')} of the baseline did not run.**" if not_run else ""
    return (
        f"**Nightly run: {outcome}** in {count(len(compared), 'comparison')} with the baseline. "
        "Verdicts here rest on tonight's seeds alone, and an inconclusive one is no alarm."
        + missing
    )


def section(record: Record) -> list[str]:
    baseline = record["baseline"]
    if baseline is None:
        return []
    commit = f" (commit {text(baseline['commit'])})" if baseline["commit"] else ""
    compared = comparisons(record)
    alarms = [(comparison, claims) for comparison, claims in compared if comparison["alarm"]]
    quiet = [_row(comparison) for comparison, _ in compared if not comparison["alarm"]]
    blocks = [
        "## Against the baseline",
        f"Fresh seeds are compared with {text(baseline['file'])}{commit} by an exact rank test. "
        f"A false-alarm rate of {format_level(baseline['false_alarm_rate'])} a night is shared "
        f"among {count(baseline['family'], 'comparison')}. The detectable shift is the one that "
        "would be caught four nights in five, in standard deviations (sd).",
    ]
    if alarms:
        affected = [
            f"**{text(alarm['metric'])}** of {text(alarm['label'])} affects "
            + ", ".join(map(text, claims))
            for alarm, claims in alarms
        ]
        rows = [_row(alarm) for alarm, _ in alarms]
        blocks += ["### Alarms", table(_HEADER, rows), bullets(affected)]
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
    ]


def _changes(record: Record) -> list[str]:
    changes = []
    for claim in record["claims"]:
        name = text(claim["id"])
        if claim.get("added"):
            changes.append(f"**Added:** {name}")
        changes += [f"**Edited:** {name}: {text(edit)}" for edit in claim.get("edits", [])]
        changes += [f"**Not compared:** {name}: {text(x)}" for x in claim.get("not_compared", [])]
        before, now = claim.get("baseline_verdict"), claim["verdict"]
        if is_judged(claim) and {before, now} == {"supported", "refuted"}:
            changes.append(f"**Reversed:** {name} was {before} and is now {now}")
    return changes
