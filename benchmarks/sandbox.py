"""A scratch project with one claim, run by real pytest processes that can be disturbed."""

import contextlib
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from curiosity.runs import runfile

# A file named hold-SEED keeps that run waiting, and one named crash-SEED kills it once.
_LEARNER = """
import ctypes, os, signal, time
import numpy as np

SHIFT = 1.0

def note(event, seed):
    with open("events.log", "a") as log:
        log.write(f"{event} {seed} {os.getpid()}\\n")

def exists(path):  # in native code, so that these signals are not among the run's inputs
    return ctypes.CDLL(None).access(path.encode(), 0) == 0

def train(seed, seconds):
    note("start", seed)
    if exists(f"crash-{seed}"):
        os.remove(f"crash-{seed}")
        os.kill(os.getpid(), signal.SIGKILL)
    while exists(f"hold-{seed}"):
        time.sleep(0.01)
    time.sleep(seconds)
    generator = np.random.default_rng(seed)
    results = {"score": SHIFT + generator.normal(0, 0.1), "curve": generator.random(50_000)}
    note("end", seed)
    return results
"""
_CLAIM = '''
import pytest
from curiosity import Arm
from learner import train

@pytest.mark.claims
@pytest.mark.parametrize("bound", [0, 0.1])
def test_score(study, bound):
    """The score is above the bound."""
    arm = Arm(train, seconds={seconds})
    assert study.mean("score", arm, min_seeds={seeds}, max_seeds={seeds}).above(bound)
'''


class Sandbox:
    def __init__(self, folder: Path, seeds: int = 6, seconds: float = 0) -> None:
        self.folder = folder.resolve()
        self.store = self.folder / ".curiosity" / "runs"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "pytest.ini").write_text("[pytest]\n")
        (folder / "events.log").touch()
        (folder / "learner.py").write_text(_LEARNER)
        claim = _CLAIM.format(seeds=seeds, seconds=seconds)
        (folder / "test_claim.py").write_text(claim)

    def start(self, *options: str) -> subprocess.Popen[str]:
        """Start pytest in a process group of its own, as a shell would."""
        command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", *options]
        return subprocess.Popen(
            command,
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
            # A job started in the background would otherwise pass on its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *options: str) -> tuple[int, str]:
        process = self.start(*options)
        output, _ = process.communicate()
        return process.returncode, output

    def events(self, event: str) -> list[tuple[int, int]]:
        """The seed and process of each run that has reached "start" or "end", in order."""
        lines = [line.split() for line in (self.folder / "events.log").read_text().splitlines()]
        return [(int(seed), int(pid)) for name, seed, pid in lines if name == event]

    def stored(self) -> dict[int, tuple[float, bytes]]:
        """Each stored seed's numbers. Raises if any run file is damaged."""
        runs = [runfile.decode(path.read_bytes(), path) for path in self.store.glob("*.run")]
        return {head["seed"]: (run["score"], run["curve"].tobytes()) for head, run in runs}

    def estimates(self) -> list[tuple[float, float, float]]:
        """From the report of a job given `--claims-report=report`."""
        claims = json.loads((self.folder / "report" / "claims.json").read_text())["claims"]
        return [(f["estimate"], f["low"], f["high"]) for c in claims for f in c["findings"]]

    def survivors(self, patience: float = 10) -> list[psutil.Process]:
        """Processes still working in this folder, after time to notice that pytest has gone."""
        deadline = time.monotonic() + patience
        while (found := self._processes()) and time.monotonic() < deadline:
            time.sleep(0.02)
        return found

    def _processes(self) -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.cwd() == str(self.folder):
                    found.append(process)
        return found
