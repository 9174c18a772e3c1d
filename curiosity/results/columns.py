"""Which columns of a table name the arm, the seed, the task and the step."""

import re
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd

from curiosity.results.read_options import option, quoted
from curiosity.results.table import INDEX, Table

# For each role, groups of names: a later group is tried only if no column is in an earlier one.
_NAMES = {
    "arm": (
        "arm",
        "algorithm algo alg agent method variant condition treatment model policy group "
        "experiment exp_name experiment_name algorithm_name algo_name agent_name",
    ),
    "seed": (
        "seed seeds random_seed rng_seed seed_id",
        "run run_id run_name run_number trial repeat repetition replicate rep",
    ),
    "task": ("task", "env env_id env_name environment game gym_id task_name task_id"),
    "step": (
        "step timestep time_step global_step env_step training_step train_step frame",
        "steps timesteps total_timesteps num_timesteps timesteps_total total_steps env_steps "
        "total_env_steps environment_steps frames num_env_steps_sampled_lifetime",
        "iteration iter training_iteration epoch update checkpoint generation",
    ),
    "episode": ("episode ep episode_number episode_id episode_idx episode_index eval_episode",),
    "state": ("state status",),
}
_COUNTS_TIME = re.compile(
    r"(?:^|_)(?:time_?)?(?:step|epoch|iter|iteration|frame|episode|update)s?"
    r"(?:_(?:id|idx|num|number|no|count|total))?$"
)
_GROUPS = {role: [set(names.split()) for names in groups] for role, groups in _NAMES.items()}


@dataclass(frozen=True)
class Roles:
    arm: str | None = None
    seed: str | None = None
    task: str | None = None
    step: str | None = None
    episode: str | None = None
    state: str | None = None
    step_is_a_total: bool = False
    """With one row a run, "steps" is a result, such as the time to solve; "step" is a position."""

    def __contains__(self, name: str) -> bool:
        return name == INDEX or name in astuple(self)


def role_of(name: str) -> str | None:
    plain = _plain(name)
    return next((role for role, groups in _GROUPS.items() if any(plain in g for g in groups)), None)


def find_roles(table: Table) -> Roles:
    options = table.options
    chosen = (options.arm_column, options.seed_column, options.task_column, options.step_column)
    given = [None if name is None else table.find(name) for name in chosen]
    free = [name for name in table.names if name not in given and table.sample(name)]
    arm, seed, task, _ = given
    if (
        seed is None
        and options.rows is None
        and {"r", "l", "t"} <= set(table.names) <= {"r", "l", "t", INDEX}
    ):
        raise table.error(
            "the rows are a monitor's episodes, and episodes are not seeds. End the file's name "
            "in monitor.csv, and give the folder that holds all the runs."
        )
    seed = seed or _recognise(table, "seed", free)
    # A column of scores may be called "agent" or "model" too.
    labelling = [name for name in free if _holds_labels(table, name, seed)]
    task = task or _recognise(table, "task", labelling)
    time = find_time(table, free)
    state = _recognise(table, "state", labelling)
    arm = arm or _recognise(table, "arm", labelling)
    keys = (task, time.step, time.episode)
    if arm is None and options.columns != "arms" and not _could_be_wide(table, seed, *keys):
        arm = _unnamed_arm(table, [n for n in labelling if n not in (seed, *keys, state)])
    if seed is None and (not (time.step or time.episode) or is_runs_table(table)):
        # Beside a column of steps, such a column would number the steps.
        identifiers = ("name", "id") if is_runs_table(table) else ("id", "index", "idx")
        unused = [name for name in free if name != arm and _plain(name) in identifiers]
        seed = unused[0] if unused else None
    roles = replace(time, arm=arm, seed=seed, task=task, state=state)
    if seed is None and not (time.step or time.episode):
        numeric = [name for name in free if name not in roles and table.is_numeric(name)]
        clocks = [name for name in numeric if _COUNTS_TIME.search(_plain(name))]
        rising = [name for name in clocks if len(numeric) > 1 and _rises(table, roles, name, 1)]
        return replace(roles, step=next(iter(rising), None))
    return roles


