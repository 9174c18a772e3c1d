"""The code in docs/writing-claims.md, and the examples that it points to, run as a reader would."""

import importlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/writing-claims.md").read_text(encoding="utf-8")
FIRST_CLAIM, *LATER_BLOCKS = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)


def python(folder, *arguments):
    run = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_the_guide_opens_with_the_first_example():
    assert (ROOT / "examples/test_first_claim.py").read_text() == FIRST_CLAIM


def test_the_guides_code_reaches_its_verdicts(tmp_path):
    shutil.copy(ROOT / "examples/test_first_claim.py", tmp_path / "test_bandit.py")
    (tmp_path / "test_descent.py").write_text("\n\n".join(LATER_BLOCKS), encoding="utf-8")

    assert "5 passed, 1 xfailed" in python(tmp_path, "-m", "pytest", "--claims-report", "report")
    claims = json.loads((tmp_path / "report/claims.json").read_bytes())["claims"]
    refuted = [claim["name"] for claim in claims if claim["verdict"] == "refuted"]
    assert refuted == ["slow_rate_ends_lower"]
    assert (tmp_path / "report/figures/forest.png").exists()
    assert python(tmp_path, "test_descent.py").startswith("supported")


def test_the_stable_baselines3_example_trains_both_agents_reproducibly(monkeypatch):
    """At a token budget: the claim itself takes minutes."""
    monkeypatch.syspath_prepend(ROOT / "examples")
    train = importlib.import_module("test_sb3_cartpole").train
    assert train(0, "PPO", steps=1, episodes=1)["final_return"] > 0
    assert train(0, "A2C", steps=50, episodes=3) == train(0, "A2C", steps=50, episodes=3)
