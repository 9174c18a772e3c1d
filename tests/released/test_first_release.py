"""What commit cea3dd2 wrote, in format 1, still opens, and its manual's names still import."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from curiosity import Arm
from curiosity.cli import main
from curiosity.record.storage import read_record
from curiosity.report.figures.gallery import Gallery
from curiosity.report.render import render
from curiosity.runs.runner import Runner
from curiosity.runs.store import Store

WRITTEN = Path(__file__).parent / "project"


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(WRITTEN, tmp_path / "project")


def run_claims(folder, *options):
    command = [sys.executable, "-m", "pytest", "released_claims.py", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_stored_run_opens_with_the_values_that_the_report_has(released):
    store = Store(released / "store")
    runs = [store.read(path.stem) for path in store.folder.glob("*.run")]
    assert len(runs) == 24
    slow = {header["seed"]: results for header, results in runs if header["arm"]["label"] == "slow"}
    arms = read_record(released / "report/claims.json")["arms"].values()
    (path,) = (arm["metrics"]["path"] for arm in arms if arm["label"] == "slow")
    assert np.allclose([slow[seed]["path"] for seed in path["seeds"]], path["values"], rtol=1e-4)
    assert (slow[0]["never"], slow[0]["note"]) == (np.inf, "ok")


def test_the_store_lists_and_prunes(released, capsys):
    assert main(["store", "--store", str(released / "store"), "--json"]) == 0
    states = [(run["state"], run["reason"]) for run in json.loads(capsys.readouterr().out)]
    assert states == [("stale", "from before runs recorded what they read")] * 24
    assert main(["store", "prune", "--store", str(released / "store")]) == 0
    assert not list((released / "store").glob("*.run"))


@pytest.mark.parametrize("folder", ["report", "night"])
def test_a_record_opens_whole_and_renders(released, folder):
    file = released / folder / "claims.json"
    stored, record = json.loads(file.read_bytes()), read_record(file)
    assert record["jobs"] == stored["jobs"]
    assert record["baseline"] == stored["baseline"]
    for was, now in zip(stored["claims"], record["claims"], strict=True):
        changed = {field for field in was if was[field] != now[field]}
        assert changed <= {"order", "findings", "comparisons"}
        for old, new in zip(was["findings"], now["findings"], strict=True):
            assert old.keys() <= new.keys()
            assert (old["verdict"], float(old["estimate"])) == (new["verdict"], new["estimate"])
    for key, arm in stored["arms"].items():
        assert record["arms"][key]["digests"] == arm["digests"]
        assert record["arms"][key]["metrics"].keys() == arm["metrics"].keys()
    assert record["claims"][1]["path"] == ["released_claims.py", "TestWalks", "test_first_step"]
    assert record["claims"][1]["findings"][0]["subject"] == "slow"
    assert "**G holds**" in render(record, Gallery())


def test_the_record_replays(released):
    assert "4 passed, 1 xfailed" in run_claims(released, "--claims-replay", "report/claims.json")


def test_the_record_is_a_baseline_and_its_store_takes_new_runs(released):
    options = ["--claims-baseline", "report/claims.json", "--claims-first-seed", "1000"]
    output = run_claims(released, *options, "--claims-store", "store", "-k", "TestWalks")
    assert "2 of 2 arms gave the recorded results" in output
    output = run_claims(released, *options, "--claims-seeds", "12", "-k", "TestWalks")
    assert "0 of 1 numbers shifted" in output


def test_the_record_passes_an_audit(released):
    output = run_claims(released, "--claims-audit", "report/claims.json", "-k", "not our_agent")
    assert "2 of 2 arms gave the recorded results" in output


def test_the_manuals_runner_trains(tmp_path):
    with Runner(tmp_path, workers=1) as runner:
        ((run,),) = runner.runs([Arm(lambda seed: {"score": seed / 2})], [3])
    assert run.results == {"score": 1.5}
