"""CPU time spent training, as opposed to compiling kernels, which is paid once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class Clock(event.Listener):
    def __init__(self) -> None:
        self._discount, self._depth = time.process_time(), 0

    def on_start(self, _: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            self._discount -= time.process_time()

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._discount += time.process_time()

    def seconds(self) -> float:
        return time.process_time() - self._discount


@contextmanager
def cpu_clock() -> Iterator[Clock]:
    with event.install_listener("numba:compiler_lock", clock := Clock()):
        yield clock
