"""The wall time and peak memory of `curiosity compare` on large inputs, start-up included.

python benchmarks/result_files.py tables
python benchmarks/result_files.py events --files 100 1000
python benchmarks/result_files.py events --files 10 --tbparse PYTHON_THAT_HAS_IT
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 1_000_000
SCALARS = 100_000  # In each event file.
ARMS = ("SAC", "TD3")
TAGS = (b"charts/episodic_return", b"charts/episodic_length")

TBPARSE = """
import sys, tbparse
rows = tbparse.SummaryReader(sys.argv[1], extra_columns={"dir_name"}).scalars
finals = rows[rows.tag == "charts/episodic_return"].groupby("dir_name").value.last()
print(sorted(finals.tolist()))
"""


def measure(*command: object) -> tuple[float, str, str]:
    """The seconds taken, a summary of the cost, and what was printed."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    seconds = time.perf_counter() - start
    return seconds, f"{seconds:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB", printed


def compare(path: Path, *flags: str) -> tuple[float, str, str]:
    program = Path(sys.executable).with_name("curiosity")
    return measure(program, "compare", path, *ARMS, "--json", *flags)


def write_table(path: Path, seeds: int) -> None:
    steps = 1000 * np.arange(1, ROWS // (len(ARMS) * seeds) + 1)
    keys = pd.MultiIndex.from_product([ARMS, range(seeds), steps], names=["arm", "seed", "step"])
    scores = np.random.default_rng(0).normal(1000, 100, (len(keys), 2))
    table = pd.DataFrame(scores, keys, ["score", "length"]).reset_index()
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
    else:
        table.to_json(path, orient="records", lines=True)


def time_tables(folder: Path, writer: ProcessPoolExecutor) -> None:
    for name, seeds in (("runs.csv", 50), ("runs.csv", 500_000), ("runs.jsonl", 50)):
        writer.submit(write_table, folder / name, seeds).result()
        print(f"{name}, {seeds:,} seeds an arm: {compare(folder / name, '--metric', 'score')[1]}")


def as_bytes(numbers: np.ndarray, dtype: str) -> np.ndarray:
    return numbers.astype(dtype).view(np.uint8).reshape(len(numbers), -1)


def with_checksums(rows: np.ndarray) -> np.ndarray:
    table = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = (table >> 1) ^ (np.uint32(0x82F63B78) * (table & 1))
    crc = np.full(len(rows), 0xFFFFFFFF, dtype=np.uint32)
    for column in np.ascontiguousarray(rows.T):
        crc = table[crc.astype(np.uint8) ^ column] ^ (crc >> 8)
    return np.hstack([rows, as_bytes(((~crc >> 15) | (~crc << 17)) + np.uint32(0xA282EAD8), "<u4")])


def write_events(folder: Path, run: int) -> None:
    """The records that SummaryWriter.add_scalar writes, made all at once."""

    def each(constant: bytes) -> np.ndarray:
        return np.tile(np.frombuffer(constant, np.uint8), (SCALARS, 1))

    steps, size = 20_000 + 20 * (np.arange(SCALARS) // 2), len(TAGS[0])
    fields = [
        each(b"\x09" + np.float64(1.8e9).tobytes() + b"\x10"),
        np.column_stack([steps & 127 | 128, steps >> 7 & 127 | 128, steps >> 14]).astype(np.uint8),
        each(bytes([0x2A, size + 9, 0x0A, size + 7, 0x0A, size])),
        np.resize(np.frombuffer(b"".join(TAGS), np.uint8), (SCALARS, size)),
        each(b"\x15"),
        as_bytes(np.random.default_rng(run).normal(1000, 100, SCALARS), "<f4"),
    ]
    events = np.hstack(fields)
    header = with_checksums(as_bytes(np.array([events.shape[1]]), "<u8")).tobytes()
    path = folder / f"Hopper-v5__{ARMS[run % 2]}__{run}__1800000000" / "events.out.tfevents.0.host"
    path.parent.mkdir()
    np.hstack([each(header), with_checksums(events)]).tofile(path)


def time_events(folder: Path, files: int, tbparse: str | None) -> None:
    seconds, cost, printed = compare(folder)
    print(f"{files:,} event files: {cost}", flush=True)
    if tbparse:
        ours = sorted(value for arm in json.loads(printed)["arms"] for value in arm["values"])
        peer_seconds, cost, printed = measure(tbparse, "-c", TBPARSE, folder)
        assert json.loads(printed) == ours
        print(f"  tbparse: {cost}, {peer_seconds / seconds:.1f} times as long, for equal values")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", choices=("tables", "events"))
    parser.add_argument("--files", type=int, nargs="+", default=[100])
    parser.add_argument("--tbparse", metavar="PYTHON")
    options = parser.parse_args()
    # Other processes write the inputs, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(2) as writer:
        folder, written = Path(name), 0
        if options.input == "tables":
            time_tables(folder, writer)
            return
        for files in sorted(options.files):
            runs = range(written, written := files)
            list(writer.map(write_events, [folder] * len(runs), runs))
            time_events(folder, files, options.tbparse)


if __name__ == "__main__":
    main()
