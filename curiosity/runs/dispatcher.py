"""Keep the workers busy: wanted runs first, and runs that may be wanted next when one is idle."""

import contextlib
import math
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future

from curiosity.errors import CuriosityError, RunError, RunTimedOut, SourceChanged, WorkerDied
from curiosity.runs.request import Run, RunRequest
from curiosity.runs.store import RunLock
from curiosity.runs.tally import Tally
from curiosity.text import format_duration
from curiosity.workers.executor import Workers

_TICK_SECONDS = 0.2
# A run with less to go is left to finish, and a shorter one gains too little from an early start.
RESTART_SECONDS = 1.0


class Flight:
    """A run in training. It is stored the moment it ends, even if the main thread is busy."""

    def __init__(
        self,
        request: RunRequest,
        lock: RunLock,
        future: Future,
        on_landing: Callable[[Flight], None],
    ) -> None:
        self.request = request
        self.future = future
        self.run: Run | None = None
        self.error: BaseException | None = None
        self._lock = lock
        self._on_landing = on_landing
        self._landing = threading.Lock()
        future.add_done_callback(self._land)

    def _land(self, future: Future) -> None:
        with self._landing:
            try:
                outcome = future.result()
                if isinstance(outcome, BaseException):
                    self.error = outcome
                else:
                    self.run = self.request.save(outcome)
            except Exception as error:  # raised again in the main thread
                self.error = error
            self._lock.release()
        self._on_landing(self)

    def abandon(self) -> None:
        """Let another process train this run, after any write that is under way."""
        with self._landing:
            self._lock.release()


