"""A program as an arm's function. Its results are its logs, and its last line of output."""

import contextlib
import json
import os
import re
import shlex
import signal
import string
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import IO, Any

from curiosity.errors import RunError, SettingError, suggest
lazy from curiosity.results import read_run

_SHELL_SYNTAX = re.compile(r"[|&;<]+|\d?>.*")
_SECONDS_TO_DRAIN = 5.0  # a process that the program leaves behind keeps its output open


class Command:
    """Split into arguments before any value is filled in, so that no value can add one."""

    def __init__(self, template: str, module: str = "__main__") -> None:
        self.template, self.module = template, module  # the module that made the arm
        if not isinstance(template, str):
            raise SettingError(f"Arm.command takes a string, not {type(template).__name__}.")
        try:
            self.words = shlex.split(template)
            parts = [part for word in self.words for part in string.Formatter().parse(word)]
        except ValueError as error:
            raise self._refusal(f"cannot be read: {error}.") from None
        self._fields = {name for _, name, _, _ in parts if name is not None}

    def __reduce__(self) -> tuple[Any, ...]:
        # What the key holds: neither the spacing nor the module that made the arm.
        return _from_words, tuple(self.words)

    def _refusal(self, why: str) -> SettingError:
        return SettingError(f"The command {self.template!r} {why}")

    def check(self, settings: Mapping[str, Any]) -> None:
        if "seed" not in self._fields:
            raise self._refusal("has no {seed}, so all of its runs would be the same experiment.")
        if "=" in self.words[0] or any(map(_SHELL_SYNTAX.fullmatch, self.words)):
            raise self._refusal(
                "needs a shell, and none runs it. Put it in a script, or set a variable with "
                "`env NAME=value ...`."
            )
        for name, value in settings.items():
            if name in ("seed", "folder"):
                raise self._refusal(f"is given its {{{name}}} by each run, not by a setting.")
            if name not in self._fields:
                raise self._refusal(
                    f"has no {{{name}}}, so that setting would be ignored."
                    + suggest(name, self._fields)
                )
            if not isinstance(value, str | Real | os.PathLike):
                raise self._refusal(f"needs text, a number or a path for {name}, not {value!r}.")
        for name in sorted(self._fields - {"seed", "folder", *settings}):
            raise self._refusal(f"needs a value for {{{name}}}. Write a literal brace twice.")
        try:
            self.arguments(0, "", settings)
        except (KeyError, TypeError, ValueError) as error:
            raise self._refusal(f"cannot be filled in: {error}.") from None

    def arguments(self, seed: Any, folder: str, settings: Mapping[str, Any]) -> list[str]:
        return [word.format(seed=seed, folder=folder, **settings) for word in self.words]

    def __call__(self, seed: int, **settings: Any) -> dict[str, Any]:
        """Outside a job nothing records what is written, so only logs in {folder} are found."""
        with tempfile.TemporaryDirectory() as folder:
            last_line = execute(self.arguments(seed, folder, settings))
            return results_of(filter(Path.is_file, Path(folder).rglob("*")), last_line)


def _from_words(*words: str) -> Command:
    return Command(shlex.join(words))


def execute(arguments: list[str]) -> bytes:
    """Run a program to its end, and return the last line of its standard output."""
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    programs = os.path.dirname(sys.executable)
    if programs not in os.get_exec_path():  # pytest's environment has not been activated
        environment["PATH"] = os.pathsep.join([programs, *os.get_exec_path()])
    program = sys.executable if arguments[0] in ("python", "python3") else arguments[0]
    try:
        process = subprocess.Popen(
            [program, *arguments[1:]],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
        )
    except OSError as error:
        raise RunError(f"Cannot start {program} in {os.getcwd()}: {error.strerror}.") from None
    last: deque[bytes] = deque([b""], maxlen=1)
    copier = threading.Thread(target=_copy_output, args=(process.stdout, last), daemon=True)
    copier.start()
    status = process.wait()
    copier.join(_SECONDS_TO_DRAIN)
    if status:
        cause = f" ({signal.strsignal(-status)})" if status < 0 else ""
        raise RunError(f"`{shlex.join(arguments)}` ended with exit status {status}{cause}.")
    return last[0]


def _copy_output(output: IO[bytes], last: deque[bytes]) -> None:
    with output:
        for line in output:
            if line.strip():
                last.append(line.rstrip().rpartition(b"\r")[2])
            with contextlib.suppress(OSError):  # a full disk must not leave the program blocked
                os.write(1, line)


def results_of(logs: Iterable[Path], last_line: bytes) -> dict[str, Any]:
    results = read_run(logs)
    with contextlib.suppress(ValueError):
        if isinstance(printed := json.loads(last_line), dict):
            results |= _flattened(printed)
    if not results:
        raise RunError(
            "The command gave no results. Have it write TensorBoard events or a CSV file into "
            '{folder}, or end its output with a line of JSON such as {"score": 3.1}.'
        )
    return results


def _flattened(printed: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Lists that are no curves, such as the names in a config, are left out."""
    for name, value in printed.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}/")
        elif not isinstance(value, list) or all(isinstance(item, Real) for item in value):
            yield prefix + name, value
