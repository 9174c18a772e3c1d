import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from curiosity.cli import main
from fixtures.protocols import protocol


@pytest.mark.parametrize(
    ("name", "budget"), [("maze-icm", {"steps": 4096}), ("snake-dqn-5x5-dense", {"games": 100})]
)
def test_train_prints_the_arms_numbers_and_saves_curves_and_a_film(name, budget, tmp_path, capsys):
    [(setting, value)] = budget.items()
    command = [
        "train",
        name,
        "--seed",
        "2",
        "--set",
        f"{setting}={value}",
        "--json",
        "-o",
        str(tmp_path),
    ]
    assert main(command) == 0
    printed, expected = json.loads(capsys.readouterr().out), protocol(name, **budget)(2)
    assert printed["cpu_seconds"] > 0
    assert (printed["score"], printed["steps"]) == (expected["score"], expected["steps"])
    np.testing.assert_array_equal(
        np.load(tmp_path / "curves.npz")["coverage_curve"], expected["coverage_curve"]
    )
    assert Image.open(tmp_path / "curves.png").format == "PNG"
    assert Image.open(tmp_path / "playing.gif").n_frames > 1


def test_train_refuses_a_bad_setting_and_writes_nothing(tmp_path, capsys):
    assert main(["train", "maze-icm", "--set", "variant=shut", "-o", str(tmp_path / "out")]) == 2
    assert "variant must be one of 'open', 'sealed'" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_verify_runs_a_shipped_claim_from_another_project(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --not-an-option\n")
    script = "import sys; from curiosity.cli import main; sys.exit(main())"
    options = ["-k", "counts_beat", "--claims-workers", "1"]
    subprocess.run([sys.executable, "-c", script, "verify", *options], cwd=tmp_path, check=True)
    [claim] = json.loads((tmp_path / ".curiosity/report/claims.json").read_text())["claims"]
    assert claim["id"].startswith("claims/") and claim["verdict"] == "supported"
    assert any((tmp_path / ".curiosity/runs").iterdir())
