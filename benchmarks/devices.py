"""The torch backend on another device against the CPU: agreement, repeatability and speed."""

import argparse
import itertools
import time
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from curiosity.agents import DQN, PPO, Training
from curiosity.envs import Maze, Snake
from curiosity.nn import Trunk
from fixtures.protocols import protocol

_ROUNDS = 8


class Convolutions(torch.nn.Module):
    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        first, second = torch.nn.Conv2d(shape[-1], 64, 3, padding=1), torch.nn.Conv2d(64, 64, 3)
        self.layers = torch.nn.Sequential(first, torch.nn.GELU(), second, torch.nn.Flatten())

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.layers(images.permute(0, 3, 1, 2))


CASES = {
    "maze-rnd": protocol("maze-rnd").settings,
    "maze-icm": protocol("maze-icm").settings,
    "snake PPO + ICM": protocol("snake-ppo-icm-10x10-dense").settings,
    "snake DQN + ICM": protocol("snake-oversampling-masked").settings,
    "maze PPO, convolutions": {"env": Maze(), "agent": PPO(trunk=Convolutions), "steps": 10**6},
    "PPO, two layers of 4,096": {
        "env": Snake(),
        "agent": PPO(Trunk((4096, 4096)), copies=64, rollout_steps=32, epochs=2, minibatches=2),
        "games": 10**6,
    },
}


def trained(settings: dict[str, Any], device: str, rounds: int) -> list[torch.nn.Parameter]:
    training = Training(3, **settings | {"backend": "torch", "device": device})
    list(itertools.islice(training, rounds))
    learner: Any = training.learner
    agent = learner.q if isinstance(learner.settings, DQN) else learner.policy
    modules = [agent.network, *([learner.bonus.module] if learner.bonus else [])]
    return [parameter for module in modules for parameter in module.parameters()]


def gradient_error(settings: dict[str, Any], device: str) -> float:
    """After one round, the largest difference as a share of its layer's largest gradient."""
    if isinstance(agent := settings["agent"], PPO):
        settings = settings | {"agent": replace(agent, epochs=1, minibatches=1, bonus_updates=1)}
    pairs = zip(trained(settings, "cpu", 1), trained(settings, device, 1), strict=True)
    return max(
        float((here.grad - there.grad.cpu()).abs().max() / here.grad.abs().max())
        for here, there in pairs
        if here.grad is not None and there.grad is not None
    )


def timed(settings: dict[str, Any], device: str) -> tuple[float, np.ndarray]:
    started = time.perf_counter()
    weights = torch.nn.utils.parameters_to_vector(trained(settings, device, _ROUNDS))
    flat = weights.numpy(force=True)
    return time.perf_counter() - started, flat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="cuda")
    device = parser.parse_args().device
    torch.set_num_threads(1)
    print("| run | gradient error | a seed repeats | times as fast as one core |")
    print("|---|--:|---|--:|")
    for name, settings in CASES.items():
        error = gradient_error(settings, device)
        (_, first), (seconds, second) = (timed(settings, device) for _ in range(2))
        repeats = "yes" if np.array_equal(first, second) else "NO"
        ratio = timed(settings, "cpu")[0] / seconds
        print(f"| {name} | {error:.0e} | {repeats} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
