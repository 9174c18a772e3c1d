"""Progress while runs train: a bar on a terminal, plain periodic lines in a log."""

import time
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn
from rich.table import Column

from curiosity.text import format_duration

_FIRST_LINE_SECONDS = 5.0
_LINE_SECONDS = 30.0


def _status(done: int, total: int, elapsed: float, left: float | None) -> str:
    estimate = "" if left is None else f", about {format_duration(left)} left"
    return f"{done}/{total} runs in {format_duration(elapsed)}{estimate}"


class Lines:
    def __init__(self, output: TextIO, title: str) -> None:
        self._output = output
        self._title = " ".join(title.split())
        self._started = time.monotonic()
        self._next_line = _FIRST_LINE_SECONDS

    def update(self, done: int, total: int, left: float | None) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed >= self._next_line:
            self._next_line = elapsed + _LINE_SECONDS
            self.say(f"training {self._title}: {_status(done, total, elapsed, left)}")

    def say(self, text: str) -> None:
        self._output.write(text + "\n")
        self._output.flush()

    def close(self) -> None:
        pass


class Bar(Lines):
    def __init__(self, output: TextIO, title: str) -> None:
        super().__init__(output, title)
        narrow = Column(no_wrap=True, overflow="ellipsis", max_width=32)
        self._bar = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False, table_column=narrow),
            BarColumn(),
            TextColumn("{task.fields[status]}"),
            console=Console(file=output),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._row = self._bar.add_task(self._title, status="")
        self._bar.start()

    def update(self, done: int, total: int, left: float | None) -> None:
        status = _status(done, total, time.monotonic() - self._started, left)
        self._bar.update(self._row, completed=done, total=total, status=status)

    def say(self, text: str) -> None:
        self._bar.console.out(text, highlight=False)

    def close(self) -> None:
        self._bar.stop()


def display(output: TextIO, title: str) -> Lines:
    return Bar(output, title) if Console(file=output).is_interactive else Lines(output, title)
