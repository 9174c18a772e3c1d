"""Keep the workers busy: wanted runs first, and runs that may be wanted next when one is idle."""

import contextlib
import math
import queue
from collections import deque
from collections.abc import Callable, Iterator

from curiosity.errors import (
    RunError,
    RunTimedOut,
    SourceChanged,
    WorkerDied,
    WorkerRefused,
)
from curiosity.runs.durations import format_duration
from curiosity.runs.flight import Flight
from curiosity.runs.job import Job
from curiosity.runs.ledger import Ledger
from curiosity.runs.run import Run
from curiosity.runs.workers import Workers

_TICK_SECONDS = 0.2
# About what it costs to replace a worker. A run with less to go is left to finish, and a run
# shorter than this gains too little from an early start.
RESTART_SECONDS = 1.0


class Dispatcher:
    def __init__(
        self, workers: Workers, ledger: Ledger, run_limit: float | None, say: Callable[[str], None]
    ) -> None:
        self._workers = workers
        self._ledger = ledger
        self._run_limit = math.inf if run_limit is None else run_limit
        self._say = say
        self._flights: dict[str, Flight] = {}
        self._landed: queue.SimpleQueue[Flight] = queue.SimpleQueue()
        self._failed: set[str] = set()
        self._capacity = 1

    def train(
        self, wanted: list[Job], ahead: Iterator[Job], found: dict[str, Run]
    ) -> Iterator[None]:
        """Add the wanted runs to `found`, yielding after each step and a few times a second."""
        missing = {job.key: job for job in wanted}
        # The longest first, so that the workers end together.
        waiting = deque(sorted(wanted, key=lambda job: -self._ledger.expected_seconds(job)))
        self._collect({}, found, waiting, patience=0)
        while missing:
            self._capacity = self._workers.count()
            self._start_wanted(waiting, missing, found)
            if missing and not waiting:
                self._start_ahead(ahead, missing, reserve=len(wanted))
            yield
            if missing:
                self._collect(missing, found, waiting, patience=_TICK_SECONDS)
                self._workers.check()
                self._enforce_limit(missing)

    def seconds_left(self, jobs: list[Job]) -> float | None:
        remaining = [self._seconds_to_go(job) for job in jobs]
        if not remaining or math.inf in remaining:
            return None
        return max(sum(remaining) / self._capacity, *remaining)

    def _seconds_to_go(self, job: Job) -> float:
        flight = self._flights.get(job.key)
        elapsed = self._workers.elapsed(flight.future) if flight else 0.0
        # A run that is overdue may be a slow seed, so it is never taken to be nearly done.
        return abs(self._ledger.expected_seconds(job) - elapsed)

    def _start_wanted(
        self, waiting: deque[Job], missing: dict[str, Job], found: dict[str, Run]
    ) -> None:
        elsewhere = []
        while waiting:
            job = waiting[0]
            if job.key in missing and job.key not in self._flights:
                if len(self._flights) >= self._capacity and not self._make_room(missing):
                    break
                result = self._start(job)
                if isinstance(result, Run):
                    found[job.key] = result
                    del missing[job.key]
                elif result is None:
                    elsewhere.append(job)
            waiting.popleft()
        waiting.extend(elsewhere)

    def _make_room(self, missing: dict[str, Job]) -> bool:
        """Stop the unwanted run that has the longest to go."""
        unwanted = [f for key, f in self._flights.items() if key not in missing]
        slow = [f for f in unwanted if self._is_worth_stopping(f)]
        if slow:
            self._stop(max(slow, key=lambda flight: self._seconds_to_go(flight.job)))
        return bool(slow)

    def _is_worth_stopping(self, flight: Flight) -> bool:
        busy = self._workers.replaceable and not flight.future.done()
        return busy and self._seconds_to_go(flight.job) > RESTART_SECONDS

    def _start_ahead(self, ahead: Iterator[Job], missing: dict[str, Job], reserve: int) -> None:
        # Where a run cannot be stopped, leave room for another request as large as this one.
        most = self._capacity - (0 if self._workers.replaceable else reserve)
        if self._workers.replaceable and not all(
            RESTART_SECONDS < self._ledger.expected_seconds(job) < math.inf
            for job in missing.values()
        ):
            return
        while len(self._flights) < self._capacity and len(self._flights.keys() - missing) < most:
            job = next(ahead, None)
            if job is None:
                return
            if job.key not in self._flights and job.key not in self._failed:
                self._start(job)

    def _start(self, job: Job) -> Flight | Run | None:
        """None if another process is training the run; the run itself if one has stored it."""
        claim = job.plan.store.claim(job.key)
        if claim is None:
            return None
        with contextlib.ExitStack() as unless_started:
            unless_started.callback(claim.release)
            if run := self._ledger.load(job):
                return run
            future = self._workers.submit(job.plan.task, job.seed, fresh=job.retried)
            self._flights[job.key] = Flight(job, claim, future, self._landed.put)
            unless_started.pop_all()
        return self._flights[job.key]

    def _collect(
        self, missing: dict[str, Job], found: dict[str, Run], waiting: deque[Job], patience: float
    ) -> None:
        for flight in self._landings(patience):
            job = missing.get(flight.job.key)
            if job and flight.run:
                found[job.key] = flight.run
                del missing[job.key]
            elif job and flight.error:
                self._retry_or_raise(job, flight.error)
                waiting.appendleft(job)

    def _landings(self, patience: float) -> Iterator[Flight]:
        while True:
            try:
                flight = self._landed.get(timeout=patience)
            except queue.Empty:
                return
            patience = 0
            if flight.run:
                self._ledger.note_trained(flight.run)
            if self._flights.get(flight.job.key) is flight:  # else it was stopped
                del self._flights[flight.job.key]
                if flight.error:
                    self._failed.add(flight.job.key)
                yield flight

    def _retry_or_raise(self, job: Job, error: BaseException) -> None:
        died = isinstance(error, self._workers.deaths)
        # A local worker may merely have loaded a module before it was edited and reloaded.
        outdated = isinstance(error, SourceChanged | WorkerRefused) and self._workers.replaceable
        if (died or outdated) and not job.retried:
            job.retried = True
            if died:
                self._say(f"The worker training {job} died. Trying that seed once more.")
        elif died:
            raise WorkerDied(
                f"{job}: its worker died twice. The run may crash, or need more memory.\n\n{error}"
            )
        elif isinstance(error, RunError | SourceChanged):
            raise type(error)(f"{job}: {error}")
        else:
            raise error

    def _enforce_limit(self, missing: dict[str, Job]) -> None:
        for key, flight in list(self._flights.items()):
            if not flight.future.done() and self._workers.elapsed(flight.future) > self._run_limit:
                self._stop(flight)
                self._failed.add(key)
                if key in missing:
                    limit = format_duration(self._run_limit)
                    raise RunTimedOut(f"{missing[key]}: stopped at its time limit of {limit}.")

    def _stop(self, flight: Flight) -> None:
        self._workers.stop(flight.future)
        flight.abandon()
        del self._flights[flight.job.key]

    def stop_all(self) -> None:
        for flight in list(self._flights.values()):
            self._stop(flight)
        self._collect({}, {}, deque(), patience=0)

    def close(self) -> None:
        self.stop_all()
        self._workers.close()
