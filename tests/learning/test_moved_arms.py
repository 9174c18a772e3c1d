"""Arms as commit cea3dd2 described them are found again today."""

import copy
import json
from pathlib import Path

import pytest

from curiosity import Arm
from curiosity.agents import DQN, PPO, train
from curiosity.bonuses import ICM, RND, Pixel
from curiosity.envs import Maze, Snake
from curiosity.record.moved_arms import ADDED_RESULTS, described_today
from fixtures.protocols import protocol

RELEASED = json.loads(Path(__file__).with_name("released_arms.json").read_bytes())
ARMS = {
    "gymnasium": Arm(train, env="CartPole-v1", agent=PPO(), bonus=RND(), steps=100_000),
    "snake": Arm(train, env=Snake(size=8), agent=DQN(eta=0.1), bonus=ICM(), games=2000),
    "maze": Arm(train, env=Maze(), agent=PPO(), bonus=Pixel(), steps=4096),
    "protocol": protocol("maze-icm", timeouts_are_terminal=False),
    "random play": protocol("maze-random"),
}


@pytest.mark.parametrize("name", ARMS)
def test_a_released_description_becomes_todays(name):
    assert described_today(RELEASED[name]) == ARMS[name].describe()


@pytest.mark.parametrize("arm", [*ARMS.values(), protocol("maze-icm", measure=None)], ids=str)
def test_todays_description_stays(arm):
    assert described_today(arm.describe()) == arm.describe()


def test_a_released_dqn_protocol_gains_its_probe_whose_results_no_old_digest_covers():
    arm = protocol("snake-dqn-icm-5x5-dense", games=2)
    released = copy.deepcopy(arm.describe())
    settings = released["settings"]
    del settings["measure"], settings["env"]["time_limit"]
    del settings["agent"]["replay_only"], settings["agent"]["weightless_until_full"]
    assert described_today(released) == arm.describe()
    plain = train(0, **arm.settings | {"measure": None})
    assert train(0, **arm.settings).keys() - plain.keys() == ADDED_RESULTS
