"""One seed of one arm on its way from the store, or through a worker into it."""

import dataclasses
import functools
import os
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curiosity.arm import Arm
from curiosity.keys.fingerprint import Dependencies, fingerprint
from curiosity.keys.modules import file_source, locate
from curiosity.runs.store import Store
from curiosity.workers.task import Task, pack
from curiosity.workers.worker import Results, Trained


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


class KeyedArm:
    """An arm with its fingerprint, which all of its seeds share."""

    def __init__(self, arm: Arm, store: Store) -> None:
        self.arm = arm
        self.store = store
        self.fingerprint = fingerprint(arm)
        self._still_holds: dict[str, bool] = {}

    @functools.cached_property
    def task(self) -> Task:
        return pack(self.arm, self.fingerprint)

    def accepts(self, discovered: dict[str, Any]) -> bool:
        """Whether what a stored run imported by name is still as it was."""
        text = repr(discovered)
        if text not in self._still_holds:
            self._still_holds[text] = not Dependencies(**discovered).differences()
        return self._still_holds[text]

    @functools.cached_property
    def provenance(self) -> dict[str, Any]:
        """What `curiosity store` needs to tell, without importing anything, if a run is stale."""
        dependencies = self.fingerprint.dependencies
        module = sys.modules.get(self.arm.module)
        home = Path(getattr(module, "__file__", None) or "")
        return {
            "arm": {"id": self.arm.id, "label": self.arm.label, **self.arm.describe()},
            "fingerprint": self.fingerprint.digest,
            "python": self.task.python,
            "home": {self._relative(home): file_source(home).digest} if home.is_file() else {},
            "inputs": {self._relative(path): value for path, value in dependencies.inputs.items()},
        }

    def source_files(self, modules: dict[str, str]) -> dict[str, str]:
        files = {locate(name).file: digest for name, digest in modules.items()}
        return {self._relative(file): digest for file, digest in files.items() if file}

    def _relative(self, path: str | Path) -> str:
        # Relative to the store, so that a project can be moved with its runs.
        return os.path.relpath(os.path.realpath(path), os.path.realpath(self.store.folder))


class RunRequest:
    def __init__(self, keyed: KeyedArm, seed: int) -> None:
        self.keyed = keyed
        self.seed = seed
        self.key = keyed.fingerprint.key(seed)
        self.retried = False

    def __str__(self) -> str:
        return f"{self.keyed.arm.label}, seed {self.seed}"

    def load(self) -> Run | None:
        """The stored run, unless it is missing or stale. May raise `runfile.Damaged`."""
        stored = self.keyed.store.read(self.key)
        if stored is None or not self.keyed.accepts(stored[0]["discovered"]):
            return None
        return self._run(*stored)

    def save(self, outcome: Trained) -> Run:
        known, discovered = self.keyed.fingerprint.dependencies, outcome.discovered
        header = {
            **self.keyed.provenance,
            "seed": self.seed,
            "finished": time.time(),
            "cpu_seconds": outcome.cpu_seconds,
            "wall_seconds": outcome.wall_seconds,
            "sources": self.keyed.source_files(known.modules | discovered.modules),
            "libraries": known.libraries,
            "discovered": dataclasses.asdict(discovered),
        }
        self.keyed.store.write(self.key, header, outcome.results)
        return self._run(header, outcome.results)

    def _run(self, header: dict[str, Any], results: Results) -> Run:
        return Run(
            seed=self.seed,
            key=self.key,
            fingerprint=self.keyed.fingerprint.digest,
            results=results,
            cpu_seconds=header["cpu_seconds"],
            wall_seconds=header["wall_seconds"],
            libraries=header["libraries"],
        )
