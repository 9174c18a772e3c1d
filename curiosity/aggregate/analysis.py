"""Every number of a results section, before any is written or drawn."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from curiosity.aggregate.efficiency import Efficiency, efficiency_of
from curiosity.aggregate.measures import Bounded, Trace, aggregates_of, profile_of, thresholds_for
from curiosity.aggregate.ranking import Pairing, Standing, rank
from curiosity.aggregate.suites import Suite, describe_gaps, missing_tasks, suites_of
from curiosity.aggregate.sweeps import SweepChoice, settle_sweeps
from curiosity.aggregate.task_runs import ArmTasks, TaskRuns
from curiosity.errors import DataError, SettingError
from curiosity.stats.interval import check_level
from curiosity.stats.middle_half import runs_needed
from curiosity.stats.sample import Sample, is_binary
from curiosity.stats.strata import FEWEST_SEEDS, UNSEEN_DEVIATIONS, Limits, Strata
from curiosity.text import list_some

MOST_ARMS = 200
_LOOKS_NORMALISED = 3


@dataclass(frozen=True, kw_only=True)
class Choices:
    metric: str
    logged_metric: str = ""
    """Whose curves are drawn."""
    level: float = 0.95
    normalised: bool = False
    target: float | None = None
    range: Limits = None
    lower_is_better: bool = False
    sweeps: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_level(self.level)
        if self.target is not None and not math.isfinite(self.target):
            raise SettingError(f"--target must be a finite number; got {self.target}")
        if self.range and not -math.inf < self.range[0] < self.range[1] < math.inf:
            raise SettingError(f"--range takes a finite low and a higher high; got {self.range}")

    @property
    def sign(self) -> int:
        return -1 if self.lower_is_better else 1


@dataclass(frozen=True)
class TaskSummary:
    """Of raw scores."""

    mean: float
    deviation: float
    seeds: int


@dataclass(frozen=True)
class SuiteAnalysis:
    name: str
    tasks: list[str]
    arms: dict[str, dict[str, Bounded]]
    """In the order of the ranking."""
    shows_gap: bool
    ranking: list[Standing]
    improvement: list[Pairing]
    profiles: dict[str, Trace]
    efficiency: Efficiency | None
    notes: list[str]


@dataclass(frozen=True)
class Analysis:
    choices: Choices
    target: float
    comparisons: int
    suites: list[SuiteAnalysis]
    by_task: dict[str, dict[str, TaskSummary]]
    sweeps: list[SweepChoice]
    missing_tasks: dict[str, list[str]]
    notes: list[str]


def analyse(arms: Mapping[str, ArmTasks], choices: Choices, notes: Sequence[str] = ()) -> Analysis:
    if choices.range:
        _refuse_outside(arms, choices.metric, *choices.range)
    arms, sweeps = settle_sweeps(arms, choices.sweeps, choices.sign, choices.normalised)
    if len(arms) > MOST_ARMS:
        raise DataError(
            f"{len(arms):,} arms are past the limit of {MOST_ARMS}. Name some with --arms, or "
            "choose among a sweep's settings with --sweep."
        )
    suites = suites_of(arms)
    for suite in suites if not choices.normalised else ():
        suite.refuse_differing_scales()
    comparisons = sum(math.comb(len(suite.arms), 2) for suite in suites)
    target = 1.0 if choices.target is None else choices.target
    return Analysis(
        choices,
        target,
        comparisons,
        [_analyse_suite(suite, choices, target, comparisons) for suite in suites],
        {name: {task: _summary(runs) for task, runs in arm.items()} for name, arm in arms.items()},
        sweeps,
        missing_tasks(arms),
        [*describe_gaps(arms, suites), *notes],
    )


def _refuse_outside(arms: Mapping[str, ArmTasks], metric: str, low: float, high: float) -> None:
    for name, arm in arms.items():
        for task, runs in arm.items():
            sample = Sample(runs.scores, name, metric, runs.seeds, [task] * len(runs.seeds))
            outside = (sample.values < low) | (sample.values > high)
            sample.refuse(outside, f"a score is outside --range {low:g} {high:g}")


def _analyse_suite(suite: Suite, choices: Choices, target: float, pairs: int) -> SuiteAnalysis:
    level = choices.level
    ranking, improvement = rank(suite.arms, level, pairs, choices.sign)
    scores = {s.arm: [runs.scores for runs in suite.arms[s.arm].values()] for s in ranking}
    aggregates = {
        name: aggregates_of(tasks, level, target, choices.range) for name, tasks in scores.items()
    }
    pooled = np.concatenate([task for tasks in scores.values() for task in tasks])
    thresholds = thresholds_for(pooled)
    notes = suite.unequal_seeds() + _few_runs(scores, aggregates, choices)
    has_target = choices.normalised or choices.target is not None
    shows_gap = has_target or bool(np.median(np.abs(pooled)) < _LOOKS_NORMALISED)
    if not shows_gap and not choices.lower_is_better:
        notes.append("The optimality gap is not shown, since it needs --normalise or --target.")
    efficiency = efficiency_of(suite, level)
    if not efficiency and any(runs.curves for arm in suite.arms.values() for runs in arm.values()):
        notes.append(
            "There are no sample-efficiency curves, since the runs share no span of steps."
        )
    return SuiteAnalysis(
        suite.name,
        suite.tasks,
        aggregates,
        shows_gap and not choices.lower_is_better,
        ranking,
        improvement,
        {name: profile_of(tasks, thresholds, level) for name, tasks in scores.items()},
        efficiency,
        notes,
    )


def _few_runs(
    scores: Mapping[str, list[np.ndarray]],
    found: Mapping[str, dict[str, Bounded]],
    choices: Choices,
) -> list[str]:
    needed = runs_needed(choices.level)
    arms_by_note: dict[str, list[str]] = {}
    for name, tasks in scores.items():
        strata = Strata.of(tasks)
        if strata.seeds < FEWEST_SEEDS:
            note = f"Intervals need at least {FEWEST_SEEDS} seeds on every task"
        elif strata.draws < needed and math.isinf(found[name]["iqm"].low):
            note = f"An interval for the IQM needs {needed} runs, or the scores' --range"
        elif strata.draws < needed and not (choices.range or is_binary(np.hstack(tasks)).all()):
            note = (
                f"With fewer than {needed} runs, the IQM's interval assumes that an unseen run "
                f"lies within {UNSEEN_DEVIATIONS} standard deviations of the mean of all runs"
            )
        elif math.isinf(found[name]["mean"].low):
            note = "Runs that are all equal do not bound a mean"
        else:
            continue
        arms_by_note.setdefault(note, []).append(name)
    return [f"{note}. This affects {list_some(arms)}." for note, arms in arms_by_note.items()]


def _summary(runs: TaskRuns) -> TaskSummary:
    varies = len(runs.raw) > 1 and np.isfinite(runs.raw).all()
    deviation = float(runs.raw.std(ddof=1)) if varies else math.nan
    return TaskSummary(float(runs.raw.mean()), deviation, len(runs.raw))
