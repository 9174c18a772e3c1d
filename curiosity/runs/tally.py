"""What a runner has trained and reused so far, and how long each arm's runs take."""

import math
from collections import defaultdict
from collections.abc import Callable
from statistics import median

from curiosity.runs.request import Run, RunRequest
from curiosity.runs.runfile import Damaged

_TIMED_RUNS = 16


class Tally:
    def __init__(self, say: Callable[[str], None]) -> None:
        self.trained: set[tuple[str, str]] = set()  # each run's key and reading
        self.served: set[tuple[str, str]] = set()
        self.stale: dict[str, str] = {}
        self._say = say
        self._damaged: set[str] = set()
        self._durations: dict[str, dict[int, float]] = defaultdict(dict)

    def load(self, request: RunRequest) -> Run | None:
        """A request's stored run, if it has a sound one."""
        try:
            run = request.load()
        except Damaged:
            if request.key not in self._damaged:
                self._damaged.add(request.key)
                path = request.keyed.store.path(request.key)
                self._say(f"{path} is truncated or altered. Retraining {request}.")
            return None
        if run:
            self._note_duration(run)
        return run

    def note_missing(self, request: RunRequest) -> None:
        if change := request.change or request.keyed.changed_part:
            self.stale.setdefault(request.keyed.arm.label, change)

    def note_trained(self, run: Run) -> None:
        self.trained.add((run.key, run.reading))
        self._damaged.discard(run.key)
        self._note_duration(run)

    def _note_duration(self, run: Run) -> None:
        durations = self._durations[run.fingerprint]
        if len(durations) < _TIMED_RUNS:
            durations[run.seed] = run.wall_seconds

    def expected_seconds(self, request: RunRequest) -> float:
        """Infinite until one of the arm's runs has been seen."""
        durations = self._durations[request.keyed.fingerprint.digest]
        return median(durations.values()) if durations else math.inf
