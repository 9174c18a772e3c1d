"""Where runs train: any `concurrent.futures.Executor`."""

import time
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from weakref import WeakKeyDictionary

from threadpoolctl import threadpool_limits

from curiosity.errors import CuriosityError
from curiosity.workers.task import Task
from curiosity.workers.worker import Trained, load, train


class Workers:
    """Trains through an executor that stays its owner's to shut down."""

    # Whether `stop` frees a busy worker at once, and a worker can be swapped for a new one.
    replaceable = False
    deaths: tuple[type[BaseException], ...] = (BrokenExecutor, CancelledError)

    def __init__(self, executor: Executor, count: int) -> None:
        self._executor = executor
        self._count = count
        self._submitted: WeakKeyDictionary[Future, float] = WeakKeyDictionary()

    def count(self) -> int:
        return self._count

    def submit(self, task: Task, seed: int, *, fresh: bool = False) -> Future:
        """Start one run; with `fresh`, on a worker that has loaded nothing, if there can be one."""
        future = self._executor.submit(_train_on_one_thread, task, seed)
        self._submitted[future] = time.monotonic()
        return future

    def elapsed(self, future: Future) -> float:
        return time.monotonic() - self._submitted[future]

    def stop(self, future: Future) -> None:
        future.cancel()

    def check(self) -> None:
        """Called a few times a second while runs train."""

    def close(self) -> None:
        """Release whatever this object started."""


def _train_on_one_thread(task: Task, seed: int) -> Trained | CuriosityError:
    load(task)  # the limit reaches only the libraries that are already loaded
    with threadpool_limits(1):
        return train(task, seed)
