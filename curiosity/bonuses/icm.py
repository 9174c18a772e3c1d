"""The intrinsic curiosity module (Pathak et al. 2017, arXiv:1705.05363)."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from curiosity.bonuses.interface import Bonus, Stepper, Transitions
from curiosity.bonuses.losses import (
    add_rows,
    cross_entropy,
    join_action,
    squared_error,
    squared_errors,
    with_action,
)
from curiosity.envs.world import Environment
from curiosity.nn import Adam, Network, Trunk
from curiosity.nn.compiled import kernel
from curiosity.nn.layout import Memory, TrunkSetting, check_trunk, compiled_trunk
from curiosity.nn.passes import call_forward, call_learn
from curiosity.settings import check_choice, check_number, check_sizes, check_switches


@dataclass(frozen=True)
class ICM:
    """Pays a forward model's squared error, in features that an inverse model shapes.

    With no encoder the features are the observation itself, and there is no inverse model.
    """

    encoder: TrunkSetting | None = field(default_factory=Trunk)
    forward_hidden: tuple[int, ...] = (128,)
    inverse_hidden: tuple[int, ...] = (128,)
    detach: bool = True  # keeps the forward loss away from the encoder
    forward_share: float = 0.2  # of the loss; the rest is the inverse model's
    error: str = "half_sum"  # or "mean", over the features
    learning_rate: float = 1e-3

    def __post_init__(self) -> None:
        if self.encoder is not None:
            check_trunk("encoder", self.encoder)
        check_sizes("forward_hidden", self.forward_hidden, at_least=1)
        check_sizes("inverse_hidden", self.inverse_hidden, at_least=1)
        check_switches(self)
        check_number("forward_share", self.forward_share, 0, 1)
        check_choice("error", self.error, ("half_sum", "mean"))
        check_number("learning_rate", self.learning_rate)

    def __call__(self, env: Environment, rng: np.random.Generator) -> ICMModel:
        return ICMModel(self, env, rng)


@dataclass(frozen=True)
class Pixel(ICM):
    """Pays the error in predicting the next observation itself."""

    encoder: TrunkSetting | None = None
    forward_hidden: tuple[int, ...] = (256,)


class _ForwardModelStepper(NamedTuple):
    """An `ICMModel` without an encoder."""

    network: Memory
    scale: float
    inputs: np.ndarray  # one row

    @kernel
    def score_step(self, before: np.ndarray, action: int, after: np.ndarray) -> float:
        network, last = self.network, self.network.layers[-1]
        join_action(before, action, self.inputs[0])
        call_forward(network, self.inputs, 0, 1)
        predicted, gradient = network.values[0, last.target :], network.deltas[0, last.target :]
        error = squared_error(predicted, after, self.scale, 1.0, gradient)
        call_learn(network, 1)
        return error


class ICMModel(Bonus):
    def __init__(self, settings: ICM, env: Environment, rng: np.random.Generator) -> None:
        self.settings, adam = settings, Adam(settings.learning_rate)
        encoder = compiled_trunk(settings.encoder) if settings.encoder else None
        size = encoder.hidden[-1] if encoder else math.prod(env.shape)
        self.forward_model = Network(
            (size + env.actions,), Trunk(settings.forward_hidden), (size,), rng, adam
        )
        self.networks = [self.forward_model]
        if encoder:
            self.encoder = Network(env.shape, encoder, (), rng, adam)
            self.inverse_model = Network(
                (2 * size,), Trunk(settings.inverse_hidden), (env.actions,), rng, adam
            )
            self.networks += [self.encoder, self.inverse_model]
        self._scale = 0.5 if settings.error == "half_sum" else 1 / size
        self.accuracies: list[float] = []  # the inverse model's, just before each update

    def features(self, observations: np.ndarray) -> np.ndarray:
        return self.encoder.forward(observations) if self.settings.encoder else observations

    def _errors(self, features: np.ndarray, batch: Transitions, weights: np.ndarray) -> np.ndarray:
        """Also leaves the forward model ready to learn from the errors' weighted sum."""
        model, errors = self.forward_model, np.empty(len(weights))
        inputs = np.empty((len(weights), model.inputs), np.float32)
        with_action(features, batch.state, batch.action, inputs)
        predicted, gradient = model.forward(inputs), model.output_gradient()
        squared_errors(
            predicted, features, batch.next_state, self._scale, weights, gradient, errors
        )
        return errors

    def score(self, batch: Transitions) -> np.ndarray:
        distinct, shares, which = batch.distinct
        return self._errors(self.features(batch.states), distinct, shares)[which]

    def update(self, batch: Transitions) -> None:
        self.score_then_update(batch)

    def score_then_update(self, batch: Transitions) -> np.ndarray:
        distinct, shares, which = batch.distinct
        features = self.features(batch.states)
        if self.settings.encoder:
            errors = self._errors(features, distinct, self.settings.forward_share * shares)
            self._learn_with_encoder(features, distinct, shares)
        else:
            errors = self._errors(features, distinct, shares)
            self.forward_model.learn()
        return errors[which]

    def stepper(self, width: int) -> Stepper:
        if self.settings.encoder:
            return super().stepper(width)
        inputs = np.empty((1, self.forward_model.inputs), np.float32)
        return _ForwardModelStepper(self.forward_model.memory, self._scale, inputs)

    def _learn_with_encoder(
        self, features: np.ndarray, batch: Transitions, shares: np.ndarray
    ) -> None:
        forward_model, inverse_model, size = (
            self.forward_model,
            self.inverse_model,
            features.shape[1],
        )
        to_features = self.encoder.output_gradient()
        to_features[:] = 0

        forward_model.learn(to_inputs=not self.settings.detach)
        if not self.settings.detach:
            add_rows(to_features, batch.state, forward_model.input_gradient(), 1.0)
            add_rows(to_features, batch.next_state, forward_model.output_gradient(), -1.0)

        logits = inverse_model.forward(
            np.hstack([features[batch.state], features[batch.next_state]])
        )
        weight = 1 - self.settings.forward_share
        accuracy = cross_entropy(
            logits, batch.action, shares, weight, inverse_model.output_gradient()
        )
        self.accuracies.append(accuracy)
        inverse_model.learn(to_inputs=True)
        add_rows(to_features, batch.state, inverse_model.input_gradient(), 1.0)
        add_rows(to_features, batch.next_state, inverse_model.input_gradient()[:, size:], 1.0)
        self.encoder.learn()

    def set_learning_rate(self, rate: float) -> None:
        for network in self.networks:
            network.set_learning_rate(rate)
