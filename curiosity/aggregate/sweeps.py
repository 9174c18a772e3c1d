"""Choose a sweep's best setting on some seeds, and keep only the others to judge it by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from curiosity.aggregate.measures import middle_of
from curiosity.aggregate.suites import Suite
from curiosity.aggregate.task_runs import ArmTasks
from curiosity.errors import DataError, SettingError
from curiosity.text import list_some


@dataclass(frozen=True)
class SweepChoice:
    pattern: str
    chosen: str
    choosing_iqm: dict[str, float]
    """Of each setting, on the seeds that chose. The winner's flatters it."""
    choosing_seeds: dict[str, list[int | str]]
    judging_seeds: dict[str, list[int | str]]


def settle_sweeps(
    arms: Mapping[str, ArmTasks], patterns: Sequence[str], sign: int, normalised: bool
) -> tuple[dict[str, ArmTasks], list[SweepChoice]]:
    """The arms with each sweep replaced by its winner, which has lost the seeds that chose it."""
    remaining, choices = dict(arms), []
    swept: set[str] = set()
    for pattern in patterns:
        settings = {name: arm for name, arm in arms.items() if fnmatchcase(name, pattern)}
        if len(settings) < 2:
            raise SettingError(
                f"--sweep {pattern!r} must match at least two arms, and matches {len(settings)}. "
                f"The arms are {list_some([repr(name) for name in arms], 30)}."
            )
        if twice := swept & settings.keys():
            raise SettingError(f"The arm {min(twice)!r} matches more than one --sweep.")
        swept |= settings.keys()
        choice, held_out = _choose(pattern, settings, sign, normalised)
        remaining = {name: arm for name, arm in remaining.items() if name not in settings}
        remaining[choice.chosen] = held_out
        choices.append(choice)
    return remaining, choices


def _choose(
    pattern: str, settings: Mapping[str, ArmTasks], sign: int, normalised: bool
) -> tuple[SweepChoice, ArmTasks]:
    tasks = sorted({task for arm in settings.values() for task in arm})
    for name, arm in settings.items():
        for task in tasks:
            if task not in arm or len(arm[task].seeds) < 2:
                raise DataError(
                    f"A sweep needs at least two seeds of every setting on every task, and "
                    f"{name!r} has fewer{f' on {task!r}' * bool(task)}. Leave it out with --arms."
                )
    # The same number for every setting, so that one with more seeds costs the others none.
    halves = {task: min(len(arm[task].seeds) for arm in settings.values()) // 2 for task in tasks}
    choosing: dict[str, ArmTasks] = {
        name: {task: runs.only(range(halves[task])) for task, runs in arm.items()}
        for name, arm in settings.items()
    }
    if not normalised:
        Suite(pattern, tasks, choosing).refuse_differing_scales()
    scores = {
        name: middle_of([runs.scores for runs in arm.values()]) for name, arm in choosing.items()
    }
    chosen = max(sorted(scores), key=lambda name: sign * scores[name])
    # A seed's luck can carry from one setting to another, so none that chose may judge.
    spent = {
        task: {seed for arm in choosing.values() for seed in arm[task].seeds} for task in tasks
    }
    held_out = {
        task: runs.only(place for place, seed in enumerate(runs.seeds) if seed not in spent[task])
        for task, runs in settings[chosen].items()
    }
    if not all(runs.seeds for runs in held_out.values()):
        raise DataError(
            f"Every seed of {chosen!r} helped to choose it, so none is left to judge it. "
            "Run the sweep's settings on the same seeds."
        )
    seeds = [
        {t: list(runs.seeds) for t, runs in arm.items()} for arm in (choosing[chosen], held_out)
    ]
    return SweepChoice(pattern, chosen, scores, *seeds), held_out
