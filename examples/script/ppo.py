"""PPO on CartPole: an ordinary training script, with argparse and TensorBoard logs."""

import argparse

import gymnasium as gym
import numpy as np
from networks import Network
from tensorboardX import SummaryWriter

ROLLOUT, MINIBATCH, EPOCHS = 512, 128, 4
GAMMA, LAMBDA, CLIP = 0.98, 0.9, 0.2

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--lr", type=float, default=3e-3)
parser.add_argument("--steps", type=int, default=10_240)
parser.add_argument("--logdir", default="runs/ppo")
args = parser.parse_args()

rng = np.random.default_rng(args.seed)
env = gym.wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1"))
actor, critic = Network(rng, 4, 1, output_scale=0.01), Network(rng, 4, 1, output_scale=1)
writer = SummaryWriter(args.logdir)


def chance_of_right(states):
    return (1 + np.tanh(actor(states)[..., 0] / 2)) / 2


state, _ = env.reset(seed=args.seed)
for start in range(0, args.steps, ROLLOUT):
    rollout = []
    for step in range(start + 1, start + ROLLOUT + 1):
        right = chance_of_right(state)
        action = int(rng.random() < right)
        after, reward, fell, timed_out, info = env.step(action)
        chance = right if action else 1 - right
        rollout.append((state, action, chance, reward, after, fell, fell or timed_out))
        state = after
        if "episode" in info:
            writer.add_scalar("charts/episodic_return", info["episode"]["r"], step)
            state, _ = env.reset()

    states, actions, chances, rewards, afters, fell, ended = map(
        np.array, zip(*rollout, strict=True)
    )
    values = critic(states)[:, 0]
    # Scaled so that values lie between 0 and 1.
    advantages = (1 - GAMMA) * rewards + GAMMA * critic(afters)[:, 0] * ~fell - values
    for t in reversed(range(ROLLOUT - 1)):
        advantages[t] += GAMMA * LAMBDA * advantages[t + 1] * ~ended[t]
    targets = values + advantages
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    for _ in range(EPOCHS):
        for rows in rng.permutation(ROLLOUT).reshape(-1, MINIBATCH):
            right = chance_of_right(states[rows])
            ratio = np.where(actions[rows], right, 1 - right) / chances[rows]
            is_clipped = (ratio - 1) * np.sign(advantages[rows]) > CLIP
            slope = -advantages[rows] * ratio * (actions[rows] - right) * ~is_clipped
            actor.descend(slope[:, None] / MINIBATCH, args.lr)
            critic.descend((critic(states[rows]) - targets[rows, None]) / MINIBATCH, args.lr)

writer.close()
