"""What the store has for an arm, without training anything."""

import contextlib
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from curiosity.runs.request import KeyedArm, RunRequest
from curiosity.runs.runfile import Damaged

_TIMED_RUNS = 5


@dataclass(frozen=True)
class Survey:
    stored: tuple[int, ...]  # the seeds that would be reused
    stale: str | None  # why the stored runs of other seeds would not be
    seconds: float | None  # a typical run's wall time, from stale runs if there are no others


def survey(keyed: KeyedArm, seeds: Iterable[int]) -> Survey:
    requests, runs = [RunRequest(keyed, seed) for seed in seeds], {}
    for request in requests:
        with contextlib.suppress(Damaged):
            if run := request.load():
                runs[request.seed] = run
    missing = [request for request in requests if request.seed not in runs]
    stale = next(filter(None, (request.change for request in missing)), None)
    stale = stale or (keyed.changed_part if missing else None)
    times = [run.wall_seconds for run in runs.values()]
    if not times:
        latest = itertools.islice(keyed.store.runs_of(keyed.arm.id), _TIMED_RUNS)
        headers = [header for header, _ in latest]
        times = [header["wall_seconds"] for header in headers]
        if headers and headers[0]["format"] == 1:
            stale = stale or "its runs are from before runs recorded what they read"
    return Survey(tuple(runs), stale, median(times) if times else None)
