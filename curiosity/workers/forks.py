"""Start warm parents, and have them fork runs."""

import contextlib
import dataclasses
import json
import math
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from curiosity.errors import CuriosityError
from curiosity.keys.libraries import library_versions
from curiosity.keys.variables import fixed_variables
from curiosity.workers.attempt import end_of_output
from curiosity.workers.task import Task
from curiosity.workers.worker import Trained

_MOST_PARENTS = 3  # one with torch holds some 300 MB
_SECONDS_TO_EXIT = 2.0  # for a finished run's exit handlers
_SERVE = f"""
import json, sys
sys.path[:] = [{str(Path(__file__).parents[2])!r}, *sys.path]
import curiosity
del sys.path[0]
from curiosity.workers.parent import serve
sys.path[:] = json.loads(sys.argv[1])
serve()
"""


class ForkDied(BrokenExecutor):
    """A run's process ended without a result."""


class Fork:
    """This end of one run."""

    def __init__(self, control: socket.socket) -> None:
        (self._channel, channel), (self._lifeline, lifeline) = Pipe(), Pipe()
        self.training_since = math.inf
        self.is_over = False
        self._ending = threading.Lock()
        with channel, lifeline, contextlib.suppress(OSError):  # `train` then reports a death
            socket.send_fds(control, [b"."], [channel.fileno(), lifeline.fileno()])

    def train(self, task: Task, seed: int) -> Trained | CuriosityError:
        output = None
        try:
            _send(self._channel, (task, seed))
            while not isinstance(outcome := self._channel.recv(), Trained | CuriosityError):
                if outcome is None:
                    self.training_since = time.monotonic()
                else:
                    output = outcome
        except EOFError, OSError:
            raise ForkDied(
                f"The run's process ended with exit code {self.end()}.{end_of_output(output)}"
            ) from None
        finally:
            self._channel.close()
        self.training_since = math.inf
        with contextlib.suppress(OSError):
            self._lifeline.poll(_SECONDS_TO_EXIT)
        self.end()
        if isinstance(outcome, Trained):
            return dataclasses.replace(outcome, libraries=library_versions(outcome.trace.packages))
        return outcome

    def end(self) -> int | None:
        """Kill the run with all that it started, and return its exit code."""
        with self._ending, self._lifeline, contextlib.suppress(EOFError, OSError):
            self.is_over = True
            with contextlib.suppress(OSError):
                _send(self._lifeline, None)
            return self._lifeline.recv() if self._lifeline.poll(_SECONDS_TO_EXIT) else None
        return None


class _Parent:
    def __init__(self, task: Task, folder: str, environment: dict[str, str]) -> None:
        self.control, theirs = socket.socketpair()
        self.forks: list[Fork] = []
        arguments = [json.dumps(list(map(str, sys.path))), str(theirs.fileno())]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, *arguments, json.dumps(task.warm_imports)],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # leaves Ctrl-C to the job. A whole session would escape `nice`
            )

    def is_idle(self) -> bool:
        self.forks = [fork for fork in self.forks if not fork.is_over]
        return not self.forks

    def close(self) -> None:
        self.control.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(0.5)
        self.process.kill()  # still importing
        self.process.wait()


class Parents:
    """One for each starting state, so that no arm is given another's libraries or variables."""

    def __init__(self) -> None:
        self._parents: dict[str, _Parent] = {}
        self._retired: list[_Parent] = []
        self._lock = threading.Lock()

    def fork(self, task: Task) -> Fork:
        fixed = fixed_variables(task.threads)
        given = {**os.environ, **task.variables, **fixed, "PYTEST_CURRENT_TEST": None}
        environment = {name: value for name, value in given.items() if value is not None}
        folder = task.folder if os.path.isdir(task.folder) else os.getcwd()
        sources = {seen.module: seen.digest for seen in task.expected}
        loaded = [(name, sources.get(name)) for name in sorted(task.warm_imports)]
        state = repr([loaded, folder, sys.path, sorted(environment.items())])
        with self._lock:
            parent = self._parents.pop(state, None)
            if parent and parent.process.poll() is not None:
                self._retired.append(parent)
                parent = None
            self._parents[state] = parent = parent or _Parent(task, folder, environment)
            parent.forks.append(Fork(parent.control))
            fork = parent.forks[-1]
            if len(self._parents) > _MOST_PARENTS:
                self._retired.append(self._parents.pop(next(iter(self._parents))))
            for idle in [each for each in [parent, *self._retired] if each.is_idle()]:
                self._retired.remove(idle)
                idle.close()
        return fork

    def close(self) -> None:
        with self._lock:
            for parent in [*self._parents.values(), *self._retired]:
                parent.close()
            self._parents, self._retired = {}, []


def _send(connection: Connection, message: object) -> None:
    """`Connection.send` lends out a buffer, which warns at collection if the pipe was broken."""
    connection.send_bytes(pickle.dumps(message))
