"""The maze: the noisy television

A corner of the far room shows fresh noise at every step, which no model can learn to predict. It
is visible from 4 cells, 6.6% of the floor. The **pixel** bonus is the error in predicting the next
raw observation. The **remote** variant, added here from an idea in the Snake write-up, changes the
picture only when the agent presses a button.

Time at the television is skewed: some runs hardly find it and a few stay for long. The study
reports means, but a mean's interval is unreliable on such runs. These claims are about the
**median** run, which the published means do not estimate.

The study's README gives its three runs of each bonus, over 300,000 steps. They differ a
hundredfold, and the fidelity table shows where each falls among ours.
"""

import pytest

from fixtures import exhibits, published
from fixtures.design import MAZE_SEEDS, TELEVISION_FLOOR_SHARE
from fixtures.findings import close_call
from fixtures.protocols import protocol
from fixtures.treatments import require_bonus

pytestmark = [pytest.mark.claims, pytest.mark.maze]

LABELS = {"rnd": "RND", "pixel": "pixel"}
ICM = protocol("maze-icm", variant="television")
OPTIONS = {"unit": "%", **MAZE_SEEDS}


def typical_time(study, bonus):
    arm = protocol(f"maze-{bonus}", variant="television")
    figure = published.television_share(bonus)
    return study.median("television_share", arm, published=figure, **OPTIONS)


@pytest.mark.finding("inconclusive", reason="The median run spends about the floor's share there.")
@pytest.mark.parametrize("bonus", ["rnd", "pixel"])
def test_television_traps(study, bonus):
    """RND and the pixel bonus spend more time at the television than its share of the floor."""
    arm = protocol(f"maze-{bonus}", variant="television")
    exhibits.television_time(study, {LABELS[bonus]: arm})
    assert typical_time(study, bonus).above(TELEVISION_FLOOR_SHARE)


@pytest.mark.finding("inconclusive", reason="About as many runs find the reward in both mazes.")
@pytest.mark.parametrize("bonus", ["rnd", "pixel"])
def test_television_stops_solving(study, bonus):
    """With the television, fewer runs of RND and of the pixel bonus find the reward.

    The share of runs that are ever rewarded, less that share in the open maze.
    """
    arms = {v: protocol(f"maze-{bonus}", variant=v) for v in ("television", "open")}
    exhibits.maze_coverage(study, arms)
    figure = f"{published.FOUND_REWARD_WITH_TELEVISION[bonus]} with the television"
    assert study.difference("found_reward", *arms.values(), published=figure, **OPTIONS).below(0)


@pytest.mark.parametrize(
    "rival",
    [
        close_call("rnd", id="less_rnd", reason="RND's runs differ widely."),
        pytest.param("pixel", id="less_pixel"),
        pytest.param(None, id="alone"),
    ],
)
def test_icm_resists_the_television(study, rival):
    """ICM watches less than RND, less than the pixel bonus, and under twice the floor share."""
    require_bonus(study, ICM)
    if rival is None:
        assert typical_time(study, "icm").below(2 * TELEVISION_FLOOR_SHARE)
    else:
        other = protocol(f"maze-{rival}", variant="television")
        exhibits.television_time(study, {"ICM": ICM, LABELS[rival]: other})
        figure = published.television_gap(rival)
        gap = study.median_difference("television_share", ICM, other, published=figure, **OPTIONS)
        assert gap.below(0)


@pytest.mark.finding("inconclusive", reason="ICM seldom stays, with or without the remote.")
def test_remote_traps_icm(study):
    """ICM watches more once it has a remote control."""
    remote = protocol("maze-icm", variant="remote")
    exhibits.television_time(study, {"remote": remote, "no remote": ICM})
    gap = study.median_difference(
        "television_share", remote, ICM, published="stated, not run", **OPTIONS
    )
    assert gap.above(0)
