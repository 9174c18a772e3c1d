import numpy as np
import torch
from torch.nn import functional

from curiosity.bonuses.icm import ICMModel
from tests.learning.reference.networks import PlainNetwork, descend


class PlainMoments:
    def __init__(self):
        self.mean, self.variance, self.count = 0.0, 1.0, 1e-4

    def update(self, batch):
        batch = np.asarray(batch, float)
        gap, total = batch.mean(0) - self.mean, self.count + len(batch)
        squares = self.variance * self.count + batch.var(0) * len(batch)
        self.variance = (squares + gap**2 * self.count * len(batch) / total) / total
        self.mean, self.count = self.mean + gap * len(batch) / total, total


class PlainRND:
    def __init__(self, model):
        self.settings, self.rng, self.moments = model.settings, model.rng, PlainMoments()
        self.networks = [PlainNetwork(model.target), PlainNetwork(model.predictor)]
        self.optimiser = torch.optim.Adam(
            self.networks[1].parameters(), self.settings.learning_rate
        )

    def errors(self, before, action, after):
        scaled = (after.numpy() - self.moments.mean) / np.sqrt(self.moments.variance + 1e-8)
        inputs = (
            torch.tensor(scaled)
            .float()
            .clamp(-self.settings.input_limit, self.settings.input_limit)
        )
        with torch.no_grad():
            wanted = self.networks[0](inputs)
        return (self.networks[1](inputs) - wanted).square().mean(1)

    def update(self, before, action, after):
        self.moments.update(after.numpy())
        kept = self.rng.random(len(after)) < self.settings.keep_probability
        if kept.any():
            descend(self.optimiser, self.errors(None, None, after[kept]).mean())


class PlainICM:
    def __init__(self, model, actions):
        self.settings, self.actions = model.settings, actions
        self.networks = [PlainNetwork(network) for network in model.networks]
        parameters = [p for network in self.networks for p in network.parameters()]
        self.optimiser = torch.optim.Adam(parameters, self.settings.learning_rate)

    def features(self, observations):
        return self.networks[1](observations) if self.settings.encoder else observations

    def forward_errors(self, before, action, after):
        inputs = torch.cat([before, functional.one_hot(action, self.actions)], 1)
        squares = (self.networks[0](inputs) - after).square()
        return squares.mean(1) if self.settings.error == "mean" else squares.sum(1) / 2

    def errors(self, before, action, after):
        return self.forward_errors(self.features(before), action, self.features(after))

    def update(self, before, action, after):
        before, after = self.features(before), self.features(after)
        pair = (before.detach(), after.detach()) if self.settings.detach else (before, after)
        loss = self.forward_errors(pair[0], action, pair[1]).mean()
        if self.settings.encoder:
            inverse = functional.cross_entropy(
                self.networks[2](torch.cat([before, after], 1)), action
            )
            loss = self.settings.forward_share * loss + (1 - self.settings.forward_share) * inverse
        descend(self.optimiser, loss)


def plain_bonus(model, actions):
    if model is None:
        return None
    return PlainICM(model, actions) if isinstance(model, ICMModel) else PlainRND(model)
