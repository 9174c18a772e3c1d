"""Snake: prioritised replay and the terminal mask

DQN with ICM and prioritised replay plays 3,000 games on 8×8 under dense reward. The **terminal
mask** withholds the bonus on a game's last step. The **oversample factor** is the share of
terminal transitions in a replay batch over their share in the buffer, averaged over the last third
of the run. The window matters: over games 100 to 1,300 both of the study's runs average 0.86.
"""

import pytest

from fixtures import exhibits, metrics, published
from fixtures.design import DQN_SEEDS, NEGLIGIBLE_GAIN, NEGLIGIBLE_LOSS
from fixtures.protocols import protocol
from fixtures.treatments import require_mask

pytestmark = [pytest.mark.claims, pytest.mark.snake]

PROTOCOLS = {mask: f"snake-oversampling-{mask}" for mask in ("masked", "unmasked")}
ARMS = {mask: protocol(name) for mask, name in PROTOCOLS.items()}
MASKED, UNMASKED = ARMS.values()


@pytest.mark.headline
@pytest.mark.parametrize("mask", ["masked", "unmasked"])
def test_terminals_are_oversampled(study, mask):
    """Prioritised replay oversamples terminal transitions."""
    exhibits.oversampling(study, {mask: ARMS[mask]})
    exhibits.terminal_shares(study, {mask: ARMS[mask]})
    figure = published.mean(published.OVERSAMPLE_FACTOR[mask])
    factor = study.median(metrics.oversample_factor, ARMS[mask], published=figure, **DQN_SEEDS)
    assert factor.above(1)


@pytest.mark.headline
def test_mask_leaves_oversampling_unchanged(study):
    """The terminal mask does not change the oversampling of terminal transitions."""
    require_mask(study, MASKED, UNMASKED)
    exhibits.oversampling(study, ARMS)
    runs = published.OVERSAMPLE_FACTOR
    figure = published.gain("+3%", runs["masked"], runs["unmasked"])
    gain = study.median_ratio(
        metrics.oversample_factor, MASKED, UNMASKED, unit="%", published=figure, **DQN_SEEDS
    )
    assert gain.within(NEGLIGIBLE_LOSS, NEGLIGIBLE_GAIN)


@pytest.mark.finding("inconclusive", reason="It takes most of the seeds allowed to rule out 7.5%.")
def test_mask_does_not_lift_the_score(study):
    """The terminal mask adds less than 7.5% to this agent's score.

    The published −7% is from the final scores in the study's logs, 4.04 against 4.36. The table in
    its write-up gives 3.21 against 3.50.
    """
    require_mask(study, MASKED, UNMASKED)
    exhibits.published_scores(study, PROTOCOLS)
    figure = published.score_gain("−7% (one seed, from the logs)", *PROTOCOLS.values())
    gain = study.median_ratio("score", MASKED, UNMASKED, unit="%", published=figure, **DQN_SEEDS)
    assert gain.below(NEGLIGIBLE_GAIN)
