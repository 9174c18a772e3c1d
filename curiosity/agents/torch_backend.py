"""Builds a run's networks in torch."""

from typing import Any

import numpy as np
import torch

from curiosity.agents.dqn_settings import DQN
from curiosity.agents.ppo import PPO
from curiosity.agents.torch_policy import TorchPolicy
from curiosity.agents.torch_q import TorchQ
from curiosity.bonuses import ICM, RND, Bonus
from curiosity.bonuses.interface import BonusFactory
from curiosity.bonuses.torch_bonuses import ModuleBonus, TorchICM, TorchRND
from curiosity.envs.world import Environment
from curiosity.errors import SettingError

# By how the settings make their model, so that a subclass with a model of its own keeps it.
_SHIPPED_BONUSES: dict[Any, Any] = {RND.__call__: TorchRND, ICM.__call__: TorchICM}


def _seed_torch(rng: np.random.Generator) -> None:
    """For a user's own modules. Spawning leaves the stream as the compiled backend finds it."""
    torch.manual_seed(int(rng.spawn(1)[0].integers(2**63)))


class TorchBackend:
    def __init__(self, device: str) -> None:
        try:
            self._device = torch.device(device)
            torch.zeros(1, device=self._device).cpu()
        except (RuntimeError, AssertionError, ImportError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise SettingError(f"torch cannot use device {device!r}: {reason}") from error
        if self._device.type == "cuda":
            # By default CUDA sums in any order and convolves in 10 bits, so no audit could pass.
            torch.use_deterministic_algorithms(True, warn_only=True)
            torch.backends.cudnn.allow_tf32 = False

    def policy(self, settings: PPO, env: Environment, rng: np.random.Generator) -> TorchPolicy:
        _seed_torch(rng)
        return TorchPolicy(settings, env, rng, self._device)

    def q_function(self, settings: DQN, env: Environment, rng: np.random.Generator) -> TorchQ:
        _seed_torch(rng)
        return TorchQ(settings, env, rng, self._device)

    def bonus(self, make: BonusFactory, env: Environment, rng: np.random.Generator) -> Bonus:
        _seed_torch(rng)
        if model := _SHIPPED_BONUSES.get(type(make).__call__):
            return model(make, env, rng, self._device)
        made = make(env, rng)
        is_plain_module = isinstance(made, torch.nn.Module) and not isinstance(made, Bonus)
        return ModuleBonus(made, env, self._device) if is_plain_module else made
