"""The commands that repeat a failure, and find the commit that brought it."""

import os
import shlex
from pathlib import Path

from curiosity.record import machine
from curiosity.record.queries import differing, has_alarm
from curiosity.record.schema import Claim, Lead, Record

# Bisecting checks out older commits, and with them an older record, so it needs a copy.
_COPY = "claims.bisect.json"


def lead_for(
    claim: Claim, record: Record, file: Path, root: Path, night: tuple[int, int] | None
) -> Lead | None:
    """`night` holds its first fresh seed and their count. The commands run in `root`."""
    checks = differing(claim)
    if not (has_alarm(claim) if night else checks):
        return None
    alarmed = {c.get("baseline_arm") for c in claim.get("comparisons", []) if c["alarm"]}
    steady = [check for check in checks if check["outcome"] != "unrepeatable"]
    # On another processor every commit would differ from the record, so only fresh seeds can tell.
    exact = [check for check in steady if not check["processor"]] if night else steady or checks
    if check := max(exact, key=lambda check: check["arm"] in alarmed, default=None):
        flag, options = "--claims-audit", [f"--claims-retrain={check['arm']}:{check['seed']}"]
    else:
        assert night
        flag = "--claims-baseline"
        options = [f"--claims-first-seed={night[0]}", f"--claims-seeds={night[1]}"]

    def command(path: str) -> str:
        return shlex.join(["pytest", claim["id"], f"{flag}={path}", *options])

    before = next((c for c in record["claims"] if c["id"] == claim["id"]), None)
    commit = record["jobs"][before["job"]]["commit"] if before else None
    shown, commits = os.path.relpath(file, root), machine.commits_since(root, commit)
    bisect = None
    if commit and commits and (night or steady):
        bisect = (
            f"{shlex.join(['cp', shown, _COPY])} && git bisect start HEAD {commit[:12]} && "
            f"git bisect run {command(_COPY)}"
        )
    return Lead(commits=commits, repeat=command(shown), bisect=bisect)
