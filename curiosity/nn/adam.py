"""Adam with gradient-norm clipping: torch's update, less the rows that it could not move."""

import math

import numpy as np

from curiosity.nn.compiled import helper
from curiosity.nn.layout import (
    GRADIENTS,
    MEANS,
    ROOTS,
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
# A row's moments are written only when it has a gradient; the decay since then is applied on
# reading. After this many steps without one, momentum is below float32 rounding (0.9^160 = 5e-8),
# and the row is left alone.
SLEEP_AFTER = 160
_DECAYS = np.array([(BETA1**n, BETA2 ** (n / 2)) for n in range(SLEEP_AFTER)], np.float32)
# Moments are kept clear of the denormal range, which many processors handle slowly.
_TINY = 1e-28

DIVERGED = (
    "training diverged: a gradient is NaN or infinite. "
    "Check the learning rates, eta, and the environment's observations and rewards."
)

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
    gradients: np.ndarray,
    factors: np.ndarray,
    squared_norm: float,
) -> None:
    """Step a layer whose row k has the gradient factors[k]·gradients[k], before clipping."""
    optimiser, last_active = memory.optimiser[0], memory.last_active
    now, width = optimiser.steps, layer.width
    clip = min(1.0, optimiser.max_norm / (math.sqrt(squared_norm) + 1e-6))
    correction = math.sqrt(1 - BETA2**now)
    step = np.float32(-optimiser.learning_rate * correction / (1 - BETA1**now))
    epsilon = np.float32(optimiser.epsilon * correction)
    weights = parameters_of(memory, layer, WEIGHTS)
    means = parameters_of(memory, layer, MEANS)
    roots = parameters_of(memory, layer, ROOTS)
    for i in range(layer.fan_in + 1):
        # Sweeping to and fro starts each step on what the last one left in the cache.
        k = i if now % 2 else layer.fan_in - i
        factor = np.float32(clip * (factors[k] if k < layer.fan_in else 1.0))
        idle = now - last_active[layer.first_row + k]
        if factor == 0 and idle >= SLEEP_AFTER:
            continue
        if idle < SLEEP_AFTER:
            mean_decay, root_decay = _DECAYS[idle, 0], _DECAYS[idle, 1]
        else:
            mean_decay, root_decay = np.float32(0), np.float32(BETA2 ** (idle / 2))
        if factor != 0:
            last_active[layer.first_row + k] = now
        for j in range(0, width, LINE):
            mean = load(means, k, j, LINE) * mean_decay
            root = load(roots, k, j, LINE) * root_decay
            if factor != 0:
                gradient = load(gradients, k, j, LINE) * factor
                mean = multiply_add(gradient, 1 - BETA1, mean)
                root = sqrt(multiply_add(gradient * gradient, 1 - BETA2, root * root))
                store(means, k, j, where_less(absolute(mean), _TINY, 0.0, mean))
                store(roots, k, j, where_less(root, _TINY**0.5, 0.0, root))
            change = mean / (root + epsilon)
            store(weights, k, j, multiply_add(change, step, load(weights, k, j, LINE)))


FACTORS = 4  # a row of a network's scratch


@helper
def adam_step(memory: Memory) -> float:
    """Step on the stored gradients, and return their squared norm."""
    optimiser, factors = memory.optimiser[0], memory.scratch[FACTORS]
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
            gradients,
            factors[layer.first_row :],
            squared_norm,
        )
    return squared_norm


@helper
def adam_step_on_one_row(memory: Memory) -> float:
    """The backward pass and `adam_step` in one, for a single row through linear layers.

    Each gradient is then an outer product, inputs × deltas, which need never be stored.
    """
    optimiser, values, deltas, top = memory.optimiser[0], memory.values, memory.deltas, 0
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
    for i in range(len(memory.layers)):
        layer = memory.layers[i if optimiser.steps % 2 else -1 - i]
        outputs = repeated(block(deltas, top, 1, layer.target, layer.width), top, layer.fan_in + 1)
        _step_layer(memory, layer, outputs, values[0, layer.source :], squared_norm)
    return squared_norm
