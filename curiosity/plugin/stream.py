"""A stream for the runner's progress that reaches the terminal while pytest captures a test."""

import contextlib
import sys
import threading
from collections.abc import Iterator

import pytest

from curiosity.plugin.terminal import start_line


class ProgressStream:
    def __init__(self, config: pytest.Config, is_xdist_worker: bool) -> None:
        self._capture = config.pluginmanager.get_plugin("capturemanager")
        # An xdist worker has no terminal of its own, but shares the controller's stderr.
        reporter = config.pluginmanager.get_plugin("terminalreporter")
        self._terminal = None if is_xdist_worker else reporter
        self._lock = threading.Lock()  # the bar redraws itself from a thread
        with self._uncaptured():
            self._is_terminal = self._terminal is not None and sys.stdout.isatty()
            self.encoding = sys.stdout.encoding

    def write(self, text: str) -> int:
        with self._uncaptured():
            if self._terminal:
                start_line(self._terminal)
            print(text, end="", file=sys.stdout if self._terminal else sys.stderr, flush=True)
        return len(text)

    def flush(self) -> None:
        """Every write is flushed already."""

    def isatty(self) -> bool:
        return self._is_terminal

    @contextlib.contextmanager
    def _uncaptured(self) -> Iterator[None]:
        past = (
            self._capture.global_and_fixture_disabled if self._capture else contextlib.nullcontext
        )
        with self._lock, past():
            yield
