"""Snake: the early agent

The study began with a smaller DQN, trained for 16,000 games on 10×10, and its argument for the
terminal mask comes from that agent: death is surprising, so curiosity pays for dying, and
prioritised replay repeats the lesson. Each step of that argument is a claim here.

The mask is the only difference between our two arms, and both follow the code of the study's masked
run, which scored 10.06. Its unmasked run, 8.06, came from a different program, so that score is no
test of our unmasked arm. The follow-ups test another explanation of it.
"""

import pytest

from curiosity import Published
from fixtures import exhibits, metrics, published
from fixtures.design import COSTLY_SEEDS, NEGLIGIBLE_GAIN, NEGLIGIBLE_LOSS
from fixtures.protocols import protocol
from fixtures.treatments import require_bonus, require_mask

pytestmark = [pytest.mark.claims, pytest.mark.snake]

ARMS = {mask: protocol(f"snake-early-{mask}") for mask in ("masked", "unmasked")}
MASKED, UNMASKED = ARMS.values()
NO_ICM = protocol("snake-early-unmasked", bonus=None).named("snake-early, no ICM")
ARGUED = {"unit": "%", "published": "argued, not run", **COSTLY_SEEDS}


@pytest.mark.finding("refuted", reason="Death earns more than other steps, but far from ten times.")
@pytest.mark.parametrize("by", ["means", "medians"])
def test_death_is_surprising(study, by):
    """A game's last step earns more than ten times the bonus of its other steps.

    The unmasked agent, by a run's two means and by its two medians. The write-up says "massive";
    10 to 50 times appears only in a comment in the notebook's code. The ratio depends on the
    stretch of training, as the curve shows, since long circling games earn almost nothing.

    The write-up attributes the surprise to the game resetting. The module never sees a reset: a
    fatal step leaves the observation unchanged. This claim measures the surprise, not its cause.
    """
    exhibits.surprise_at_death(study, {"unmasked": UNMASKED})
    metric = {
        "means": metrics.last_step_over_other_mean_bonus,
        "medians": metrics.last_step_over_other_median_bonus,
    }[by]
    assert study.median(metric, UNMASKED, published="“massive”", **COSTLY_SEEDS).above(10)


@pytest.mark.finding("refuted", reason="Games are about as long with and without the mask.")
def test_curiosity_rewards_dying(study):
    """Without the mask, the early agent's games are more than 7.5% shorter."""
    require_mask(study, MASKED, UNMASKED)
    gain = study.median_ratio(metrics.steps_a_game, UNMASKED, MASKED, **ARGUED)
    assert gain.below(NEGLIGIBLE_LOSS)


@pytest.mark.finding("inconclusive", reason="The arms oversample alike, which few seeds can miss.")
@pytest.mark.parametrize("rival", ["masked", "no_icm"])
def test_curiosity_inflates_oversampling(study, rival):
    """Unmasked curiosity makes replay oversample terminal transitions at least 7.5% more.

    The oversample factor over the last third of the run, against the masked agent and against one
    without ICM. As in the study's code, it counts the 750 prioritised draws of a batch, and not
    the 250 from the foundation memory.
    """
    if rival == "masked":
        require_mask(study, MASKED, UNMASKED)
    else:
        require_bonus(study, UNMASKED)
    label, other = ("masked", MASKED) if rival == "masked" else ("no ICM", NO_ICM)
    exhibits.oversampling(study, {"unmasked": UNMASKED, label: other})
    gain = study.median_ratio(metrics.oversample_factor, UNMASKED, other, **ARGUED)
    assert gain.above(NEGLIGIBLE_GAIN)


@pytest.mark.finding("refuted", reason="Terminal transitions are a few draws in a hundred.")
def test_deaths_flood_the_batch(study):
    """Without the mask, terminal transitions are most of the early agent's prioritised draws.

    Their share over the last third of the run.
    """
    share = study.median(
        metrics.terminal_share_of_batch, UNMASKED, unit="%", published="“flooded”", **COSTLY_SEEDS
    )
    assert share.above(0.5)


@pytest.mark.finding("refuted", reason="The arms score alike when the mask is all that differs.")
def test_mask_lifts_the_early_agent(study):
    """The terminal mask raises the early agent's score by more than 7.5%.

    The study itself reports that the gain did not carry over to its later agent.
    """
    require_mask(study, MASKED, UNMASKED)
    masked = {"masked": published.SCORES["snake-early-masked"]}
    exhibits.scores(study, ARMS, published=masked)
    study.show("Score", "score", {"masked": MASKED}, published=masked)
    figure = Published("+25% (8.06 → 10.06)", value=10.06 / published.EARLY_UNMASKED_SCORE)
    gain = study.median_ratio("score", MASKED, UNMASKED, unit="%", published=figure, **COSTLY_SEEDS)
    assert gain.above(NEGLIGIBLE_GAIN)
