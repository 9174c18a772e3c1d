"""From an arm's rows to one value a run. Every format passes through these checks."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain

import numpy as np
import pandas as pd

from curiosity.results.copies import copied_runs
from curiosity.results.endings import Progress, ending_problems, format_step
from curiosity.results.names import metric_key
from curiosity.results.points import Points
from curiosity.results.read_options import ReadOptions, ResultFileError, option, quoted
from curiosity.results.recorded_arm import Curve, Measured, RecordedArm
from curiosity.results.tidy import Sheet, run_name
from curiosity.stats.sample import Values
from curiosity.text import list_some

_RETURNS = {
    *("r", "rollout/ep_rew_mean", "eval/mean_reward", "charts/episodic_return"),
    *("episode_reward_mean", "env_runners/episode_return_mean"),
}
_NAMED_PROBLEMS = 1000


def checked_arm(
    label: str, source: str, sheets: Sequence[Sheet], options: ReadOptions
) -> RecordedArm:
    """Each metric is checked when it is first asked for."""
    table = _ArmTable(sheets, options)
    if faults := table.faults():
        raise ResultFileError(f"{source}, arm {label!r}: {list_some(faults, 5)}")
    minor = {name for sheet in sheets for name in sheet.minor}
    likely = [name for name in table.metrics if name not in minor]
    if any(sheet.is_log for sheet in sheets):
        likely = [name for name in likely if name.lower() in _RETURNS] or likely
    notes = chain(_readings(label, sheets, options), *(sheet.notes for sheet in sheets))
    return RecordedArm(
        label,
        source,
        table.seeds,
        table.tasks if any(table.tasks) else (),
        {name: cache(partial(table.measure, name)) for name in table.metrics},
        likely,
        list(dict.fromkeys(notes)),
        cache(table.digest),
        options,
    )


class _ArmTable:
    def __init__(self, sheets: Sequence[Sheet], options: ReadOptions) -> None:
        self._sheets, self._options = sheets, options
        tasks = np.array([task for sheet in sheets for task in sheet.tasks], dtype=object)
        seeds = np.array(_seeds(sheets), dtype=object)
        task_codes = pd.factorize(tasks)[0]
        runs = pd.factorize(task_codes * len(seeds) + pd.factorize(seeds)[0])[0]
        firsts = np.unique(runs, return_index=True)[1]
        sizes = [len(sheet.seeds) for sheet in sheets]
        self.tasks, self.seeds = tasks[firsts].tolist(), seeds[firsts].tolist()
        self._task_codes = task_codes[firsts]
        self._runs = np.split(runs, np.cumsum(sizes)[:-1])  # Of each sheet.
        self._homes = np.repeat(np.arange(len(sheets)), sizes)[firsts]
        self.metrics: dict[str, dict[int, str]] = {}
        """The sheets that hold each metric, and how each spells it."""
        spellings: dict[str, tuple[str, str]] = {}
        for index, sheet in sorted(enumerate(sheets), key=lambda pair: pair[1].kind):
            for name in sheet.metrics:
                spelling, kind = spellings.setdefault(metric_key(name), (name, sheet.kind))
                if kind == sheet.kind:
                    is_another = name != spelling and index in self.metrics.get(spelling, ())
                    self.metrics.setdefault(name if is_another else spelling, {})[index] = name

    def faults(self) -> list[str]:
        """What spoils every metric."""
        if not self.metrics:
            return [sheet.fault for sheet in self._sheets if sheet.fault] or ["it has no numbers"]
        if self._options.last_step < np.inf and all(s.ends is None for s in self._sheets):
            return [f"a step was asked for, but there are none; see {option('step_column')}"]
        faults = []
        environments: dict[str, set[str]] = defaultdict(set)
        for sheet, runs in zip(self._sheets, self._runs, strict=True):
            environments[sheet.tasks[0]] |= {sheet.environment} - {""}
            others = [i for i in np.unique(self._homes[runs]) if self._origin(i) != sheet.origin]
            if others:
                run = runs[self._homes[runs] == others[0]][0]
                faults.append(
                    f"duplicated {self._seed(run)}: {self._origin(others[0])} and {sheet.origin}. "
                    f"Remove one or, if they differ in arm or task, say so with {option('pattern')}"
                )
        return faults + [
            f"its runs are of different environments, {quoted(sorted(names))}, and tasks are not "
            f"seeds. Say where the paths name the task with {option('pattern')}"
            for names in environments.values()
            if len(names) > 1
        ]

    def measure(self, metric: str) -> Measured:
        values, lasts, ends = np.full((3, len(self.seeds)), np.nan)
        homes, places = np.full((2, len(self.seeds)), -1)
        points, problems = {}, []
        for index, name in self.metrics[metric].items():
            sheet, runs = self._sheets[index], self._runs[index]
            part = points[index] = Points(sheet, sheet.metrics[name](), self._options.last_step)
            logged = np.flatnonzero(part.counts)
            for run in runs[logged][homes[runs[logged]] >= 0][:_NAMED_PROBLEMS]:
                problems.append(f"{self._name(run)} holds it twice")
            homes[runs[logged]], places[runs[logged]] = index, logged
            values[runs], lasts[runs], ends[runs] = part.finals, part.lasts, part.ends
            for place in np.flatnonzero(np.isnan(part.finals) & (part.read > 0))[:_NAMED_PROBLEMS]:
                problems.append(f"{self._name(runs[place])} {part.explain(place)}")
        problems += map(self._absence, np.flatnonzero(homes < 0)[:_NAMED_PROBLEMS])
        if problems:
            return Measured(values, problems)

        def curve(run: int) -> Curve:
            return points[homes[run]].curve(places[run])

        def progress(run: int) -> Progress:
            steps, slack = points[homes[run]].steps(places[run]), self._sheets[homes[run]].slack
            return Progress(self._name(run), steps, ends[run], slack)

        has_steps, leaders = all(part.has_steps for part in points.values()), {}
        order = np.argsort(self._task_codes, kind="stable")
        for runs in np.split(order, np.flatnonzero(np.diff(self._task_codes[order])) + 1):
            if has_steps:  # If they all end together, one speaks for the rest.
                together = np.ptp(lasts[runs]) == np.ptp(ends[runs]) == 0
                judged = [progress(run) for run in runs[: 1 if together else None]]
                cause = "a run crashed or is unfinished"
                problems += ending_problems(judged, self._options, cause)
                leaders[self.tasks[runs[0]]] = max(judged, key=lambda run: run.end)
            if not problems and not self._options.allow_ties:
                problems += self._copies(runs, values, curve if has_steps else None)
        return Measured(values, problems, curve if has_steps else None, leaders)

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.seeds, self.tasks, self._options.step)).encode())
        for metric, homes in self.metrics.items():
            digest.update(metric.encode())
            for index, name in homes.items():
                rows = self._sheets[index].metrics[name]()
                for column in (rows.step, rows.value):
                    digest.update(b"" if column is None else np.ascontiguousarray(column).data)
        return digest.hexdigest()

    def _copies(
        self, runs: np.ndarray, values: Values, curve: Callable[[int], Curve] | None
    ) -> list[str]:
        groups = copied_runs(values[runs], curve and (lambda place: curve(runs[place])[1]))
        copies = [" = ".join(self._name(runs[place]) for place in group[:5]) for group in groups]
        if copies:
            copies[0] = (
                "some runs are too alike for chance, so they look like copies. Remove the copies "
                f"or, if they are separate runs, give {option('allow_ties')}: {copies[0]}"
            )
        return copies

    def _absence(self, run: int) -> str:
        sheets = zip(self._sheets, self._runs, strict=True)
        faults = [sheet.fault for sheet, runs in sheets if sheet.fault and run in runs]
        return f"{self._name(run)} may have crashed: {list_some(faults) or 'it never logged this'}"

    def _origin(self, sheet: int) -> str:
        return self._sheets[sheet].origin

    def _seed(self, run: int) -> str:
        return run_name(self.tasks[run], self.seeds[run])

    def _name(self, run: int) -> str:
        home = self._sheets[self._homes[run]]
        return self._seed(run) + f" ({home.origin})" * home.is_log


def _seeds(sheets: Sequence[Sheet]) -> list[int | str]:
    """The first rows of two files are two runs, unless a column gives them one seed."""
    origins = defaultdict(set)
    for sheet in sheets:
        origins[sheet.tasks[0]].add(sheet.origin)
    seeds: list[int | str] = []
    for sheet in sheets:
        is_batch = sheet.numbered and len(origins[sheet.tasks[0]]) > 1
        seeds += [f"{sheet.origin}/{seed}" for seed in sheet.seeds] if is_batch else sheet.seeds
    return seeds


def _readings(label: str, sheets: Sequence[Sheet], options: ReadOptions) -> list[str]:
    """What a run's value is, for the reader of a finding."""
    kinds = defaultdict(list)
    for sheet in sheets:
        if sheet.ends is not None:
            kinds[sheet.kind, sheet.reading].append(sheet.ends)
    notes = []
    for (kind, reading), parts in kinds.items():
        ends = np.minimum(np.concatenate(parts), options.last_step)
        first, last = format_step(ends.min()), format_step(ends.max())
        reached = f"step {last}" if first == last else f"steps {first} to {last}"
        notes.append(f"{label}, {kind}: read to {reached}. A final value is {reading}.")
    return notes
