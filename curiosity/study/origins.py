"""What a record says of an arm besides its values, so that a later job can tell what changed."""

import os
import sys
import tempfile
from collections.abc import Hashable, Sequence
from pathlib import Path, PurePath
from typing import Any

from curiosity.arm import Arm
from curiosity.keys.fingerprint import fingerprint
from curiosity.keys.inputs import content_digest
from curiosity.keys.libraries import PYTHON
from curiosity.keys.modules import project_root, travels_by_value
from curiosity.keys.patches import active_patches
from curiosity.keys.reads import UNSETTLED, path_label
from curiosity.keys.syntax import parse_source
from curiosity.keys.values import Describer, digest
from curiosity.record.machine import processor
from curiosity.record.schema import ArmRecord, Origin
from curiosity.runs.request import Run
from curiosity.workers.returned import results_digest

_DIGITS = 16  # as many as `Run.sources` has


def untrained(arm: Arm) -> ArmRecord:
    """The arm as the present test has set it up."""
    patches, describer = active_patches(), _Lasting(root_of(arm))
    setup = {
        f"the patch of {address}": digest(describer.describe(value))[:_DIGITS]
        for address, value in patches.values.items()
    }
    for number, path in enumerate(arm.inputs, start=1):
        setup[f"input {number}"] = content_digest(path)[:_DIGITS]
    description = arm.describe()
    return ArmRecord(
        id=arm.id,
        label=arm.label,
        function=description["function"],
        settings=description["settings"],
        runs={},
        digests={},
        metrics={},
        origin=Origin(
            setup=setup,
            variables=sorted(patches.variables),
            files={},
            home=None,
            code="",
            libraries={},
            results=[],
        ),
    )


def identity_of(arm: Arm) -> Hashable:
    """Tells apart the arms of one test as they are used. It holds variables, so it is not kept."""
    found = fingerprint(arm)
    return arm.id, found.digest, *map(os.environ.get, sorted(found.patches.variables))


def root_of(arm: Arm) -> str:
    return project_root(arm.module) or os.getcwd()


def changed_data(arm: Arm, recorded: ArmRecord) -> list[str]:
    """The files other than code that the recorded runs read, and that are here and differ."""
    files = recorded["origin"]["files"] if "origin" in recorded else {}
    return [
        name
        for name, then in files.items()
        if then != UNSETTLED
        and not name.endswith(".py")
        and (path := Path(root_of(arm), name)).is_file()
        and content_digest(path)[:_DIGITS] != then
    ]


class Origins:
    """Describes trained arms, each version once."""

    def __init__(self) -> None:
        self._known: dict[str, Origin] = {}

    def of(self, arm: Arm, runs: Sequence[Run]) -> tuple[str, ArmRecord]:
        """The key and the record of these runs, as yet without a metric."""
        # Merged reports pool the seeds of one key, so other code must give another key.
        key = f"{arm.id}-{digest([runs[0].edition, processor()])[:8]}"
        record = untrained(arm)
        if key not in self._known:
            self._known[key] = _origin(arm, runs[0], record["origin"])
        record["origin"] = self._known[key]
        for run in runs:
            seed = str(run.seed)
            record["runs"][seed] = round(run.cpu_seconds, 3), round(run.wall_seconds, 3)
            record["digests"][seed] = results_digest(run.results)
        if adopted := [run.seed for run in runs if run.adopted]:
            record["adopted"] = adopted
        return key, record


def _origin(arm: Arm, run: Run, origin: Origin) -> Origin:
    origin["files"] = dict(sorted(run.sources.items()))
    origin["libraries"] = {"python": PYTHON, **run.libraries}
    origin["results"] = sorted(run.results)
    file = getattr(sys.modules.get(arm.module), "__file__", None)
    if file and os.path.isfile(file) and travels_by_value(arm.module):
        # Its digest in the run's key differs from arm to arm, so arms could not be compared by it.
        label = path_label(file, root_of(arm))
        origin["home"] = home = Path(label).name if os.path.isabs(label) else label
        origin["files"][home] = parse_source(Path(file).read_bytes()).digest()[:_DIGITS]
        reach = fingerprint(arm).reach
        values = [value[0] for _, value in sorted(reach.globals.items())]
        origin["code"] = digest([reach.sent_code, values])[:_DIGITS]
    return origin


class _Lasting(Describer):
    """A temporary folder has another name in every job, and is no reason to tell arms apart."""

    def describe(self, value: Any) -> Any:
        described = super().describe(value)
        is_path = type(value) is str or isinstance(value, PurePath)
        is_temporary = is_path and Path(described).is_relative_to(tempfile.gettempdir())
        return "<temporary>" if is_temporary else described
