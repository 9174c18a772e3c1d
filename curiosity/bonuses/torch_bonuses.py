"""The bonuses in plain torch: RND, ICM, and a user's own module."""

import inspect
import math
from abc import abstractmethod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from curiosity.bonuses.icm import ICM
from curiosity.bonuses.interface import Bonus, Transitions
from curiosity.bonuses.rnd import RND, RNDInputs
from curiosity.envs.world import Environment
from curiosity.errors import SettingError
from curiosity.nn import Adam, Trunk
from curiosity.nn.torch_network import Descent, TorchTrunk, describe_output, linear, tensor


class _TorchBonus(Bonus):
    """Scores with its module in evaluation mode, and takes one Adam step an update."""

    def __init__(self, module: nn.Module, learning_rate: float, device: torch.device) -> None:
        self.module, self._device = module.to(device), device
        learns = any(parameter.requires_grad for parameter in module.parameters())
        self._descent = Descent(module.parameters(), Adam(learning_rate)) if learns else None

    @abstractmethod
    def _bonuses(self, batch: Transitions) -> Tensor: ...

    @abstractmethod
    def _loss(self, batch: Transitions) -> Tensor | None: ...

    def _tensors(self, *arrays: np.ndarray) -> list[Tensor]:
        return [tensor(array, self._device) for array in arrays]

    @torch.no_grad()
    def score(self, batch: Transitions) -> np.ndarray:
        self.module.eval()
        return self._bonuses(batch).numpy(force=True).astype(float)

    def update(self, batch: Transitions) -> None:
        self.module.train()
        if (loss := self._loss(batch)) is not None and self._descent:
            self._descent.step(loss)

    def set_learning_rate(self, rate: float) -> None:
        if self._descent:
            self._descent.set_learning_rate(rate)


class TorchRND(_TorchBonus):
    def __init__(
        self, settings: RND, env: Environment, rng: np.random.Generator, device: torch.device
    ) -> None:
        self.settings, self._inputs = settings, RNDInputs(settings, env, rng)
        self.target = TorchTrunk(env.shape, settings.network, rng).requires_grad_(False)
        self.predictor = TorchTrunk(env.shape, settings.network, rng)
        networks = nn.ModuleList([self.target, self.predictor])
        super().__init__(networks, settings.learning_rate, device)

    def features(self, observations: np.ndarray) -> np.ndarray:
        return self.target.eval()(tensor(observations, self._device)).numpy(force=True)

    def _errors(self, states: np.ndarray, rows: np.ndarray) -> Tensor:
        inputs = self._tensors(self._inputs.standardised(states), rows)
        return (self.predictor(*inputs) - self.target.eval()(*inputs)).square().mean(1)

    def _bonuses(self, batch: Transitions) -> Tensor:
        return self._errors(batch.states, batch.next_state)

    def _loss(self, batch: Transitions) -> Tensor | None:
        kept = self._inputs.take_in(batch)
        return self._errors(batch.states, kept).mean() if len(kept) else None


def _perceptron(
    inputs: int, hidden: tuple[int, ...], outputs: int, rng: np.random.Generator
) -> nn.Module:
    trunk = TorchTrunk((inputs,), Trunk(hidden), rng)
    return nn.Sequential(trunk, linear(trunk.size, outputs, rng))


class TorchICM(_TorchBonus):
    def __init__(
        self, settings: ICM, env: Environment, rng: np.random.Generator, device: torch.device
    ) -> None:
        self.settings, self._actions = settings, env.actions
        size = math.prod(env.shape)
        if settings.encoder:
            # The forward model draws its weights first, as the compiled one does.
            size = TorchTrunk(env.shape, settings.encoder, np.random.default_rng(0)).size
        self.forward_model = _perceptron(size + env.actions, settings.forward_hidden, size, rng)
        networks = nn.ModuleList([self.forward_model])
        if settings.encoder:
            self.encoder = TorchTrunk(env.shape, settings.encoder, rng)
            self.inverse_model = _perceptron(2 * size, settings.inverse_hidden, env.actions, rng)
            networks.extend([self.encoder, self.inverse_model])
        super().__init__(networks, settings.learning_rate, device)
        self.accuracies: list[float] = []  # the inverse model's, just before each update

    def features(self, observations: np.ndarray) -> np.ndarray:
        if not self.settings.encoder:
            return observations
        return self.encoder.eval()(tensor(observations, self._device)).numpy(force=True)

    def _encoded(self, batch: Transitions) -> tuple[Tensor, Tensor, Tensor]:
        rows = np.concatenate([batch.state, batch.next_state])
        states, both, action = self._tensors(batch.states, rows, batch.action)
        features = self.encoder(states, both) if self.settings.encoder else states[both]
        return features[: len(batch)], action, features[len(batch) :]

    def _errors(self, before: Tensor, action: Tensor, after: Tensor) -> Tensor:
        inputs = torch.cat([before, functional.one_hot(action, self._actions)], 1)
        squares = (self.forward_model(inputs) - after).square()
        return squares.mean(1) if self.settings.error == "mean" else squares.sum(1) / 2

    def _bonuses(self, batch: Transitions) -> Tensor:
        return self._errors(*self._encoded(batch))

    def _loss(self, batch: Transitions) -> Tensor:
        settings, (before, action, after) = self.settings, self._encoded(batch)
        if settings.detach:
            forward = self._errors(before.detach(), action, after.detach()).mean()
        else:
            forward = self._errors(before, action, after).mean()
        if not settings.encoder:
            return forward
        logits = self.inverse_model(torch.cat([before, after], 1))
        self.accuracies.append((logits.argmax(1) == action).sum().item() / len(batch))
        inverse = functional.cross_entropy(logits, action)
        return settings.forward_share * forward + (1 - settings.forward_share) * inverse


class ModuleBonus(_TorchBonus):
    """A user's module, which pays what it returns and learns from its `loss`, or else its pay."""

    def __init__(self, module: nn.Module, env: Environment, device: torch.device) -> None:
        super().__init__(module, getattr(module, "learning_rate", Adam.learning_rate), device)
        self._shape = env.shape

    def _arguments(self, batch: Transitions) -> list[Tensor]:
        shape = len(batch), *self._shape
        before, after = batch.observations.reshape(shape), batch.next_observations.reshape(shape)
        return self._tensors(before, batch.action, after)

    def _bonuses(self, batch: Transitions) -> Tensor:
        bonuses = self.module(*self._arguments(batch))
        if not isinstance(bonuses, Tensor) or bonuses.shape != (len(batch),):
            raise SettingError(
                f"{type(self.module).__name__} must return one bonus for each transition, a "
                f"tensor of shape {(len(batch),)}, not {describe_output(bonuses)}"
            )
        return bonuses

    def _loss(self, batch: Transitions) -> Tensor | None:
        loss = getattr(self.module, "loss", None)
        # An attribute such as `self.loss = nn.MSELoss()` is a part of the module, not the method.
        if inspect.ismethod(loss):
            return loss(*self._arguments(batch)).mean()
        return self._bonuses(batch).mean()
