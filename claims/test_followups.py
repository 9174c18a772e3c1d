"""Follow-ups: a snake that can steer

These are this project's questions, not the studies' claims: do the findings survive once the
one-cell snake's steering is repaired, and what is it about ICM that matters? Unless a claim says
otherwise, it uses repaired steering, a 10×10 board and `pure_sparse` reward.
"""

import pytest

from fixtures import exhibits, published
from fixtures.design import COSTLY_SEEDS, DQN_SEEDS, NEGLIGIBLE_GAIN, NEGLIGIBLE_LOSS, PPO_SEEDS
from fixtures.findings import close_call
from fixtures.protocols import protocol
from fixtures.treatments import require_bonus

pytestmark = pytest.mark.followup

SMALL_GAIN = "On the earlier seeds, any gain was small beside their spread."
NO_GAIN = "On the earlier seeds, DQN scored about the same with and without shaping."


def snake(agent, board="10x10", reward="pure_sparse", steering="repaired", **settings):
    return protocol(f"snake-{agent}-{board}-{reward}", steering=steering, **settings)


def score_gain(study, arms, seeds=PPO_SEEDS):
    exhibits.scores(study, arms)
    return study.median_ratio("score", *arms.values(), unit="%", **seeds)


def test_repaired_ppo_learns_dense(study):
    """With steering repaired, PPO scores above 0.5 under dense reward."""
    ppo = snake("ppo", reward="dense")
    exhibits.scores(study, {"PPO": ppo})
    assert study.median("score", ppo, **PPO_SEEDS).above(0.5)


@pytest.mark.parametrize(
    "cell",
    ["h1", "h2", close_call("h3-dqn", reason=NO_GAIN), close_call("h3-dqn-icm", reason=NO_GAIN)],
)
def test_repaired_h1_h2_h3(study, cell):
    """With steering repaired, ICM does nothing for DQN (h1, h2) and dense shaping wins (h3).

    On 8×8. H1: ICM moves DQN's score by less than 7.5% under `dense` reward. H2: it adds less than
    7.5% under `pure_sparse`. H3: `dense` DQN beats both `pure_sparse` arms.
    """
    if cell.startswith("h3"):
        rival = snake(cell.removeprefix("h3-"), "8x8")
        arms = {"dense": snake("dqn", "8x8", "dense"), "unshaped": rival}
        assert score_gain(study, arms, DQN_SEEDS).above(1)
    else:
        reward = "dense" if cell == "h1" else "pure_sparse"
        icm = snake("dqn-icm", "8x8", reward)
        require_bonus(study, icm)
        gain = score_gain(study, {"DQN + ICM": icm, "DQN": snake("dqn", "8x8", reward)}, DQN_SEEDS)
        if cell == "h1":
            assert gain.within(NEGLIGIBLE_LOSS, NEGLIGIBLE_GAIN)
        else:
            assert gain.below(NEGLIGIBLE_GAIN)


@pytest.mark.parametrize(
    ("board", "games"),
    [
        pytest.param("10x10", 5_000, id="10x10"),
        pytest.param("12x12", 5_000, id="12x12"),
        close_call("15x15", 5_000, id="15x15", reason=SMALL_GAIN),
        close_call("10x10", 10_000, id="10x10-10000_games", reason=SMALL_GAIN),
    ],
)
def test_repaired_h4(study, board, games):
    """With steering repaired, ICM raises PPO's score.

    A verdict covers only its own board and number of games.
    """
    icm, plain = snake("ppo-icm", board, games=games), snake("ppo", board, games=games)
    require_bonus(study, icm)
    assert score_gain(study, {"PPO + ICM": icm, "PPO": plain}).above(1)


@pytest.mark.finding("inconclusive", reason=SMALL_GAIN)
@pytest.mark.parametrize("steering", ["ppo_published", "repaired"])
def test_icm_is_more_than_a_constant(study, steering):
    """ICM beats a constant bonus of the same average size.

    A masked bonus pays on every step but the last, so it may act as a reward for staying alive.
    The constant is ICM's mean bonus on pilot seeds that the comparison does not use.
    """
    icm = snake("ppo-icm", steering=steering)
    amount = float(study.pilot("mean_bonus", icm).mean())
    constant = snake("ppo-constant", steering=steering, amount=amount)
    constant = constant.named(f"a constant of {amount:.2g}, steering={steering}")
    require_bonus(study, icm)
    require_bonus(study, constant)
    assert score_gain(study, {"PPO + ICM": icm, "PPO + constant": constant}).above(1)


@pytest.mark.finding("inconclusive", reason=SMALL_GAIN)
def test_h4_with_the_described_module(study):
    """The ICM that the write-up shows, with a learned encoder, raises PPO's score."""
    icm = snake("ppo-described-icm")
    require_bonus(study, icm)
    assert score_gain(study, {"PPO + described ICM": icm, "PPO": snake("ppo")}).above(1)


def test_icm_matches_a_curriculum(study):
    """ICM ends no more than 7.5% behind a curriculum of growing boards.

    The score of the last 500 games. The curriculum spends the same 5,000 games on 5×5, 8×8 and
    10×10 (1,000, 1,000 and 3,000). The study's own is longer and uses imitation.
    """
    icm, curriculum = snake("ppo-icm"), snake("ppo-curriculum")
    require_bonus(study, icm)
    exhibits.recent_scores(study, {"PPO + ICM": icm, "curriculum": curriculum})
    gain = study.median_ratio("final_score", icm, curriculum, unit="%", **PPO_SEEDS)
    assert gain.above(NEGLIGIBLE_LOSS)


def test_the_early_gap_was_replay(study):
    """Sound importance weights, and not the mask, are worth over 7.5% to the early agent.

    The log of the study's 8.06 run shows a division by zero in the importance weights, as does
    that of its twin without ICM, which scored 8.29. That the prioritised draws then weighed 0 until
    the buffer filled is our inference. As in the commits around that run, these arms keep the
    published steering, take no per-step updates and stop games at 2,000 steps. The gain is that of
    sound weights over weights of 0, both unmasked.
    """

    def early(mask, weightless):
        settings = {"replay_only": True, "time_limit": 2000, "weightless_until_full": weightless}
        label = f"{'weights of 0' if weightless else 'sound weights'}, {mask}"
        return label, protocol(f"snake-early-{mask}", **settings).named(f"early agent, {label}")

    arms = dict([early("unmasked", False), early("unmasked", True), early("masked", True)])
    sound, weightless, _ = arms.values()
    exhibits.scores(study, arms, lines={"the study's unmasked run": published.EARLY_UNMASKED_SCORE})
    study.show(f"Score, beside the study's {published.EARLY_UNMASKED_SCORE}", "score", arms)
    gain = study.median_ratio("score", sound, weightless, unit="%", **COSTLY_SEEDS)
    assert gain.above(NEGLIGIBLE_GAIN)
