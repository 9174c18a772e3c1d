"""The forward and backward passes."""

import math

import numpy as np

from curiosity.nn.adam import DIVERGED, adam_step, adam_step_on_one_row
from curiosity.nn.compiled import NO, YES, address_of, call_address, helper, inlined, kernel
from curiosity.nn.convolution import (
    PATCH_DELTAS,
    PATCHES,
    by_position,
    exchange_patches,
    patch_matrix,
)
from curiosity.nn.layout import GRADIENTS, WEIGHTS, Memory, block, parameters_of
from curiosity.nn.matmul import GROUP, GROUPS, NO_FLOOR, add_transposed_product, product, transpose
from curiosity.nn.simd import LINE, load, store, view, where_less

ZEROS, TRANSPOSED = 0, 3  # rows of a network's scratch


@kernel
def forward(memory: Memory, inputs: np.ndarray, first: int, count: int) -> None:
    """Run `count` rows of `inputs` from `first`, leaving every layer's output in `values`."""
    values = memory.values
    for row in range(count):
        source, target = inputs[first + row], values[row]
        for column in range(len(source)):
            target[column] = source[column]
    for layer in memory.layers:
        weights = parameters_of(memory, layer, WEIGHTS)
        biases = weights[layer.fan_in :]
        floor = np.float32(0) if layer.relu else NO_FLOOR
        if layer.stride:
            patches = patch_matrix(memory, layer, PATCHES)
            for image in range(count):
                exchange_patches(values, image, patches, layer, NO)
                product(
                    by_position(values, image, layer), biases, patches, weights, floor, memory.live
                )
        else:
            out = block(values, 0, count, layer.target, layer.width)
            left = block(values, 0, count, layer.source, layer.inputs)
            product(out, biases, left, weights, floor, memory.live)


@helper
def _clear(matrix: np.ndarray, zeros: np.ndarray) -> None:
    for row in range(len(matrix)):
        for j in range(0, matrix.shape[1], LINE):
            store(matrix, row, j, load(zeros, ZEROS, 0, LINE))


@helper
def _add_gradients(
    memory: Memory, layer: np.record, inputs: np.ndarray, outputs: np.ndarray, deltas: np.ndarray
) -> None:
    """Take these rows' deltas back through the ReLU, and add their part of the gradients."""
    gradients = parameters_of(memory, layer, GRADIENTS)
    relu, biases, width = layer.relu, layer.fan_in, layer.width
    for row in range(len(deltas)):
        for j in range(0, width, LINE):
            delta = load(deltas, row, j, LINE)
            if relu:
                delta = where_less(0.0, load(outputs, row, j, LINE), delta, 0.0)
                store(deltas, row, j, delta)
            store(gradients, biases, j, load(gradients, biases, j, LINE) + delta)
    add_transposed_product(gradients, inputs, deltas, memory.live)


@helper
def _linear_backward(memory: Memory, layer: np.record, count: int, transposed: np.ndarray) -> None:
    zeros = block(memory.scratch, ZEROS, 1, 0, 0)
    for top in range(0, count, GROUPS * GROUP):
        rows = min(GROUPS * GROUP, count - top)
        inputs = block(memory.values, top, rows, layer.source, layer.inputs)
        outputs = block(memory.values, top, rows, layer.target, layer.width)
        deltas = block(memory.deltas, top, rows, layer.target, layer.fan_out)
        _add_gradients(memory, layer, inputs, outputs, deltas)
        if len(transposed):
            out = block(memory.deltas, top, rows, layer.source, transposed.shape[1])
            product(out, zeros, deltas, transposed, NO_FLOOR, memory.live)


@helper
def _convolution_backward(
    memory: Memory, layer: np.record, count: int, transposed: np.ndarray
) -> None:
    patches = patch_matrix(memory, layer, PATCHES)
    patch_deltas = patch_matrix(memory, layer, PATCH_DELTAS)
    zeros = block(memory.scratch, ZEROS, 1, 0, 0)
    for image in range(count):
        deltas = by_position(memory.deltas, image, layer)
        exchange_patches(memory.values, image, patches, layer, NO)
        _add_gradients(memory, layer, patches, by_position(memory.values, image, layer), deltas)
        if len(transposed):
            product(patch_deltas, zeros, deltas, transposed, NO_FLOOR, memory.live)
            _clear(block(memory.deltas, image, 1, layer.source, layer.inputs), zeros)
            exchange_patches(memory.deltas, image, patch_deltas, layer, YES)


@inlined
def _backward(memory: Memory, count: int, to_inputs: bool) -> None:
    """From the last layers' `deltas`, find the gradients and, if asked, the inputs' deltas."""
    for index in range(len(memory.layers) - 1, -1, -1):
        layer = memory.layers[index]
        _clear(parameters_of(memory, layer, GRADIENTS), block(memory.scratch, ZEROS, 1, 0, 0))
        # The transposed weights carry the deltas down; with no rows, nothing is carried.
        rows, columns = layer.width if index or to_inputs else 0, -(-layer.fan_in // LINE) * LINE
        transposed = view(memory.scratch, TRANSPOSED, 0, rows, columns, columns | LINE)
        if rows:
            transpose(parameters_of(memory, layer, WEIGHTS)[: layer.fan_in], transposed)
        if layer.stride:
            _convolution_backward(memory, layer, count, transposed)
        else:
            _linear_backward(memory, layer, count, transposed)


@kernel
def learn(memory: Memory, count: int, to_inputs: bool) -> None:
    """One Adam step against the last layers' `deltas`, for the rows of the last pass."""
    if count == 1 and not (to_inputs or memory.layers[0].stride):
        squared_norm = adam_step_on_one_row(memory)
    else:
        _backward(memory, count, to_inputs)
        squared_norm = adam_step(memory)
    if not math.isfinite(squared_norm):
        raise FloatingPointError(DIVERGED)


def with_passes(memory: Memory) -> Memory:
    """Ready for the two helpers below, through which other kernels run the passes."""
    passes = address_of(forward, memory, memory.values, 0, 0), address_of(learn, memory, 0, False)
    return memory._replace(passes=passes)


@inlined
def call_forward(memory: Memory, inputs: np.ndarray, first: int, count: int) -> None:
    """`inputs` must be a contiguous float32 matrix."""
    call_address(memory.passes[0], (memory, inputs, np.intp(first), np.intp(count)))


@inlined
def call_learn(memory: Memory, count: int) -> None:
    call_address(memory.passes[1], (memory, np.intp(count), NO))
