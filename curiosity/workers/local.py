"""Worker processes on this machine: one thread each, replaceable, and never left behind."""

import math
import multiprocessing
import os
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from multiprocessing.connection import Connection
from typing import Any

import loky
import psutil

from curiosity.workers.executor import Workers
from curiosity.workers.task import Task
from curiosity.workers.worker import load, train

_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_ENVIRONMENT = {
    **{f"{pool}_NUM_THREADS": "1" for pool in _THREAD_POOLS},
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",  # so that a set of strings has one order in every worker
}


class LocalWorkers(Workers):
    """Each process has an executor to itself, so that its death costs no other run."""

    replaceable = True

    def __init__(self, count: int) -> None:
        self._count = count
        self._processes: list[_Process] = []

    def submit(self, task: Task, seed: int, *, fresh: bool = False) -> Future:
        for process in [p for p in self._processes if p.is_idle() and (fresh or p.is_dead())]:
            self._discard(process)
        idle = [process for process in self._processes if process.is_idle()]
        if not idle:
            return self._start_process(task, seed)
        process = max(idle, key=lambda process: task.fingerprint in process.loaded)
        try:
            return process.start(task, seed)
        except BrokenExecutor:  # it died a moment ago
            self._discard(process)
            return self.submit(task, seed)

    def _start_process(self, task: Task, seed: int) -> Future:
        self._processes.append(_Process())
        future = self._processes[-1].start(task, seed)
        # At exit, loky waits for its runs before `atexit` gets a turn. The hook that it uses is
        # the only way in ahead of it; the last one registered is called first.
        threading._register_atexit(_close, weakref.ref(self))  # type: ignore[attr-defined]
        return future

    def elapsed(self, future: Future) -> float:
        """Time spent training: starting a process and importing libraries do not count."""
        since = next((p.training_since for p in self._processes if p.run is future), math.inf)
        return max(0.0, time.monotonic() - since)

    def stop(self, future: Future) -> None:
        for process in [process for process in self._processes if process.run is future]:
            self._discard(process)

    def check(self) -> None:
        # loky learns of a death when a pipe closes, but a run's forked children hold it open.
        for process in self._processes:
            if process.is_dead():
                process.lifeline.close()

    def close(self) -> None:
        for process in list(self._processes):
            self._discard(process)

    def _discard(self, process: _Process) -> None:
        self._processes.remove(process)
        process.kill()


class _Process:
    def __init__(self) -> None:
        self._watched_end, self.lifeline = multiprocessing.Pipe(duplex=False)
        self._executor = loky.ProcessPoolExecutor(
            max_workers=1, initializer=_die_with, initargs=(self._watched_end,), env=_ENVIRONMENT
        )
        self._pid: Future | None = None
        self.run: Future | None = None
        self.loaded: set[str] = set()
        self.training_since = math.inf

    def start(self, task: Task, seed: int) -> Future:
        place = (os.getcwd(), list(sys.path))
        if task.fingerprint not in self.loaded:
            self.loaded.add(task.fingerprint)
            self._executor.submit(_call_in, place, load, task)
        self.training_since = math.inf
        # Asked each time, as loky replaces a process whose memory has grown.
        self._pid = self._executor.submit(os.getpid)
        self._pid.add_done_callback(self._start_clock)
        self.run = self._executor.submit(_call_in, place, train, task, seed)
        return self.run

    def _start_clock(self, _: Future) -> None:
        self.training_since = time.monotonic()

    def is_idle(self) -> bool:
        return self.run is None or self.run.done()

    def is_dead(self) -> bool:
        if self._pid is None or not self._pid.done():
            return False
        try:
            return psutil.Process(self._pid.result()).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess, BrokenExecutor:
            return True

    def kill(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self.lifeline.close()
        self._watched_end.close()


def _close(reference: weakref.ref[LocalWorkers]) -> None:
    if workers := reference():
        workers.close()


def _die_with(lifeline: Connection) -> None:
    """Kill this worker, and all it starts, once the parent closes the lifeline or dies.

    The watcher is a process because compiled code can keep a Python thread waiting for ever.
    """
    # A group of its own also leaves Ctrl-C to the parent. A whole session would escape `nice`.
    os.setpgid(0, 0)
    with open(os.devnull) as nothing:  # reading the terminal from this group would suspend it
        os.dup2(nothing.fileno(), 0)
    subprocess.Popen(
        ["/bin/sh", "-c", "read line; kill -s KILL 0"],
        stdin=lifeline.fileno(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def _call_in(place: tuple[str, list[str]], function: Callable[..., Any], *arguments: Any) -> Any:
    folder, sys.path[:] = place
    os.chdir(folder)
    return function(*arguments)
