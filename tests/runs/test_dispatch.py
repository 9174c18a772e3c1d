"""Keeping workers busy, and showing progress."""

import io
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from curiosity import Arm
from curiosity.runs import dispatcher, progress
from curiosity.runs.runner import Runner
from tests.runs.helpers import values, wait_until


def gated(seed, folder, after):
    """Ends only once the seed that `after` names for it has started."""
    Path(folder, str(seed)).write_text(str(os.getpid()))
    while seed in after and not Path(folder, str(after[seed])).exists():
        time.sleep(0.01)
    return {"score": seed}


def test_an_idle_worker_trains_ahead_and_gives_way_to_wanted_runs(store, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatcher, "RESTART_SECONDS", 0)
    # 1 needs 2 to be started ahead; 2 never ends; 3 and 4 need both workers at once.
    arm = Arm(gated, folder=str(tmp_path), after={1: 2, 2: -1, 3: 4, 4: 3})
    with Runner(store, workers=2, budget=60, output=io.StringIO()) as runner:
        runner.runs([arm], [0, 1], ahead=[2])
        ahead = psutil.Process(int(wait_until((tmp_path / "2").read_text)))
        assert values(runner, arm, [3, 4]) == [3, 4]
        assert not ahead.is_running()


def fails_late(seed):
    if seed >= 2:
        raise ValueError("only an error if it is wanted")
    time.sleep(0.05)
    return {"score": seed}


@pytest.mark.parametrize(("workers", "trained"), [(2, 2), (8, 4)])
def test_workers_that_cannot_be_stopped_train_ahead_only_when_plentiful(store, workers, trained):
    with ThreadPoolExecutor(1) as executor:
        runner = Runner(store, executor=executor, workers=workers)
        runs = runner.runs([Arm(lambda seed: {"score": seed})], [0, 1], ahead=[2, 3])[0]
    assert [run.seed for run in runs] == [0, 1]
    assert len(list(store.glob("*.run"))) == trained


def test_an_error_in_a_run_that_was_never_wanted_changes_nothing(store):
    with ThreadPoolExecutor(4) as executor:
        runner = Runner(store, executor=executor, workers=8)
        assert len(runner.runs([Arm(fails_late)], [0, 1], ahead=range(2, 6))[0]) == 2


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_a_bar_with_the_time_left(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    shown = progress.display(terminal := Terminal(), "[bold]PPO")
    shown.update(3, 12, left=200)
    shown.close()
    for part in ("[bold]PPO", "━", "3/12 runs", "about 3 min 20 s left"):
        assert part in terminal.getvalue()


def test_a_log_gets_plain_periodic_lines(store, monkeypatch):
    monkeypatch.setattr(progress, "_FIRST_LINE_SECONDS", 0)
    monkeypatch.setattr(progress, "_LINE_SECONDS", 0)
    arm = Arm(lambda seed: {"score": time.sleep(0.11)}).named("PPO")
    with ThreadPoolExecutor(1) as executor:
        Runner(store, executor=executor, workers=1, output=(log := io.StringIO())).runs(
            [arm], [0, 1]
        )
    assert log.getvalue().startswith("training PPO: 0/2 runs")
    assert "1/2 runs" in log.getvalue()
    assert " left\n" in log.getvalue()
    assert "\x1b" not in log.getvalue()
