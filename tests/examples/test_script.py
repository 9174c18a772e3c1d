"""The example of docs/scripts.md, at a token budget."""

import importlib
import io
import shutil
from pathlib import Path

from curiosity import Arm
from curiosity.runs.runner import Runner

EXAMPLE = Path(__file__).parents[2] / "examples/script"


def test_the_script_trains_once_and_again_after_an_edit_to_its_helper(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    command = importlib.import_module("test_learning_rate").PPO + " --steps 1024"
    copy = shutil.copytree(EXAMPLE, tmp_path / "script")
    arm = Arm.command(command, script=copy / "ppo.py", lr=3e-3)
    with Runner(tmp_path / "store", workers=1, output=io.StringIO()) as runner:
        ((run,),) = runner.runs([arm], [0])
    assert run.results["charts/episodic_return"] > 8
    assert 512 < run.results["charts/episodic_return_curve_steps"][-1] <= 1024
    assert runner.survey(arm, [0]).stored == (0,)

    helper = copy / "networks.py"
    helper.write_text(helper.read_text().replace("hidden=32", "hidden=64"))
    assert runner.survey(arm, [0]).stale.endswith("networks.py changed")
