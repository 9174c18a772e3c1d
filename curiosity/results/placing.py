"""The arm, task and seed of each log in a folder, from a pattern or from the paths themselves."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from curiosity.results.columns import role_of
from curiosity.results.log_files import LogFile
from curiosity.results.names import label_key
from curiosity.results.paths import Parts, Place, is_sibling, place_logs, split_path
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
    name = root.resolve().name
    if options.pattern:
        for log in logs:
            if place := match_pattern(options.pattern, log.named, name):
                runs[place].append(log)
        lost = {gap: match_pattern(options.pattern, gap, name) for gap in gaps}
    else:
        lost = dict(place_trials(root, [*{log.parts for log in logs}, *gaps]))
        is_chart = len({log.path for log in logs}) < len(logs)
        others = {log.parts for log in logs} - lost.keys()
        places = (place_logs(others, name, pools_names=not is_chart) if others else {}) | lost
        for log in logs:
            runs[places[log.parts] or Place(name)].append(log)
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
