"""What an audit and a night cost, from the run times in a record. Nothing is trained."""

import argparse
from pathlib import Path
from statistics import fmean

from benchmarks.calibration import print_header, print_row
from curiosity.nightly.retraining import SEEDS_AFTER_A_CHANGE
from curiosity.record.schema import Record
from curiosity.record.storage import read_record
from curiosity.text import format_duration


def one_seed(record: Record, marker: str | None, cores: int) -> tuple[int, float, float]:
    """The arms, their CPU seconds, and the wait if each finding's new arms train side by side."""
    seconds: dict[str, float] = {}
    wait = 0.0
    for claim in record["claims"]:
        if marker in (None, *claim["markers"]):
            together = [[arm["arm"] for arm in finding["arms"]] for finding in claim["findings"]]
            for keys in [*together, *([key] for key in claim["arms"])]:
                loads = [0.0] * cores
                for key in keys:
                    if key not in seconds and (runs := record["arms"][key]["runs"]):
                        seconds[key] = fmean(cpu for cpu, _ in runs.values())
                        loads[loads.index(min(loads))] += seconds[key]
                wait += max(loads)
    return len(seconds), sum(seconds.values()), wait


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=Path("reports/claims.json"))
    record = read_record(parser.parse_args().file)
    seeds = (1, SEEDS_AFTER_A_CHANGE, 12)
    print_header("claims", "arms", *(f"CPU for {n}" for n in seeds), "audit on two cores")
    for marker in ("quick", "headline", None):
        arms, cpu, wait = one_seed(record, marker, cores=2)
        times = [*(n * cpu for n in seeds), wait]
        print_row(marker or "all", arms, *map(format_duration, times))


if __name__ == "__main__":
    main()
