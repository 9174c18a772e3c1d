"""Whether tasks' scores are plainly on different scales, so that pooling them means nothing.

An agent that fails one task and solves another also has scores of different sizes, so the two
common scales on which that happens are let through.
"""

from collections.abc import Mapping

import numpy as np

from curiosity.stats.sample import Values
from curiosity.text import format_number

_PLAINLY_LARGER = 20
_PLAINLY_SIGNED = 10


def differing_scales(tasks: Mapping[str, Values]) -> str | None:
    """Words that name two tasks on different scales, if there are any."""
    # A task's size is its largest score. Zeros fit any scale, and below 1 is a poor score on any.
    sizes = {task: max(1.0, np.abs(runs).max()) for task, runs in tasks.items() if runs.any()}
    if len(sizes) < 2:
        return None
    ordered = np.sort(list(sizes.values()))
    if _look_normalised(ordered) or _look_out_of_a_thousand(tasks, ordered):
        return None
    if ordered[-1] > _PLAINLY_LARGER * ordered[0]:
        pair = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
    else:
        pair = min(tasks, key=lambda t: tasks[t].max()), max(tasks, key=lambda t: tasks[t].min())
        if min(-tasks[pair[0]].max(), tasks[pair[1]].min()) < _PLAINLY_SIGNED:
            return None
    first, second = (
        f"{task!r} has scores from {format_number(tasks[task].min())} to "
        f"{format_number(tasks[task].max())}"
        for task in pair
    )
    return f"the tasks are on different scales ({first}, and {second})"


def _look_normalised(sizes: Values) -> bool:
    """As on human-normalised Atari, where sizes start near 1 and thin out into the hundreds."""
    widest_gap = (sizes[1:] / sizes[:-1]).max()
    return bool(sizes[0] <= 5 and sizes[len(sizes) // 2] <= 50 and widest_gap <= 100)


def _look_out_of_a_thousand(tasks: Mapping[str, Values], sizes: Values) -> bool:
    """As on DeepMind Control, or in percent, where a fair share of the tasks are near the top."""
    inside = all(runs.min() >= 0 and runs.max() <= 1000 for runs in tasks.values())
    return inside and int((sizes >= sizes[-1] / 4).sum()) >= max(3, len(sizes) / 4)
