"""What a results section says, in order, whatever format it is then written in."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from curiosity.aggregate import charts
from curiosity.aggregate.analysis import Analysis, SuiteAnalysis, TaskSummary
from curiosity.aggregate.blocks import Block, Chart, Grid, Heading
from curiosity.aggregate.measures import TITLES, Bounded
from curiosity.aggregate.ranking import Pairing
from curiosity.aggregate.sweeps import SweepChoice
from curiosity.report.markup import span, unique_slug
from curiosity.report.numbers import Scale, decimals_for
from curiosity.stats.strata import UNSEEN_DEVIATIONS
from curiosity.text import count, format_level, format_number, list_some

# Past these numbers of arms, a figure or table shows the leaders, or neighbours in the ranking.
_MOST_LINES, _MOST_ROWS, _MOST_PAIRED_IN_A_CHART, _MOST_PAIRED_IN_A_TABLE = 8, 12, 6, 20


def headlines(analysis: Analysis) -> Iterator[Block]:
    """What the terminal shows."""
    yield from map(_sweep_words, analysis.sweeps)
    for suite in analysis.suites:
        yield _aggregate_table(analysis, suite, "")
        yield from [_ranking_table(analysis, suite, "")] * bool(suite.improvement)
        yield from suite.notes
    yield from analysis.notes


def document(analysis: Analysis) -> Iterator[Block]:
    yield Heading("Results", 1)
    yield (
        f"Intervals are at the {format_level(analysis.choices.level)} level. They hold the tasks "
        "fixed and treat the seeds as the only chance, and each allows for one run that the sample "
        f"missed. {_bound(analysis)}"
        + " Lower values are better."
        * analysis.choices.lower_is_better
    )
    yield from analysis.notes
    yield from map(_sweep_words, analysis.sweeps)
    several, slugs = len(analysis.suites) > 1, set[str]()
    for suite in analysis.suites:
        yield from [Heading(suite.name)] * several
        prefix = f"{unique_slug(f'{suite.name} ', slugs)}-" if several else ""
        yield from _suite_blocks(analysis, suite, prefix)
    shown = {task for suite in analysis.suites for task in suite.tasks}
    if rest := sorted({task for arm in analysis.by_task.values() for task in arm} - shown):
        yield Heading("Tasks outside the aggregates")
        yield _task_table(analysis, list(analysis.by_task), rest, "other-tasks")


def _suite_blocks(analysis: Analysis, suite: SuiteAnalysis, prefix: str) -> Iterator[Block]:
    names, score = list(suite.arms), _score(analysis)
    looks, level = charts.looks_of(names), format_level(analysis.choices.level)

    def leading(most: int) -> str:
        return f" Only the first {most} arms of the ranking are shown." * (len(names) > most)

    yield from suite.notes
    yield (table := _aggregate_table(analysis, suite, prefix))
    panels = {
        TITLES[key]: {name: suite.arms[name][key] for name in names[:_MOST_ROWS]}
        for key in _shown(suite)
    }
    is_open = any(math.isinf(b.high - b.low) for arms in panels.values() for b in arms.values())
    caption = table.caption + " A dotted line is an open end." * is_open + leading(_MOST_ROWS)
    yield Chart(f"{prefix}aggregates", caption, charts.aggregate_chart(panels, looks))
    if suite.improvement:
        yield _ranking_table(analysis, suite, prefix)
        yield from _improvement_blocks(suite, looks, level, prefix)
    bands = f"with pointwise {level} bands where the runs are enough.{leading(_MOST_LINES)}"
    profiles = {name: suite.profiles[name] for name in names[:_MOST_LINES]}
    caption = f"Performance profiles: the share of runs above each threshold, {bands}"
    yield Chart(f"{prefix}profiles", caption, charts.profile_chart(profiles, looks, score))
    if suite.efficiency:
        traces = {name: suite.efficiency.arms[name] for name in profiles}
        logged = "normalised " * analysis.choices.normalised + analysis.choices.logged_metric
        figure = charts.efficiency_chart(traces, looks, logged, suite.efficiency.in_steps)
        caption = f"Sample efficiency: the IQM during training, {bands}"
        caption += " Faint lines are single runs." * any(trace.runs for trace in traces.values())
        yield Chart(f"{prefix}efficiency", caption, figure)
    yield _task_table(analysis, names, suite.tasks, f"{prefix}tasks", f"{suite.name}/")


def _bound(analysis: Analysis) -> str:
    if limits := analysis.choices.range:
        return "Every score is taken to lie from {:g} to {:g}.".format(*limits)
    return (
        "For the mean and the median, that run is taken to lie within about "
        f"{UNSEEN_DEVIATIONS} standard deviations, and not below 0 if no run is negative."
    )


def _score(analysis: Analysis) -> str:
    return "normalised " * analysis.choices.normalised + analysis.choices.metric


def _shown(suite: SuiteAnalysis) -> list[str]:
    # On one task, the median of the tasks' means is the mean again.
    hidden = {"optimality_gap": not suite.shows_gap, "median": len(suite.tasks) == 1}
    return [key for key in TITLES if not hidden.get(key)]


def _aggregate_table(analysis: Analysis, suite: SuiteAnalysis, prefix: str) -> Grid:
    keys = _shown(suite)
    columns = [_written([arm[key] for arm in suite.arms.values()]) for key in keys]
    seeds = [span(analysis.by_task[arm][task].seeds for task in suite.tasks) for arm in suite.arms]
    caption = (
        f"Aggregates of {_score(analysis)} on {count(len(suite.tasks), 'task')}"
        f"{f' ({suite.name})' * bool(suite.name)}, with "
        f"{format_level(analysis.choices.level)} intervals. IQM is the interquartile mean."
        + " The median is that of the tasks' means." * ("median" in keys)
        + f" The optimality gap is the mean shortfall from {analysis.target:g}." * suite.shows_gap
    )
    header = ["Arm", "Seeds", *(TITLES[key] for key in keys)]
    rows = [list(row) for row in zip(suite.arms, seeds, *columns, strict=True)]
    return Grid(f"{prefix}aggregates", caption, header, rows, range(1, len(header)))


def _ranking_table(analysis: Analysis, suite: SuiteAnalysis, prefix: str) -> Grid:
    caption = (
        "Ranking by probability of improvement. The chance of any wrong ordering is at most "
        f"{format_level(1 - analysis.choices.level)} over "
        f"{count(analysis.comparisons, 'comparison')}."
    )
    rows = [
        [span((s.best_rank, s.worst_rank)), s.arm, list_some(s.not_told_apart_from) or "–"]
        for s in suite.ranking
    ]
    return Grid(f"{prefix}ranking", caption, ["Rank", "Arm", "Cannot be told apart from"], rows)


def _improvement_blocks(
    suite: SuiteAnalysis, looks: charts.Looks, level: str, prefix: str
) -> Iterator[Block]:
    def chosen(most: int) -> tuple[list[Pairing], str]:
        words = (
            "The chance that a run of the first arm beats a run of the second on a random task, "
            f"with each pair's own {level} interval."
        )
        if len(suite.arms) <= most:
            return suite.improvement, words
        neighbours = set(pairwise(list(suite.arms)[: 3 * most]))
        pairs = [pair for pair in suite.improvement if (pair.first, pair.second) in neighbours]
        return pairs, f"{words} Only neighbours at the top of the ranking are shown."

    pairs, caption = chosen(_MOST_PAIRED_IN_A_TABLE)
    rows = [
        [pair.first, pair.second, chance, "yes" if pair.ahead else "no"]
        for pair, chance in zip(pairs, _written(pairs), strict=True)
    ]
    header = ["First", "Second", "Probability of improvement", "Told apart"]
    caption += " The last column allows for all the comparisons."
    yield Grid(f"{prefix}improvement", caption, header, rows, range(2, 3))
    pairs, caption = chosen(_MOST_PAIRED_IN_A_CHART)
    caption += " A filled mark is a pair that is told apart after allowing for all the comparisons."
    yield Chart(f"{prefix}improvement", caption, charts.improvement_chart(pairs, looks))


def _task_table(
    analysis: Analysis, arms: list[str], tasks: Sequence[str], stem: str, folder: str = ""
) -> Grid:
    cells = [[analysis.by_task[arm].get(task) for arm in arms] for task in tasks]
    seeds = [cell.seeds for row in cells for cell in row if cell]
    usual = max(sorted(set(seeds)), key=seeds.count)
    rows = [
        [task.removeprefix(folder) or "all runs", *_summaries(row, usual)]
        for task, row in zip(tasks, cells, strict=True)
    ]
    caption = (
        f"Mean ± standard deviation of {analysis.choices.metric} by task"
        f"{', before normalising' * analysis.choices.normalised}, over {count(usual, 'seed')}"
        f"{' or the number in brackets' * (len(set(seeds)) > 1)}."
    )
    return Grid(stem, caption, ["Task", *arms], rows, range(1, len(arms) + 1))


def _summaries(cells: Sequence[TaskSummary | None], usual: int) -> Iterator[str]:
    decimals = _decimals(2 * cell.deviation for cell in cells if cell)
    for cell in cells:
        if cell is None:
            yield "–"
            continue
        mean, deviation = (_number(value, decimals) for value in (cell.mean, cell.deviation))
        spread = f" ± {deviation}" * math.isfinite(cell.deviation)
        yield mean + spread + f" ({cell.seeds})" * (cell.seeds != usual)


def _written(column: Sequence[Bounded | Pairing]) -> list[str]:
    """With the same decimals throughout, and each interval rounded outwards."""
    # An estimate keeps two digits, however wide its interval is.
    size = max(abs(each.estimate) for each in column) or math.inf
    decimals = _decimals(min(each.high - each.low, size) for each in column)

    def outwards(end: float, sign: int) -> str:
        if decimals is not None and math.isfinite(end):
            end = sign * math.ceil(round(sign * end * 10**decimals, 6)) / 10**decimals
        return _number(end, decimals)

    return [
        f"{_number(each.estimate, decimals)} [{outwards(each.low, -1)}, {outwards(each.high, 1)}]"
        for each in column
    ]


def _decimals(widths: Iterable[float]) -> int | None:
    usable = sorted(width for width in widths if 0 < width < math.inf)
    return decimals_for(2 * usable[(len(usable) - 1) // 2]) if usable else None


def _number(value: float, decimals: int | None) -> str:
    return Scale().write(value if decimals is None else round(value, decimals), decimals)


def _sweep_words(sweep: SweepChoice) -> str:
    choosing, judging = (
        span(map(len, seeds.values())) for seeds in (sweep.choosing_seeds, sweep.judging_seeds)
    )
    return (
        f"{sweep.chosen} was chosen among the {len(sweep.choosing_iqm)} settings that match "
        f"{sweep.pattern}, by its IQM of {format_number(sweep.choosing_iqm[sweep.chosen])} on the "
        f"first {choosing} of each task's seeds. Every other number for it comes from the "
        f"remaining {judging}."
    )
