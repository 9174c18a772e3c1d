"""The forward and backward passes."""

import numpy as np

from curiosity.nn.compiled import helper, inlined, kernel
from curiosity.nn.convolution import (
    PATCH_DELTAS,
    PATCHES,
    by_position,
    exchange_patches,
    patch_matrix,
)
from curiosity.nn.layout import GRADIENTS, WEIGHTS, Memory, block, parameters_of, repeated
from curiosity.nn.matmul import (
    NO_FLOOR,
    dense_product,
    is_sparse,
    product,
    sparse_product,
    transpose,
)
from curiosity.nn.simd import LINE, load, store, view, where_less

TRANSPOSED = 3  # a row of a network's scratch
# Weight gradients are summed over this many rows at a time, whose deltas then stay in cache.
CHUNK = 64


@kernel
def forward(memory: Memory, inputs: np.ndarray, first: int, count: int) -> None:
    """Run `count` rows of `inputs` from `first`, leaving every layer's output in `values`."""
    values = memory.values
    for row in range(count):
        source, target = inputs[first + row], values[row]
        for column in range(len(source)):
            target[column] = source[column]
    for layer in memory.layers:
        parameters = parameters_of(memory, layer, WEIGHTS)
        weights = parameters[: layer.fan_in]
        biases = repeated(parameters, layer.fan_in, len(values))
        floor = np.float32(0) if layer.relu else NO_FLOOR
        if layer.stride:
            patches = patch_matrix(memory, layer, PATCHES)
            for image in range(count):
                exchange_patches(values, image, patches, layer, np.bool_(False))
                out = by_position(values, image, layer)
                dense_product(out, biases, patches, weights, floor, np.intp(0))
        else:
            out = block(values, 0, count, layer.target, layer.width)
            left = block(values, 0, count, layer.source, layer.inputs)
            product(out, biases, left, weights, floor)


@helper
def _gate_and_sum(
    deltas: np.ndarray, outputs: np.ndarray, layer: np.record, gradients: np.ndarray
) -> None:
    """Take the deltas back through the ReLU, and add them to the biases' gradients."""
    relu, biases, width = layer.relu, layer.fan_in, layer.width
    for row in range(len(deltas)):
        for j in range(0, width, LINE):
            delta = load(deltas, row, j, LINE)
            if relu:
                delta = where_less(0.0, load(outputs, row, j, LINE), delta, 0.0)
                store(deltas, row, j, delta)
            store(gradients, biases, j, load(gradients, biases, j, LINE) + delta)


@helper
def _clear(matrix: np.ndarray) -> None:
    for row in range(len(matrix)):
        for j in range(0, matrix.shape[1], LINE):
            store(matrix, row, j, where_less(0.0, 0.0, load(matrix, row, j, LINE), 0.0))


@inlined
def _transposed(memory: Memory, matrix: np.ndarray) -> np.ndarray:
    pitch = -(-len(matrix) // LINE) * LINE
    result = view(memory.scratch, TRANSPOSED, 0, matrix.shape[1], len(matrix), pitch)
    transpose(matrix, result)
    return result


@helper
def _linear_backward(memory: Memory, layer: np.record, count: int, to_inputs: bool) -> None:
    gradients = parameters_of(memory, layer, GRADIENTS)
    zeros = repeated(memory.scratch, 0, max(count, layer.fan_in))
    weight_gradients, start = gradients[: layer.fan_in], zeros
    _clear(gradients[layer.fan_in :])
    for first in range(0, count, CHUNK):
        rows = min(CHUNK, count - first)
        inputs = block(memory.values, first, rows, layer.source, layer.inputs)
        deltas = block(memory.deltas, first, rows, layer.target, layer.width)
        outputs = block(memory.values, first, rows, layer.target, layer.width)
        _gate_and_sum(deltas, outputs, layer, gradients)
        if is_sparse(inputs):
            left = _transposed(memory, inputs)
            sparse_product(weight_gradients, start, left, deltas, NO_FLOOR, np.intp(0))
        else:
            dense_product(weight_gradients, start, inputs.T, deltas, NO_FLOOR, np.intp(0))
        start = weight_gradients
    if to_inputs:
        weights = _transposed(memory, parameters_of(memory, layer, WEIGHTS)[: layer.fan_in])
        out = block(memory.deltas, 0, count, layer.source, -(-layer.inputs // LINE) * LINE)
        deltas = block(memory.deltas, 0, count, layer.target, layer.fan_out)
        product(out, zeros, deltas, weights[: layer.fan_out], NO_FLOOR)


@helper
def _convolution_backward(memory: Memory, layer: np.record, count: int, to_inputs: bool) -> None:
    gradients = parameters_of(memory, layer, GRADIENTS)
    weight_gradients = gradients[: layer.fan_in]
    weights = _transposed(memory, parameters_of(memory, layer, WEIGHTS)[: layer.fan_in])
    patches = patch_matrix(memory, layer, PATCHES)
    patch_deltas = patch_matrix(memory, layer, PATCH_DELTAS)
    zeros = repeated(memory.scratch, 0, len(patches))
    _clear(gradients)
    for image in range(count):
        deltas = by_position(memory.deltas, image, layer)
        _gate_and_sum(deltas, by_position(memory.values, image, layer), layer, gradients)
        exchange_patches(memory.values, image, patches, layer, np.bool_(False))
        dense_product(weight_gradients, weight_gradients, patches.T, deltas, NO_FLOOR, np.intp(0))
        if to_inputs:
            dense_product(patch_deltas, zeros, deltas, weights, NO_FLOOR, np.intp(0))
            _clear(block(memory.deltas, image, 1, layer.source, layer.inputs))
            exchange_patches(memory.deltas, image, patch_deltas, layer, np.bool_(True))


@kernel
def backward(memory: Memory, count: int, to_inputs: bool) -> None:
    """From the last layers' `deltas`, find the gradients and, if asked, the inputs' deltas."""
    for index in range(len(memory.layers) - 1, -1, -1):
        layer = memory.layers[index]
        if layer.stride:
            _convolution_backward(memory, layer, count, index > 0)
        else:
            _linear_backward(memory, layer, count, index > 0 or to_inputs)
