"""Write a job's record to the report folder and the CI summary, keeping what was there."""

import os
import shutil
from pathlib import Path

from filelock import FileLock

from curiosity.errors import SettingError
from curiosity.plugin.inventory import Inventory
from curiosity.plugin.options import Options
from curiosity.report.merge import merge, with_claims
from curiosity.report.record import read_record, write_record
from curiosity.report.schema import Record

_FILE = "claims.json"
_BACKUP = "claims.previous.json"


def check_destination(directory: Path) -> None:
    """Find out before the training, and not after it, that the report cannot go there."""
    nearest = next(path for path in (directory, *directory.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SettingError(f"--claims-report: {nearest} is not a folder that can be written to.")
    _existing(directory)


def publish(record: Record, options: Options, inventory: Inventory | None) -> list[str]:
    """Return what the user should be told. With an inventory, claims that are gone are dropped."""
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        from curiosity.report.summary import step_summary

        with open(summary, "a", encoding="utf-8") as file:
            file.write(step_summary(record) + "\n")
    if options.report is None:
        return []
    inputs = {path.resolve() for path in (options.replay, options.baseline) if path}
    return _write(record, options.report, inputs, inventory)


def _write(
    record: Record, directory: Path, inputs: set[Path], inventory: Inventory | None
) -> list[str]:
    from curiosity.report.render import write_report

    directory.mkdir(parents=True, exist_ok=True)
    with FileLock(directory / ".claims.lock"):
        earlier = _existing(directory)
        if earlier and (
            earlier["mode"] != record["mode"] or (directory / _FILE).resolve() in inputs
        ):
            remark = f"{directory} holds another kind of report, which is left as it is."
            return [remark, *_write(record, directory / record["mode"], inputs, inventory)]
        remarks = []
        if earlier:
            gone = [c["id"] for c in earlier["claims"] if inventory and inventory.is_gone(c["id"])]
            if gone:
                shutil.copyfile(directory / _FILE, directory / _BACKUP)
                remarks.append(
                    f"Dropped from the report, as they no longer exist: {', '.join(gone)}. "
                    f"The earlier report is kept as {_BACKUP}."
                )
            earlier = with_claims(earlier, (c for c in earlier["claims"] if c["id"] not in gone))
            whole = merge([earlier, record])
            remarks += _what_was_kept(whole, record)
            record = whole
        write_record(record, directory / _FILE)
        # From the file, so that `curiosity report` gives the very same markdown.
        write_report(read_record(directory / _FILE), directory)
    return [*remarks, f"Report: {directory / 'claims.md'}"]


def _existing(directory: Path) -> Record | None:
    return read_record(directory / _FILE) if (directory / _FILE).exists() else None


def _what_was_kept(whole: Record, latest: Record) -> list[str]:
    ran = {claim["id"] for claim in latest["claims"]}
    counts = {
        "that this job did not run": sum(claim["id"] not in ran for claim in whole["claims"]),
        "on which this job reached no verdict": sum(
            claim["id"] in ran and "later_attempt" in claim for claim in whole["claims"]
        ),
    }
    return [
        f"The report keeps the earlier result of {count} claim{'s' * (count > 1)} {which}."
        for which, count in counts.items()
        if count
    ]
