"""What a runner has trained and reused so far, and how long each arm's runs take."""

import math
from collections import defaultdict
from collections.abc import Callable
from statistics import median

from curiosity.runs.job import Job
from curiosity.runs.run import Run
from curiosity.runs.runfile import Damaged

_TIMED_RUNS = 16


class Ledger:
    def __init__(self, say: Callable[[str], None]) -> None:
        self.trained: set[str] = set()
        self.served: set[str] = set()
        self._say = say
        self._damaged: set[str] = set()
        self._durations: dict[str, dict[int, float]] = defaultdict(dict)

    def load(self, job: Job) -> Run | None:
        """A job's stored run, if it has a sound one."""
        try:
            run = job.load()
        except Damaged:
            if job.key not in self._damaged:
                self._damaged.add(job.key)
                path = job.plan.store.path(job.key)
                self._say(f"{path} is truncated or altered. Retraining {job}.")
            return None
        if run:
            self._note_duration(run)
        return run

    def note_trained(self, run: Run) -> None:
        self.trained.add(run.key)
        self._damaged.discard(run.key)
        self._note_duration(run)

    def _note_duration(self, run: Run) -> None:
        durations = self._durations[run.fingerprint]
        if len(durations) < _TIMED_RUNS:
            durations[run.seed] = run.wall_seconds

    def expected_seconds(self, job: Job) -> float:
        """Infinite until one of the arm's runs has been seen."""
        durations = self._durations[job.plan.fingerprint.digest]
        return median(durations.values()) if durations else math.inf
