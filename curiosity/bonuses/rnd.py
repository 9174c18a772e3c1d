"""Random network distillation (Burda et al. 2018, arXiv:1810.12894)."""

import math
from dataclasses import dataclass, field

import numpy as np

from curiosity.bonuses.interface import Bonus, Transitions
from curiosity.bonuses.losses import squared_errors, standardised
from curiosity.bonuses.moments import RunningMoments
from curiosity.envs.world import Environment
from curiosity.nn import Adam, Network, Trunk
from curiosity.nn.layout import TrunkSetting, check_trunk
from curiosity.settings import check_number


@dataclass(frozen=True)
class RND:
    """Pays a predictor's mean squared error against a frozen random network."""

    network: TrunkSetting = field(default_factory=Trunk)
    learning_rate: float = 1e-3
    keep_probability: float = 0.25  # each row's chance of being trained on
    input_limit: float = 5.0  # in standard deviations

    def __post_init__(self) -> None:
        check_trunk("network", self.network)
        check_number("learning_rate", self.learning_rate)
        check_number("keep_probability", self.keep_probability, 0, 1)
        check_number("input_limit", self.input_limit)

    def __call__(self, env: Environment, rng: np.random.Generator) -> RNDModel:
        return RNDModel(self, env, rng)


class RNDInputs:
    """What RND's networks see on either backend: a random share of the states, standardised."""

    def __init__(self, settings: RND, env: Environment, rng: np.random.Generator) -> None:
        self._settings, self._rng = settings, rng
        self._moments = RunningMoments(math.prod(env.shape))

    def standardised(self, states: np.ndarray) -> np.ndarray:
        inputs, limit = np.empty_like(states), float(self._settings.input_limit)
        standardised(states, self._moments.mean, self._moments.deviation(), limit, inputs)
        return inputs

    def take_in(self, batch: Transitions) -> np.ndarray:
        """Update the moments, and draw the next states to train on, as rows of `batch.states`."""
        repeats = np.bincount(batch.next_state, minlength=len(batch.states))
        self._moments.update(batch.states, repeats)
        return batch.next_state[self._rng.random(len(batch)) < self._settings.keep_probability]


class RNDModel(Bonus):
    def __init__(self, settings: RND, env: Environment, rng: np.random.Generator) -> None:
        self.settings, self._inputs = settings, RNDInputs(settings, env, rng)
        self.target = Network(env.shape, settings.network, (), rng)
        self.predictor = Network(env.shape, settings.network, (), rng, Adam(settings.learning_rate))
        self.networks = [self.target, self.predictor]

    def features(self, observations: np.ndarray) -> np.ndarray:
        """The frozen network's, of observations as they are."""
        return self.target.forward(observations)

    def _errors(self, observations: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Also leaves the predictor ready to learn from the errors' weighted sum."""
        inputs, errors = self._inputs.standardised(observations), np.empty(len(observations))
        wanted, predicted = self.target.forward(inputs), self.predictor.forward(inputs)
        gradient, rows = self.predictor.output_gradient(), np.arange(len(inputs))
        squared_errors(predicted, wanted, rows, 1 / wanted.shape[1], weights, gradient, errors)
        return errors

    def score(self, batch: Transitions) -> np.ndarray:
        states, which = np.unique(batch.next_state, return_inverse=True)
        return self._errors(batch.states[states], np.zeros(len(states)))[which]

    def update(self, batch: Transitions) -> None:
        if len(kept := self._inputs.take_in(batch)):
            states, counts = np.unique(kept, return_counts=True)
            self._errors(batch.states[states], counts / len(kept))
            self.predictor.learn()

    def set_learning_rate(self, rate: float) -> None:
        self.predictor.set_learning_rate(rate)
