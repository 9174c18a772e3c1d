"""Time the learning code. Each ratio's two sides run one after the other, on one core."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil

from benchmarks.learning.cases import GROUPS, Case
from benchmarks.learning.timing import Cost
lazy from benchmarks.learning import rivals

_HERE = Path(__file__).parent


def measure(case: Case, seed: int, checkout: Path) -> dict[str, Any]:
    """In a new process, so that its peak memory is its own."""
    command = [sys.executable, _HERE / "ours.py", case.protocol, repr(case.changes), str(seed)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output(command, env=environment))


def against_checkout(case: Case, run: dict[str, Any], seed: int, checkout: Path) -> str:
    other = measure(case, seed, checkout)
    ratio = (other["seconds"] / other["steps"]) / (run["seconds"] / run["steps"])
    is_same = other["digests"].items() <= run["digests"].items()
    results = "the same results" if is_same else "OTHER RESULTS"
    return f"{checkout.name} {ratio:.2f}, with {results}"


def cost_of(rival: str, case: Case) -> Cost:
    return rivals.COSTS[rival](case)


def against_rival(case: Case, run: dict[str, Any], rival: str) -> str:
    if not importlib.util.find_spec(rival):
        return f"{rival} is not installed"
    # A child's peak memory starts from its parent's, so this process must never load torch.
    with ProcessPoolExecutor(1, get_context("spawn")) as other_process:
        cost = other_process.submit(cost_of, rival, case).result()
    return f"{rival} {cost.of(run['steps'], run['games']) / run['seconds']:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; default: all"
    )
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="time its code too")
    options = parser.parse_args()
    groups = options.groups or list(GROUPS)
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"no group {', '.join(unknown)}; the groups are {', '.join(GROUPS)}")
    if options.against and not (options.against / "curiosity/agents").is_dir():
        parser.error(f"{options.against} is not a checkout of this project")
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if hasattr(psutil.Process, "cpu_affinity"):  # JAX has no setting for one thread
        psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:1])

    print("| run | steps | CPU s | µs a step | peak MB | times as fast as |")
    print("|---|--:|--:|--:|--:|---|")
    for case in (case for group in groups for case in GROUPS[group]):
        run = measure(case, options.seed, _HERE.parents[1])
        ratios = [against_rival(case, run, rival) for rival in case.peers]
        if options.against:
            ratios.append(against_checkout(case, run, options.seed, options.against))
        cells = (
            case,
            f"{run['steps']:,}",
            f"{run['seconds']:.1f}",
            f"{1e6 * run['seconds'] / run['steps']:.2f}",
            f"{run['megabytes']:.0f}",
            "; ".join(ratios),
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
