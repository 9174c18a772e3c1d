"""What a store holds, and which of it can no longer be used. Imports no user code."""

import contextlib
import functools
import json
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from curiosity.keys.inputs import content_digest
from curiosity.keys.libraries import PYTHON
from curiosity.keys.reads import Present, from_json
from curiosity.keys.syntax import parse_source
from curiosity.runs import runfile
from curiosity.runs.store import RUN_FILE, Store
from curiosity.workers.attempt import ABOUT, FOLDERS, JOURNAL, WRITERS, remove_attempt

State = Literal["current", "unknown", "unfinished", "stale", "damaged", "leftover"]
PRUNED: tuple[State, ...] = ("stale", "damaged", "leftover")

_LEFTOVER = re.compile(r"\.([0-9a-f]{32})\.(?:lock|run\.[0-9a-f]{8}\.partial)")


@dataclass
class Entry:
    path: Path
    key: str
    size: int
    state: State
    reason: str = ""
    header: dict[str, Any] | None = None
    folder: Path | None = None  # with the run's files and output; counted in `size`


def inventory(store: Store) -> list[Entry]:
    """The files that a store wrote. Anything else in its folder is left out."""
    judge = _Judge(store.folder.resolve())
    entries = []
    for path in sorted(store.folder.iterdir()):
        name = RUN_FILE.fullmatch(path.name) or _LEFTOVER.fullmatch(path.name)
        if name and path.is_file() and not path.is_symlink():
            try:
                entry = _examine(store, path, name[1], judge)
            except FileNotFoundError:  # a job that is under way has just removed it
                continue
            entries += [entry] if entry else []
    _mark_superseded(entries)
    return entries + _share_out_folders(store, entries)


def _share_out_folders(store: Store, entries: list[Entry]) -> list[Entry]:
    """Give each folder to one run, and return entries for those that have none."""
    owners: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        owners[(entry.header or {}).get("folder")].append(entry)
    unowned = []
    for about in sorted(store.folder.glob(f"{FOLDERS}/{'[0-9a-f]' * 32}/*/{ABOUT}")):
        folder = about.parent
        with contextlib.suppress(FileNotFoundError, ValueError):  # a job is at work on it
            if folder.is_symlink() or folder.parent.is_symlink():
                continue
            size = sum(
                (at / name).lstat().st_size for at, _, names in folder.walk() for name in names
            )
            if runs := owners.get(folder.relative_to(store.folder).as_posix()):
                # An adopted run shares its folder with the stale one that it was.
                owner = min(
                    runs, key=lambda run: (run.state in PRUNED, "adopted" not in (run.header or {}))
                )
                owner.folder, owner.size = folder, owner.size + size
                continue
            header = json.loads(about.read_bytes()) | {"fingerprint": "", "cpu_seconds": 0.0}
            entry = Entry(
                folder, folder.parent.name, size, "leftover", "its run is gone", header, folder
            )
            if (folder / JOURNAL).exists():
                entry.state, entry.reason = "unfinished", "under way, interrupted or failed"
            unowned.append(entry)
    return unowned


def remove(store: Store, entry: Entry) -> bool:
    """Delete an entry's file and folder, unless a job is training that run right now."""
    lock = store.lock(entry.key)
    if lock is None:
        return False
    try:
        if entry.path != entry.folder:
            entry.path.unlink(missing_ok=True)
        elif _has_been_stored(store, entry):
            return False
        if entry.folder:
            remove_attempt(entry.folder)
    finally:
        lock.release()
    return True


def _has_been_stored(store: Store, entry: Entry) -> bool:
    with contextlib.suppress(runfile.Damaged):
        if stored := store.read(entry.key):
            return stored[0].get("folder") == entry.path.relative_to(store.folder).as_posix()
    return False


def remove_unused_notes(store: Store, kept: list[Entry]) -> None:
    arms = {entry.header["arm"]["id"] for entry in kept if entry.header}
    for note in store.note_path("").parent.glob("[0-9a-f]" * 16 + ".json"):
        if note.stem not in arms:
            note.unlink(missing_ok=True)
    for mark in store.folder.glob(f"{WRITERS}/{'[0-9a-f]' * 64}/{'[0-9a-f]' * 16}-*"):
        if mark.name.partition("-")[0] not in arms:
            mark.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                mark.parent.rmdir()


def _examine(store: Store, path: Path, key: str, judge: _Judge) -> Entry | None:
    with path.open("rb") as file:
        if not runfile.SIGNATURE.startswith(file.read(len(runfile.SIGNATURE))):
            return None
    size = path.stat().st_size
    if not RUN_FILE.fullmatch(path.name):
        return Entry(path, key, size, "leftover", "from a job that was killed or is under way")
    try:
        stored = store.read(key, path)
    except runfile.Damaged:
        return Entry(path, key, size, "damaged", "truncated or altered")
    return Entry(path, key, size, *judge.state_of(stored[0]), stored[0]) if stored else None


class _Judge:
    """Compares what a run was made from with what is on disk and installed now."""

    def __init__(self, folder: Path) -> None:
        self._source = _digests(folder, lambda path: parse_source(path.read_bytes()).digest())
        self._present = functools.cache(lambda root: Present(str(folder / root), can_import=False))
        self._input = _digests(folder, content_digest)

    def state_of(self, header: dict[str, Any]) -> tuple[State, str]:
        if header["format"] == 1:
            return "stale", "from before runs recorded what they read"
        if header["python"] != PYTHON:
            return "stale", f"trained on {header['python']}"
        present, reads = self._present(header["root"]), from_json(header["reads"])
        for seen in reads:
            if seen.kind == "library" and present.digest(seen) != seen.digest:
                return "stale", f"trained with {seen.name} {seen.digest}"
        # Variables, programs and the search path are those of a job, which this process is not.
        on_disk = [o for o in reads if o.kind in ("source", "content", "existence", "listing")]
        files = [(o.name, o.digest, present.digest(o)) for o in on_disk]
        files += [(name, then, self._input(name)) for name, then in header["inputs"].items()]
        for name, then, now in files:
            if now not in (then, None):
                return "stale", f"{Path(name).name} changed"
        for name, then, now in files:
            if now != then:  # the project may have moved, which leaves its keys valid
                return "unknown", f"{Path(name).name} is not where it was"
        if change := present.first_change(o for o in reads if o.kind in ("variable", "program")):
            return "unknown", f"{change}, at least in this shell"
        if not header["home"]:
            return "unknown", "defined in a notebook"
        for name, then in header["home"].items():
            if self._source(name) != then:
                return "unknown", f"{Path(name).name} changed, perhaps not this function"
        return "current", ""


def _digests(folder: Path, digest: Callable[[Path], str]) -> Callable[[str], str | None]:
    @functools.cache
    def current(relative: str) -> str | None:
        try:
            return digest(folder / relative)
        except OSError:
            return None

    return current


def _mark_superseded(entries: list[Entry]) -> None:
    """A test file's edit did matter if the same arm has since been trained under another key."""
    by_arm = defaultdict(list)
    for entry in entries:
        if entry.header and not entry.reason.endswith("in this shell"):
            arm = (entry.header["arm"]["id"], *entry.header["home"])
            by_arm[arm].append((entry, entry.header["fingerprint"]))
    for runs in by_arm.values():
        current = {fingerprint for entry, fingerprint in runs if entry.state == "current"}
        for entry, fingerprint in runs:
            if current and entry.state == "unknown":
                still_used = fingerprint in current
                entry.state = "current" if still_used else "stale"
                entry.reason = "" if still_used else "the function or what it uses changed"
