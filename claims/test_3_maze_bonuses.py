"""The maze: what the bonuses pay for

PPO explores a home room and a far room joined by a tunnel, for 300,000 steps. At 8 checkpoints a
probe asks the bonus what entering each cell would earn. The **far/home ratio** is the far room's
mean over the home room's, so a bonus that rewards novelty should put it above 1.

The write-up calls the far room "never visited", but its stalled runs covered 82 to 85 states, and
only 40 exist outside that room. So the ratio is read four ways: in a **sealed** maze, added here,
whose far room cannot be entered, and in the study's **open** maze; each over the whole run and at
its end. A verdict on one reading does not carry over to the others.
"""

import pytest

from curiosity import Published
from fixtures import exhibits, metrics, published
from fixtures.design import MAZE_SEEDS
from fixtures.findings import close_call
from fixtures.protocols import protocol

pytestmark = [pytest.mark.claims, pytest.mark.maze]

ICM = protocol("maze-icm")
SEALED_ICM = protocol("maze-icm", variant="sealed")
SEALED_RND = protocol("maze-rnd", variant="sealed")


@pytest.mark.headline
@pytest.mark.quick
def test_inverse_model_accuracy(study):
    """ICM's inverse model names the action more than 90% of the time.

    Measured in the open maze on the last five rollouts, each before the model has trained on it.
    The study's 94% is a different measure, a moving average on training batches. It is shown
    below, with what guessing would score.
    """
    exhibits.inverse_accuracy(study, ICM)
    study.track(ICM, "coverage", "key_share", "mean_bonus", metrics.final_feature_spread)
    figure = "94% (another measure)"
    accuracy = study.median("inverse_accuracy", ICM, unit="%", published=figure, **MAZE_SEEDS)
    assert accuracy.above(0.90)


@pytest.mark.headline
@pytest.mark.quick
@pytest.mark.finding("inconclusive", reason="Seeds differ widely, and many pay more for that room.")
def test_icm_far_room_ratio(study):
    """ICM pays less for a never-visited far room than for home.

    The sealed maze, over the whole run. The curves add the other three readings.
    """
    exhibits.every_reading(study, "icm")
    exhibits.bonus_map(study, "ICM, sealed maze", SEALED_ICM)
    study.track(SEALED_ICM, "mean_bonus", "bonus_learned_from", metrics.final_feature_spread)
    ratio = study.median(
        metrics.far_over_home, SEALED_ICM, published="0.62 (one seed, open maze)", **MAZE_SEEDS
    )
    assert ratio.below(1)


@pytest.mark.headline
@pytest.mark.quick
def test_rnd_far_room_ratio(study):
    """RND pays more for a never-visited far room than for home.

    The sealed maze, over the whole run. The curves add the other three readings.
    """
    exhibits.every_reading(study, "rnd")
    exhibits.bonus_map(study, "RND, sealed maze", SEALED_RND)
    study.track(SEALED_RND, "mean_bonus", "bonus_learned_from", "target_feature_norm")
    ratio = study.median(
        metrics.far_over_home, SEALED_RND, published="1.18 (one seed, open maze)", **MAZE_SEEDS
    )
    assert ratio.above(1)


@pytest.mark.beside_headline
@pytest.mark.parametrize(
    "bonus",
    [
        close_call("icm", reason="By the end, ICM's discount has gone in over half of the seeds."),
        "rnd",
    ],
)
def test_sealed_ratio_at_the_end(study, bonus):
    """Sealed maze, last checkpoint: ICM pays less for the far room, RND more."""
    arm = protocol(f"maze-{bonus}", variant="sealed")
    exhibits.bonus_map(study, bonus.upper(), arm, final=True)
    ratio = study.median(metrics.final_far_over_home, arm, **MAZE_SEEDS)
    assert ratio.below(1) if bonus == "icm" else ratio.above(1)


