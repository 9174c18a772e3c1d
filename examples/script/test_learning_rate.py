"""A training script, unchanged

`ppo.py` knows nothing of curiosity. Its TensorBoard logs are its results. Needs `tensorboardX`.
"""

from pathlib import Path

import pytest

from curiosity import Arm

PPO = "python {script} --seed {seed} --lr {lr} --logdir {folder}"
SCRIPT = Path(__file__).with_name("ppo.py")


@pytest.mark.claims
def test_the_higher_rate_learns_more(study):
    """After 10,240 steps of CartPole, PPO earns more at a learning rate of 0.003 than at 0.0001."""
    high, low = (Arm.command(PPO, script=SCRIPT, lr=lr).named(f"lr {lr}") for lr in (3e-3, 1e-4))
    assert study.median_difference("charts/episodic_return", high, low).above(0)
