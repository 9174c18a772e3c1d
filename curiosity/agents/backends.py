"""The `backend` setting: what builds a run's networks, and so takes their gradients."""

import importlib.util
from typing import Any

import numpy as np

from curiosity.agents.compiled_policy import CompiledPolicy
from curiosity.agents.compiled_q import CompiledQ
from curiosity.bonuses.interface import Bonus, BonusFactory
from curiosity.envs.world import Environment
from curiosity.errors import SettingError
from curiosity.settings import check_choice, check_kind, is_module
lazy from curiosity.agents.torch_backend import TorchBackend


class CompiledBackend:
    policy, q_function = CompiledPolicy, CompiledQ

    def bonus(self, make: BonusFactory, env: Environment, rng: np.random.Generator) -> Bonus:
        made = make(env, rng)
        if is_module(made) and not isinstance(made, Bonus):
            raise SettingError('a bonus that is a torch module needs backend="torch"')
        return made


def check_backend(backend: Any, device: Any) -> None:
    check_choice("backend", backend, ("numba", "torch"))
    check_kind("device", device, str, "a name such as 'cpu' or 'cuda'")
    if backend == "numba" and device != "cpu":
        raise SettingError(f'device={device!r} needs backend="torch"')


def open_backend(backend: str, device: str) -> CompiledBackend | TorchBackend:
    if backend == "numba":
        return CompiledBackend()
    if importlib.util.find_spec("torch") is None:
        raise SettingError(
            'backend="torch" needs torch. Install it with: pip install "curiosity-claims[torch]"'
        )
    return TorchBackend(device)
