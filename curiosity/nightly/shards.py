"""Split a night's claims between machines that share no store."""

from collections.abc import Sequence
from statistics import fmean

from curiosity.record.schema import Record


def assign_shards(ids: Sequence[str], count: int, baseline: Record | None) -> dict[str, int]:
    """Each test's shard, from 1 to `count`. Every machine works out the same answer.

    Dearest claim first, each goes where it makes the least load, counting an arm that a shard
    trains anyway as free. So claims that share arms tend to stay together.
    """
    costs = _costs(ids, baseline)
    shards: list[dict[str, float]] = [{} for _ in range(count)]
    assigned = {}
    for test in sorted(ids, key=lambda test: (-sum(costs[test].values()), test)):
        loads = [sum(shard.values()) for shard in shards]
        added = [sum(v for k, v in costs[test].items() if k not in shard) for shard in shards]
        best = min(range(count), key=lambda i: (added[i] > 0, loads[i] + added[i]))
        shards[best] |= costs[test]
        assigned[test] = best + 1
    return assigned


def _costs(ids: Sequence[str], baseline: Record | None) -> dict[str, dict[str, float]]:
    """For each test, the CPU seconds of one seed of each of its arms."""
    known = {}
    if baseline:
        seconds = {
            key: (arm["id"], 0.001 + fmean(cpu for cpu, _ in arm["runs"].values()))
            for key, arm in baseline["arms"].items()
            if arm["runs"]
        }
        known = {
            claim["id"]: dict(seconds[key] for key in claim["arms"] if key in seconds)
            for claim in baseline["claims"]
        }
    typical = fmean([sum(arms.values()) for arms in known.values()] or [1.0])
    return {test: known.get(test, {test: typical}) for test in ids}
