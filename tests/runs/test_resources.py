import io
import os
import sys

import pytest

from curiosity import Arm
from curiosity.errors import SettingError
from curiosity.runs.runner import Runner
from curiosity.workers import resources
from tests.runs.helpers import values, wait_until


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Sixteen cores and no limits. Writes a file of its cgroup tree."""
    monkeypatch.setattr(os, "process_cpu_count", lambda: 16)
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "membership")
    for name in ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")

    return write


def test_workers_fit_the_cores_that_the_job_has(machine, store, monkeypatch):
    assert Runner(store).workers == 16
    assert Runner(store, threads=3, sharing=2).workers == 2
    assert Runner(store, threads=32).workers == 1
    assert Runner(store, gpus=["0", "1"]).workers == 2
    assert Runner(store, gpus=["0", "1"], workers=6).workers == 6
    machine("membership", "0::/jobs/mine\n3:cpu,cpuacct:/old")
    machine("jobs/mine/cpu.max", "max 100000")
    machine("jobs/cpu.max", "950000 100000")
    assert Runner(store).workers == 10
    machine("cpu/old/cpu.cfs_period_us", "100000")
    machine("cpu/old/cpu.cfs_quota_us", "-1")
    assert Runner(store).workers == 10
    machine("cpu/old/cpu.cfs_quota_us", "800000")
    assert Runner(store).workers == 8
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "6")
    assert Runner(store).workers == 6
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "4")
    assert Runner(store, threads=2).workers == 2


@pytest.mark.parametrize(
    ("given", "asked", "expected"),
    [
        (None, "2,3", "2,3"),
        ("4,5,7", "0,2", "4,7"),
        ("4,5,7", "5,7", "5,7"),
        ("GPU-a1,GPU-b2", "1", "GPU-b2"),
        ("4,5", "0,2", None),
        ("", "0", None),
        ("-1", "0", None),
        (None, "cuda:0", None),
    ],
)
def test_devices_stay_among_those_that_are_visible(machine, monkeypatch, given, asked, expected):
    if given is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", given)
    if expected is None:
        with pytest.raises(SettingError, match="GPUs"):
            resources.visible_devices(asked.split(","), 1)
    else:
        assert resources.visible_devices(asked.split(","), 1) == expected.split(",")


def test_xdist_workers_take_different_devices(machine, monkeypatch):
    monkeypatch.setenv("PYTEST_XDIST_WORKER", "gw1")
    assert resources.visible_devices(["0", "1", "2", "3"], 2) == ["1", "3"]
    assert resources.visible_devices(["0"], 2) == ["0"]


def hold_a_device(seed, folder):
    device = os.environ["CUDA_VISIBLE_DEVICES"]
    os.mkdir(f"{folder}/busy-{device}")  # fails if another run is on it
    os.mkdir(f"{folder}/started-{seed}")
    if seed == 0:  # outlasts the others, which must therefore all take the second device
        wait_until(lambda: os.access(f"{folder}/started-3", os.F_OK))
    os.rmdir(f"{folder}/busy-{device}")
    return {"device": device}


def test_each_run_has_a_free_device_which_is_not_in_its_key(store, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6")
    (tmp_path / "marks").mkdir()
    arm = Arm(hold_a_device, folder=str(tmp_path / "marks"))
    with Runner(store, workers=2, gpus=["0", "2"], output=io.StringIO()) as runner:
        assert values(runner, arm, range(4), "device") == ["4", "6", "6", "6"]
    assert Runner(store, gpus=["1"]).survey(arm, [1]).stored == (1,)


def count_threads(seed):
    return {"score": int(os.environ["OMP_NUM_THREADS"])}


def test_a_run_is_given_its_threads(store):
    with Runner(store, threads=2, workers=1, output=io.StringIO()) as runner:
        assert values(runner, Arm(count_threads), [0, 1]) == [2, 2]


def test_windows_is_told_to_use_wsl(local, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SettingError, match="WSL"):
        local.runs([Arm(count_threads)], [0])
