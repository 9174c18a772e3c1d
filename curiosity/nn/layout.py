"""A network's shape, and where each of its layers lives in memory.

One row of `values` holds an input followed by every layer's output, so a layer is a pair of column
ranges. Its weights are stored an input to a row, with the biases as one more row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from curiosity.errors import SettingError
from curiosity.nn.compiled import inlined
from curiosity.nn.simd import LINE, padded, spread, view
from curiosity.settings import check_kind, check_sizes, check_whole, refuse_built_module

KERNEL_SIDE = 3
WEIGHTS, GRADIENTS, MEANS, ROOTS = range(4)


@dataclass(frozen=True)
class Trunk:
    """Convolutions, then linear layers, with a ReLU after each.

    A convolution is (channels, stride): 3×3 with padding 1, over a channels-last image.
    """

    hidden: tuple[int, ...] = (64, 64)
    convolutions: tuple[tuple[int, int], ...] = ()

    def __post_init__(self) -> None:
        check_sizes("hidden", self.hidden, at_least=1)
        check_kind("convolutions", self.convolutions, tuple, "a tuple of (channels, stride) pairs")
        for channels, stride in self.convolutions:
            check_whole("a convolution's stride", stride)
            check_whole("a convolution's channels", channels)
            if channels % LINE:
                raise SettingError(
                    f"a convolution's channels must be a multiple of {LINE}, not {channels}"
                )


# A `Trunk`, or what makes a torch module from the shape of an observation.
type TrunkSetting = Trunk | Callable[[tuple[int, ...]], Any]


def check_trunk(name: str, value: Any) -> None:
    refuse_built_module(name, value, "lambda shape: nn.Sequential(...)")
    if not callable(value):
        check_kind(name, value, Trunk, "a Trunk, or a class or function that makes a torch module")


def compiled_trunk(trunk: TrunkSetting) -> Trunk:
    if not isinstance(trunk, Trunk):
        raise SettingError('a trunk that is a torch module needs backend="torch"')
    return trunk


def check_image(shape: tuple[int, ...]) -> None:
    if len(shape) != 3:
        raise SettingError(
            f"convolutions need observations of shape (rows, columns, channels), not {shape}"
        )


LAYER = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("fan_in", "fan_out", "width", "relu"),  # `width` is `fan_out`, padded
            *("source", "inputs", "target", "outputs"),  # first column and count, in `values`
            *("first_parameter", "pitch", "first_row"),
            *("stride", "rows", "columns", "channels", "first_patch"),  # a convolution's input
        )
    ]
)


class Memory(NamedTuple):
    """Everything that the kernels know of one network."""

    layers: np.ndarray
    parameters: np.ndarray  # WEIGHTS, GRADIENTS, and Adam's MEANS and ROOTS (of mean squares)
    values: np.ndarray
    deltas: np.ndarray  # the loss's gradient with respect to `values`
    scratch: np.ndarray
    live: np.ndarray  # the products' working room
    optimiser: np.ndarray  # one record of Adam's settings and its count of steps
    last_active: np.ndarray  # the step at which each row of weights last had a gradient
    passes: tuple[int, int]  # the addresses of `forward` and `learn`


def plan_layers(
    input_shape: tuple[int, ...], trunk: Trunk, heads: tuple[int, ...], stream: int
) -> np.ndarray:
    """The trunk, then linear heads; with `stream`, each head has a hidden layer of its own."""
    layers: list[np.record] = []
    free_column = padded(math.prod(input_shape))

    def add(source: int, inputs: int, fan_out: int, positions: int = 1, **fields: int) -> np.record:
        nonlocal free_column
        layer = np.zeros(1, LAYER).view(np.recarray)[0]
        outputs = positions * fan_out
        defaults = {"fan_in": inputs, "fan_out": fan_out, "width": padded(fan_out), "relu": 1}
        places = {"source": source, "inputs": inputs, "target": free_column, "outputs": outputs}
        for name, value in (defaults | places | fields).items():
            layer[name] = value
        layer.pitch = spread(fan_out)
        layer.first_parameter = sum((old.fan_in + 1) * old.pitch for old in layers)
        layer.first_row = sum(old.fan_in + 1 for old in layers)
        layers.append(layer)
        free_column += padded(outputs)
        return layer

    if trunk.convolutions:
        check_image(input_shape)
    source, shape, first_patch = 0, input_shape, 0
    for channels, stride in trunk.convolutions:
        rows, columns = -(-shape[0] // stride), -(-shape[1] // stride)
        fan_in = KERNEL_SIDE**2 * shape[2]
        image = dict(zip(("rows", "columns", "channels"), shape, strict=True))
        geometry = {"fan_in": fan_in, "stride": stride, "first_patch": first_patch, **image}
        source = add(source, math.prod(shape), channels, rows * columns, **geometry).target
        shape = (rows, columns, channels)
        first_patch += rows * columns * padded(fan_in)
    inputs = math.prod(shape)
    for size in trunk.hidden:
        source, inputs = add(source, inputs, size).target, size
    if stream:
        streams = add(source, inputs, stream * len(heads))
        for index, size in enumerate(heads):
            add(streams.target + index * stream, stream, size, relu=0)
    elif heads:
        add(source, inputs, sum(heads), relu=0)
    return np.array(layers, LAYER)


def last_head_alone(layers: np.ndarray) -> np.ndarray:
    """The plan of a network with two streams, less the first stream and its head."""
    kept = np.delete(layers, -2)
    streams, half = kept[-2], kept[-1]["inputs"]
    for name in ("first_parameter", "target"):
        streams[name] += half
    for name in ("fan_out", "width", "outputs"):
        streams[name] = half
    return kept


@inlined
def parameters_of(memory: Memory, layer: np.record, part: int) -> np.ndarray:
    start = layer.first_parameter
    return view(memory.parameters, part, start, layer.fan_in + 1, layer.width, layer.pitch)


@inlined
def block(matrix: np.ndarray, row: int, rows: int, column: int, columns: int) -> np.ndarray:
    """matrix[row : row + rows, column : column + columns]."""
    return view(matrix, row, column, rows, columns, matrix.strides[0] // matrix.itemsize)


@inlined
def repeated(matrix: np.ndarray, row: int, rows: int) -> np.ndarray:
    """One row of a matrix, broadcast to many."""
    return view(matrix, row, 0, rows, matrix.shape[1], 0)
