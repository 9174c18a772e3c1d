"""Time the learning code. Each ratio's two sides run one after the other, on one core."""

import argparse
import importlib.util
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import psutil

from benchmarks.learning.cases import GROUPS
from benchmarks.learning.timing import call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; default: all"
    )
    groups = parser.parse_args().groups or list(GROUPS)
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"no group {', '.join(unknown)}; the groups are {', '.join(GROUPS)}")
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if hasattr(psutil.Process, "cpu_affinity"):  # JAX has no setting for one thread
        psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])

    # A new process for each of our runs, so that its peak memory is its own.
    spawn = get_context("spawn")
    with (
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as ours,
        ProcessPoolExecutor(1, spawn) as rivals,
    ):
        print("| run | steps | CPU s | µs a step | peak MB | of GEMM rate | times as fast as |")
        print("|---|--:|--:|--:|--:|--:|---|")
        for case in (case for group in groups for case in GROUPS[group]):
            run = ours.submit(call, "ours", "measure", case).result()
            gemm = rivals.submit(call, "rivals", "gemm_flops").result()
            ratios = []
            for rival in ("plain", *case.peers):
                if rival == "plain" or importlib.util.find_spec(rival):
                    cost = rivals.submit(call, "rivals", rival, case).result()
                    ratios.append(f"{rival} {cost.of(run.steps, run.games) / run.seconds:.1f}")
                else:
                    ratios.append(f"{rival} is not installed")
            cells = (
                case,
                f"{run.steps:,}",
                f"{run.seconds:.1f}",
                f"{1e6 * run.seconds / run.steps:.2f}",
                f"{run.megabytes:.0f}",
                f"{run.update_flops / gemm:.0%} of {gemm / 1e9:.0f} GFLOP/s",
                "; ".join(ratios),
            )
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
