"""One run, in a process that has done nothing else and that ends with it."""

import contextlib
import hashlib
import os
import pickle
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from curiosity.arm import FOLDER_VARIABLE
from curiosity.command import Command, execute
from curiosity.errors import CuriosityError, RunError, SourceChanged, StoreError, WorkerRefused
from curiosity.keys.environments import register
from curiosity.keys.inputs import files_under
from curiosity.keys.modules import locate
from curiosity.keys.reads import Observation, path_label
from curiosity.workers import preparation
from curiosity.workers.attempt import WRITERS, Attempt, end_of_output, flush_output
from curiosity.workers.journal import WRITER, Journal
from curiosity.workers.own_logs import command_results
from curiosity.workers.returned import Results, storable_results
from curiosity.workers.task import Task
from curiosity.workers.trace import Footprint

_STARTUP = str(Path(__file__).with_name("startup"))


@dataclass(frozen=True)
class Trained:
    results: Results
    cpu_seconds: float
    wall_seconds: float
    trace: Footprint
    libraries: dict[str, str] = field(default_factory=dict)
    folder: str | None = None  # in the store, with its files and output


@dataclass(frozen=True)
class Preloaded:
    """What the warm parent has imported for its runs."""

    packages: set[str]
    sources: dict[str, tuple[str, bytes]]  # the file and text of each module


def train(
    task: Task, seed: int, preloaded: Preloaded, tell: Callable[[Path | None], None]
) -> Trained | CuriosityError:
    """Errors are returned as text, since the user's own exceptions may not survive pickling.

    `tell` is given the file that takes the run's output, and then None as training starts.
    """
    try:
        attempt = Attempt(task, seed, hashlib.sha256(repr(preloaded.sources).encode()).hexdigest())
        attempt.capture_output()
    except OSError as error:
        return StoreError(f"Cannot make a run's folder in {task.store}: {error.strerror}.")
    tell(attempt.output)
    try:
        return _train(task, seed, attempt, preloaded, lambda: tell(None))
    except (SourceChanged, WorkerRefused) as error:
        return error
    except BaseException as error:  # sys.exit() and pytest.skip() give no results either
        flush_output()
        told = error if isinstance(error, RunError) else run_error(error)
        return RunError(f"{told}{end_of_output(attempt.output)}")


def _train(
    task: Task, seed: int, attempt: Attempt, preloaded: Preloaded, on_start: Callable[[], None]
) -> Trained:
    search_path, declared, tracer = list(sys.path), _stamps(task.inputs), attempt.tracer()
    if task.device is not None:  # the parent has not touched CUDA, which reads it on first use
        os.environ["CUDA_VISIBLE_DEVICES"] = task.device
    os.environ[FOLDER_VARIABLE] = str(attempt.folder)
    os.environ["CURIOSITY_RUN_JOURNAL"] = str(attempt.journal)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [_STARTUP, os.getenv("PYTHONPATH")]))
    journal, after_import = Journal(str(attempt.journal)), preparation.AfterImport()
    after_import.add("torch", lambda torch: _prepare_torch(torch, seed, journal))
    preparation.seed_generators(seed)
    journal.start()
    journal.watch_calls()
    function, settings, environments, sent = pickle.loads(task.call)
    preparation.name_sent_code(sent)
    register(environments)
    preparation.restore_globals(task, journal)
    preparation.seed_generators(seed)  # again, as an import may have seeded them all alike
    on_start()
    cpu, wall = _cpu_seconds(), time.perf_counter()
    if is_command := isinstance(function, Command):
        os.environ[WRITER] = os.path.join(attempt.home, WRITERS, f"{task.arm['id']}-{seed}")
        arguments = function.arguments(seed, str(attempt.folder), settings)
        with journal.paused():
            journal.started(arguments[0], arguments, asker="user")
            last_line = execute(arguments)
    else:
        with contextlib.ExitStack() as undo:
            preparation.apply_patches(task, after_import, undo)
            returned = function(seed=seed, **settings)
    cpu, wall = _cpu_seconds() - cpu, time.perf_counter() - wall
    with journal.paused():
        sys.path[:] = search_path
        with contextlib.suppress(OSError):
            os.chdir(task.folder)
        if edited := [file for file, _ in _stamps(task.inputs).items() - declared.items()]:
            raise SourceChanged(f"During the run, {edited[0]} was written to. It was not stored.")
        trace = tracer.finish(str(attempt.journal), attempt.began, _importable_name)
        if is_command:
            returned = command_results(attempt, tracer.written, last_line)
        else:
            _add_preloaded(trace, preloaded, task.local_root)
        return Trained(storable_results(returned), cpu, wall, trace, folder=attempt.finish())


def _add_preloaded(trace: Footprint, preloaded: Preloaded, root: str) -> None:
    trace.packages |= preloaded.packages
    for module, (file, text) in preloaded.sources.items():
        trace.sources.append((Observation("source", path_label(file, root), None, module), text))


def _prepare_torch(torch: ModuleType, seed: int, journal: Journal) -> None:
    torch.manual_seed(seed % 2**64)
    # It writes in native code, and a checkpoint that is read back must not look like an input.
    journal.watch(torch, "save", lambda obj, f, *_, **__: journal.wrote(f))


def _importable_name(file: str) -> str | None:
    """The name under which the job's own search path leads to this file, if it does."""
    parts = Path(file).with_name(Path(file).name.partition(".")[0]).parts
    parts = parts[:-1] if parts[-1] == "__init__" else parts
    names = (".".join(parts[start:]) for start in range(len(parts) - 1, 0, -1))
    return next((n for n in names if n in sys.modules and str(locate(n).file) == file), None)


def _stamps(inputs: list[str]) -> dict[Path, int]:
    return {file: file.stat().st_ctime_ns for path in inputs for file in files_under(Path(path))}


def run_error(error: BaseException) -> RunError:
    summary = traceback.format_exception_only(error)[0].strip()
    report = traceback.TracebackException.from_exception(error)
    here = Path(__file__).parent
    report.stack[:] = [frame for frame in report.stack if Path(frame.filename).parent != here]
    return RunError(f"{summary}\n\n{''.join(report.format()) if report.stack else ''}".strip())


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
