"""The maze: the noisy television

A corner of the far room shows fresh noise at every step, which no model can learn to predict. It
is visible from 4 cells, 6.6% of the floor. The **pixel** bonus is the error in predicting the next
raw observation. The **remote** variant, added here from an idea in the Snake write-up, changes the
picture only when the agent presses a button.
"""

import pytest

from fixtures import exhibits, published
from fixtures.design import MAZE_SEEDS, TELEVISION_FLOOR_SHARE
from fixtures.protocols import protocol
from fixtures.treatments import require_bonus

pytestmark = [pytest.mark.claims, pytest.mark.maze]

LABELS = {"rnd": "RND", "pixel": "pixel"}
ICM = protocol("maze-icm", variant="television")
OPTIONS = {"unit": "%", **MAZE_SEEDS}


@pytest.mark.parametrize("bonus", ["rnd", "pixel"])
def test_television_traps(study, bonus):
    """RND and the pixel bonus spend more time at the television than its share of the floor."""
    arm = protocol(f"maze-{bonus}", variant="television")
    exhibits.television_time(study, {LABELS[bonus]: arm})
    figure = published.television_share(bonus)
    time = study.mean("television_share", arm, published=figure, **OPTIONS)
    assert time.above(TELEVISION_FLOOR_SHARE)


@pytest.mark.parametrize(
    "rival",
    [
        pytest.param("rnd", id="less_rnd"),
        pytest.param("pixel", id="less_pixel"),
        pytest.param(None, id="alone"),
    ],
)
def test_icm_resists_the_television(study, rival):
    """ICM watches less than RND, less than the pixel bonus, and under twice the floor share."""
    require_bonus(study, ICM)
    if rival is None:
        figure = published.television_share("icm")
        time = study.mean("television_share", ICM, published=figure, **OPTIONS)
        assert time.below(2 * TELEVISION_FLOOR_SHARE)
    else:
        other = protocol(f"maze-{rival}", variant="television")
        exhibits.television_time(study, {"ICM": ICM, LABELS[rival]: other})
        figure = published.television_gap(rival)
        gap = study.difference("television_share", ICM, other, published=figure, **OPTIONS)
        assert gap.below(0)


def test_remote_traps_icm(study):
    """ICM watches more once it has a remote control."""
    remote = protocol("maze-icm", variant="remote")
    exhibits.television_time(study, {"remote": remote, "no remote": ICM})
    gap = study.difference("television_share", remote, ICM, published="stated, not run", **OPTIONS)
    assert gap.above(0)
