"""Which arms can be compared on which tasks, when not every arm ran every task."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from curiosity.aggregate.task_runs import ArmTasks
from curiosity.errors import DataError
from curiosity.report.markup import span
from curiosity.stats.task_scales import differing_scales
from curiosity.text import count, list_some


@dataclass(frozen=True)
class Suite:
    """Some arms, and the tasks that all of them ran."""

    name: str
    tasks: list[str]
    arms: dict[str, ArmTasks]

    def refuse_differing_scales(self) -> None:
        # All arms together, since a task that one arm fails shows its scale in the others.
        pooled = {t: np.concatenate([arm[t].raw for arm in self.arms.values()]) for t in self.tasks}
        if difference := differing_scales({t: s[np.isfinite(s)] for t, s in pooled.items()}):
            raise DataError(
                f"{difference}, so they cannot be pooled. Give each task's low and high score "
                "with --normalise FILE, a CSV file with the columns task, low and high."
            )

    def unequal_seeds(self) -> list[str]:
        counts = {
            name: {task: len(runs.raw) for task, runs in arm.items()}
            for name, arm in self.arms.items()
        }
        every = [number for arm in counts.values() for number in arm.values()]
        usual = max(set(every), key=lambda number: (every.count(number), number))
        others = [
            f"{name} has {_seed_counts(arm, usual, self.name + '/')}"
            for name, arm in counts.items()
            if set(arm.values()) != {usual}
        ]
        note = f"Seeds are unequal. The usual number is {usual}, but {'; '.join(others)}."
        return [note + " Every task still weighs the same." * (len(self.tasks) > 1)] * bool(others)


def suites_of(arms: Mapping[str, ArmTasks]) -> list[Suite]:
    """Each set of arms that ran some task, unless more arms share half of that set's tasks."""
    tasks = sorted({task for arm in arms.values() for task in arm})
    teams = dict.fromkeys(tuple(name for name in arms if task in arms[name]) for task in tasks)
    kept: dict[tuple[str, ...], list[str]] = {}
    for team in sorted(teams, key=len, reverse=True):
        shared = [task for task in tasks if all(task in arms[name] for name in team)]
        if not any(set(team) < set(more) and 2 * len(kept[more]) >= len(shared) for more in kept):
            kept[team] = shared
    suites: list[Suite] = []
    for team, shared in sorted(kept.items(), key=lambda pair: -len(pair[1])):
        name = _name_of(shared)
        if not name or name in (suite.name for suite in suites):
            name = f"suite {len(suites) + 1}" if len(kept) > 1 else ""
        suites.append(Suite(name, shared, {a: {t: arms[a][t] for t in shared} for a in team}))
    return suites


def missing_tasks(arms: Mapping[str, ArmTasks]) -> dict[str, list[str]]:
    tasks = {task for arm in arms.values() for task in arm}
    return {name: sorted(tasks - arm.keys()) for name, arm in arms.items() if tasks - arm.keys()}


def describe_gaps(arms: Mapping[str, ArmTasks], suites: list[Suite]) -> list[str]:
    lacking: dict[tuple[str, ...], list[str]] = {}
    for name, tasks in missing_tasks(arms).items():
        lacking.setdefault(tuple(tasks), []).append(name)
    notes = [
        f"{', '.join(names)} did not run {_name_tasks(tasks, suites)}."
        for tasks, names in lacking.items()
    ]
    if len(suites) > 1:
        notes.insert(0, "Not every arm ran every task, so arms are compared suite by suite.")
    used = {task for suite in suites for task in suite.tasks}
    if unused := sorted({task for arm in arms.values() for task in arm} - used):
        notes.append(
            f"Left out of every aggregate, as some arms lack them: {', '.join(unused)}. "
            "To include them, name the arms that ran them with --arms."
        )
    return notes


def _name_tasks(tasks: tuple[str, ...], suites: list[Suite]) -> str:
    whole = [suite for suite in suites if len(suite.tasks) > 1 and set(suite.tasks) <= set(tasks)]
    rest = [task for task in tasks if not any(task in suite.tasks for suite in whole)]
    named = [f"the {count(len(suite.tasks), 'task')} of {suite.name}" for suite in whole]
    return " or ".join([*named, *[list_some(rest, 30)] * bool(rest)])


def _name_of(tasks: list[str]) -> str:
    """The folder that the tasks share, as in "atari/Pong", or else the one task's name."""
    folders = zip(*(task.split("/")[:-1] for task in tasks), strict=False)
    folder = "/".join(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, folders))
    return folder or (tasks[0] if len(tasks) == 1 else "")


def _seed_counts(counts: Mapping[str, int], usual: int, folder: str) -> str:
    if len(set(counts.values())) == 1:
        return span(counts.values())
    return list_some(
        [f"{n} on {t.removeprefix(folder)}" for t, n in counts.items() if n != usual], 30
    )
