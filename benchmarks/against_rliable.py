"""Point estimates, intervals and time beside rliable's, which runs in a Python of its own.

python -m benchmarks.against_rliable PYTHON [RESULTS --normalise FILE]

rliable 1.2 needs `pandas<3`. Without RESULTS, the scores are made up: 3 arms, 26 tasks, 10 seeds.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.calibration_tasks import bootstrap
from curiosity.aggregate.analysis import Choices, analyse
from curiosity.aggregate.measures import TITLES
from curiosity.aggregate.normalising import read_scales, with_scales
from curiosity.aggregate.task_runs import ArmTasks, TaskRuns, runs_by_task
from curiosity.results import read_results
from curiosity.stats.strata import Strata

RLIABLE = """
import json, sys, time
import numpy as np
from rliable import library, metrics

given = json.load(sys.stdin)
scores = {name: np.array(table) for name, table in given["scores"].items()}
pairs = {f"{a},{b}": (scores[a], scores[b]) for a, b in given["pairs"]}
four = (metrics.aggregate_iqm, metrics.aggregate_mean, metrics.aggregate_median,
        metrics.aggregate_optimality_gap)
found = {"profiles": {
    name: [library.score_distributions(table, tau) for tau in np.array(given["thresholds"])]
    for name, table in scores.items()}}
found["chances"] = [metrics.probability_of_improvement(*pair) for pair in pairs.values()]
reps = {"reps": given["reps"]} if given["reps"] else {}
start = time.perf_counter()
found["points"], found["ends"] = library.get_interval_estimates(
    scores, lambda table: np.array([each(table) for each in four]), **reps)
found["seconds"] = time.perf_counter() - start
print(json.dumps(found, default=lambda array: array.tolist()))
"""


def made_up() -> dict[str, ArmTasks]:
    generator = np.random.default_rng(0)
    levels = generator.normal(-1, 1, size=(26, 1))
    tables = {
        arm: generator.lognormal(levels + n / 5, 0.5, (26, 10)) for n, arm in enumerate("ABC")
    }
    return {
        arm: {f"task {n}": TaskRuns(range(10), runs) for n, runs in enumerate(table)}
        for arm, table in tables.items()
    }


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="one that has rliable")
    parser.add_argument("results", nargs="?", type=Path)
    parser.add_argument("--normalise", type=Path)
    parser.add_argument("--resamples", type=int, help="default: rliable's own, 50,000")
    options = parser.parse_args(arguments)
    arms = made_up()
    if options.results:
        recorded = read_results(options.results)
        arms = {name: runs_by_task(arm, arm.only_metric()) for name, arm in recorded.items()}
    if options.normalise:
        arms = with_scales(arms, read_scales(options.normalise), options.normalise)
    start = time.perf_counter()
    (ours,) = analyse(arms, Choices(metric="score", normalised=True)).suites
    seconds = time.perf_counter() - start
    tables = {name: np.array([runs.scores for runs in arms[name].values()]) for name in arms}
    question = {
        "scores": {name: table.T.tolist() for name, table in tables.items()},
        "pairs": [(pair.first, pair.second) for pair in ours.improvement],
        "thresholds": next(iter(ours.profiles.values())).x,
        "reps": options.resamples,
    }
    command = [options.python, "-c", RLIABLE]
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(question), text=True))
    gaps = [p.estimate - c for p, c in zip(ours.improvement, theirs["chances"], strict=True)]
    for name, table in tables.items():
        gaps += list(np.subtract(ours.profiles[name].estimate, np.ravel(theirs["profiles"][name])))
        for place, key in enumerate(TITLES):
            found = ours.arms[name][key]
            gaps.append(found.estimate - theirs["points"][name][place])
            low, high = (ends[place] for ends in theirs["ends"][name])
            copy = bootstrap(key.replace("iqm", "IQM").replace("_", " "), 10_000)
            band = copy(table.reshape(1, -1), Strata.of(list(table)), 0.95)
            print(
                f"{name} {key}: {found.estimate:.4f} [{found.low:.3f}, {found.high:.3f}]; rliable "
                f"[{low:.3f}, {high:.3f}]; the calibration's bootstrap "
                f"[{band.low[0]:.3f}, {band.high[0]:.3f}]"
            )
    print(f"Largest difference in {len(gaps)} point estimates: {np.abs(gaps).max():.1e}")
    print(
        f"Every interval of ours took {seconds:.3f} s, and rliable's four aggregates alone "
        f"{theirs['seconds']:.1f} s: {theirs['seconds'] / seconds:.0f} times as long."
    )


if __name__ == "__main__":
    main()
