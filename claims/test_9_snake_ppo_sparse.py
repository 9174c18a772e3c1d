"""Snake: PPO with and without ICM (H4)

PPO plays 5,000 games on 10×10 under `pure_sparse` reward. H4 is the study's thesis that ICM stands
in for reward shaping and not for exploration. Its evidence is a higher score at equal coverage.

The write-up calls the gain robust. It rests on three seeds an arm, and a run of this agent can
collapse, which is why a mean and a median can tell different stories.
"""

import pytest

from curiosity import Published
from fixtures import exhibits, metrics, published
from fixtures.design import COSTLY_SEEDS, H4_SEEDS, SAME_COVERAGE
from fixtures.protocols import protocol
from fixtures.treatments import require_bonus

pytestmark = [pytest.mark.claims, pytest.mark.snake]
h4 = pytest.mark.claim_group("H4", cells=2, statement="ICM stands in for shaping, not exploration")

PROTOCOLS = {"PPO + ICM": "snake-ppo-icm-10x10-pure_sparse", "PPO": "snake-ppo-10x10-pure_sparse"}
ARMS = {label: protocol(name) for label, name in PROTOCOLS.items()}
ICM, PLAIN = ARMS.values()


@pytest.mark.headline
@h4
def test_h4_icm_helps_sparse_ppo(study):
    """H4: ICM raises PPO's score under pure sparse reward."""
    require_bonus(study, ICM)
    exhibits.published_scores(study, PROTOCOLS)
    figure = published.score_gain("+24%", *PROTOCOLS.values())
    assert study.median_ratio("score", ICM, PLAIN, unit="%", published=figure, **H4_SEEDS).above(1)


@pytest.mark.headline
@h4
def test_h4_not_through_coverage(study):
    """H4: ICM moves PPO's coverage by less than one percentage point.

    Coverage is the share of head and food positions seen. Each arm's own coverage is shown too.
    It cannot pass 99%, and it is measured at the end, so this claim says nothing about which arm
    gets there sooner. The curve shows that.
    """
    require_bonus(study, ICM)
    exhibits.snake_coverage(study, ARMS)
    study.show("Coverage at the end", "coverage", ARMS, unit="%")
    figure = Published("98.90% against 98.87%", value=0.9890 - 0.9887)
    gap = study.median_difference("coverage", ICM, PLAIN, unit="%", published=figure, **H4_SEEDS)
    assert gap.within(*SAME_COVERAGE)


def test_ppo_curves_part_early(study):
    """ICM is already ahead at game 2,000.

    H4's two arms, by the mean score of their first 2,000 games.
    """
    require_bonus(study, ICM)
    gain = study.median_ratio(
        metrics.score_at_game_2000, ICM, PLAIN, unit="%", published="read from a plot", **H4_SEEDS
    )
    assert gain.above(1)


@pytest.mark.finding(
    "inconclusive", reason="On the earlier seeds, PPO's gain was small beside their spread."
)
def test_icm_helps_ppo_more_than_dqn(study):
    """ICM adds more to PPO's score than to DQN's.

    Both on 10×10 under `pure_sparse`. The write-up treats the learner as the only difference, but
    the two programs also steer differently: the first food is out of reach in 51% of DQN's games
    and 40% of PPO's. Each keeps its own steering here.
    """
    signs = {"ppo-icm": 1, "ppo": -1, "dqn-icm": -1, "dqn": 1}
    names = {f"snake-{agent}-10x10-pure_sparse": sign for agent, sign in signs.items()}
    runs = [published.SCORES[name] for name in names]
    figure = Published("1.27 against 0.02", value=1.27 - 0.02, runs=runs)
    weights = {protocol(name): sign for name, sign in names.items()}
    assert study.median_contrast("score", weights, published=figure, **COSTLY_SEEDS).above(0)
