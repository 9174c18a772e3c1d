"""The compiled passes and Adam, against torch's autograd and optimiser."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from curiosity.nn import Adam, Network, Trunk, similar_together
from curiosity.nn.adam import SLEEP_AFTER
from curiosity.nn.torch_network import Descent, TorchTrunk, linear
from tests.learning.torch_layers import arrays


class PlainNetwork(torch.nn.Module):
    def __init__(self, input_shape, trunk, heads, rng, stream=0):
        super().__init__()
        self.trunk = TorchTrunk(input_shape, trunk, rng)
        if stream:
            self.trunk.layers.extend(
                [linear(self.trunk.size, stream * len(heads), rng), torch.nn.ReLU()]
            )
        sizes = heads if stream or not heads else [sum(heads)]
        self.heads = torch.nn.ModuleList(linear(stream or self.trunk.size, n, rng) for n in sizes)

    def forward(self, inputs):
        features = self.trunk(inputs)
        if not self.heads:
            return features
        parts = zip(self.heads, features.chunk(len(self.heads), 1), strict=True)
        return torch.cat([head(part) for head, part in parts], 1)


def close(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-5 * max(abs(expected).max(), 1e-3))


def outputs_of(network, heads, outputs):
    """Without the gaps between streams."""
    starts = [column - network.output_columns.start for column in network.head_columns]
    columns = [start + i for start, size in zip(starts, heads, strict=True) for i in range(size)]
    return columns or list(range(outputs.shape[1]))


@st.composite
def shapes(draw):
    hidden = tuple(
        draw(st.lists(st.sampled_from([1, 7, 16, 50, 130, 300]), min_size=1, max_size=3))
    )
    heads, stream = draw(st.sampled_from([((), 0), ((5,), 0), ((3, 2), 0), ((1, 18), 32)]))
    if draw(st.booleans()):
        return (draw(st.integers(1, 70)),), Trunk(hidden), heads, stream
    layers = st.tuples(st.sampled_from([16, 48]), st.integers(1, 3))
    convolutions = tuple(draw(st.lists(layers, min_size=1, max_size=2)))
    return draw(st.tuples(*[st.integers(1, 7)] * 3)), Trunk(hidden, convolutions), heads, stream


@settings(max_examples=60, derandomize=True, deadline=None)
@given(shapes(), st.sampled_from([1, 2, 3, 6, 7, 48, 101]), st.sampled_from([0.1, 1]))
def test_outputs_and_gradients_equal_autograd(shape, rows, density):
    input_shape, trunk, heads, stream = shape
    rng = np.random.default_rng(0)
    network = Network(input_shape, trunk, heads, rng, stream=stream)
    plain = PlainNetwork(input_shape, trunk, heads, np.random.default_rng(0), stream)
    size = rows, network.inputs
    inputs = (rng.normal(size=size) * (rng.random(size) < density)).astype(np.float32)
    plain_inputs = torch.tensor(inputs, requires_grad=True)
    smooth = np.ones(rows, bool)  # rounding can put an input on either side of a ReLU's corner

    def note_corners(_, inputs):
        smooth[(inputs[0].abs() < 1e-7).flatten(1).any(1).numpy()] = False

    for layer in plain.modules():
        if isinstance(layer, torch.nn.ReLU):
            layer.register_forward_pre_hook(note_corners)
    expected, found = plain(plain_inputs), network.forward(inputs)
    columns = outputs_of(network, heads, found)
    close(found[:, columns], expected.detach().numpy())

    slope = rng.normal(size=expected.shape).astype(np.float32) * smooth[:, None]
    expected.backward(torch.tensor(slope))
    network.output_gradient()[:, columns] = slope
    network.learn(to_inputs=True)
    for ours, theirs in zip(network.gradients(), arrays(plain, "grad"), strict=True):
        close(ours, theirs)
    if not trunk.convolutions:
        close(network.input_gradient(), plain_inputs.grad.numpy())


@pytest.mark.parametrize("rows", [1, 5])
@pytest.mark.parametrize("max_norm", [None, 0.05])
def test_adam_equals_torch_while_a_row_sleeps_and_wakes(rows, max_norm):
    rng = np.random.default_rng(1)
    network = Network((6,), Trunk((20, 9)), (2,), rng, Adam(1e-3, 1e-6, max_norm))
    plain = PlainNetwork((6,), Trunk((20, 9)), (2,), np.random.default_rng(1))
    descent = Descent(plain.parameters(), Adam(1e-3, 1e-6, max_norm))
    for step in range(2 * SLEEP_AFTER + 40):
        inputs = rng.normal(size=(rows, 6)).astype(np.float32)
        inputs[:, 0] *= not 20 < step < 2 * SLEEP_AFTER
        errors = network.forward(inputs) - inputs[:, :2]
        network.output_gradient()[:] = errors
        network.learn()
        loss = (plain(torch.tensor(inputs)) - torch.tensor(inputs[:, :2])).square().sum() / 2
        descent.step(loss)
    for ours, theirs in zip(network.parameters(), arrays(plain), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=5e-6)


def test_first_weights_have_torchs_range():
    network = Network((9, 15, 5), Trunk((128,), ((16, 1),)), (), np.random.default_rng(0))
    layers = torch.nn.Conv2d(5, 16, 3), torch.nn.Linear(9 * 15 * 16, 128)
    for ours, theirs in zip(network.parameters(), layers, strict=True):
        assert abs(ours).max() == pytest.approx(theirs.weight.abs().max().item(), rel=0.03)


def test_rows_with_the_same_zeros_become_neighbours():
    rows = np.tile(np.eye(3, dtype=np.float32), (4, 1))
    order = similar_together(rows, np.arange(12))
    assert sorted(order) == list(range(12))
    assert np.count_nonzero(np.diff(rows[order].argmax(1))) == 2


def test_an_input_of_the_wrong_width_is_refused():
    with pytest.raises(ValueError, match="takes 4 inputs a row, not 5"):
        Network((4,), Trunk(), (), np.random.default_rng(0)).forward(np.zeros((1, 5), np.float32))
