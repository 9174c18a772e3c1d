"""A network with one hidden layer, trained by Adam."""

import numpy as np


class Network:
    def __init__(self, rng, inputs, outputs, output_scale, hidden=32):
        self.weights = [
            rng.normal(0, inputs**-0.5, (inputs, hidden)),
            np.zeros(hidden),
            rng.normal(0, output_scale * hidden**-0.5, (hidden, outputs)),
            np.zeros(outputs),
        ]
        self.moments = [(np.zeros_like(w), np.zeros_like(w)) for w in self.weights]
        self.updates = 0

    def __call__(self, inputs):
        first, first_bias, second, second_bias = self.weights
        self.inputs, self.hidden = inputs, np.tanh(inputs @ first + first_bias)
        return self.hidden @ second + second_bias

    def descend(self, slope, lr):
        """One step, given the loss's slope with respect to the outputs of the last call."""
        inner = slope @ self.weights[2].T * (1 - self.hidden**2)
        gradients = [self.inputs.T @ inner, inner.sum(0), self.hidden.T @ slope, slope.sum(0)]
        self.updates += 1
        rate = lr * np.sqrt(1 - 0.999**self.updates) / (1 - 0.9**self.updates)
        for weight, gradient, (mean, square) in zip(
            self.weights, gradients, self.moments, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-8)
