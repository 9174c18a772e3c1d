import numpy as np
import torch

from tests.learning.reference.bonuses import PlainMoments, plain_bonus
from tests.learning.reference.networks import PlainNetwork, descend


def gae(reward, value, next_value, terminal, ended, discount, trace):
    advantage, later = np.zeros(reward.shape), 0
    for t in reversed(range(len(reward))):
        error = reward[t] + discount * next_value[t] * ~terminal[t] - value[t]
        advantage[t] = later = error + discount * trace * ~ended[t] * later
    return advantage


def standardise(x):
    return (x - x.mean()) / (x.std() + 1e-8)


class PlainPPO:
    def __init__(self, env, learner):
        self.settings, self.world, self.rng = learner.settings, learner.world, learner.rng
        self.actions, self.bonus = env.actions, plain_bonus(learner.bonus, env.actions)
        self.network = PlainNetwork(learner.network)
        self.optimiser = torch.optim.Adam(
            self.network.parameters(), self.settings.learning_rate, eps=self.settings.adam_epsilon
        )
        self.observation = learner.rollout.table.rows[learner.rollout.state[-1]]
        self.sums, self.moments = np.zeros(self.settings.copies), PlainMoments()
        self.steps, self.scores = 0, []

    @torch.no_grad()
    def collect(self):
        steps = []
        for luck in self.rng.random((self.settings.rollout_steps, self.settings.copies)):
            before, outputs = self.observation, self.network(torch.from_numpy(self.observation))
            policy = outputs[:, : self.actions].softmax(1).numpy()
            action = (policy.cumsum(1)[:, :-1] <= luck[:, None]).sum(1)
            reached, self.observation, outcomes = np.empty_like(before), np.empty_like(before), []
            for copy in range(len(before)):
                reward, terminated, truncated = self.world.step(
                    copy, int(action[copy]), reached[copy]
                )
                outcomes.append((reward, terminated, terminated or truncated))
                self.observation[copy] = reached[copy]
                if terminated or truncated:
                    self.scores.append(self.world.score(copy))
                    self.world.reset(copy, self.observation[copy])
            chance, value = (
                policy[np.arange(len(action)), action],
                outputs[:, self.actions :].numpy(),
            )
            steps.append(
                (
                    before,
                    action,
                    chance,
                    value,
                    reached,
                    self.observation,
                    *zip(*outcomes, strict=True),
                )
            )
            self.steps += len(before)
        return [np.array(column) for column in zip(*steps, strict=True)]

    def round(self):
        s = self.settings
        before, action, chance, value, reached, restarted, reward, terminated, ended = (
            self.collect()
        )
        seen = restarted if s.bonus_sees_restarts else reached
        batch = [torch.from_numpy(x).flatten(0, 1) for x in (before, action, seen)]
        bonus = np.zeros(reward.shape)
        if self.bonus:
            with torch.no_grad():
                bonus += self.bonus.errors(*batch).numpy().reshape(reward.shape)
            bonus *= ~(ended & s.masked)
            if s.normalise_bonus:
                for step in bonus:
                    self.sums = s.discount * self.sums + step
                    self.moments.update(self.sums)
                bonus /= np.sqrt(self.moments.variance + 1e-8)
            bonus *= s.eta

        with torch.no_grad():
            last = self.network(torch.from_numpy(restarted[-1]))[None, :, self.actions :].numpy()
            next_value = np.concatenate([value[1:], last])
            final_value = next_value[..., 0].copy()
            if ended.any():
                final_value[ended] = self.network(torch.from_numpy(reached[ended]))[:, self.actions]
        terminal, decay = (
            ended if s.timeouts_are_terminal else terminated,
            (s.discount, s.gae_lambda),
        )
        pay = reward if s.bonus_head else reward + bonus
        heads = [gae(pay, value[..., 0], final_value, terminal, ended, *decay)]
        if s.bonus_head:
            never = np.zeros_like(ended)
            heads.append(gae(bonus, value[..., 1], next_value[..., 1], never, never, *decay))
        advantage = torch.tensor(s.extrinsic_weight * heads[0] + sum(heads[1:])).flatten().float()
        targets = torch.tensor(np.stack(heads, -1) + value).flatten(0, 1).float()
        if s.standardise_per == "rollout":
            advantage = standardise(advantage)

        old = torch.from_numpy(chance).flatten().log()
        for epoch in range(s.epochs):
            for rows in np.array_split(self.rng.permutation(len(old)), s.minibatches):
                self.update(
                    batch[0][rows], batch[1][rows], old[rows], advantage[rows], targets[rows]
                )
            if self.bonus and epoch < s.bonus_updates:
                self.bonus.update(*batch)

    def update(self, observations, action, old, advantage, targets):
        s, outputs = self.settings, self.network(observations)
        policy = torch.distributions.Categorical(logits=outputs[:, : self.actions])
        if s.standardise_per == "minibatch":
            advantage = standardise(advantage)
        ratio = (policy.log_prob(action) - old).exp()
        surrogate = torch.min(ratio * advantage, ratio.clamp(1 - s.clip, 1 + s.clip) * advantage)
        value_loss = (outputs[:, self.actions :] - targets).square().mean(0).sum()
        loss = (
            -surrogate.mean()
            + s.value_weight * value_loss
            - s.entropy_weight * policy.entropy().mean()
        )
        descend(self.optimiser, loss, s.max_gradient_norm)
