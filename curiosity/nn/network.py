"""A network and its optimiser, as the agents and bonuses use them."""

import math
from dataclasses import dataclass

import numpy as np

from curiosity.nn.adam import FACTORS, OPTIMISER
from curiosity.nn.compiled import kernel
from curiosity.nn.layout import (
    GRADIENTS,
    LAYER,
    WEIGHTS,
    Memory,
    TrunkSetting,
    compiled_trunk,
    plan_layers,
)
from curiosity.nn.matmul import GROUPS
from curiosity.nn.passes import forward, learn, with_passes
from curiosity.nn.simd import LINE, aligned_zeros, padded, spread


@dataclass(frozen=True)
class Adam:
    learning_rate: float = 1e-3
    epsilon: float = 1e-8
    max_norm: float | None = None


def first_weights(fan_in: int, fan_out: int, rng: np.random.Generator) -> np.ndarray:
    """A layer's weights in torch's default range: a row for each input, and then the biases."""
    bound = 1 / math.sqrt(fan_in)
    return rng.uniform(-bound, bound, (fan_in + 1, fan_out))


@kernel
def _blend(weights: np.ndarray, others: np.ndarray, rate: float) -> None:
    for i in range(len(weights)):
        weights[i] = weights[i] * np.float32(1 - rate) + np.float32(rate) * others[i]


class Network:
    """A trunk with linear heads, or none. `learn` takes one Adam step from the last `forward`.

    Results are views of the network's own memory, valid until its next pass.
    """

    def __init__(
        self,
        input_shape: tuple[int, ...],
        trunk: TrunkSetting,
        heads: tuple[int, ...],
        rng: np.random.Generator,
        adam: Adam = Adam(),
        stream: int = 0,
    ) -> None:
        trunk = compiled_trunk(trunk)
        self._layers = layers = plan_layers(input_shape, trunk, heads, stream).view(np.recarray)
        self.inputs = math.prod(input_shape)
        last = layers[-len(heads) :] if stream else layers[-1:]
        # Heads on streams of their own are padded apart, so the outputs may have gaps.
        self.head_columns = tuple(
            int(last[i].target if stream else last[0].target + sum(heads[:i]))
            for i in range(len(heads))
        )
        self.output_columns = slice(int(last[0].target), int(last[-1].target + last[-1].outputs))

        # Transposing reads whole squares, and so up to a square past the last layer's weights.
        parameters = ((layers.fan_in + 1) * layers.pitch).sum() + LINE * layers.pitch.max()
        patches = (padded(layers.fan_in) * (layers.outputs // layers.width)).sum() + LINE
        transposed = (spread(layers.fan_in) * layers.width).max()
        rows = (layers.fan_in + 1).sum()
        max_norm = math.inf if adam.max_norm is None else adam.max_norm
        memory = Memory(
            np.asarray(layers).view(LAYER),
            aligned_zeros(4, parameters),
            *self._rows(1),
            aligned_zeros(FACTORS + 1, padded(max(patches, transposed, rows))),
            np.zeros((GROUPS, max(layers.fan_in.max(), layers.width.max()) + LINE + 1), np.uint32),
            np.array([(adam.learning_rate, adam.epsilon, max_norm, 0)], OPTIMISER),
            np.zeros(rows, np.int64),
            (0, 0),
        )
        self.memory = with_passes(memory)
        for layer, parameters in zip(layers, self.parameters(), strict=True):
            parameters[:] = first_weights(layer.fan_in, layer.fan_out, rng)
        self._count = 0

    def _rows(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        columns = spread(self.output_columns.stop + LINE)
        return aligned_zeros(count, columns), aligned_zeros(count, columns)

    def reserve(self, count: int) -> None:
        """Make room for passes of `count` rows."""
        if count > len(self.memory.values):
            values, deltas = self._rows(count + count // 4)
            self.memory = self.memory._replace(values=values, deltas=deltas)

    def parameters(self, part: int = WEIGHTS) -> list[np.ndarray]:
        """Each layer's weights: a row for each input, and then the biases."""
        flat = self.memory.parameters[part]
        return [
            flat[layer.first_parameter :][: (layer.fan_in + 1) * layer.pitch].reshape(
                -1, layer.pitch
            )[:, : layer.fan_out]
            for layer in self._layers
        ]

    def gradients(self) -> list[np.ndarray]:
        return self.parameters(GRADIENTS)

    def set_learning_rate(self, rate: float) -> None:
        self.memory.optimiser["learning_rate"] = rate

    def move_towards(self, other: Network, rate: float) -> None:
        """A Polyak step: rate 1 copies the other's weights."""
        _blend(self.memory.parameters[WEIGHTS], other.memory.parameters[WEIGHTS], float(rate))

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """The outputs for a contiguous float32 matrix with one flat input a row."""
        count, width = inputs.shape
        if width != self.inputs:
            raise ValueError(f"the network takes {self.inputs} inputs a row, not {width}")
        self.reserve(count)
        self._count = count
        forward(self.memory, inputs, 0, count)
        return self.memory.values[:count, self.output_columns]

    def output_gradient(self) -> np.ndarray:
        """Where to write the loss's gradient for the last pass's outputs."""
        return self.memory.deltas[: self._count, self.output_columns]

    def input_gradient(self) -> np.ndarray:
        return self.memory.deltas[: self._count, : self.inputs]

    def learn(self, to_inputs: bool = False) -> None:
        """Step against `output_gradient`; `to_inputs` also fills `input_gradient`."""
        learn(self.memory, self._count, to_inputs)
