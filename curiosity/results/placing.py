"""The arm, task and seed of each log in a folder, from a pattern or from the paths themselves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from curiosity.results.columns import role_of
from curiosity.results.log_files import EVENTS, LogFile
from curiosity.results.names import label_key
from curiosity.results.paths import Parts, Place, is_sibling, names_a_run, place_logs, split_path
from curiosity.results.patterns import match_pattern
from curiosity.results.read_options import ReadOptions, ResultFileError, option, quoted
from curiosity.results.trials import place_trials

type Runs = dict[Place, list[LogFile]]


def place_runs(
    root: Path, logs: Sequence[LogFile], gaps: Mapping[Parts, str], options: ReadOptions
) -> tuple[Runs, dict[Place, str]]:
    """The logs of each run, and what is wrong with each run that left none.

    `gaps` are the empty folders and unreadable files. One that is named as a run is a crashed run.
    """
    runs: Runs = defaultdict(list)
    name, logs = root.resolve().name, _within_runs(logs)
    if options.pattern:
        for log in logs:
            if place := match_pattern(options.pattern, log.named, name, len(log.parts)):
                runs[place].append(log)
        if "{seed" not in options.pattern:
            _refuse_unlike_runs(root, list(runs))
        lost = {gap: match_pattern(options.pattern, gap, name) for gap in gaps}
    else:
        trials = place_trials(root, dict.fromkeys([*(log.parts for log in logs), *gaps]))
        lost = {**trials}
        is_chart = len({log.path for log in logs}) < len(logs)
        others = {log.parts for log in logs} - trials.keys()
        places = (place_logs(others, name, pools_names=not is_chart) if others else {}) | trials
        for log in logs:
            runs[places[log.parts]].append(log)
        beside = defaultdict(list)
        for place in runs:
            beside[place.run[:-1]].append(place)
        for gap in gaps.keys() - lost.keys():
            split = split_path(gap)
            sibling = next((p for p in beside[split.run[:-1]] if is_sibling(gap, p.run)), None)
            lost[gap] = sibling and sibling._replace(seed=split.seed, run=split.run)
    arms, known = {place.arm for place in runs}, {place.run for place in runs}
    crashed = {
        place: gaps[gap]
        for gap, place in lost.items()
        if place and gap in gaps and place.seed is not None
        if place.arm in arms and place.run not in known
    }
    return dict(runs), crashed


def _refuse_unlike_runs(root: Path, places: list[Place]) -> None:
    """What a pattern leaves out may be a setting."""
    firsts: dict[tuple[str, str], Parts] = {}
    for place in places:
        first = firsts.setdefault((place.arm, place.task), place.run)
        if first != place.run and not is_sibling(first, place.run):
            raise ResultFileError(
                f"{root}: {'/'.join(first)} and {'/'.join(place.run)} differ in more than a seed. "
                "Extend the pattern down to {seed}."
            )


def _within_runs(logs: Sequence[LogFile]) -> list[LogFile]:
    """A writer's add_scalars and add_hparams make folders of events inside their run's."""
    runs = {log.parts for log in logs if split_path(log.parts).seed is not None}

    def outermost(parts: Parts) -> Parts:
        above = (parts[:depth] for depth in range(1, len(parts)))
        is_nested = not any(map(names_a_run, parts[-1:]))
        return next((run for run in above if is_nested and run in runs), parts)

    return [log._replace(parts=outermost(log.parts)) if log.kind == EVENTS else log for log in logs]


def is_selected(place: Place, where: Mapping[str, object]) -> bool:
    return all(
        label_key(str(getattr(place, str(role_of(name))))) == label_key(str(wanted))
        for name, wanted in where.items()
    )


def check_selection(root: Path, places: Sequence[Place], where: Mapping[str, object]) -> None:
    if any(role_of(name) not in ("arm", "task", "seed") for name in where):
        raise ResultFileError(
            f"{root}: among logs of single runs, {option('where')} selects by arm, task or seed. "
            "Otherwise give the folder that holds only the runs you want."
        )
    if not any(is_selected(place, where) for place in places):
        tasks = sorted({place.task for place in places} - {""})
        raise ResultFileError(
            f"{root}: no run is selected by {option('where')}. The paths name the tasks "
            f"{quoted(tasks) or 'nowhere'}; {option('pattern')} says where else to find them."
        )
