"""The maze: which agents explore

The only reward is for fetching a key from the far room and carrying it to a door at home, within
200 steps. **Coverage** counts the distinct pairs of cell and key-held that an agent reached, of
120 possible.
"""

import pytest

from fixtures import exhibits, published
from fixtures.design import MAZE_SEEDS, NEGLIGIBLE_GAIN
from fixtures.findings import close_call
from fixtures.protocols import protocol
from fixtures.treatments import require_bonus

pytestmark = [pytest.mark.claims, pytest.mark.maze]

LABELS = {"rnd": "RND", "icm": "ICM", "ppo": "no bonus"}


def test_random_play_fails(study):
    """Random play solves the maze less than once in a thousand episodes.

    Each seed plays 10,000 episodes. The maze's Markov chain gives an exact rate of 0.054%, at
    which 3,000 episodes without a success are unremarkable.
    """
    figure = "0 of 3,000"
    random = protocol("maze-random")
    assert study.median("success_rate", random, unit="%", published=figure, **MAZE_SEEDS).below(
        0.001
    )


@pytest.mark.finding(
    "inconclusive", reason="The median seed gains nothing, but the seeds differ widely."
)
def test_icm_explores_no_better(study):
    """ICM adds less than 7.5% to the coverage of PPO without a bonus."""
    icm, plain = protocol("maze-icm"), protocol("maze-ppo")
    require_bonus(study, icm)
    study.track(plain, "key_share")
    runs = published.MAZE_COVERAGE
    ends = {LABELS[agent]: coverage for agent, coverage in runs.items()}
    exhibits.maze_coverage(study, {"ICM": icm, "no bonus": plain}, published=ends)
    figure = published.gain("84, 85, 84 against 87, 103, 93", runs["icm"], runs["ppo"])
    gain = study.median_ratio("coverage", icm, plain, unit="%", published=figure, **MAZE_SEEDS)
    assert gain.below(NEGLIGIBLE_GAIN)


@pytest.mark.parametrize(
    ("rival", "steps"),
    [
        pytest.param("icm", 300_000, id="against_icm-300k"),
        pytest.param("ppo", 300_000, id="against_none-300k"),
        close_call(
            "icm",
            500_000,
            id="against_icm-500k",
            reason="Given longer, ICM often finds the reward too, and RND's lead narrows.",
        ),
        pytest.param("ppo", 500_000, id="against_none-500k"),
    ],
)
def test_rnd_finds_the_reward_more(study, rival, steps):
    """More runs find the reward with RND than with ICM or with no bonus.

    The share of runs that are ever rewarded, within 300,000 steps and within 500,000.
    """
    rnd, other = protocol("maze-rnd", steps=steps), protocol(f"maze-{rival}", steps=steps)
    exhibits.maze_coverage(study, {"RND": rnd, LABELS[rival]: other})
    study.track(rnd, "coverage", "key_share")
    figure = published.reward_found(steps)
    lead = study.difference("found_reward", rnd, other, unit="%", published=figure, **MAZE_SEEDS)
    assert lead.above(0)
