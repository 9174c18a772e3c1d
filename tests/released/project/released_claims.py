"""Claims for the first release

Commit cea3dd2 wrote `report` and `store` from this file, on Python 3.11, and then `night`:

    pytest released_claims.py --claims-store store --claims-report report --claims-record-seeds 8
    pytest released_claims.py --claims-store /tmp/x --claims-report night \\
        --claims-baseline report/claims.json
"""

import math

import numpy as np
import pytest

from curiosity import Arm, Published, read_results
from curiosity.agents import DQN, train
from curiosity.bonuses import ICM
from curiosity.envs import Snake

pytestmark = pytest.mark.claims


def walk(seed, drift):
    path = (drift + np.random.default_rng(seed).normal(size=5) / 10).cumsum()
    return {"end": path[-1], "path": path, "step": np.arange(5), "never": math.inf, "note": "ok"}


def first_step(run):
    return run["path"][0]


FAST, SLOW = Arm(walk, drift=2.0).named("fast"), Arm(walk, drift=1.0).named("slow")


class TestWalks:
    @pytest.mark.claim_group("G", cells=2)
    @pytest.mark.parametrize("bound", [0.5, 0.6], ids=["a[1]", "b::2"])
    def test_first_step(self, study, bound):
        """The first step is long."""
        study.show("Path", "path", [FAST, SLOW], x="step")
        assert study.median(first_step, SLOW, min_seeds=8, max_seeds=8).above(bound)


def test_never(study):
    assert study.median("never", FAST, min_seeds=8, max_seeds=8).above(0)


def test_our_agent(study):
    arm = Arm(train, env=Snake(size=4), agent=DQN(eta=0.1), bonus=ICM(), games=3)
    figure = Published("3", value=3, runs=[[3, 4]])
    assert study.median("steps", arm, min_seeds=8, max_seeds=8, published=figure).above(0)


@pytest.mark.finding("inconclusive", reason="Three seeds a task are few.")
def test_from_a_file(study):
    assert study.iqm("score", read_results("runs.csv")["red"]).above(3.1)
