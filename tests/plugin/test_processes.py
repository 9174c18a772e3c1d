"""The same numbers and one whole report, however the work is spread over real processes."""

import subprocess
import sys

from distributed import LocalCluster

from curiosity.plugin import session
from curiosity.runs.runner import Runner

CLAIMS = """
    import os, pathlib, time

    def logged(seed, mean):
        time.sleep(0.002 * (seed % 3))  # so that runs finish out of order
        with open(pathlib.Path(__file__).with_name("trained.log"), "a") as log:
            log.write(f"{mean} {seed}\\n")
        return train(seed, mean, stream=mean)

    def test_ratio(study):
        assert study.median_ratio("score", Arm(logged, mean=11), Arm(logged, mean=10)).above(0.9)

    def test_median(study):
        assert study.median(lambda r: r["score"] / 2, Arm(logged, mean=10)).above(4)
"""


def findings(project, folder):
    """Without the arms' keys, which also stand for what each kind of worker saw a run read."""
    return {
        claim["id"]: [
            f | {"arms": [a | {"arm": None} for a in f["arms"]]} for f in claim["findings"]
        ]
        for claim in project.record(folder)["claims"]
    }


def test_the_numbers_are_the_same_with_any_workers_xdist_or_dask(project, monkeypatch):
    project.write(CLAIMS)
    project.run("--claims-report=thread").assert_outcomes(passed=2)
    expected = findings(project, "thread")
    assert expected["test_claims.py::test_median"][0]["seeds"] > 6  # it took several looks
    monkeypatch.setattr(session, "Runner", Runner)  # with real workers again
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        ways = {
            "one": ["--claims-workers=1"],
            "two": ["--claims-workers=2"],
            "xdist": ["-pxdist", "-n2"],
            "dask": [f"--claims-scheduler={cluster.scheduler_address}"],
        }
        for name, options in ways.items():
            places = f"--claims-store={name}-runs", f"--claims-report={name}"
            project.run(*places, *options).assert_outcomes(passed=2)
            assert findings(project, name) == expected


def test_two_processes_train_nothing_twice_and_write_one_report(project):
    project.write(CLAIMS)
    command = [sys.executable, "-m", "pytest", "-pcuriosity.plugin", "--claims-report=out"]
    jobs = [
        subprocess.Popen([*command, "--claims-workers=1", "-k", name], stdout=subprocess.DEVNULL)
        for name in ("ratio", "median")
    ]
    assert [job.wait() for job in jobs] == [0, 0]
    assert project.verdicts() == {"ratio": "supported", "median": "supported"}
    report = (project.path / "out" / "claims.md").read_text()
    assert "test_ratio" in report.replace("\\", "") and "test_median" in report.replace("\\", "")
    trained = (project.path / "trained.log").read_text().splitlines()
    assert len(trained) == len(set(trained))
