"""Which cells of a record need a `finding` marker: those that a plain job might not support."""

import argparse
from pathlib import Path

import numpy as np

from curiosity import stats
from curiosity.record.queries import evidence_of
from curiosity.record.schema import FindingRecord
from curiosity.record.storage import read_record

CLOSE = 0.05


def verdict_on(finding: FindingRecord, picks: np.ndarray) -> str:
    """That of a job which meets the recorded seeds in this order, and stops once it is settled."""
    evidence, design = evidence_of(finding), finding["design"]
    for seeds in range(design["min_seeds"], len(picks) + 1):
        samples = [stats.Sample(sample.values[picks[:seeds]]) for sample in evidence.samples]
        verdict = evidence._replace(samples=samples).verdict()
        if verdict is not stats.Verdict.INCONCLUSIVE:
            return verdict.value
    return "inconclusive"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, nargs="?", default=Path("reports/claims.json"))
    parser.add_argument("--resamples", type=int, default=200)
    options = parser.parse_args()
    print("| cell | recorded | in a plain job | resamples that differ | marker | has |")
    print("|---|---|---|--:|---|---|")
    for claim in read_record(options.record)["claims"]:
        for finding in filter(lambda found: found["design"]["sequential"], claim["findings"]):
            seeds, cap, recorded = (
                finding["seeds"],
                finding["design"]["max_seeds"],
                finding["verdict"],
            )
            plain = verdict_on(finding, np.arange(min(seeds, cap)))
            draws = np.random.default_rng(0).integers(seeds, size=(options.resamples, cap))
            differ = np.mean([verdict_on(finding, picks) != recorded for picks in draws])
            marker = "inconclusive" if differ >= CLOSE or plain != recorded else recorded
            has = claim["expected"]["verdict"] if claim["expected"] else "supported"
            if {marker, has} != {"supported"}:
                markers = ("none" if word == "supported" else word for word in (marker, has))
                cells = claim["id"].partition("::")[2], recorded, plain, f"{differ:.0%}", *markers
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
