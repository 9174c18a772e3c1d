"""What produced the report: the jobs, and each arm's settings and cost."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from curiosity.record.schema import ArmRecord, JobRecord, Record
from curiosity.report.markup import bullets, folded, table, text
from curiosity.text import count, format_duration


def job_numbers(record: Record) -> dict[str, int]:
    keys = sorted(record["jobs"], key=lambda key: (record["jobs"][key]["started"], key))
    return {key: number for number, key in enumerate(keys, start=1)}


def section(record: Record) -> list[str]:
    if not record["jobs"]:
        return []
    jobs = [_job_row(number, record["jobs"][key]) for key, number in job_numbers(record).items()]
    header = ("job", "started", "took", "selection", "commit", "processor", "workers")
    arms = sorted(record["arms"].values(), key=lambda arm: (arm["label"], arm["id"], _cost(arm)))
    blocks = ["## What produced this report", table(header, jobs), _versions(record)]
    if runs := sum(len(arm["runs"]) for arm in arms):
        blocks.append(
            f"The claims rest on {count(runs, 'run')}, which took "
            f"{format_duration(sum(map(_cost, arms)))} of processor time when they were trained."
        )
    if arms:
        blocks.append(folded("Arms and their settings", [_arm_table(arms)]))
    return [*blocks, "Everything above is generated from `claims.json` by `curiosity report`."]


def _job_row(number: int, job: JobRecord) -> list[str]:
    commit = (job["commit"] or "none")[:12] + (" with uncommitted changes" if job["dirty"] else "")
    cells = [
        number,
        job["started"],
        format_duration(job["wall_seconds"]),
        job["selection"],
        commit,
        f"{job['processor']}, {count(job['cores'], 'core')}",
        job["workers"] or "",
    ]
    return [text(cell) for cell in cells]


def _versions(record: Record) -> str:
    """Each set of versions once, after the jobs that used it."""
    users: dict[str, list[str]] = {}
    for key, number in job_numbers(record).items():
        versions = sorted(record["jobs"][key]["versions"].items())
        users.setdefault(", ".join(map(" ".join, versions)), []).append(str(number))
    return bullets(
        [
            f"Versions in job{'s' * (len(jobs) > 1)} {', '.join(jobs)}: {text(versions)}"
            for versions, jobs in users.items()
        ]
    )


def _cost(arm: ArmRecord) -> float:
    return sum(sorted(cpu for cpu, _ in arm["runs"].values()))


def _arm_table(arms: list[ArmRecord]) -> str:
    rows = [
        [
            text(arm["label"]),
            text(arm["function"] or "read from a file"),
            str(len(arm["runs"]) or ""),
            format_duration(_cost(arm) / len(arm["runs"])) if arm["runs"] else "",
            text(", ".join(_settings(arm["settings"]))),
        ]
        for arm in arms
    ]
    return table(("arm", "function", "runs", "processor time a run", "settings"), rows)


def _settings(settings: Mapping[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if isinstance(value, dict):
            fields = {field: item for field, item in value.items() if field != "<type>"}
            kind = str(value.get("<type>", "")).rpartition(".")[2]
            yield f"{name}={kind}({', '.join(_settings(fields))})"
        else:
            yield f"{name}={json.dumps(value, ensure_ascii=False)}"
