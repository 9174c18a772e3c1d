"""The wall time of `curiosity compare` on million-row long tables, start-up included."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1_000_000
ARMS = ("SAC", "TD3")


def long_table(seeds: int) -> pd.DataFrame:
    steps = 1000 * np.arange(1, ROWS // (len(ARMS) * seeds) + 1)
    keys = pd.MultiIndex.from_product([ARMS, range(seeds), steps], names=["arm", "seed", "step"])
    scores = np.random.default_rng(0).normal(1000, 100, (len(keys), 2))
    return pd.DataFrame(scores, keys, ["score", "length"]).reset_index()


def time_compare(path: Path) -> float:
    command = [Path(sys.executable).with_name("curiosity"), "compare", path, *ARMS, "--json"]
    start = time.perf_counter()
    subprocess.run([*command, "--metric", "score"], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "runs.csv")
        for seeds in (50, 500_000):
            long_table(seeds).to_csv(path, index=False)
            print(f"CSV, {seeds:,} seeds an arm: {time_compare(path):.1f} s")
        path = path.with_suffix(".jsonl")
        long_table(50).to_json(path, orient="records", lines=True)
        print(f"JSON Lines, 50 seeds an arm: {time_compare(path):.1f} s")


if __name__ == "__main__":
    main()
