"""Workers of a dask.distributed cluster."""

import asyncio
import contextlib
import functools
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from weakref import WeakKeyDictionary, WeakValueDictionary

from curiosity.errors import CuriosityError, SettingError, WorkerDied
from curiosity.workers.executor import Workers, train_in_a_fork
from curiosity.workers.forks import Fork, ForkDied
from curiosity.workers.task import Task
from curiosity.workers.worker import Trained

try:
    import distributed
except ImportError as error:
    raise SettingError(
        "Training on a scheduler needs dask.distributed. Install curiosity-claims with its "
        "`cluster` extra."
    ) from error

_CONNECT_SECONDS = 10
_REPORT_SECONDS = 0.5
_TOPIC = "curiosity-runs"  # one for all jobs, as a scheduler keeps every topic for good


@dataclass
class _Attempts:
    """What workers have reported of one run. Its clock stands still while none has it."""

    begun: int = 0
    seconds: float = 0.0


class ClusterWorkers(Workers):
    replaceable = True
    # An adaptive cluster grows only for tasks that wait. Each holds a lock, and so an open file.
    backlog = 64
    deaths = (*Workers.deaths, distributed.KilledWorker)

    def __init__(self, address: str, say: Callable[[str], None]) -> None:
        self._address = address
        self._say = say
        self._has_workers = True
        self._crashed_seeds: set[int] = set()
        self._by_key: WeakValueDictionary[str, _Attempts] = WeakValueDictionary()
        self._by_future: WeakKeyDictionary[Future, _Attempts] = WeakKeyDictionary()
        with self._reaching_scheduler():
            self._client = distributed.Client(
                address, set_as_default=False, timeout=_CONNECT_SECONDS
            )
        self._loop = self._client.sync(_running_loop)
        self._client.subscribe_topic(_TOPIC, self._note_report)

    @contextlib.contextmanager
    def _reaching_scheduler(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, distributed.client.ClosedClientError) as error:
            raise SettingError(
                f"Cannot reach a Dask scheduler at {self._address}: {error}"
            ) from error

    def count(self) -> int:
        """One run for each thread of each worker."""
        with self._reaching_scheduler():
            if self._client.status == "closed":
                raise ConnectionError("the connection was lost. Finished runs are kept.")
            threads = sum(self._client.nthreads().values())
        if self._has_workers and not threads:
            self._say(f"The scheduler at {self._address} has no workers. Waiting for one.")
        self._has_workers = threads > 0
        return max(1, threads)

    def submit(self, task: Task, seed: int) -> Future:
        key = f"curiosity-{uuid.uuid4().hex}"
        self._by_key[key] = attempts = _Attempts()
        with self._reaching_scheduler():
            remote = self._client.submit(
                functools.partial(_train_on_worker, task, seed),
                key=key,
                fifo_timeout=0,  # in the order given, but for a second try, which goes first
                priority=int(seed in self._crashed_seeds),
            )
        future = asyncio.run_coroutine_threadsafe(self._outcome(remote, seed, attempts), self._loop)
        self._by_future[future] = attempts
        return future

    async def _outcome(
        self, remote: distributed.Future, seed: int, attempts: _Attempts
    ) -> Trained | CuriosityError:
        try:
            return await remote
        except ForkDied:
            self._crashed_seeds.add(seed)
            raise
        except distributed.KilledWorker as error:
            if attempts.begun <= error.allowed_failures:  # Dask also blames tasks that only waited
                raise
            return WorkerDied(
                f"{attempts.begun} workers died while training it, the last at "
                f"{error.last_worker.address}. The run may need more memory or time than they have."
            )
        finally:
            remote.release()  # stops the run; and a worker that holds a result cannot retire

    def _note_report(self, event: tuple[float, tuple[str, float | None]]) -> None:
        _, (key, seconds) = event
        if attempts := self._by_key.get(key):
            attempts.begun += seconds is None
            attempts.seconds = seconds or 0.0

    def elapsed(self, future: Future) -> float:
        return self._by_future[future].seconds

    def is_queued(self, future: Future) -> bool:
        return not self._by_future[future].begun and not future.done()

    def close(self) -> None:
        self._client.close()


async def _running_loop() -> asyncio.AbstractEventLoop:
    return asyncio.get_running_loop()


def _train_on_worker(task: Task, seed: int) -> Trained | CuriosityError:
    worker = distributed.get_worker()
    try:
        return train_in_a_fork(task, seed, functools.partial(_watched, worker))
    except ForkDied:
        if _is_leaving(worker):
            raise distributed.Reschedule from None
        raise


@contextlib.contextmanager
def _watched(worker: distributed.Worker, fork: Fork) -> Iterator[None]:
    """Report the run's time, and end it once it is cancelled: Dask itself cannot stop a task."""
    key, over = worker.get_current_task(), threading.Event()
    state = worker.state.tasks[key]

    def watch() -> None:
        while not over.wait(_REPORT_SECONDS):
            if state.state == "cancelled" or _is_leaving(worker):
                fork.end()
                return
            worker.log_event(_TOPIC, (key, max(0.0, time.monotonic() - fork.training_since)))

    worker.log_event(_TOPIC, (key, None))
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _is_leaving(worker: distributed.Worker) -> bool:
    return worker.status in (distributed.Status.closing, distributed.Status.closed)
