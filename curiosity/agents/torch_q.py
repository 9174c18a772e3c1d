"""DQN's networks and loss in plain torch."""

import numpy as np
import torch
from torch import Tensor, nn

from curiosity.agents.dqn_settings import DQN
from curiosity.agents.replay import REACHED, START, Rings
from curiosity.envs.world import Environment
from curiosity.nn.torch_network import Descent, TorchTrunk, linear, tensor


class DuelingNetwork(nn.Module):
    def __init__(self, settings: DQN, env: Environment, rng: np.random.Generator) -> None:
        super().__init__()
        self.trunk, self.stream = TorchTrunk(env.shape, settings.trunk, rng), settings.stream
        if self.stream:
            self.streams = linear(self.trunk.size, 2 * self.stream, rng)
            self.value = linear(self.stream, 1, rng)
            self.advantages = linear(self.stream, env.actions, rng)
        else:
            self.heads = linear(self.trunk.size, 1 + env.actions, rng)

    def forward(self, states: Tensor) -> Tensor:
        """Q, by [state, action]."""
        features = self.trunk(states)
        if self.stream:
            for_value, for_advantages = self.streams(features).relu().chunk(2, dim=1)
            value, advantages = self.value(for_value), self.advantages(for_advantages)
        else:
            value, advantages = self.heads(features).tensor_split([1], dim=1)
        return value + advantages - advantages.mean(1, keepdim=True)


class TorchQ:
    def __init__(
        self, settings: DQN, env: Environment, rng: np.random.Generator, device: torch.device
    ) -> None:
        self.network, self.target = (
            DuelingNetwork(settings, env, rng).to(device).eval() for _ in range(2)
        )
        self.target.load_state_dict(self.network.state_dict())
        self._descent, self._device = Descent(self.network.parameters(), settings.adam), device
        self.player = self

    @torch.no_grad()
    def greedy(self, observation: np.ndarray) -> int:
        return int(self.network(tensor(observation[None], self._device)).argmax())

    def learn_from(self, rings: Rings, slot: int) -> None:
        self.learn(rings, np.array([slot]), np.ones(1))

    def learn(self, rings: Rings, slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
        stored, device = rings.transitions[slots], self._device
        action, gain, discount = (tensor(stored[x], device) for x in ("action", "gain", "discount"))
        start, reached = (tensor(rings.observations[slots, at], device) for at in (START, REACHED))
        with torch.no_grad():
            best = self.network(reached).argmax(1, keepdim=True)
            wanted = gain + discount * self.target(reached).gather(1, best)[:, 0]
        q = self.network.train()(start)
        self.network.eval()
        errors = wanted - q.gather(1, action[:, None])[:, 0]
        self._descent.step((tensor(weights, device) * errors.square()).mean() / q.shape[1])
        return errors.numpy(force=True).astype(float)

    @torch.no_grad()
    def move_target(self, rate: float) -> None:
        for old, new in zip(self.target.parameters(), self.network.parameters(), strict=True):
            old.lerp_(new, rate)
        for kept, now in zip(self.target.buffers(), self.network.buffers(), strict=True):
            kept.copy_(now)

    def set_learning_rate(self, rate: float) -> None:
        self._descent.set_learning_rate(rate)
