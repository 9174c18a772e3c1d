"""Snake: the early agent

The study began with a smaller DQN, trained for 16,000 games on 10×10, and its argument for the
terminal mask comes from that agent: death is surprising, so curiosity pays for dying, and
prioritised replay repeats the lesson.

Here the mask is the only difference between the two arms, and both follow the code of the study's
masked run, which scored 10.06. The code of its unmasked run, 8.06, is not in its history, and the
commits around that run differ in three more ways: per-step updates, a tanh on the forward model
and the step limit. So the masked arm is the test of fidelity.
"""

import pytest

from fixtures import exhibits, metrics, published
from fixtures.protocols import protocol
from fixtures.treatments import require_mask

pytestmark = [pytest.mark.claims, pytest.mark.snake]

PROTOCOLS = {mask: f"snake-early-{mask}" for mask in ("masked", "unmasked")}
ARMS = {mask: protocol(name) for mask, name in PROTOCOLS.items()}
MASKED, UNMASKED = ARMS.values()


@pytest.mark.finding("refuted", reason="Death earns more than other steps, but far from ten times.")
def test_death_is_surprising(study):
    """A game's last step earns more than ten times the bonus of its other steps.

    The write-up attributes this to the game resetting. The module never sees a reset, though: a
    fatal step leaves the observation unchanged. This claim measures the surprise, not its cause.
    """
    ratio = study.median(metrics.last_step_over_other_bonus, UNMASKED, published="10 to 50")
    assert ratio.above(10)


@pytest.mark.finding("inconclusive", reason="The two arms oversample about alike.")
def test_curiosity_inflates_oversampling(study):
    """Without the mask, replay oversamples terminal transitions more."""
    require_mask(study, MASKED, UNMASKED)
    exhibits.oversampling(study, ARMS)
    scores = {mask: published.SCORES[name] for mask, name in PROTOCOLS.items()}
    study.show("Score", "score", ARMS, published=scores)
    gain = study.median_ratio(
        metrics.oversample_factor, UNMASKED, MASKED, unit="%", published="argued, not run"
    )
    assert gain.above(1)


@pytest.mark.finding("inconclusive", reason="The arms score alike, so any gain is far below 25%.")
def test_mask_lifts_the_early_agent(study):
    """The terminal mask raises the early agent's score.

    The study itself reports that the gain did not carry over to its later agent.
    """
    require_mask(study, MASKED, UNMASKED)
    exhibits.published_scores(study, PROTOCOLS)
    figure = published.score_gain("+25% (8.06 → 10.06)", *PROTOCOLS.values())
    assert study.median_ratio("score", MASKED, UNMASKED, unit="%", published=figure).above(1)
