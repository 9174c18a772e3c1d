"""Where runs train: any `concurrent.futures.Executor`."""

import atexit
import os
import platform
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import AbstractContextManager, nullcontext
from weakref import WeakKeyDictionary

from curiosity.errors import CuriosityError, WorkerRefused
from curiosity.keys.libraries import PYTHON
from curiosity.keys.reads import Present
from curiosity.workers.forks import Fork, Parents
from curiosity.workers.task import Task
from curiosity.workers.worker import Trained


class Workers:
    """Trains through an executor that stays its owner's to shut down."""

    # Whether `stop` frees a busy worker at once.
    replaceable = False
    # How many wanted runs are submitted beyond those that can train at once.
    backlog = 0
    deaths: tuple[type[BaseException], ...] = (BrokenExecutor, CancelledError)

    def __init__(self, executor: Executor, count: int) -> None:
        self._executor = executor
        self._count = count
        self._submitted: WeakKeyDictionary[Future, float] = WeakKeyDictionary()

    def count(self) -> int:
        return self._count

    def submit(self, task: Task, seed: int) -> Future:
        future = self._executor.submit(train_in_a_fork, task, seed)
        self._submitted[future] = time.monotonic()
        return future

    def elapsed(self, future: Future) -> float:
        return time.monotonic() - self._submitted[future]

    def is_queued(self, future: Future) -> bool:
        """Whether the run is still in the backlog."""
        return False

    def stop(self, future: Future) -> None:
        future.cancel()

    def close(self) -> None:
        """Release whatever this object started."""


# In whichever process the executor calls us. Its parents end when it does.
_PARENTS = Parents()
atexit.register(_PARENTS.close)


def train_in_a_fork(
    task: Task, seed: int, watched: Callable[[Fork], AbstractContextManager] = nullcontext
) -> Trained | CuriosityError:
    difference = Present(task.root).first_change(task.expected)
    if task.python != PYTHON:
        difference = f"Python is {PYTHON}, not {task.python}"
    if difference:
        return WorkerRefused(
            f"Worker {os.getpid()} on {platform.node()} was refused, as it differs from this job: "
            f"there, {difference}. Either the worker has other code installed, or files changed "
            "during the job."
        )
    fork = _PARENTS.fork(task)
    with watched(fork):
        return fork.train(task, seed)
