"""What differs between a recorded arm and today's: settings, files and libraries."""

from collections.abc import Iterator
from pathlib import Path

from curiosity.record import machine
from curiosity.record.changes import changed_arm
from curiosity.record.schema import ArmRecord, JobRecord, Record


def job_behind(record: Record, key: str) -> JobRecord:
    """The newest job that used the arm."""
    jobs = [record["jobs"][claim["job"]] for claim in record["claims"] if key in claim["arms"]]
    return max(jobs, key=lambda job: job["started"])


def changes_since(record: Record, key: str, now: ArmRecord, root: Path) -> list[str]:
    was, job, origin = record["arms"][key], job_behind(record, key), now["origin"]
    if "origin" in was:
        files, versions = list(_changed_files(was, now)), was["origin"]["libraries"]
    else:
        files = _changed_by_commit(job, now, root)
        # Only Python's minor version is in a key.
        python = job["versions"].get("python", "").rpartition(".")[0]
        versions = job["versions"] | {
            "python": f"{origin['libraries']['python'].split()[0]} {python}"
        }
    libraries = [
        f"{name} {versions[name]} → {version}"
        for name, version in origin["libraries"].items()
        if versions.get(name, version) != version
    ]
    return [*files, *changed_arm(was, now), *libraries]


def _changed_files(was: ArmRecord, now: ArmRecord) -> Iterator[str]:
    old, new = was["origin"], now["origin"]
    for name in sorted(old["files"].keys() | new["files"].keys()):
        if name not in new["files"]:
            yield f"{name} is no longer read"
        elif name not in old["files"]:
            yield f"{name} is new"
        # An edit to a test file mostly leaves the arm's own function as it was.
        elif old["files"][name] != new["files"][name] and not (
            name == new["home"] and old["code"] == new["code"]
        ):
            yield f"{name} changed"


def _changed_by_commit(job: JobRecord, now: ArmRecord, root: Path) -> list[str]:
    """Format 1 recorded no files, so git is asked about those that the run reads today."""
    since = machine.files_changed(root, job["commit"])
    if since is None:
        return [UNKNOWN_FILES]
    uncommitted = machine.files_changed(root, "HEAD") or set()
    files = sorted(since & now["origin"]["files"].keys())
    commit = (job["commit"] or "")[:7]
    changes = [f"{name} has uncommitted changes" for name in files if name in uncommitted]
    if committed := [name for name in files if name not in uncommitted]:
        changes.append(
            f"by git, as the record lists no files, these changed since {commit}: "
            + ", ".join(committed)
        )
    return changes + [UNKNOWN_FILES] * job["dirty"]


UNKNOWN_FILES = "the record lists no files, and git cannot tell all that changed since it was made"