def find_time(table: Table, names: list[str]) -> Roles:
    """The columns of steps and of episodes, which are all that one run's log needs."""
    known = [name for name in names if role_of(name) and table.is_numeric(name)]
    episode = _recognise(table, "episode", known)
    if table.options.step_column:
        return Roles(step=table.find(table.options.step_column), episode=episode)
    # The _step of Weights & Biases only counts the calls that logged something.
    step = _recognise(table, "step", [name for name in known if name != "_step"])
    step = step or ("_step" if "_step" in known else None)
    is_total = step is not None and _plain(step) in _GROUPS["step"][1]
    return Roles(step=step, episode=episode, step_is_a_total=is_total)


def is_runs_table(table: Table) -> bool:
    """A Weights & Biases export, in which each row is known to be one run."""
    return {"name", "state"} <= {name.casefold() for name in table.names}


def rows_are_steps(table: Table, roles: Roles) -> bool:
    """Whether there are steps, and no seeds to say which run they belong to."""
    if roles.seed is not None or is_runs_table(table) or table.options.rows == "seeds":
        return False
    if roles.step is None or roles.episode is not None:
        return roles.episode is not None or table.options.rows is not None
    return not roles.step_is_a_total or _rises(table, roles, roles.step, 0.8)


def _rises(table: Table, roles: Roles, name: str, share: float) -> bool:
    """Time moves on steadily, or starts again from the beginning. A total does not."""
    steps = table.whole_numbers(name)
    steps = np.where(np.isfinite(steps), steps, np.nan)
    if roles.arm is not None:
        steps = steps[table.labels(roles.arm)[0] == 0]
    moves = np.diff(steps)
    restarts = (steps[1:] == steps[0]) & (len(steps) > 3)
    return bool((moves > 0).any() and ((moves >= 0) | restarts).mean() >= share)


def _plain(name: str) -> str:
    """'config.Random Seed' is 'random_seed', and 'time/total_timesteps' is 'total_timesteps'."""
    last = re.split(r"[./]", name.strip().rstrip("."))[-1]
    return "_".join(re.findall(r"[^\W_]+", last.casefold()))


def _recognise(table: Table, role: str, names: list[str]) -> str | None:
    for group in _GROUPS[role]:
        if found := [name for name in names if _plain(name) in group]:
            return found[0] if role == "state" else _only(table, role, found)
    return None


def _only(table: Table, role: str, candidates: list[str]) -> str:
    """Columns that never vary, or that split the rows alike, leave no real choice."""
    if len(candidates) == 1:
        return candidates[0]
    splits = {}
    for name in reversed(candidates):
        if (codes := pd.factorize(table[name])[0]).any():
            splits[codes.tobytes()] = name
    if len(splits) > 1:
        raise table.error(
            f"the {role} could be in any of the columns {quoted(candidates)}. "
            f"Pick one with {option(f'{role}_column')}."
        )
    return next(iter(splits.values()), candidates[0])


def _holds_labels(table: Table, name: str, seed: str | None) -> bool:
    if not table.is_numeric(name):
        return not table.holds_lists(name)
    could_label = seed is not None and role_of(name) in ("arm", "task")
    return could_label and table.cells[seed].duplicated().any()


def _could_be_wide(table: Table, seed: str | None, *others: str | None) -> bool:
    keys = [name for name in (seed, *others) if name is not None]
    scores = [name for name in table.names if name not in (INDEX, *keys) and table.is_numeric(name)]
    repeats_runs = seed is not None and table.cells.duplicated(keys).any()
    return len(scores) > 1 and not repeats_runs and not is_runs_table(table)


def _unnamed_arm(table: Table, texts: list[str]) -> str | None:
    """Under no usual name, the arm is the one column of text whose values group the rows."""
    grouping = [n for n in texts if 1 < len(set(table.labels(n)[1]) - {""}) < len(table)]
    repeats = [n for n in grouping if table.cells[n][table[n] != ""].duplicated().any()]
    return _only(table, "arm", repeats) if repeats else None
