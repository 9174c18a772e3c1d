"""PPO's network and loss in plain torch."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from curiosity.agents.ppo import PPO
from curiosity.agents.ppo_maths import Minibatch
from curiosity.agents.rollout import Actor
from curiosity.envs.world import Environment
from curiosity.nn.torch_network import Descent, TorchTrunk, linear, tensor


class ActorCritic(nn.Module):
    def __init__(self, settings: PPO, env: Environment, rng: np.random.Generator) -> None:
        super().__init__()
        self.actions, self.trunk = env.actions, TorchTrunk(env.shape, settings.trunk, rng)
        self.heads = linear(self.trunk.size, env.actions + settings.value_heads, rng)

    def forward(self, states: Tensor, rows: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits and the values."""
        outputs = self.heads(self.trunk(states, rows))
        return outputs[:, : self.actions], outputs[:, self.actions :]


class TorchPolicy:
    def __init__(
        self, settings: PPO, env: Environment, rng: np.random.Generator, device: torch.device
    ) -> None:
        self._settings, self._device = settings, device
        self.network = ActorCritic(settings, env, rng).to(device).eval()
        self._descent = Descent(self.network.parameters(), settings.adam)

    def actor(self) -> Actor:
        return self

    @torch.no_grad()
    def evaluate(self, states: np.ndarray, policy: np.ndarray, values: np.ndarray) -> None:
        logits, estimates = self.network(tensor(states, self._device))
        policy[:] = logits.cpu().double().softmax(1).numpy()
        values[:] = estimates.numpy(force=True)

    @torch.no_grad()
    def logits(self, observation: np.ndarray) -> np.ndarray:
        return self.network(tensor(observation[None], self._device))[0][0].numpy(force=True)

    def learn(self, states: np.ndarray, minibatches: Iterable[Minibatch]) -> None:
        table = tensor(states, self._device)
        self.network.train()
        for batch in minibatches:
            self._descent.step(self._loss(table, batch))
        self.network.eval()

    def _loss(self, states: Tensor, batch: Minibatch) -> Tensor:
        settings = self._settings
        state, action, chance, advantage, targets = (tensor(x, self._device) for x in batch)
        logits, values = self.network(states, state)
        log_policy = logits.log_softmax(1)
        ratio = log_policy.gather(1, action[:, None])[:, 0].exp() / chance
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        surrogate = torch.min(ratio * advantage, clipped * advantage)
        value_error = (values - targets).square().sum(1)
        entropy = -(log_policy.exp() * log_policy).sum(1)
        losses = settings.value_weight * value_error - surrogate - settings.entropy_weight * entropy
        return losses.mean()
