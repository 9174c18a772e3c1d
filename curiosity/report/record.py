"""The record in a report folder, which several jobs may add to."""

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from curiosity.record.merge import merge, with_claims
from curiosity.record.schema import Claim, Record
from curiosity.record.storage import read_record, write_record
from curiosity.text import count
lazy from curiosity.report import render

RECORD_FILE = "claims.json"
_BACKUP = "claims.previous.json"
_RENEWAL = ("replay", "claims")


def record_in(folder: Path) -> Record | None:
    return read_record(folder / RECORD_FILE) if (folder / RECORD_FILE).exists() else None


def can_add(record: Record, earlier: Record) -> bool:
    """A replay holds trained values under their own jobs, so training may renew it."""
    return earlier["mode"] == record["mode"] or (earlier["mode"], record["mode"]) == _RENEWAL


def publish(
    record: Record | None, folder: Path, is_gone: Callable[[Claim], bool] = lambda claim: False
) -> list[str]:
    """Add to the folder's record, if there is anything to add, and render it. Returns remarks."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".claims.lock"):
        remarks = _add(record, folder, is_gone) if record else []
        # From the file, so that a job and `curiosity report` give the very same markdown.
        render.write_report(read_record(folder / RECORD_FILE), folder)
    return [*remarks, f"Report: {folder / 'claims.md'}"]


def _add(record: Record, folder: Path, is_gone: Callable[[Claim], bool]) -> list[str]:
    remarks = []
    if earlier := record_in(folder):
        gone = [claim["id"] for claim in earlier["claims"] if is_gone(claim)]
        earlier = with_claims(earlier, (c for c in earlier["claims"] if c["id"] not in gone))
        if can_add(record, earlier):
            earlier["mode"] = record["mode"]
        if earlier["baseline"]:  # the latest job speaks for the night
            earlier["baseline"].pop("problems", None)
        whole = merge([earlier, record])
        if gone:
            shutil.copyfile(folder / RECORD_FILE, folder / _BACKUP)
            remarks.append(
                f"Dropped from the report, as they no longer exist: {', '.join(gone)}. "
                f"The earlier report is kept as {_BACKUP}."
            )
        remarks += _what_was_kept(whole, record)
        record = whole
    write_record(record, folder / RECORD_FILE)
    return remarks


def _what_was_kept(whole: Record, latest: Record) -> list[str]:
    ran = {claim["id"] for claim in latest["claims"]}
    counts = {
        "that this job did not run": sum(claim["id"] not in ran for claim in whole["claims"]),
        "on which this job reached no verdict": sum(
            claim["id"] in ran and "later_attempt" in claim for claim in whole["claims"]
        ),
    }
    return [
        f"The report keeps the earlier result of {count(number, 'claim')} {which}."
        for which, number in counts.items()
        if number
    ]
