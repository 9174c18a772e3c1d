"""`curiosity train`: one run of a published protocol, with its curves and a film of it playing."""

import argparse
import ast
import json
import math
import sys
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import torch
lazy from rich.console import Console
lazy from rich.progress import Progress

from curiosity.cli.shipping import shipped_folder
from curiosity.errors import CuriosityError, SettingError
lazy from curiosity.agents import Training, train
lazy from curiosity.cli.train_clock import cpu_clock
lazy from curiosity.cli.train_output import save_curves, save_film
lazy from fixtures.protocols import protocol


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as eta=0.05; got {text!r}")
    words = {"true": True, "false": False, "none": None}
    try:
        return name, words[value.lower()] if value.lower() in words else ast.literal_eval(value)
    except ValueError, SyntaxError:
        return name, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="curiosity train",
        description="Train one published protocol, and save its curves and a GIF of it playing.",
    )
    parser.add_argument(
        "protocol", help="such as maze-icm, snake-dqn-icm-8x8-dense or snake-ppo-10x10-pure_sparse"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting, such as games=500, steering=repaired or eta=0.05",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="default: a folder in .curiosity/train"
    )
    parser.add_argument("--json", action="store_true", help="print the run's numbers as JSON")
    return parser


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        numbers = _train(options)
    except (CuriosityError, FloatingPointError, OSError) as error:
        print(f"curiosity train: {error}", file=sys.stderr)
        return 2
    if options.json:
        finite = {name: value if math.isfinite(value) else None for name, value in numbers.items()}
        print(json.dumps(finite, indent=2))
    else:
        for name, value in numbers.items():
            print(f"{name:34}{value:,}" if isinstance(value, int) else f"{name:34}{value:.4g}")
    return 0


def _train(options: argparse.Namespace) -> dict[str, float]:
    shipped_folder()

    arm = protocol(options.protocol, **dict(options.set))
    if arm.function is not train:
        raise SettingError(f"{options.protocol} has no agent to train")
    training = Training(options.seed, **arm.settings)
    if arm.settings["backend"] == "torch":
        torch.set_num_threads(1)  # as in a worker; on networks this small, more threads only wait
    name = f"{options.protocol}-{arm.id[:8]}-seed-{options.seed}"
    folder = options.output or Path(".curiosity", "train", name)
    folder.mkdir(parents=True, exist_ok=True)

    console = Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    with progress, cpu_clock() as clock:
        task = progress.add_task(options.protocol, total=1)
        for done in training:
            progress.update(task, completed=done)
    results = training.results() | {"cpu_seconds": clock.seconds()}

    save_curves(results, f"{arm}, seed {options.seed}", folder)
    save_film(training, folder / "playing.gif")
    print(f"Curves and film: {folder}", file=sys.stderr)
    return {name: np.asarray(value).item() for name, value in results.items() if not np.ndim(value)}
