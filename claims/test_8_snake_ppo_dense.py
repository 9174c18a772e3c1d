"""Snake: PPO under dense reward

The write-up puts PPO's failure here down to value bootstrapping. In the study's code a one-cell
snake is steered wrongly and cannot move down, and its program stalls only with such a defect.
These claims keep the defect, as the published runs did; the follow-ups repair it.
"""

import pytest

from curiosity import Published
from fixtures import exhibits, published
from fixtures.design import PPO_SEEDS
from fixtures.protocols import protocol
from fixtures.treatments import require_bonus

pytestmark = [pytest.mark.claims, pytest.mark.snake]


@pytest.mark.parametrize(
    ("agent", "measure"),
    [
        ("ppo", "score"),
        ("ppo-icm", "score"),
        ("ppo", "coverage"),
        ("ppo-icm", "coverage"),
    ],
)
def test_ppo_stalls_when_dense(study, agent, measure):
    """Under dense reward PPO stalls, with or without ICM: score below 0.5, coverage below 60%."""
    name = f"snake-{agent}-10x10-dense"
    arm = protocol(name)
    if agent == "ppo-icm":
        require_bonus(study, arm)
    if measure == "score":
        exhibits.published_scores(study, {agent.upper().replace("-", " + "): name})
        figure = published.mean(published.SCORES[name])
        assert study.median("score", arm, published=figure, **PPO_SEEDS).below(0.5)
    else:
        figure = Published("about 51%", value=0.51)
        assert study.median("coverage", arm, unit="%", published=figure, **PPO_SEEDS).below(0.60)
