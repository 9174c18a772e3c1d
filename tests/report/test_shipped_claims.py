"""The shipped claims' selections, derived metrics and illustrations."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fixtures import metrics, published
from fixtures.illustrations import grid_walk, linear_forward_model

ROOT = Path(__file__).parents[2]
COLLECT = """
import json, sys, pytest
class Lister:
    def pytest_collection_finish(self, session):
        found = {item.name: [mark.name for mark in item.iter_markers()] for item in session.items}
        print(json.dumps(found), file=sys.stderr)
sys.exit(pytest.main(["claims", "--collect-only", "-m", ""], plugins=[Lister()]))
"""


def test_markers_select_what_is_documented():
    run = subprocess.run([sys.executable, "-c", COLLECT], cwd=ROOT, capture_output=True, check=True)
    markers = json.loads(run.stderr.splitlines()[-1])

    def marked(marker):
        return {name for name, its in markers.items() if marker in its}

    assert marked("quick") == {
        "test_inverse_model_accuracy",
        "test_icm_far_room_ratio",
        "test_rnd_far_room_ratio",
    }
    assert marked("claims") ^ marked("followup") == set(markers)
    assert marked("quick") < marked("headline") < marked("claims")
    assert not marked("maze") & marked("snake")


@pytest.mark.parametrize(
    ("expression", "collects_unit_tests"),
    [
        ("claims", False),
        ("(quick or followup) and not snake", False),
        ("", True),
        ("not claims and not followup", True),
        ("claims or slow", True),
    ],
)
def test_unit_tests_are_imported_only_if_they_could_be_selected(
    project, expression, collects_unit_tests
):
    shutil.copy(ROOT / "conftest.py", project.path)
    (project.path / "tests").mkdir()
    (project.path / "tests/test_unit.py").write_text("import an_extra_that_is_not_installed")
    output = project.run("-m", expression).stdout.str()
    assert ("an_extra_that_is_not_installed" in output) == collects_unit_tests


def test_the_oversample_factor_averages_games_2000_to_3000():
    games = np.arange(100, 3001, 100)
    run = {"curve_games": games, "drawn_terminal_share": games, "buffer_terminal_share": 0.5}
    assert metrics.oversample_factor(run) == 2 * 2500


def test_far_over_home_is_averaged_on_the_log_scale():
    assert metrics.far_over_home({"far_home_ratio": [0.25, 4.0]}) == pytest.approx(1)


def test_staleness_skips_only_checkpoints_without_a_batch():
    run = {
        "batch_terminal_share": np.array([np.nan, 0.2, 0.2]),
        "collected_bonus": np.array([np.nan, 2.0, 8.0]),
        "current_bonus": np.array([np.nan, 1.0, 1.0]),
    }
    assert metrics.stored_over_current_bonus(run) == pytest.approx(4)
    run["current_bonus"][2] = np.nan
    assert np.isnan(metrics.stored_over_current_bonus(run))


def test_a_bonus_map_is_relative_to_the_home_room():
    probe = np.full((2, 9, 15), np.nan)
    probe[:, 1:8, 1:6] = np.reshape([1, 10], (2, 1, 1))
    probe[:, 1:8, 11:14] = np.reshape([2, 80], (2, 1, 1))
    run = {"probe_bonus": probe}
    assert metrics.bonus_map(run)[4, [1, 12]] == pytest.approx([1, 4])
    assert metrics.final_bonus_map(run)[4, [1, 12]] == pytest.approx([1, 8])


def test_published_points_agree_with_the_published_seeds():
    for (board, reward), points in published.DQN_POINTS_FROM_ICM.items():
        icm, plain = (published.SCORES[f"snake-{a}-{board}-{reward}"] for a in ("dqn-icm", "dqn"))
        stated = float(points.replace("−", "-"))
        assert np.mean(icm) - np.mean(plain) == pytest.approx(stated, abs=0.01)


def test_the_forward_model_gets_bored_only_if_it_learns():
    assert metrics.late_over_early_bonus(linear_forward_model(0)) < 0.1
    assert metrics.late_over_early_bonus(linear_forward_model(0, learning_rate=0)) > 0.5


@pytest.mark.parametrize("seed", range(5))
def test_walkers_never_waste_a_step_on_a_wall(seed):
    assert grid_walk(seed, by_counts=False, size=2, steps=1)["cells_seen"] == 2
    assert grid_walk(seed, by_counts=True, size=2, steps=3)["cells_seen"] == 4


def test_the_late_bonus_weighs_each_stretch_by_its_steps():
    run = {
        "curve_games": np.array([1000, 1500, 2000, 2500, 3000]),
        "recent_ordinary_steps": np.array([5, 1, 3, 1, 9]),
        "recent_bonus": np.array([99, 1, 5, 11, 1]),
    }
    assert metrics.late_over_middle_bonus(run) == pytest.approx(2 / 4)
