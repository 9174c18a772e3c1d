"""Time the harness itself: what it adds to a run, a claim and a start, and how workers scale."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from curiosity import Arm
from curiosity.runs.runner import Runner
from fixtures.protocols import protocol

_REPOSITORY = Path(__file__).parents[1]
_MANY_CLAIMS = '''
import random
import pytest
from curiosity import Arm

def train(seed, level):
    return {"score": level + random.Random(seed).random()}

@pytest.mark.claims
@pytest.mark.parametrize("level", range(1000))
def test_score(study, level):
    """The score is above its level."""
    assert study.median("score", Arm(train, level=level), min_seeds=10, max_seeds=10).above(level)
'''


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def _python(folder: Path, command: str) -> None:
    arguments = [sys.executable, *command.split()]
    subprocess.run(arguments, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def overhead(folder: Path) -> None:
    arm, runs = Arm(lambda seed: {"score": seed}), 1000
    with tempfile.TemporaryDirectory(dir=folder) as store, Runner(store, workers=1) as runner:
        start = _seconds(runner.runs, [arm], [-1])
        trained = _seconds(runner.runs, [arm], range(runs)) / runs
        stored = _seconds(runner.runs, [arm], range(runs)) / runs
    print(f"a trivial run: {1e3 * trained:.2f} ms trained, {1e3 * stored:.2f} ms from the store")
    print(f"starting a worker: {start:.2f} s")


def claims(folder: Path) -> None:
    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "test_many.py").write_text(_MANY_CLAIMS)
    if len(list(folder.glob(".curiosity/runs/*.run"))) < 10_000:
        _python(folder, "-m pytest")
    seconds = _seconds(_python, folder, "-m pytest --claims-budget=0")  # fails if it must train
    print(f"1,000 claims over 10,000 stored runs: {seconds:.1f} s")


def start(folder: Path) -> None:
    commands = {
        "curiosity --help": f"{Path(sys.executable).with_name('curiosity')} --help",
        "pytest --help": "-m pytest --help",
        "pytest --collect-only claims -m claims": "-m pytest --collect-only claims -m claims",
    }
    for name, command in commands.items():
        best = min(_seconds(_python, _REPOSITORY, command) for _ in range(3))
        print(f"{name}: {best:.2f} s")
    (folder / "test_other.py").write_text("def test_other():\n    assert 1 + 1 == 2\n")
    loaded, without = (
        min(_seconds(_python, folder, f"-m pytest test_other.py {option}") for _ in range(5))
        for option in ("", "-p no:curiosity")
    )
    print(f"the plugin, in another project's pytest: {loaded - without:.3f} s")


def compilation(folder: Path) -> None:
    arm = protocol("maze-ppo", steps=4096)
    with (
        tempfile.TemporaryDirectory(dir=folder) as empty,
        mock.patch.dict(os.environ, NUMBA_CACHE_DIR=empty),
    ):
        for name, seeds in [("an empty cache", [0, 1]), ("that cache, in new workers", [2, 3])]:
            with Runner(Path(empty, "runs"), workers=2) as runner:
                first, second = (run.cpu_seconds for run in runner.runs([arm], seeds)[0])
            print(f"two workers' first runs with {name}: {first:.1f} and {second:.1f} CPU s")


def scaling(folder: Path) -> None:
    arm, seconds = protocol("maze-icm"), {}
    for count in (1, 2):
        with tempfile.TemporaryDirectory(dir=folder) as store, Runner(store, workers=count) as pool:
            pool.runs([protocol("maze-icm", steps=4096)], range(count))  # start the workers
            seconds[count] = _seconds(pool.runs, [arm], range(6))
            training = sum(run.wall_seconds for run in pool.runs([arm], range(6))[0])
        print(
            f"six maze-icm runs, {count} at a time: {seconds[count]:.1f} s "
            f"({training / 6:.2f} s a run, workers {training / count / seconds[count]:.0%} busy)"
        )
    print(f"two workers against one: {seconds[1] / seconds[2]:.2f}×")


PARTS = {part.__name__: part for part in (overhead, claims, start, compilation, scaling)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--folder", type=Path, help="keep the 10,000 runs here for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.only:
            PARTS[name](folder)


if __name__ == "__main__":
    main()
