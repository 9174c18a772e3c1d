"""What `curiosity train` saves of a run."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from curiosity.agents import Training
from curiosity.envs import Maze
from curiosity.envs.registered import MazeEnv, SnakeEnv

_FRAMES, _FRAME_MILLISECONDS, _GAMES_TRIED = 300, 80, 10
_CURVES = {  # by the result that is their x axis
    "curve_games": (
        "score_curve",
        "recent_score_curve",
        "coverage_curve",
        "buffer_terminal_share",
        "batch_terminal_share",
    ),
    "curve_steps": ("coverage_curve", "television_curve", "inverse_accuracy_curve"),
    "checkpoint_steps": ("far_home_ratio", "mean_probe_bonus"),
}


def save_curves(results: dict[str, Any], title: str, folder: Path) -> None:
    """Every result in `curves.npz`, and the main curves drawn in `curves.png`."""
    np.savez(folder / "curves.npz", **results)
    axes = {name: x for x, names in _CURVES.items() if x in results for name in names}
    drawn = [name for name in axes if name in results]
    rows = -(-len(drawn) // 3)
    figure = Figure(figsize=(11, 3 * rows), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for index, name in enumerate(drawn, 1):
        panel = figure.add_subplot(rows, 3, index)
        panel.plot(results[axes[name]], results[name], marker=".", markersize=3)
        panel.set(
            title=name.removesuffix("_curve").replace("_", " "), xlabel=axes[name].split("_")[1]
        )
        panel.locator_params(axis="x", nbins=4)
    figure.savefig(folder / "curves.png")


def save_film(training: Training, path: Path) -> None:
    """The trained agent's best of a few games, as far as a few hundred steps."""
    settings = vars(training.env)
    if isinstance(training.env, Maze):
        env: MazeEnv | SnakeEnv = MazeEnv("rgb_array", **settings)
    else:
        env = SnakeEnv("rgb_array", **settings | {"curriculum": ()})
    rng, best_score, best_frames = np.random.default_rng(0), -np.inf, []
    for seed in range(_GAMES_TRIED):
        observation, _ = env.reset(seed=seed)
        frames, ended = [env.render()], False
        while not ended and len(frames) < _FRAMES:
            observation, _, terminated, truncated, _ = env.step(
                training.learner.act(observation.ravel(), rng)
            )
            frames.append(env.render())
            ended = terminated or truncated
        if env.world.score(0) > best_score:
            best_score, best_frames = env.world.score(0), frames
    first, *rest = map(Image.fromarray, best_frames)
    first.save(path, save_all=True, append_images=rest, duration=_FRAME_MILLISECONDS, loop=0)