@pytest.mark.beside_headline
@pytest.mark.parametrize(
    "bonus",
    ["icm", close_call("rnd", reason="RND visits both rooms, and pays about alike for them.")],
)
def test_open_maze_ratio_over_the_run(study, bonus):
    """Open maze, whole run: ICM pays less for the far room, RND more."""
    arm = protocol(f"maze-{bonus}")
    exhibits.ratio_over_time(study, {bonus.upper(): arm})
    exhibits.bonus_map(study, bonus.upper(), arm)
    ratio = study.median(metrics.far_over_home, arm, **MAZE_SEEDS)
    assert ratio.below(1) if bonus == "icm" else ratio.above(1)


@pytest.mark.beside_headline
@pytest.mark.finding("inconclusive", reason="Both bonuses end up paying about alike for the rooms.")
@pytest.mark.parametrize("bonus", ["icm", "rnd"])
def test_open_maze_ratio_at_the_end(study, bonus):
    """Open maze, last checkpoint: ICM pays less for the far room, RND more."""
    arm = protocol(f"maze-{bonus}")
    exhibits.bonus_map(study, bonus.upper(), arm, final=True)
    value = {"icm": 0.93, "rnd": 1.04}[bonus]
    figure = Published(f"{value} (one seed)", value=value)
    ratio = study.median(metrics.final_far_over_home, arm, published=figure, **MAZE_SEEDS)
    assert ratio.below(1) if bonus == "icm" else ratio.above(1)


@pytest.mark.parametrize(
    "checkpoint",
    [
        "second",
        close_call(
            "last", reason="It ends higher in most seeds, and a job that stops early refutes it."
        ),
    ],
)
def test_icm_ratio_falls(study, checkpoint):
    """ICM's far/home ratio falls from its first checkpoint.

    The open maze: the ratio at the second checkpoint, and at the last, over that at the first. The
    write-up says that it "kept falling", and its three pairs of figures match the first two
    checkpoints. The study's own plot of the first of those seeds ends at 0.93.
    """
    exhibits.ratio_over_time(study, {"ICM": ICM})
    if checkpoint == "second":
        metric, figure = metrics.second_over_first_ratio, published.RATIO_FALL
    else:
        metric, figure = metrics.last_over_first_ratio, "“kept falling”"
    assert study.median(metric, ICM, published=figure, **MAZE_SEEDS).below(1)


def test_icm_bonus_inflates(study):
    """ICM's bonus grows during training.

    The open maze: the probe's mean over all cells, last checkpoint over second. The first is near
    0, and the published starting value matches the second.
    """
    exhibits.checkpoints(study, "Mean bonus over the floor", "mean_probe_bonus", {"ICM": ICM})
    figure = "6.8 → 21.7 (checkpoints not stated)"
    growth = study.median(metrics.last_over_second_bonus, ICM, published=figure, **MAZE_SEEDS)
    assert growth.above(1)


def test_unvisited_features_are_bland(study):
    """ICM's features are smaller in the never-visited room than at home.

    The sealed maze, over the whole run. Small features would make small prediction errors, and so
    a small bonus.
    """
    title = "Mean feature norm, far room over home"
    exhibits.checkpoints(
        study, title, "feature_norm_ratio", {"ICM": SEALED_ICM}, lines={"equal": 1}
    )
    ratio = study.median(metrics.far_over_home_feature_norm, SEALED_ICM, **MAZE_SEEDS)
    assert ratio.below(1)


def test_detach_prevents_collapse(study):
    """If the forward loss trains ICM's encoder, its features shrink to under half their spread.

    Spread is the root mean squared distance of the 61 cells' features from their mean, in the
    open maze at the last checkpoint.
    """
    attached = protocol("maze-icm", detach=False)
    arms = {"attached": attached, "detached": ICM}
    exhibits.checkpoints(study, "Spread of the features", "feature_spread", arms)
    spread = study.median_ratio(
        metrics.final_feature_spread, attached, ICM, published="argued, not run", **MAZE_SEEDS
    )
    assert spread.below(0.5)
