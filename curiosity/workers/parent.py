"""The warm parent: a process that imports libraries once, and forks a clean child for each run.

It loads none of the user's code and trains nothing, so a run has nothing to inherit.
"""

import contextlib
import ctypes
import gc
import importlib
import io
import json
import multiprocessing
import os
import signal
import socket
import sys
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

import psutil

from curiosity.keys.modules import locate
from curiosity.workers.worker import Preloaded, train

_PR_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class _Child:
    process: Any
    lifeline: Connection  # its closing ends the run; the run's exit code is sent back on it


def serve() -> None:
    """Fork a run for each pair of descriptors that arrives, until the job closes the socket."""
    control = socket.socket(fileno=int(sys.argv[2]))
    preloaded = _preload(json.loads(sys.argv[3]))
    del sys.argv[1:]
    _adopt_orphans()
    gc.freeze()  # or each child's first collection would copy every page
    children: list[_Child] = []
    try:
        while True:
            watched = [end for c in children for end in (c.lifeline, c.process.sentinel)]
            # A run's own forks can keep its sentinel open, so its death is polled for too.
            ready = wait([control, *watched], _POLL_SECONDS if children else None)
            for child in list(children):
                is_over = child.lifeline in ready or child.process.sentinel in ready
                if is_over or child.process.exitcode is not None:
                    children.remove(child)
                    _end(child, children)
            if control in ready:
                descriptors = socket.recv_fds(control, 1, 2)[1]
                if not descriptors:
                    return
                channel, lifeline = _connections(descriptors)
                others = [control, lifeline, *(child.lifeline for child in children)]
                children.append(_Child(_fork(channel, others, preloaded), lifeline))
    finally:
        while children:
            _end(children.pop(), children)
        os._exit(0)


def _connections(descriptors: list[int]) -> list[Connection]:
    return [Connection(descriptor) for descriptor in descriptors]


def _preload(modules: list[str]) -> Preloaded:
    before = set(sys.modules)
    threads = psutil.Process().num_threads()  # numpy's OpenBLAS restarts its own after a fork
    for name in modules:
        with contextlib.suppress(Exception):  # not a module, or an error that the run will report
            if not hasattr(sys.modules.get(name.rpartition(".")[0]), name.rpartition(".")[2]):
                importlib.import_module(name)
        # A fork would lack the thread. CUDA, once touched, has threads too.
        if psutil.Process().num_threads() > threads:
            rest = [other for other in modules if not f"{other}.".startswith(f"{name}.")]
            os.execv(sys.executable, [*sys.orig_argv[:-1], json.dumps(rest)])
    if numba := sys.modules.get("numba"):
        # Most of the time that loading a first cached kernel takes.
        numba.core.registry.cpu_target.target_context.refresh()
        importlib.import_module("numba.np.arraymath")
    places = {
        name: locate(name)
        for name in sys.modules.keys() - before
        if "." not in name or name.startswith("curiosity.")
    }
    return Preloaded(
        {"numpy", *(name for name, place in places.items() if place.kind == "library")},
        {
            name: (str(place.file), place.file.read_bytes())
            for name, place in sorted(places.items())
            if place.kind == "project" and place.file
        },
    )


def _adopt_orphans() -> None:
    """Keep hold of descendants that leave the process group. Only Linux can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _fork(channel: Connection, others: list[Any], preloaded: Preloaded) -> Any:
    context = multiprocessing.get_context("fork")
    process = context.Process(target=_run, args=(channel, others, preloaded))
    process.start()
    channel.close()
    return process


def _run(channel: Connection, others: list[Any], preloaded: Preloaded) -> None:
    os.setpgid(0, 0)
    _adopt_orphans()
    for other in others:
        other.close()
    os.set_inheritable(channel.fileno(), False)
    multiprocessing.set_start_method(None, force=True)  # the run's own children start as usual
    try:
        task, seed = channel.recv()
    except EOFError, OSError:  # stopped already
        return
    pid = os.getpid()
    outcome = train(task, seed, preloaded, channel.send)
    if os.getpid() != pid:  # a fork that the function made, and let return
        os._exit(0)
    for thing in gc.get_objects():  # a forked process ends without closing its files
        if issubclass(type(thing), io.TextIOWrapper | io.BufferedWriter):
            with contextlib.suppress(OSError, ValueError):
                thing.flush()
    channel.send(outcome)
    for child in multiprocessing.active_children():
        child.kill()


def _end(child: _Child, others: list[_Child]) -> None:
    """Kill a run and everything that it started."""
    with contextlib.suppress(OSError):
        os.killpg(child.process.pid, signal.SIGKILL)
    child.process.kill()
    child.process.join()
    running = {other.process.pid for other in others}
    while orphans := [p for p in psutil.Process().children() if p.pid not in running]:
        for orphan in orphans:
            with contextlib.suppress(psutil.Error):
                orphan.kill()
                orphan.wait()
    with contextlib.suppress(OSError):
        child.lifeline.send(child.process.exitcode)
    child.lifeline.close()
    child.process.close()
