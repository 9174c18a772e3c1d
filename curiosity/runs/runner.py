"""The one way to get runs: from the store where it has them, otherwise by training."""

import dataclasses
import math
import operator
import os
import sys
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from typing import TextIO

from curiosity.arm import Arm
from curiosity.errors import BudgetExhausted, CuriosityError, SettingError, SourceChanged
from curiosity.keys.modules import remember_loaded_modules
from curiosity.runs.adoption import adoptions
from curiosity.runs.request import KeyedArm, Run, RunRequest
from curiosity.runs.store import DEFAULT_STORE, Store
from curiosity.runs.survey import Survey, survey
from curiosity.runs.tally import Tally
from curiosity.text import count
from curiosity.workers.resources import usable_cores, visible_devices
lazy from curiosity.runs.dispatcher import Dispatcher
lazy from curiosity.runs.progress import Lines, display
lazy from curiosity.workers.cluster import ClusterWorkers
lazy from curiosity.workers.executor import Workers
lazy from curiosity.workers.local import LocalWorkers


class Runner:
    """Starts no process and creates no folder until something must be trained.

    Runs train in `workers` local processes, on the Dask cluster at `scheduler`, or `workers` at a
    time through `executor`. By default there are as many as fit the cores, at `threads` each, and
    the `gpus`, at one each; `sharing` runners divide both between them. `budget` counts seconds
    from now; `run_limit` is the seconds that one run may take. With `adopt`, stale runs are kept
    if one of them, trained again, is identical. Progress and messages go to `output`.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] = DEFAULT_STORE,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        executor: Executor | None = None,
        budget: float | None = None,
        run_limit: float | None = None,
        output: TextIO | None = None,
        threads: int = 1,
        gpus: Sequence[str] | None = None,
        sharing: int = 1,
        adopt: bool = False,
    ) -> None:
        if threads < 1:
            raise SettingError(f"The number of threads must be at least 1, not {threads}.")
        if gpus is not None and (scheduler is not None or executor is not None):
            raise SettingError(
                "GPUs are shared out only among local workers. On a cluster, start each worker "
                "with its own CUDA_VISIBLE_DEVICES, as Slurm does."
            )
        if workers is not None and workers < 1:
            raise SettingError(f"The number of workers must be at least 1, not {workers}.")
        if run_limit is not None and not run_limit > 0:
            raise SettingError(f"A run's time limit must be above 0 seconds, not {run_limit}.")
        if scheduler is not None and executor is not None:
            raise SettingError("Give a scheduler or an executor, not both.")
        self._store = Store(store)
        self._scheduler, self._executor, self._threads = scheduler, executor, threads
        self._devices = [] if gpus is None else visible_devices(gpus, sharing)
        fitting = max(1, usable_cores() // (threads * sharing))
        self._worker_count = workers or min(fitting, len(self._devices) or fitting)
        self._adopt = adopt
        self._deadline = math.inf if budget is None else time.monotonic() + budget
        self._run_limit = run_limit
        self._voice = _Voice(output)
        self._tally = Tally(self._voice.say)
        self._dispatcher: Dispatcher | None = None
        remember_loaded_modules()

    @property
    def workers(self) -> int | None:
        """How many runs train at once, or None where a cluster decides."""
        return self._worker_count if self._scheduler is None else None

    @property
    def trained(self) -> int:
        return len(self._tally.trained)

    @property
    def reused(self) -> int:
        return len(self._tally.served - self._tally.trained)

    @property
    def stale(self) -> dict[str, str]:
        """For each arm that had to be trained again, by label, the first thing that had changed."""
        return dict(self._tally.stale)

    @property
    def notices(self) -> list[str]:
        """The messages written so far, such as that a damaged run was retrained."""
        return self._voice.notices

    def _keyed(self, arm: Arm) -> KeyedArm:
        return KeyedArm(arm, self._store, self._threads)

    def survey(self, arm: Arm, seeds: Iterable[int]) -> Survey:
        """What the store has for these seeds. Trains nothing."""
        return survey(self._keyed(arm), map(operator.index, seeds))

    def runs(
        self, arms: Sequence[Arm], seeds: Iterable[int], ahead: Iterable[int] = ()
    ) -> list[list[Run]]:
        """For each arm, its runs at `seeds`. Idle workers may start on the seeds `ahead`."""
        # Fingerprinted on every call, since a notebook's globals can change between two.
        keyed_arms = [self._keyed(arm) for arm in arms]
        seeds = [operator.index(seed) for seed in seeds]
        table = [[RunRequest(keyed, seed) for seed in seeds] for keyed in keyed_arms]
        requests = {
            request.key: request for column in zip(*table, strict=True) for request in column
        }
        found = self._load(requests)
        for key in requests:
            if key not in found:
                self._tally.note_missing(requests[key])
        if self._adopt and len(found) < len(requests):
            self._try_adopting([request for key, request in requests.items() if key not in found])
            found = self._load(requests)
        if missing := [request for key, request in requests.items() if key not in found]:
            later = (
                RunRequest(keyed, operator.index(seed)) for seed in ahead for keyed in keyed_arms
            )
            self._train(missing, later, found)
            _refuse_mixtures(requests, found)
        for key, run in found.items():
            self._tally.served.add((key, run.reading))
            if (key, run.reading) in self._tally.trained:
                found[key] = dataclasses.replace(run, trained=True)
        return [[found[request.key] for request in row] for row in table]

    def _load(self, requests: dict[str, RunRequest]) -> dict[str, Run]:
        return {key: run for key, request in requests.items() if (run := self._tally.load(request))}

    def _try_adopting(self, missing: list[RunRequest]) -> None:
        trials, witnesses = [], {}
        for keyed in dict.fromkeys(request.keyed for request in missing):
            seeds = {request.seed for request in missing if request.keyed is keyed}
            for adoption in adoptions(keyed, seeds, self._tally):
                trials.append(adoption)
                if witness := adoption.witness(seeds):
                    witnesses[witness.key] = witness
        if witnesses:
            found: dict[str, Run] = {}
            self._train(list(witnesses.values()), iter(()), found)
            _refuse_mixtures(witnesses, found)
        for adoption in trials:
            if (outcome := adoption.conclude()) not in self.notices:
                self._voice.say(outcome)

    def _train(
        self, requests: list[RunRequest], ahead: Iterator[RunRequest], found: dict[str, Run]
    ) -> None:
        self._check_budget(requests)
        dispatcher = self._dispatcher or self._start_dispatcher()
        title = ", ".join(dict.fromkeys(request.keyed.arm.label for request in requests))
        self._voice.display = shown = display(self._voice.output, title)
        next_update = 0.0
        try:
            for _ in dispatcher.train(requests, ahead, found):
                if time.monotonic() >= next_update:
                    next_update = time.monotonic() + 0.1
                    left = [request for request in requests if request.key not in found]
                    self._check_budget(left)
                    shown.update(
                        len(requests) - len(left), len(requests), dispatcher.seconds_left(left)
                    )
        except BaseException as error:
            # After one run's error the others go on, as the next claim may want them.
            if isinstance(error, BudgetExhausted) or not isinstance(error, CuriosityError):
                self.close()
            raise
        finally:
            self._voice.display = None
            shown.close()

    def _check_budget(self, missing: list[RunRequest]) -> None:
        if missing and time.monotonic() >= self._deadline:
            raise BudgetExhausted(
                f"The time budget ended with {count(len(missing), 'run')} still to train. "
                "Finished runs are kept."
            )

    def _start_dispatcher(self) -> Dispatcher:
        workers = self._start_workers()
        self._dispatcher = Dispatcher(workers, self._tally, self._run_limit, self._voice.say)
        self._close_dispatcher = weakref.finalize(self, self._dispatcher.close)
        return self._dispatcher

    def _start_workers(self) -> Workers:
        if self._scheduler is not None:
            return ClusterWorkers(self._scheduler, self._voice.say)
        if sys.platform == "win32":
            raise SettingError(
                "Training needs Linux or macOS, as each run is a forked process. On Windows, run "
                "this command in WSL. Result files and replays need no training, and work here."
            )
        if self._executor is not None:
            return Workers(self._executor, self._worker_count)
        return LocalWorkers(self._worker_count, self._devices)

    def close(self) -> None:
        """Stop the workers. They start again if more runs are needed."""
        if self._dispatcher is not None:
            self._dispatcher = None
            self._close_dispatcher()

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _refuse_mixtures(requests: dict[str, RunRequest], found: dict[str, Run]) -> None:
    """After an edit in the middle of training, some runs have read the old and some the new."""
    for keyed, reading in dict.fromkeys((requests[k].keyed, r.reading) for k, r in found.items()):
        if change := keyed.readings[reading].firm_change(keyed.look_again()):
            raise SourceChanged(
                f"{keyed.arm.label}: {change} while its runs trained, or differs on a worker. "
                "Finished runs are kept with what they read. If the runs write to it, give each "
                "seed a path of its own."
            )


class _Voice:
    """Writes messages, above the progress bar if there is one."""

    def __init__(self, output: TextIO | None) -> None:
        self._output = output
        self.display: Lines | None = None
        self.notices: list[str] = []

    @property
    def output(self) -> TextIO:
        return self._output or sys.stderr

    def say(self, text: str) -> None:
        self.notices.append(text)
        if self.display:
            self.display.say(text)
        else:
            print(text, file=self.output, flush=True)
