import copy
from collections import deque

import numpy as np
import torch

from tests.learning.reference.bonuses import plain_bonus
from tests.learning.reference.networks import PlainNetwork, descend


def q_values(network, observations):
    outputs = network(observations)
    return outputs[:, :1] + outputs[:, 1:] - outputs[:, 1:].mean(1, keepdim=True)


def ring_add(ring, capacity, added, item):
    ring[added % capacity : added % capacity + 1] = [item]


class PlainDQN:
    def __init__(self, env, learner):
        self.settings, self.world, self.rng = learner.settings, learner.world, learner.rng
        self.actions, self.bonus = env.actions, plain_bonus(learner.bonus, env.actions)
        self.width, self.games = learner.network.inputs, learner.ledger.game_budget
        self.network = PlainNetwork(learner.network)
        self.target = copy.deepcopy(self.network)
        self.optimiser = torch.optim.Adam(self.network.parameters(), self.settings.learning_rate)
        self.memory, self.foundation, self.added, self.founded = [], [], 0, 0
        self.priorities, self.highest = np.zeros(self.settings.capacity), 1.0
        self.beta, self.steps, self.scores = self.settings.beta_start, 0, []

    def round(self):
        s, played = self.settings, len(self.scores)
        if s.late_learning_rate and played >= s.late_after * self.games:
            for owner in filter(None, (self, self.bonus)):
                owner.optimiser.param_groups[0]["lr"] = s.late_learning_rate
        explored = played / (s.exploration_games or self.games / 2)
        self.play(max(s.final_epsilon, 1 - (1 - s.final_epsilon) * explored))
        self.scores.append(self.world.score(0))
        for _ in range(s.replay_updates):
            self.replay()
        if len(self.scores) % s.target_every == 0:
            for old, new in zip(self.target.parameters(), self.network.parameters(), strict=True):
                old.data.lerp_(new.data, s.target_rate)

    def play(self, epsilon):
        s, window, after = (
            self.settings,
            deque(maxlen=self.settings.n_steps),
            torch.empty(self.width),
        )
        self.world.reset(0, after.numpy())
        step, ended = 0, False
        while not ended:
            before, after, luck = after, torch.empty(self.width), self.rng.random()
            if luck < epsilon:
                action = int(luck / epsilon * self.actions)
            else:
                with torch.no_grad():
                    action = q_values(self.network, before[None]).argmax().item()
            reward, terminated, truncated = self.world.step(0, action, after.numpy())
            step, ended = step + 1, terminated or truncated
            if self.bonus:
                transition = before[None], torch.tensor([action]), after[None]
                if not (ended and s.masked):
                    with torch.no_grad():
                        reward += s.eta * self.bonus.errors(*transition).item()
                self.bonus.update(*transition)
            window.append((before, action, reward))
            if len(window) == s.n_steps:
                self.store(window, after, terminated, step <= s.foundation_steps)
        if len(window) == s.n_steps and not s.duplicate_terminal:
            window.popleft()
        while window:
            self.store(window, after, terminated, False)
            window.popleft()
        self.steps += step

    def store(self, window, after, terminated, foundational):
        s = self.settings
        gain = sum(s.discount**i * reward for i, (_, _, reward) in enumerate(window))
        transition = (*window[0][:2], gain, 0.0 if terminated else s.discount ** len(window), after)
        ring_add(self.memory, s.capacity, self.added, transition)
        self.priorities[self.added % s.capacity] = self.highest
        self.added += 1
        if foundational and s.foundation_capacity:
            ring_add(self.foundation, s.foundation_capacity, self.founded, transition)
            self.founded += 1
        self.update([transition], [1.0])

    def replay(self):
        s, stored = self.settings, len(self.memory)
        extra = min(len(self.foundation), round(s.foundation_share * s.batch))
        if s.replay == "prioritised":
            self.beta, count = min(1, self.beta + s.beta_step), min(s.batch - extra, stored)
            chances = self.priorities[:stored] / self.priorities.sum()
            slots = np.searchsorted(
                chances.cumsum(), (np.arange(count) + self.rng.random(count)) / count
            )
            weights = (stored * chances[slots]) ** -self.beta / (
                stored * chances.min()
            ) ** -self.beta
        elif stored >= s.batch:
            slots = self.rng.choice(stored, s.batch - extra, replace=False, shuffle=False)
            weights = np.ones(len(slots))
        else:
            return
        twins = self.rng.choice(len(self.foundation), extra, False, shuffle=False) if extra else []
        batch = [self.memory[i] for i in slots] + [self.foundation[i] for i in twins]
        errors = self.update(batch, [*weights, *[1.0] * extra])[: len(slots)]
        if s.replay == "prioritised":
            new = (abs(errors.astype(float)) + s.priority_offset) ** s.priority_exponent
            self.priorities[slots] = new = np.minimum(new, s.priority_cap or np.inf)
            self.highest = max(self.highest, new.max())

    def update(self, batch, weights):
        before, action, gain, discount, after = zip(*batch, strict=True)
        rows, after = torch.arange(len(batch)), torch.stack(after)
        with torch.no_grad():
            future = q_values(self.target, after)[rows, q_values(self.network, after).argmax(1)]
        value = q_values(self.network, torch.stack(before))[rows, torch.tensor(action)]
        errors = torch.tensor(gain) + torch.tensor(discount) * future - value
        loss = (torch.tensor(weights).float() * errors.square()).mean() / self.actions
        descend(self.optimiser, loss, self.settings.max_gradient_norm)
        return errors.detach().numpy()
