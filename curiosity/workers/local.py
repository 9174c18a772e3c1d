"""Runs on this machine: each in a process of its own, which can be stopped at once."""

import dataclasses
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from weakref import WeakKeyDictionary

from curiosity.workers.executor import Workers
from curiosity.workers.forks import Fork, Parents
from curiosity.workers.task import Task


class LocalWorkers(Workers):
    replaceable = True

    def __init__(self, count: int, devices: Sequence[str] = ()) -> None:
        self._count = count
        self._on_device: list[tuple[str, list[Fork]]] = [(device, []) for device in devices]
        self._parents = Parents()
        self._forks: WeakKeyDictionary[Future, Fork] = WeakKeyDictionary()

    def submit(self, task: Task, seed: int) -> Future:
        future: Future = Future()
        self._forks[future] = fork = self._parents.fork(task)
        if self._on_device:
            for _, forks in self._on_device:
                forks[:] = [other for other in forks if not other.is_over]
            device, forks = min(self._on_device, key=lambda pair: len(pair[1]))
            forks.append(fork)
            task = dataclasses.replace(task, device=device)
        threading.Thread(target=_await, args=(fork, task, seed, future), daemon=True).start()
        return future

    def elapsed(self, future: Future) -> float:
        """Time spent training: starting a process and importing modules do not count."""
        return max(0.0, time.monotonic() - self._forks[future].training_since)

    def stop(self, future: Future) -> None:
        self._forks[future].end()

    def close(self) -> None:
        self._parents.close()


def _await(fork: Fork, task: Task, seed: int, future: Future) -> None:
    try:
        outcome = fork.train(task, seed)
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(outcome)
