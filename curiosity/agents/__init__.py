"""PPO and DQN, and `train`, the function that makes either one an arm."""

from curiosity.agents.dqn_settings import DQN
from curiosity.agents.ppo import PPO
from curiosity.agents.training import Training, train
from curiosity.envs.measurement import Measurement

__all__ = ["DQN", "PPO", "Measurement", "Training", "train"]
