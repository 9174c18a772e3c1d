"""The folder of finished runs, one file a run, shared safely between processes."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from curiosity.atomic import write_atomically
from curiosity.errors import StoreError
from curiosity.runs import runfile
from curiosity.workers.worker import Results

DEFAULT_STORE = ".curiosity/runs"


class Store:
    def __init__(self, folder: str | os.PathLike[str] = DEFAULT_STORE) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.marker = self.folder / "curiosity-store.json"
        self._check_format()

    def _check_format(self) -> None:
        with self._errors("read"), contextlib.suppress(FileNotFoundError):
            try:
                version = json.loads(self.marker.read_bytes())["format"]
            except (ValueError, KeyError, TypeError) as error:
                raise StoreError(f"{self.marker} is damaged. Delete it; no run is lost.") from error
            runfile.check_format(version, self.folder)

    def path(self, key: str) -> Path:
        return self.folder / f"{key}.run"

    def read(self, key: str) -> tuple[dict[str, Any], Results] | None:
        """A run's header and results, or None if it is not stored. May raise `runfile.Damaged`."""
        path = self.path(key)
        with self._errors("read"):
            try:
                content = path.read_bytes()
            except FileNotFoundError:
                return None
        header, results = runfile.decode(content, path)
        if header["key"] != key:  # another run's file, under this one's name
            raise runfile.Damaged
        return header, results

    def write(self, key: str, header: dict[str, Any], results: Results) -> None:
        content = runfile.encode({"key": key, **header}, results)
        with self._errors("write to"):
            # No fsync: the checksum exposes a file that a power cut left incomplete.
            write_atomically(self.path(key), content, durable=False)

    def lock(self, key: str) -> RunLock | None:
        """The right to train a run, or None if it is taken."""
        with self._errors("write to"):
            if not self.folder.exists():
                write_atomically(self.folder / ".gitignore", "*\n")
            if not self.marker.exists():
                write_atomically(self.marker, json.dumps({"format": runfile.FORMAT}) + "\n")
            lock = FileLock(self.folder / f".{key}.lock", thread_local=False)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return None
        return RunLock(lock)

    @contextlib.contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot {action} the run store {self.folder}: {error.strerror or error}. "
                "The runs already in it are kept."
            ) from error


class RunLock:
    """Held while a run trains. The system releases it if its process dies."""

    def __init__(self, lock: BaseFileLock) -> None:
        self._lock = lock

    def release(self) -> None:
        if self._lock.is_locked:
            with contextlib.suppress(OSError):
                os.unlink(self._lock.lock_file)
            self._lock.release()
