"""One seed of one arm on its way from the store, or through a worker into it."""

import dataclasses
import functools
import os
import sys
import time
from pathlib import Path
from typing import Any

from curiosity.runs.arm import Arm
from curiosity.runs.fingerprint import Dependencies, fingerprint
from curiosity.runs.run import Results, Run
from curiosity.runs.sources import file_source, locate
from curiosity.runs.store import Store
from curiosity.runs.task import Task, pack
from curiosity.runs.training import Outcome


class Plan:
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


class Job:
    def __init__(self, plan: Plan, seed: int) -> None:
        self.plan = plan
        self.seed = seed
        self.key = plan.fingerprint.key(seed)
        self.retried = False

    def __str__(self) -> str:
        return f"{self.plan.arm.label}, seed {self.seed}"

    def load(self) -> Run | None:
        """The stored run, unless it is missing or stale. May raise `runfile.Damaged`."""
        stored = self.plan.store.read(self.key)
        if stored is None or not self.plan.accepts(stored[0]["discovered"]):
            return None
        return self._run(*stored)

    def save(self, outcome: Outcome) -> Run:
        known, discovered = self.plan.fingerprint.dependencies, outcome.discovered
        header = {
            **self.plan.provenance,
            "seed": self.seed,
            "finished": time.time(),
            "cpu_seconds": outcome.cpu_seconds,
            "wall_seconds": outcome.wall_seconds,
            "sources": self.plan.source_files(known.modules | discovered.modules),
            "libraries": known.libraries,
            "discovered": dataclasses.asdict(discovered),
        }
        self.plan.store.write(self.key, header, outcome.results)
        return self._run(header, outcome.results)

    def _run(self, header: dict[str, Any], results: Results) -> Run:
        return Run(
            seed=self.seed,
            key=self.key,
            fingerprint=self.plan.fingerprint.digest,
            results=results,
            cpu_seconds=header["cpu_seconds"],
            wall_seconds=header["wall_seconds"],
            libraries=header["libraries"],
        )
