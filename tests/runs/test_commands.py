import io
import json
import os
import shutil
import signal

import pytest

from curiosity import Arm, run_folder
from curiosity.cli.store_command import main as store_command
from curiosity.errors import RunError, SettingError
from curiosity.runs.runner import Runner
from tests.runs.helpers import values

LOGGER = """
    import os, sys, helper
    seed, path, mode = sys.argv[1:]
    with open(path, mode) as log:
        log.write("step,score\\n")
        log.writelines(f"{step},{int(seed) + helper.BONUS}\\n" for step in range(0, 50, 10))
    print("trained", seed)
"""


@pytest.fixture
def logger(project):
    project.write("train.py", LOGGER)
    project.write("helper.py", "BONUS = 0.5")
    return lambda log, mode="w": Arm.command(f"python train.py {{seed}} {log} {mode}")


def listed(store, capsys, *options):
    capsys.readouterr()
    assert store_command([*options, "--store", str(store), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("template", "settings", "message"),
    [
        ("python ppo.py --lr {lr}", {"lr": 1}, "has no {seed}"),
        ("python ppo.py {seed} {lr}", {}, "needs a value for {lr}"),
        ("python ppo.py {seed} {rate}", {"rat": 1}, "Did you mean 'rate'"),
        ("python ppo.py {seed} > log.csv", {}, "needs a shell"),
        ("A=1 python ppo.py {seed}", {}, "needs a shell"),
        ("python 'ppo.py {seed}", {}, "cannot be read"),
        ("python ppo.py {seed} {sizes}", {"sizes": [1, 2]}, "text, a number or a path"),
        ("python ppo.py {seed} {lr:d}", {"lr": 0.1}, "cannot be filled in"),
    ],
)
def test_a_mistaken_command_is_refused(template, settings, message):
    with pytest.raises(SettingError, match=message):
        Arm.command(template, **settings)


def test_a_value_stays_one_argument_and_the_last_line_gives_results(project, local):
    project.write(
        "echo.py",
        """
        import json, sys
        print(json.dumps({"said": sys.argv[2], "n": {"arguments": len(sys.argv)}, "tags": ["a"]}))
        print("a warning", file=sys.stderr)
        """,
    )
    text = "a b; touch made $HOME '{seed}"
    arm = Arm.command("python echo.py {seed} {text}", text=text)
    assert local.runs([arm], [0])[0][0].results == {"said": text, "n/arguments": 3}
    assert arm(seed=0) == {"said": text, "n/arguments": 3}


def test_logs_are_results_and_an_edit_retrains(project, logger, local, store, capsys):
    arm = logger("{folder}/log.csv")
    assert values(local, arm, [0, 1]) == values(local, arm, [0, 1]) == [0.5, 1.5]
    project.edit("train.py", "import os,", "# A comment.\nimport os,")
    assert local.survey(arm, [0, 1]).stored == (0, 1)
    project.edit("helper.py", "0.5", "0.25")
    assert values(local, arm, [1]) == [1.25]
    assert local.trained == 3
    assert local.stale[arm.label].endswith("helper.py changed")

    runs = {run["state"]: run for run in listed(store, capsys, "--arm", "train.py", "--seed", "1")}
    for state, score in [("stale", "1.5"), ("current", "1.25")]:
        assert score in (store / runs[state]["folder"] / "log.csv").read_text()
        assert (store / runs[state]["output"]).read_text() == "trained 1\n"
    listed(store, capsys, "prune")
    assert [str(log.parent) for log in store.rglob("log.csv")] == [runs["current"]["folder"]]


def test_an_adopted_run_keeps_its_folder_through_a_prune(project, logger, local, store, capsys):
    arm = logger("{folder}/log.csv")
    values(local, arm, [0, 1])
    project.edit("helper.py", "0.5", "1 / 2")
    with Runner(store, workers=1, adopt=True, output=io.StringIO()) as runner:
        values(runner, arm, [0, 1])
    listed(store, capsys, "prune")
    (run,) = listed(store, capsys, "--seed", "1")
    assert run["adopted"]
    assert os.listdir(run["folder"]) == ["log.csv"]


def test_logs_outside_the_folder_are_found_but_never_mixed(project, logger, local):
    assert values(local, logger("log-{seed}.csv"), [0, 1]) == [0.5, 1.5]
    with pytest.raises(RunError, match=r"shared\.csv was also written by another run.*{folder}"):
        values(local, logger("shared.csv"), [0, 1])
    with pytest.raises(RunError, match=r"old\.csv held earlier results"):
        project.write("old.csv", "step,score\n0,9\n")
        values(local, logger("old.csv", "a"), [0])


def test_neither_of_two_runs_that_write_one_log_at_once_is_stored(project, store):
    project.write(
        "train.py",
        """
        import sys, time
        with open("log.csv", "a") as log:
            log.write(f"step,score\\n0,{sys.argv[1]}\\n")
        while open("log.csv").read().count("step") < 2:
            time.sleep(0.02)
        """,
    )
    arm = Arm.command("python train.py {seed}")
    with Runner(store, workers=2, output=io.StringIO()) as runner:
        for seeds in [(0, 1), (0,), (1,)]:
            with pytest.raises(RunError, match="never mixed"):
                runner.runs([arm], seeds)
    assert not list(store.glob("*.run"))


def test_a_failure_shows_the_status_and_the_end_of_the_output(project, local, store):
    project.write("fail.py", "[print('line', n) for n in range(100)]\nraise SystemExit(3)")
    with pytest.raises(RunError, match="exit status 3") as caught:
        local.runs([Arm.command("python fail.py {seed}")], [0])
    message = str(caught.value)
    assert "line 99" in message and "line 5\n" not in message
    assert (store / message.rpartition("All of it is in ")[2]).read_text().count("line") == 100
    with pytest.raises(RunError, match="gave no results"):
        local.runs([Arm.command("python -c pass {seed}")], [0])
    with pytest.raises(RunError, match="Cannot start no-such-program"):
        local.runs([Arm.command("no-such-program {seed}")], [0])


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a shell")
def test_a_shell_script_counts_by_its_text(project, local):
    project.write("run.sh", 'printf "step,score\\n0,0\\n1,$1.5\\n" > "$2/log.csv"')
    arm = Arm.command("sh run.sh {seed} {folder}")
    assert values(local, arm, [0, 1], "score_curve")[1].tolist() == [0, 1.5]
    assert local.survey(arm, [0, 1]).stored == (0, 1)
    project.edit("run.sh", ".5", ".25")
    assert local.survey(arm, [0, 1]).stale.endswith("run.sh changed")


RESUMER = """
    import os
    from curiosity import Arm, run_folder

    def train(seed):
        rate = [open("rate.txt").read(), os.getenv("RATE"), 1]
        checkpoint = run_folder() / "checkpoint"
        if checkpoint.exists():
            return {"resumed": True}
        checkpoint.write_text(str(rate))
        if os.getenv("CURIOSITY_RUN_INTERRUPTED"):
            raise KeyboardInterrupt
        return {"resumed": False}

    ARM = Arm(train)
"""


@pytest.mark.parametrize("edit", [None, "code", "file", "variable"])
def test_an_interrupted_run_resumes_only_if_nothing_has_changed(
    project, local, store, monkeypatch, capsys, edit
):
    project.write("resumer.py", RESUMER)
    project.write("rate.txt", "1")
    monkeypatch.setenv("RATE", "1")
    monkeypatch.setenv("CURIOSITY_RUN_INTERRUPTED", "1")
    with pytest.raises(RunError):
        project.run(local, "resumer")
    monkeypatch.delenv("CURIOSITY_RUN_INTERRUPTED")
    listed(store, capsys, "prune")
    assert [run["state"] for run in listed(store, capsys)] == ["unfinished"]
    if edit == "code":
        project.edit("resumer.py", "1]", "2]")
    elif edit == "file":
        project.write("rate.txt", "2")
    elif edit == "variable":
        monkeypatch.setenv("RATE", "2")
    assert project.run(local, "resumer")[1].results == {"resumed": edit is None}
    assert not project.run(local, "resumer")[0]
    listed(store, capsys, "prune", "--all")
    assert not list(store.glob("folders/*"))


def die_once(seed):
    if not (run_folder() / "checkpoint").exists():
        (run_folder() / "checkpoint").write_text(str(seed))
        os.kill(os.getpid(), signal.SIGKILL)
    return {"score": int((run_folder() / "checkpoint").read_text())}


def test_a_killed_run_gets_its_own_folder_back(local):
    assert values(local, Arm(die_once), [3, 4]) == [3, 4]


def test_only_a_run_has_a_folder():
    assert Arm(lambda seed: list(run_folder().iterdir()))(seed=0) == []
    with pytest.raises(SettingError, match="Only a run has a folder"):
        run_folder()
