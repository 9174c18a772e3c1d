"""Arms from logs that hold one run each."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from curiosity.runs.files.arm import ArmReaders, Measured, RecordedArm
from curiosity.runs.files.endings import Progress, check_endings
from curiosity.runs.files.logs import RETURNS, Log
from curiosity.runs.files.options import ReadOptions, ResultFileError, option, quoted
from curiosity.runs.files.paths import Parts, Place, place_logs
from curiosity.stats.wording import list_some


class LogFile(NamedTuple):
    path: Path
    parts: Parts
    """Where it lies, down to the last name that could be its run's."""
    kind: str
    """Logs of one kind are set side by side across the runs."""
    read: Callable[[Sequence[Path]], Log]
    """Given this file, or all the files that it shares a run with as parallel environments."""


# What tells the monitors of parallel environments apart: 0.monitor.csv, env_1/monitor.csv.
_RANK = re.compile(r"(?:(?:env|rank|worker|proc)[_-]?)?\d+", re.IGNORECASE)


def logged_arms(
    root: Path, files: list[LogFile], bare_folders: list[Parts], options: ReadOptions
) -> ArmReaders:
    """A folder with no log in it is a crashed run, if it is named as its neighbours are."""
    name = root.resolve().name
    places = place_logs([file.parts for file in files], name)
    arms: dict[str, dict[Place, list[LogFile]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        arms[places[file.parts].arm][places[file.parts]].append(file)
    for arm, runs in arms.items():
        patterns = {_unnumbered(place.run) for place in runs}
        for folder in bare_folders:
            if (
                _unnumbered(folder) in patterns
                and place_logs([*places, folder], name)[folder].arm == arm
            ):
                runs.setdefault(place_logs([*places, folder], name)[folder], [])
    return {arm: partial(_arm, arm, str(root), runs, options) for arm, runs in arms.items()}


def _unnumbered(parts: Parts) -> Parts:
    return (*parts[:-1], re.sub(r"\d+", "0", "".join(parts[-1:])))


def _arm(
    label: str, source: str, runs: dict[Place, list[LogFile]], options: ReadOptions
) -> RecordedArm:
    places = sorted(runs, key=lambda place: (isinstance(place.seed, str), place.seed))
    for first, second in pairwise(places):
        if first.seed == second.seed:
            raise ResultFileError(
                f"{source}, arm {label!r}: duplicated seed {first.seed}: {_name(first)} and "
                f"{_name(second)}. Remove one, or pick files with {option('files')}."
            )
    measured: dict[str, Measured] = {}
    notes, faults = [], []
    for kind in sorted({file.kind for files in runs.values() for file in files}):
        logs, problems = {}, []
        for place in places:
            try:
                logs[place] = _read(place, kind, [f for f in runs[place] if f.kind == kind])
            except ResultFileError as error:
                problems.append(str(error))
        faults += problems
        if not logs:
            continue
        progress = [Progress(_name(place), log.steps, log.slack) for place, log in logs.items()]
        endings = check_endings(progress, options)
        faults += endings.problems
        reading = next(iter(logs.values())).reading
        notes.append(f"{label}: from {kind}, a run's value is {reading}, at {endings.reached}.")
        for metric in dict.fromkeys(metric for log in logs.values() for metric in log.finals):
            measured.setdefault(metric, _measure(metric, places, logs, problems + endings.problems))
    if not measured:
        raise ResultFileError(
            f"{source}, arm {label!r}: {list_some(faults) or 'no numbers logged'}"
        )
    likely = [metric for metric in RETURNS if metric in measured] or list(measured)
    return RecordedArm(label, source, [p.seed for p in places], measured, likely, notes=notes)


def _read(place: Place, kind: str, files: list[LogFile]) -> Log:
    if not files:
        raise ResultFileError(f"{_name(place)} has no {kind}, so it may have crashed")
    paths = [file.path for file in files]
    are_parallel = kind == "monitor.csv" and len({_RANK.sub("", str(p)) for p in paths}) == 1
    if len(files) > 1 and not are_parallel:
        raise ResultFileError(
            f"{_name(place)} has several logs: {quoted(map(str, paths), 4)}. Pick one kind with "
            f"{option('files')} or, if they are separate runs, put 'seed' and its number in each name"
        )
    return files[0].read(paths)


def _measure(
    metric: str, places: list[Place], logs: dict[Place, Log], problems: list[str]
) -> Measured:
    values, problems = np.full(len(places), np.nan), list(problems)
    for index, place in enumerate(places):
        if place in logs:
            final = logs[place].finals.get(metric, "it was never logged")
            if isinstance(final, str) or np.isnan(final):
                problems.append(
                    f"{_name(place)}: {final if isinstance(final, str) else 'it is NaN'}"
                )
            else:
                values[index] = final
    return Measured(values, problems)


def _name(place: Place) -> str:
    return f"seed {place.seed} ({'/'.join(place.run) or '.'})"
