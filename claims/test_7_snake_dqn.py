"""Snake: DQN with and without ICM (H1 to H3)

DQN plays 5,000 games. `dense` reward pays for each step towards the food, `sparse` only charges
for time, and `pure_sparse` does neither. A run's **score** is the food eaten per game, over all of
its games. "No effect" means a whole interval within ±7.5%, half the smallest effect that the study
calls real; failing to find a difference is not enough.

These runs follow the study's code where it differs from the write-up: the curiosity module has no
encoder, returns span 4 steps and not 3, and the score covers every game and not the last 100.
"""

import pytest

from fixtures import exhibits, metrics, published
from fixtures.design import DQN_SEEDS, NEGLIGIBLE_GAIN, NEGLIGIBLE_LOSS, SAME_COVERAGE
from fixtures.findings import close_call, refuted
from fixtures.protocols import protocol
from fixtures.treatments import require_bonus

pytestmark = [pytest.mark.claims, pytest.mark.snake]

OPTIONS = {"unit": "%", **DQN_SEEDS}


def gain_from_icm(study, board, reward):
    icm, plain = f"snake-dqn-icm-{board}-{reward}", f"snake-dqn-{board}-{reward}"
    require_bonus(study, protocol(icm))
    exhibits.published_scores(study, {"DQN + ICM": icm, "DQN": plain})
    points = f"{published.DQN_POINTS_FROM_ICM[board, reward]} points"
    figure = published.score_gain(points, icm, plain)
    return study.median_ratio("score", protocol(icm), protocol(plain), published=figure, **OPTIONS)


@pytest.mark.headline
@pytest.mark.claim_group("H1", cells=2, statement="ICM does nothing for DQN under dense reward")
@pytest.mark.parametrize("board", ["8x8", "10x10"])
def test_h1_icm_irrelevant_when_dense(study, board):
    """H1: ICM does nothing for DQN under dense reward."""
    assert gain_from_icm(study, board, "dense").within(NEGLIGIBLE_LOSS, NEGLIGIBLE_GAIN)


@pytest.mark.headline
@pytest.mark.claim_group(
    "H2's rejection", cells=4, statement="ICM does not rescue DQN under sparse reward"
)
@pytest.mark.parametrize(
    ("board", "reward"),
    [
        close_call("8x8", "sparse", reason="It takes most of the seeds allowed to rule out 7.5%."),
        ("8x8", "pure_sparse"),
        ("10x10", "sparse"),
        ("10x10", "pure_sparse"),
    ],
)
def test_h2_icm_does_not_rescue_dqn(study, board, reward):
    """Under sparse reward, DQN gains nothing worth having from ICM.

    The study's H2 said that it would gain, and its author calls H2 falsified. What is tested here
    is that conclusion.
    """
    assert gain_from_icm(study, board, reward).below(NEGLIGIBLE_GAIN)


@pytest.mark.headline
@pytest.mark.claim_group("H3", cells=8, statement="Dense shaping beats every unshaped DQN")
@pytest.mark.parametrize(
    ("board", "agent", "reward"),
    [
        ("8x8", "dqn", "sparse"),
        ("8x8", "dqn-icm", "sparse"),
        ("8x8", "dqn", "pure_sparse"),
        ("8x8", "dqn-icm", "pure_sparse"),
        ("10x10", "dqn", "sparse"),
        ("10x10", "dqn-icm", "sparse"),
        ("10x10", "dqn", "pure_sparse"),
        ("10x10", "dqn-icm", "pure_sparse"),
    ],
)
def test_h3_dense_shaping_wins(study, board, agent, reward):
    """H3: dense shaping beats every unshaped DQN, with or without ICM."""
    dense, rival = f"snake-dqn-{board}-dense", f"snake-{agent}-{board}-{reward}"
    exhibits.published_scores(study, {"dense": dense, "unshaped": rival})
    figure = published.score_gain(
        f"{published.DQN_POINTS_FROM_SHAPING[board]} points", dense, rival
    )
    gain = study.median_ratio(
        "score", protocol(dense), protocol(rival), published=figure, **OPTIONS
    )
    assert gain.above(1)


@pytest.mark.parametrize(
    ("board", "agent", "reward"),
    [
        ("8x8", "dqn", "dense"),
        ("8x8", "dqn-icm", "dense"),
        ("8x8", "dqn", "sparse"),
        ("8x8", "dqn-icm", "sparse"),
        ("8x8", "dqn", "pure_sparse"),
        ("8x8", "dqn-icm", "pure_sparse"),
        ("10x10", "dqn", "dense"),
        ("10x10", "dqn-icm", "dense"),
        ("10x10", "dqn", "sparse"),
        ("10x10", "dqn-icm", "sparse"),
        ("10x10", "dqn", "pure_sparse"),
        ("10x10", "dqn-icm", "pure_sparse"),
    ],
)
def test_dqn_coverage_saturates(study, board, agent, reward):
    """Every DQN arm sees more than 99% of the possible head and food positions.

    The study divides by n⁴, the square of the number of cells. Head and food never share a cell,
    so 98.4% of n⁴ is everything on 8×8, and 99% on 10×10. Here coverage is a share of that ceiling.
    """
    arm = protocol(f"snake-{agent}-{board}-{reward}")
    figure = {"8x8": "98.4% of n⁴", "10x10": "98.9% of n⁴"}[board]
    assert study.median("coverage_of_ceiling", arm, published=figure, **OPTIONS).above(0.99)


@pytest.mark.parametrize("reward", ["dense", "sparse", "pure_sparse"])
@pytest.mark.parametrize("board", ["8x8", "10x10"])
def test_icm_leaves_dqn_coverage(study, board, reward):
    """ICM moves DQN's coverage by less than one percentage point."""
    icm, plain = (protocol(f"snake-{agent}-{board}-{reward}") for agent in ("dqn-icm", "dqn"))
    require_bonus(study, icm)
    gap = study.median_difference("coverage", icm, plain, published="equal", **OPTIONS)
    assert gap.within(*SAME_COVERAGE)


def test_surprise_persists(study):
    """ICM's bonus keeps more than half of its size late in training.

    DQN + ICM on 10×10 under `dense`: the mean bonus of ordinary steps after game 2,000, over that
    of games 1,000 to 2,000.
    """
    arm = protocol("snake-dqn-icm-10x10-dense")
    title = "Mean bonus in each 100 games"
    exhibits.games(study, title, "recent_bonus", {"DQN + ICM": arm}, ylabel="bonus", log=True)
    figure = "“never stops being surprised”"
    kept = study.median(metrics.late_over_middle_bonus, arm, published=figure, **DQN_SEEDS)
    assert kept.above(0.5)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("snake-oversampling-masked", id="prioritised"),
        pytest.param("snake-dqn-icm-10x10-dense", id="dense"),
        refuted(
            "snake-dqn-icm-10x10-pure_sparse",
            id="pure_sparse",
            reason="Over this arm's whole run, stored bonuses are the smaller.",
        ),
    ],
)
def test_stored_bonuses_are_stale(study, name):
    """Replayed transitions carry a larger bonus than the current model would pay.

    Measured at every 100th game, and averaged on the log scale. The write-up explains DQN's null
    result by stale bonuses that prioritised replay amplifies, so the first cell is the masked
    oversampling arm. Its H1 to H3 runs used uniform replay, as the two 10×10 cells do. The answer
    can differ from arm to arm.
    """
    arm = protocol(name)
    exhibits.staleness(study, {"DQN + ICM": arm})
    staleness = study.median(
        metrics.stored_over_current_bonus, arm, published="argued, not run", **DQN_SEEDS
    )
    assert staleness.above(1)
