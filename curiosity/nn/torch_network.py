"""The networks as torch modules, which start from the same weights as the compiled ones."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from curiosity.errors import SettingError
from curiosity.nn.adam import DIVERGED
from curiosity.nn.layout import KERNEL_SIDE, Trunk, TrunkSetting, check_image
from curiosity.nn.network import Adam, first_weights


def tensor(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy on the device, with any real numbers as float32."""
    kind = np.float32 if array.dtype.kind == "f" else array.dtype
    return torch.from_numpy(array.astype(kind, order="C")).to(device)


def _initialised[Layer: (nn.Linear, nn.Conv2d)](layer: Layer, rng: np.random.Generator) -> Layer:
    drawn = torch.from_numpy(first_weights(layer.weight[0].numel(), len(layer.weight), rng))
    # The compiled networks order a layer's inputs with the channel last.
    weight = layer.weight.data.movedim(1, -1)
    weight.copy_(drawn[:-1].T.reshape(weight.shape))
    layer.get_parameter("bias").data.copy_(drawn[-1])
    return layer


def linear(inputs: int, outputs: int, rng: np.random.Generator) -> nn.Linear:
    return _initialised(nn.Linear(inputs, outputs), rng)


class _MoveChannels(nn.Module):
    def __init__(self, source: int, destination: int) -> None:
        super().__init__()
        self.source, self.destination = source, destination

    def forward(self, images: Tensor) -> Tensor:
        return images.movedim(self.source, self.destination)


def _layers(shape: tuple[int, ...], trunk: Trunk, rng: np.random.Generator) -> nn.Sequential:
    layers = nn.Sequential()
    if trunk.convolutions:
        check_image(shape)
        layers.append(_MoveChannels(-1, 1))
        for channels, stride in trunk.convolutions:
            convolution = nn.Conv2d(shape[2], channels, KERNEL_SIDE, stride, padding=1)
            layers.extend([_initialised(convolution, rng), nn.ReLU()])
            shape = (-(-shape[0] // stride), -(-shape[1] // stride), channels)
        layers.append(_MoveChannels(1, -1))
    layers.append(nn.Flatten())
    for inputs, outputs in zip((math.prod(shape), *trunk.hidden), trunk.hidden, strict=False):
        layers.extend([linear(inputs, outputs, rng), nn.ReLU()])
    return layers


class TorchTrunk(nn.Module):
    """`size` features of each flat observation, from a `Trunk` or from a user's own module."""

    def __init__(
        self, shape: tuple[int, ...], trunk: TrunkSetting, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.shape, self._is_ours = shape, isinstance(trunk, Trunk)
        self.layers = _layers(shape, trunk, rng) if isinstance(trunk, Trunk) else trunk(shape)
        if not isinstance(self.layers, nn.Module):
            raise SettingError(f"a trunk must make a torch module, not {self.layers!r}")
        with torch.no_grad():
            features = self.eval()(torch.zeros(2, math.prod(shape)))
        if not isinstance(features, Tensor) or features.ndim != 2 or len(features) != 2:
            raise SettingError(
                f"a trunk must return one row of features for each observation, but for a batch "
                f"of shape {(2, *shape)} it returned {describe_output(features)}"
            )
        self.size = features.shape[1]

    def forward(self, states: Tensor, rows: Tensor | None = None) -> Tensor:
        """The features of `states[rows]`, or of all the states."""
        if rows is None:
            return self.layers(states.reshape(-1, *self.shape))
        if not self._is_ours:  # with dropout or batch statistics, each repeat would count
            return self(states[rows])
        distinct, which = rows.unique(return_inverse=True)
        return self(states[distinct]).index_select(0, which)


def describe_output(output: object) -> str:
    if isinstance(output, Tensor):
        return f"shape {tuple(output.shape)}"
    return f"a {type(output).__name__}"


class Descent:
    """Adam, with the gradient's norm clipped."""

    def __init__(self, parameters: Iterable[nn.Parameter], adam: Adam) -> None:
        self._parameters = [parameter for parameter in parameters if parameter.requires_grad]
        self._optimiser = torch.optim.Adam(
            self._parameters, adam.learning_rate, eps=adam.epsilon, fused=True
        )
        self._max_norm = adam.max_norm

    def step(self, loss: Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        norm = nn.utils.get_total_norm([p.grad for p in self._parameters if p.grad is not None])
        if not math.isfinite(norm):
            raise FloatingPointError(DIVERGED)
        if self._max_norm is not None and norm > self._max_norm:
            nn.utils.clip_grads_with_norm_(self._parameters, self._max_norm, norm)
        self._optimiser.step()

    def set_learning_rate(self, rate: float) -> None:
        self._optimiser.param_groups[0]["lr"] = rate
