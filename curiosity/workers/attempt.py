"""A run's place on disk: its folder, its output, and what lets it resume after an interruption."""

import contextlib
import itertools
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any
lazy import fcntl

from platformdirs import user_cache_path

from curiosity.keys.fingerprint import run_key
from curiosity.keys.reads import Present
from curiosity.keys.syntax import parse_source
from curiosity.keys.values import digest
from curiosity.keys.variables import variable_digest
from curiosity.text import printable
from curiosity.workers.task import Task
from curiosity.workers.trace import Tracer

FOLDERS, WRITERS = "folders", "writers"  # in the store
# In each FOLDERS/KEY/NUMBER. The journal is there until the run has finished.
FILES, OUTPUT, ABOUT, JOURNAL = "files", "output.txt", "run.json", "journal"
_TAIL_BYTES, _TAIL_LINES = 4000, 20


class Attempt:
    """Takes over the folder of an interrupted run, if nothing that it had read has changed."""

    def __init__(self, task: Task, seed: int, preloaded_code: str) -> None:
        self._task = task
        self._is_kept = os.path.isdir(task.store)  # not on a worker without the job's disk
        self.home = Path(task.store) if self._is_kept else user_cache_path("curiosity") / "runs"
        self.path = self._claim(self.home / FOLDERS / run_key(task.digest, task.variables, seed))
        self.folder, self.output = self.path / FILES, self.path / OUTPUT
        self.journal = self.path / JOURNAL
        self._about = {"arm": task.arm, "seed": seed}
        now = {
            "code": preloaded_code,
            "variables": {name: digest(value) for name, value in os.environ.items()},
            "installed": _installed(),
        }
        self.resumed = self.began = self._start_if_unchanged(now)
        self.folder.mkdir(exist_ok=True)
        if not self.resumed:
            shutil.rmtree(self.folder)
            self.folder.mkdir()
            self.output.write_bytes(b"")
            self.journal.write_bytes(b"")
        self.journal.touch()
        self.started = self.journal.stat().st_ctime_ns  # by the file system's clock
        if not self.resumed:
            self.began = self.started
            self._describe(now | {"began": self.began})

    def _claim(self, parent: Path) -> Path:
        """The lock lasts as long as this process."""
        unfinished = sorted(journal.parent for journal in parent.glob(f"*/{JOURNAL}"))
        new = (path for n in itertools.count(1) if not (path := parent / str(n)).exists())
        for path in itertools.chain(unfinished, new):
            path.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(path / JOURNAL, os.O_WRONLY | os.O_CREAT, 0o600)
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
        return path

    def _describe(self, start: dict[str, Any]) -> None:
        (self.path / ABOUT).touch(0o600)
        (self.path / ABOUT).write_text(json.dumps(self._about | start))

    def tracer(self) -> Tracer:
        task = self._task
        return Tracer(task.local_root, task.strings, task.variables, str(self.path))

    def _start_if_unchanged(self, now: dict[str, Any]) -> int:
        """When the earlier attempt began, or 0 if a checkpoint of its would be of another run."""
        with contextlib.suppress(OSError, KeyError, ValueError):
            then = json.loads((self.path / ABOUT).read_bytes())
            read = self.tracer().finish(str(self.journal), then["began"], lambda _: None)
            variables = [seen.name for seen in read.observations if seen.kind == "variable"]
            present = Present(self._task.local_root)
            if (
                then["code"] == now["code"]
                and set(then["installed"]) <= set(now["installed"])
                and not present.first_change(read.observations)
                and all(
                    variable_digest(name, then["variables"])
                    == variable_digest(name, now["variables"])
                    for name in variables
                )
                and all(
                    (source := present.source(seen))
                    and source.digest() == parse_source(text).digest()
                    for seen, text in read.sources
                )
            ):
                return then["began"]
        return 0

    def capture_output(self) -> None:
        descriptor = os.open(self.output, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        for number, stream in enumerate([sys.stdout, sys.stderr], 1):
            os.dup2(descriptor, number)
            stream.reconfigure(line_buffering=True)  # type: ignore[union-attr]
        os.close(descriptor)

    def finish(self) -> str | None:
        """Where in the store the run's files and output are, unless it has neither."""
        flush_output()
        self.folder.mkdir(exist_ok=True)  # the run may have removed it
        if self._is_kept and (os.listdir(self.folder) or self.output.stat().st_size):
            self._describe({})
            self.journal.unlink()
            return self.path.relative_to(self.home).as_posix()
        remove_attempt(self.path)
        return None


def remove_attempt(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with contextlib.suppress(OSError):
        path.parent.rmdir()


def _installed() -> list[str]:
    """These names hold the libraries' versions."""
    folders = [f for f in sys.path if f.endswith("-packages") and os.path.isdir(f)]
    return [name for f in folders for name in os.listdir(f) if name.endswith("-info")]


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):  # the run replaced it
            stream.flush()


def end_of_output(file: Path | None) -> str:
    """A paragraph for an error's message, or nothing if the run printed nothing."""
    with contextlib.suppress(OSError):
        if file and (size := file.stat().st_size):
            with file.open("rb") as output:
                output.seek(max(0, size - _TAIL_BYTES))
                lines = output.read().decode(errors="replace").splitlines()[-_TAIL_LINES:]
            shown = "".join(f"  {printable(line)}\n" for line in lines)
            return f"\n\nIts output ends:\n{shown}All of it is in {file}"
    return ""