class Dispatcher:
    def __init__(
        self, workers: Workers, tally: Tally, run_limit: float | None, say: Callable[[str], None]
    ) -> None:
        self._workers = workers
        self._tally = tally
        self._run_limit = math.inf if run_limit is None else run_limit
        self._say = say
        self._flights: dict[str, Flight] = {}
        self._landed: queue.SimpleQueue[Flight] = queue.SimpleQueue()
        self._failed: set[str] = set()
        self._capacity = 1

    def train(
        self, wanted: list[RunRequest], ahead: Iterator[RunRequest], found: dict[str, Run]
    ) -> Iterator[None]:
        """Add the wanted runs to `found`, yielding after each step and a few times a second."""
        missing = {request.key: request for request in wanted}
        # The longest first, so that the workers end together.
        waiting = deque(sorted(wanted, key=lambda request: -self._tally.expected_seconds(request)))
        self._collect({}, found, waiting, patience=0)
        while missing:
            self._capacity = self._workers.count()
            self._start_wanted(waiting, missing, found)
            if missing and not waiting:
                self._start_ahead(ahead, missing, reserve=len(wanted))
            yield
            if missing:
                with self._withdrawing_on_error():
                    self._collect(missing, found, waiting, patience=_TICK_SECONDS)
                    self._enforce_limit(missing)

    @contextlib.contextmanager
    def _withdrawing_on_error(self) -> Iterator[None]:
        """The queued runs of a claim that has failed must not hold up the next claim."""
        try:
            yield
        except CuriosityError:
            for flight in list(self._flights.values()):
                if self._workers.is_queued(flight.future):
                    self._stop(flight)
            raise

    def seconds_left(self, requests: list[RunRequest]) -> float | None:
        remaining = [self._seconds_to_go(request) for request in requests]
        if not remaining or math.inf in remaining:
            return None
        return max(sum(remaining) / self._capacity, *remaining)

    def _seconds_to_go(self, request: RunRequest) -> float:
        flight = self._flights.get(request.key)
        elapsed = self._workers.elapsed(flight.future) if flight else 0.0
        # A run that is overdue may be a slow seed, so it is never taken to be nearly done.
        return abs(self._tally.expected_seconds(request) - elapsed)

    def _start_wanted(
        self, waiting: deque[RunRequest], missing: dict[str, RunRequest], found: dict[str, Run]
    ) -> None:
        elsewhere, most = [], self._capacity + self._workers.backlog
        while waiting:
            request = waiting[0]
            if request.key in missing and request.key not in self._flights:
                if len(self._flights) >= most and not self._make_room(missing):
                    break
                result = self._start(request)
                if isinstance(result, Run):
                    found[request.key] = result
                    del missing[request.key]
                elif result is None:
                    elsewhere.append(request)
            waiting.popleft()
        waiting.extend(elsewhere)
        while missing and len(self._flights) > self._capacity and self._make_room(missing):
            pass

    def _make_room(self, missing: dict[str, RunRequest]) -> bool:
        """Stop the unwanted run that has the longest to go."""
        unwanted = [f for key, f in self._flights.items() if key not in missing]
        slow = [f for f in unwanted if self._is_worth_stopping(f)]
        if slow:
            self._stop(max(slow, key=lambda flight: self._seconds_to_go(flight.request)))
        return bool(slow)

    def _is_worth_stopping(self, flight: Flight) -> bool:
        busy = self._workers.replaceable and not flight.future.done()
        return busy and self._seconds_to_go(flight.request) > RESTART_SECONDS

    def _start_ahead(
        self, ahead: Iterator[RunRequest], missing: dict[str, RunRequest], reserve: int
    ) -> None:
        if self._workers.replaceable and all(
            RESTART_SECONDS < self._tally.expected_seconds(request) < math.inf
            for request in missing.values()
        ):
            most = self._capacity
        elif self._workers.replaceable and not self._workers.backlog:
            return  # this machine's cores are not spent on runs that may gain nothing
        else:
            most = self._capacity - reserve  # room for another request as large as this one
        while len(self._flights) < self._capacity and len(self._flights.keys() - missing) < most:
            request = next(ahead, None)
            if request is None:
                return
            if request.key not in self._flights and request.key not in self._failed:
                self._start(request)

    def _start(self, request: RunRequest) -> Flight | Run | None:
        """None if another process is training the run; the run itself if one has stored it."""
        lock = request.keyed.store.lock(request.key)
        if lock is None:
            return None
        with contextlib.ExitStack() as unless_started:
            unless_started.callback(lock.release)
            if run := self._tally.load(request):
                return run
            future = self._workers.submit(request.keyed.task, request.seed)
            self._flights[request.key] = Flight(request, lock, future, self._landed.put)
            unless_started.pop_all()
        return self._flights[request.key]

    def _collect(
        self,
        missing: dict[str, RunRequest],
        found: dict[str, Run],
        waiting: deque[RunRequest],
        patience: float,
    ) -> None:
        for flight in self._landings(patience):
            request = missing.get(flight.request.key)
            if request and request.keyed is not flight.request.keyed:
                # Started for an earlier call, perhaps with other files or variables.
                waiting.appendleft(request)
            elif request and flight.run:
                found[request.key] = flight.run
                del missing[request.key]
            elif request and flight.error:
                self._retry_or_raise(request, flight.error)
                waiting.appendleft(request)

    def _landings(self, patience: float) -> Iterator[Flight]:
        while True:
            try:
                flight = self._landed.get(timeout=patience)
            except queue.Empty:
                return
            patience = 0
            if flight.run:
                self._tally.note_trained(flight.run)
            if self._flights.get(flight.request.key) is flight:  # else it was stopped
                del self._flights[flight.request.key]
                if flight.error:
                    self._failed.add(flight.request.key)
                yield flight

    def _retry_or_raise(self, request: RunRequest, error: BaseException) -> None:
        died = isinstance(error, self._workers.deaths)
        if died and not request.retried:
            request.retried = True
            self._say(f"The worker training {request} died. Trying that seed once more.")
        elif died:
            raise WorkerDied(
                f"{request}: its worker died twice. The run may crash, or need more memory."
                f"\n\n{error}"
            )
        elif isinstance(error, RunError | SourceChanged):
            raise type(error)(f"{request}: {error}")
        else:
            raise error

    def _enforce_limit(self, missing: dict[str, RunRequest]) -> None:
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
        del self._flights[flight.request.key]

    def stop_all(self) -> None:
        for flight in list(self._flights.values()):
            self._stop(flight)
        self._collect({}, {}, deque(), patience=0)

    def close(self) -> None:
        self.stop_all()
        self._workers.close()
