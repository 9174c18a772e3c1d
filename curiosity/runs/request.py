"""One seed of one arm on its way from the store, or through a worker into it."""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curiosity.arm import Arm
from curiosity.errors import SourceChanged
from curiosity.keys.fingerprint import fingerprint
from curiosity.keys.modules import travels_by_value
from curiosity.keys.reads import Observation, Present, from_json, path_label
from curiosity.keys.syntax import parse_source
from curiosity.keys.values import digest
from curiosity.runs.recorded_reads import Reading, observations_of
from curiosity.runs.runfile import Damaged
from curiosity.runs.store import Store, Stored
from curiosity.workers.returned import Results
from curiosity.workers.task import Task, pack
from curiosity.workers.worker import Trained

_FACTS = ("finished", "cpu_seconds", "wall_seconds", "folder", "adopted")  # adoption keeps them


@dataclass(frozen=True, eq=False)
class Run:
    seed: int
    key: str
    fingerprint: str  # all that the key covers but the seed
    results: Results
    cpu_seconds: float
    wall_seconds: float
    libraries: Mapping[str, str]
    trained: bool = False  # by the runner that returned it, rather than found in the store
    edition: str = ""  # differs with the code and with all that was read; safe to publish
    sources: Mapping[str, str] = field(default_factory=dict)  # digests of the files behind it
    reading: str = ""  # tells apart the runs of one key
    adopted: bool = False  # trained by earlier code, and kept because another seed was unchanged


class KeyedArm:
    """An arm with its fingerprint, which all of its seeds share."""

    def __init__(self, arm: Arm, store: Store, threads: int = 1) -> None:
        self.arm = arm
        self._threads = threads
        self.store = store
        self.fingerprint = fingerprint(arm)
        self.readings: dict[str, Reading] = {}
        self._present = Present(self.fingerprint.root)
        self._is_noted = False
        file = getattr(sys.modules.get(arm.module), "__file__", None)
        self._home = Path(file) if file and os.path.isfile(file) else None

    @functools.cached_property
    def task(self) -> Task:
        return pack(self.arm, self.fingerprint, str(self.store.folder), self._threads)

    def reading(self, header: dict[str, Any]) -> Reading:
        if header["reading"] not in self.readings:
            self.readings[header["reading"]] = Reading(
                from_json(header["reads"]), self.fingerprint, self._present, self.store.secret
            )
        return self.readings[header["reading"]]

    def look_again(self) -> Present:
        return Present(self.fingerprint.root)

    @functools.cached_property
    def changed_part(self) -> str | None:
        """What differs from the fingerprint with which the arm was last trained, in words."""
        then, now = self.store.last_parts(self.arm.id), self.fingerprint.parts
        changed = [part for part in now | then if then.get(part) != now.get(part)]
        # A part that came or went mostly follows from an edit to another.
        changed.sort(key=lambda part: part not in then or part not in now)
        return f"{changed[0]} changed" if then and changed else None

    def note_trained(self) -> None:
        if not self._is_noted:
            self._is_noted = True
            self.store.note_parts(self.arm.id, self.fingerprint.parts)

    @functools.cached_property
    def files(self) -> dict[str, str]:
        """The files that count by way of the fingerprint."""
        found = {os.path.abspath(path): now for path, now in self.fingerprint.inputs.items()}
        if self._home and travels_by_value(self.arm.module):
            found[str(self._home)] = digest(self.fingerprint.reach.sent_code)
        labels = {path_label(path, self.fingerprint.root): now for path, now in found.items()}
        return {Path(p).name if os.path.isabs(p) else p: now[:16] for p, now in labels.items()}

    @functools.cached_property
    def provenance(self) -> dict[str, Any]:
        """What `curiosity store` needs to tell, without importing anything, if a run is stale."""
        homes = [self._home] if self._home else []
        return {
            "arm": {"id": self.arm.id, "label": self.arm.label, **self.arm.describe()},
            "fingerprint": self.fingerprint.digest,
            "python": self.task.python,
            "root": self._relative(self.fingerprint.root),
            "home": {self._relative(h): parse_source(h.read_bytes()).digest() for h in homes},
            "inputs": {self._relative(path): now for path, now in self.fingerprint.inputs.items()},
        }

    def _relative(self, path: str | Path) -> str:
        # Relative to the store, so that a project can be moved with its runs.
        return os.path.relpath(os.path.realpath(path), os.path.realpath(self.store.folder))


class RunRequest:
    def __init__(self, keyed: KeyedArm, seed: int) -> None:
        self.keyed = keyed
        self.seed = seed
        self.key = keyed.fingerprint.key(seed)
        self.retried = False
        self.change: str | None = None  # why its stored run is stale

    def __str__(self) -> str:
        return f"{self.keyed.arm.label}, seed {self.seed}"

    def load(self) -> Run | None:
        """The stored run, unless it is missing or stale. May raise `runfile.Damaged`."""
        store = self.keyed.store
        if run := self._if_current(store.read(self.key)):
            return run
        for path in store.earlier_paths(self.key):
            with contextlib.suppress(Damaged):
                if run := self._if_current(store.read(self.key, path)):
                    return run
        return None

    def _if_current(self, stored: Stored | None) -> Run | None:
        if stored is None:
            return None
        change = self.keyed.reading(stored[0]).change
        self.change = self.change or change
        return None if change else self._run(*stored)

    def save(self, outcome: Trained) -> Run:
        keyed = self.keyed
        reads = observations_of(outcome, keyed.fingerprint)
        if change := keyed.look_again().first_change(o for o in reads if o.kind == "source"):
            raise SourceChanged(
                f"{change} during the run, or differs on its worker. The run was not stored."
            )
        facts = {
            "finished": time.time(),
            "cpu_seconds": outcome.cpu_seconds,
            "wall_seconds": outcome.wall_seconds,
            "folder": outcome.folder,
        }
        return self._write(facts, reads, outcome.results)

    def adopt(self, stale: Stored, reads: list[Observation]) -> bool:
        """Store a stale run as if it had read what a new one did, unless a job is training it."""
        lock = self.keyed.store.lock(self.key)
        if lock is None:
            return False
        try:
            self._write(stale[0] | {"adopted": True}, reads, stale[1])
        finally:
            lock.release()
        return True

    def _write(self, facts: dict[str, Any], reads: list[Observation], results: Results) -> Run:
        keyed = self.keyed
        header = {
            **keyed.provenance,
            **{name: facts[name] for name in _FACTS if name in facts},
            "seed": self.seed,
            "reading": digest(reads),
            "reads": reads,
        }
        with contextlib.suppress(Damaged):
            if (old := keyed.store.read(self.key)) and old[0]["reading"] != header["reading"]:
                keyed.store.set_aside(self.key, old[0]["reading"])
        keyed.store.write(self.key, header, results)
        keyed.note_trained()
        return self._run(header, results)

    def _run(self, header: dict[str, Any], results: Results) -> Run:
        reading = self.keyed.reading(header)
        return Run(
            seed=self.seed,
            key=self.key,
            fingerprint=self.keyed.fingerprint.digest,
            results=results,
            cpu_seconds=header["cpu_seconds"],
            wall_seconds=header["wall_seconds"],
            libraries=reading.libraries,
            edition=reading.edition,
            sources=reading.files | self.keyed.files,
            reading=header["reading"],
            adopted=header.get("adopted", False),
        )
