"""Arms from logs that hold one run each."""

from collections import defaultdict
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from curiosity.results.endings import Progress, check_endings
from curiosity.results.log_files import LogFile, are_parallel
from curiosity.results.logs import RETURNS, Log
from curiosity.results.names import metric_key
from curiosity.results.paths import Parts, Place, missing_runs, place_logs
from curiosity.results.read_options import ReadOptions, ResultFileError, option, quoted
from curiosity.results.recorded_arm import ArmReaders, Measured, RecordedArm
from curiosity.text import list_some

TableRuns = dict[Place, list[LogFile]]


def logged_arms(
    root: Path, files: list[LogFile], gaps: dict[Parts, str], options: ReadOptions
) -> ArmReaders:
    """`gaps` are the empty folders and unreadable files, and what is wrong with each.

    One that is named as its neighbouring runs are is a crashed run.
    """
    places = place_logs([file.parts for file in files], root.resolve().name)
    arms: dict[str, TableRuns] = defaultdict(lambda: defaultdict(list))
    for file in files:
        arms[places[file.parts].arm][places[file.parts]].append(file)

    def read(label: str, runs: TableRuns) -> RecordedArm:
        source, paths = f"{root}, arm {label!r}", [place.run for place in runs]
        if options.where:
            raise ResultFileError(
                f"{source}: {option('where')} selects rows of a table, and these are logs of "
                "single runs. Give the folder that holds only the runs you want."
            )
        if missing := missing_runs(gaps, paths):
            crashed = [f"{'/'.join(gap)} ({gaps[gap]})" for gap in missing]
            raise ResultFileError(f"{source}: a run may have crashed: {list_some(crashed)}")
        return _arm(label, str(root), runs, options)

    return {label: partial(read, label, runs) for label, runs in arms.items()}


def _arm(label: str, source: str, runs: TableRuns, options: ReadOptions) -> RecordedArm:
    places = sorted(runs, key=lambda place: (isinstance(place.seed, str), place.seed))
    for first, second in pairwise(places):
        if first.seed == second.seed:
            raise ResultFileError(
                f"{source}, arm {label!r}: duplicated seed {first.seed}: {_name(first)} and "
                f"{_name(second)}. Remove one."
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
        if logs:
            progress = [Progress(_name(place), log.steps, log.slack) for place, log in logs.items()]
            endings = check_endings(progress, options)
            problems += endings.problems
            reading = next(iter(logs.values())).reading
            notes.append(f"{label}, {kind}: a run's value is {reading}, at {endings.reached}.")
            measured = _measure(places, logs, problems) | measured
        faults += problems
    if not measured:
        raise ResultFileError(f"{source}, arm {label!r}: {list_some(faults) or 'no numbers'}")
    likely = [metric for metric in measured if metric.lower() in RETURNS] or list(measured)
    return RecordedArm(label, source, [p.seed for p in places], measured, likely, notes=notes)


def _read(place: Place, kind: str, files: list[LogFile]) -> Log:
    if not files:
        raise ResultFileError(f"{_name(place)} has no {kind}, so it may have crashed")
    paths = [file.path for file in files]
    if len(files) > 1 and not are_parallel(files):
        raise ResultFileError(
            f"{_name(place)} has several logs: {quoted(map(str, paths), 4)}. Pick one kind with "
            f"{option('files')} or, if each is a run, put 'seed' and its number in their names"
        )
    return files[0].read(paths)


def _measure(places: list[Place], logs: dict[Place, Log], shared: list[str]) -> dict[str, Measured]:
    """Every metric in the logs. The `shared` problems spoil them all."""
    spellings: dict[str, str] = {}
    finals: dict[str, dict[Place, float | str]] = defaultdict(dict)
    for place, log in logs.items():
        for name, final in log.finals.items():
            finals[spellings.setdefault(metric_key(name), name)][place] = final
    measured = {}
    for metric, by_place in finals.items():
        values, problems = np.full(len(places), np.nan), list(shared)
        for index, place in enumerate(places):
            final = by_place.get(place, "it was never logged")
            if not isinstance(final, str) and not np.isnan(final):
                values[index] = final
            elif place in logs:
                problems.append(f"{_name(place)}: {final if isinstance(final, str) else 'NaN'}")
        measured[metric] = Measured(values, problems)
    return measured


def _name(place: Place) -> str:
    return f"seed {place.seed} ({'/'.join(place.run) or '.'})"
