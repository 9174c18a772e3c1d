"""Kill pytest or a worker at random moments, and check that nothing is lost or changed."""

import argparse
import contextlib
import os
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.sandbox import Sandbox

_RUN_SECONDS = 0.05
_SEEDS_A_KILL = 12
_OPTIONS = ("--claims-workers=2", "-x")


def _disturb(sandbox: Sandbox, chance: random.Random) -> tuple[str, set[int]]:
    """Start a job and kill it: one time in five as it starts, otherwise as it trains.

    Returns how, and the seeds whose function had returned by then.
    """
    started, ended = len(sandbox.events("start")), len(sandbox.events("end"))
    job = sandbox.start(*_OPTIONS)
    kind = chance.choice(["SIGKILL of pytest", "Ctrl-C", "SIGKILL of a worker, then of pytest"])
    if chance.random() < 0.2:
        time.sleep(chance.uniform(0.2, 1.0))
    else:
        enough = started + chance.randint(1, 8)
        while job.poll() is None and len(sandbox.events("start")) < enough:
            time.sleep(0.005)
        time.sleep(chance.uniform(0, 2 * _RUN_SECONDS))
    if job.poll() is not None:
        raise SystemExit(f"The job ended before it could be killed:\n{job.communicate()[0]}")
    if "worker" in kind:
        trainers = {pid for _, pid in sandbox.events("start")[started:]}
        family = psutil.Process(job.pid).children(recursive=True)
        workers = [process for process in family if process.pid in trainers]
        with contextlib.suppress(IndexError, psutil.NoSuchProcess):  # none is training just now
            chance.choice(workers).kill()
        time.sleep(chance.uniform(0, 2 * _RUN_SECONDS))
    returned = {seed for seed, _ in sandbox.events("end")[ended:]}
    os.killpg(job.pid, signal.SIGINT if kind == "Ctrl-C" else signal.SIGKILL)
    job.communicate()
    return kind, returned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, seeds = random.Random(options.seed), _SEEDS_A_KILL * options.kills
    kinds: Counter[str] = Counter()
    faults = Counter({"stored runs lost or retrained": 0, "processes left behind": 0})
    with tempfile.TemporaryDirectory() as folder:
        calm = Sandbox(Path(folder, "calm"), seeds)
        sandbox = Sandbox(Path(folder, "disturbed"), seeds, _RUN_SECONDS)
        kept: dict[Path, int] = {}
        in_transit = 0
        for _ in range(options.kills):
            kind, returned = _disturb(sandbox, chance)
            kinds[kind] += 1
            faults["processes left behind"] += len(sandbox.survivors())
            in_transit += len(returned - sandbox.stored().keys())  # raises on a damaged file
            now = {path: path.stat().st_mtime_ns for path in sandbox.store.glob("*.run")}
            faults["stored runs lost or retrained"] += len(kept.items() - now.items())
            kept = now
        for project in (calm, sandbox):
            code, output = project.run(*_OPTIONS, "--claims-report=report")
            if code:
                raise SystemExit(output)
        faults["runs with other numbers"] = len(calm.stored().items() - sandbox.stored().items())
        faults["other estimates"] = len(set(calm.estimates()) - set(sandbox.estimates()))
    for name, count in [*kinds.items(), *faults.items()]:
        print(f"{count:5}  {name}")
    print(f"{len(kept):5}  of {seeds} runs were stored by the jobs that were killed")
    print(f"{in_transit:5}  runs were killed between returning and being stored, and trained again")
    if faults.total():
        raise SystemExit(1)


if __name__ == "__main__":
    main()
