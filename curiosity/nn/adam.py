"""Adam with gradient-norm clipping: torch's update, less the rows that it could not move."""

import math

import numpy as np

from curiosity.nn.compiled import helper, kernel
from curiosity.nn.layout import (
    GRADIENTS,
    MEANS,
    SQUARES,
    WEIGHTS,
    Memory,
    block,
    parameters_of,
    repeated,
)
from curiosity.nn.simd import (
    LINE,
    absolute,
    lane_sum,
    load,
    multiply_add,
    sqrt,
    store,
    where_less,
)

BETA1, BETA2 = 0.9, 0.999
# After this many steps without a gradient, momentum is below float32 rounding (0.9^160 = 5e-8).
# A dead unit's row then sleeps, and its moments take their missed decay when it wakes.
SLEEP_AFTER = 160
# Moments are kept clear of the denormal range, which many processors handle slowly.
_TINY = 1e-30

OPTIMISER = np.dtype(
    [(name, np.float64) for name in ("learning_rate", "epsilon", "max_norm")]
    + [("steps", np.int64)]
)


@helper
def _squared_norm(matrix: np.ndarray, row: int) -> float:
    total = load(matrix, row, 0, LINE) * load(matrix, row, 0, LINE)
    for j in range(LINE, matrix.shape[1], LINE):
        total = multiply_add(load(matrix, row, j, LINE), load(matrix, row, j, LINE), total)
    return lane_sum(total)


@helper
def _step_layer(
    memory: Memory,
    layer: np.record,
    optimiser: np.record,
    last_active: np.ndarray,
    gradients: np.ndarray,
    factors: np.ndarray,
    squared_norm: float,
) -> None:
    """Step a layer whose row k has the gradient factors[k]·gradients[k], before clipping."""
    now, width = optimiser.steps, layer.width
    clip = min(1.0, optimiser.max_norm / (math.sqrt(squared_norm) + 1e-6))
    correction = math.sqrt(1 - BETA2**now)
    step = np.float32(-optimiser.learning_rate * correction / (1 - BETA1**now))
    epsilon = np.float32(optimiser.epsilon * correction)
    weights = parameters_of(memory, layer, WEIGHTS)
    means = parameters_of(memory, layer, MEANS)
    squares = parameters_of(memory, layer, SQUARES)
    for k in range(layer.fan_in + 1):
        factor = np.float32(clip * (factors[k] if k < layer.fan_in else 1.0))
        asleep_for = now - last_active[layer.first_row + k] - SLEEP_AFTER
        mean_decay, square_decay = np.float32(BETA1), np.float32(BETA2)
        if factor != 0:
            last_active[layer.first_row + k] = now
            if asleep_for > 1:
                mean_decay, square_decay = (
                    np.float32(BETA1**asleep_for),
                    np.float32(BETA2**asleep_for),
                )
        elif asleep_for > 0:
            continue
        for j in range(0, width, LINE):
            gradient = load(gradients, k, j, LINE) * factor
            mean = multiply_add(load(means, k, j, LINE), mean_decay, gradient * (1 - BETA1))
            square = gradient * gradient * (1 - BETA2)
            square = multiply_add(load(squares, k, j, LINE), square_decay, square)
            store(means, k, j, where_less(absolute(mean), _TINY, 0.0, mean))
            store(squares, k, j, where_less(square, _TINY, 0.0, square))
            change = mean / (sqrt(square) + epsilon)
            store(weights, k, j, multiply_add(change, step, load(weights, k, j, LINE)))


FACTORS = 4  # a row of a network's scratch


@kernel
def adam_step(memory: Memory, optimisers: np.ndarray, last_active: np.ndarray) -> float:
    """Step on the stored gradients, and return their squared norm."""
    optimiser, factors = optimisers[0], memory.scratch[FACTORS]
    optimiser.steps += 1
    squared_norm = 0.0
    for layer in memory.layers:
        gradients = parameters_of(memory, layer, GRADIENTS)
        for k in range(layer.fan_in + 1):
            row_norm = _squared_norm(gradients, k)
            factors[layer.first_row + k] = row_norm != 0
            squared_norm += row_norm
    for layer in memory.layers:
        gradients = parameters_of(memory, layer, GRADIENTS)
        _step_layer(
            memory,
            layer,
            optimiser,
            last_active,
            gradients,
            factors[layer.first_row :],
            squared_norm,
        )
    return squared_norm


@kernel
def adam_step_on_one_row(memory: Memory, optimisers: np.ndarray, last_active: np.ndarray) -> float:
    """The backward pass and `adam_step` in one, for a single row through linear layers.

    Each gradient is then an outer product, inputs × deltas, which need never be stored.
    """
    optimiser, values, deltas, top = optimisers[0], memory.values, memory.deltas, 0
    optimiser.steps += 1
    squared_norm = 0.0
    for index in range(len(memory.layers) - 1, -1, -1):
        layer = memory.layers[index]
        target, width = layer.target, layer.width
        if layer.relu:
            for j in range(target, target + width, LINE):
                gated = where_less(0.0, load(values, 0, j, LINE), load(deltas, 0, j, LINE), 0.0)
                store(deltas, 0, j, gated)
        inputs = block(values, top, 1, layer.source, layer.inputs)
        outputs = block(deltas, top, 1, target, width)
        squared_norm += (_squared_norm(inputs, top) + 1.0) * _squared_norm(outputs, top)
        weights = parameters_of(memory, layer, WEIGHTS)
        for k in range(layer.inputs if index else 0):
            if inputs[0, k] != 0:
                total = load(weights, k, 0, LINE) * load(outputs, 0, 0, LINE)
                for j in range(LINE, width, LINE):
                    total = multiply_add(
                        load(weights, k, j, LINE), load(outputs, 0, j, LINE), total
                    )
                deltas[0, layer.source + k] = lane_sum(total)
    for layer in memory.layers:
        outputs = repeated(block(deltas, top, 1, layer.target, layer.width), top, layer.fan_in + 1)
        _step_layer(
            memory, layer, optimiser, last_active, outputs, values[0, layer.source :], squared_norm
        )
    return squared_norm
