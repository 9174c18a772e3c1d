"""Train recorded seeds again, and say whether and why their results differ."""

import math
import statistics
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curiosity.arm import Arm
from curiosity.nightly.causes import UNKNOWN_FILES, changes_since, job_behind
from curiosity.record import machine
from curiosity.record.counterparts import series_in
from curiosity.record.moved_arms import ADDED_RESULTS
from curiosity.record.schema import ArmRecord, Check, CheckOutcome, Moved, Record
from curiosity.runs.request import Run
from curiosity.runs.runner import Runner
from curiosity.runs.store import Store
from curiosity.study.metric import Metric
from curiosity.study.origins import Origins, identity_of
from curiosity.study.seeds import FIRST_PILOT_SEED
from curiosity.workers.returned import results_digest

SEEDS_AFTER_A_CHANGE = 4


@dataclass
class Retrained:
    key: str  # today's, as is the record
    arm: ArmRecord
    runs: list[Run]
    check: Check
    compared: set[str] = field(default_factory=set)  # the ids of metrics

    @property
    def is_same(self) -> bool:
        return self.check["outcome"] == "same"


class Retrainer:
    """The runner's store must be the job's own, so that no run of an earlier job is reused.

    An audit takes each arm's first seed. A night gives its `turn`, by which the seeds rotate.
    """

    def __init__(
        self,
        record: Record,
        runner: Runner,
        store: Store,
        root: Path,
        turn: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._record, self._runner, self._store, self._root = record, runner, store, root
        self._turn, self._seed = turn, seed
        self._origins = Origins()
        self._done: dict[Hashable, Retrained] = {}
        self._twice: dict[tuple[str, str], list[Mapping[str, Any]]] = {}

    def next_claim(self) -> None:
        """Another test may give the same arm other files. If it does not, its runs are reused."""
        self._done.clear()

    def retrain(self, metric: Metric, pairs: Sequence[tuple[Arm, str]]) -> list[Retrained]:
        """Each arm against the recorded one with that key."""
        names = [(identity_of(arm), key) for arm, key in pairs]
        new = {
            name: pair for name, pair in zip(names, pairs, strict=True) if name not in self._done
        }
        first = self._train([(arm, self._seeds(key)[:1]) for arm, key in new.values()])
        started = {
            name: self._begin(*pair, runs)
            for (name, pair), runs in zip(new.items(), first, strict=True)
        }
        doubted = [name for name, found in started.items() if self._is_in_doubt(found)]
        more = self._train([(new[name][0], self._seeds(new[name][1])[1:]) for name in doubted])
        for name, runs in zip(doubted, more, strict=True):
            started[name].runs += runs
            started[name].check["seeds"] += [run.seed for run in runs]
        for name, found in started.items():
            recorded = self._record["arms"][found.check["arm"]]
            if run := next((run for run in found.runs if not _repeats(run, recorded)), None):
                self._explain(new[name][0], found, run)
            self._done[name] = found
        for name, (arm, _) in zip(names, pairs, strict=True):
            self._compare_metric(metric, arm, self._done[name])
        return [self._done[name] for name in names]

    def _seeds(self, key: str) -> list[int]:
        if self._seed is not None:
            return [self._seed]
        seeds = sorted(map(int, self._record["arms"][key]["runs"]))
        seeds = [seed for seed in seeds if seed < FIRST_PILOT_SEED] or seeds
        if self._turn is None:
            return seeds[:1]
        wanted = min(SEEDS_AFTER_A_CHANGE, len(seeds))
        places = (self._turn + step * len(seeds) // wanted for step in range(wanted))
        return [seeds[place % len(seeds)] for place in places]

    def _train(self, wanted: Sequence[tuple[Arm, list[int]]]) -> list[list[Run]]:
        """Arms that want the same seeds train side by side."""
        found: dict[int, list[Run]] = {}
        for seeds in dict.fromkeys(tuple(seeds) for _, seeds in wanted):
            places = [place for place, pair in enumerate(wanted) if tuple(pair[1]) == seeds]
            runs = self._runner.runs([wanted[place][0] for place in places], seeds)
            found.update(zip(places, runs, strict=True))
        return [found[place] for place in range(len(wanted))]

    def _begin(self, arm: Arm, recorded: str, runs: list[Run]) -> Retrained:
        key, now = self._origins.of(arm, runs)
        check = Check(
            arm=recorded,
            label=arm.label,
            seeds=[runs[0].seed],
            outcome="same",
            seed=None,
            changes=changes_since(self._record, recorded, now, self._root),
            processor=job_behind(self._record, recorded)["processor"],
            moved=None,
        )
        if check["processor"] == machine.processor():
            check["processor"] = None
        return Retrained(key, now, runs, check)

    def _is_in_doubt(self, found: Retrained) -> bool:
        """The key has changed, though the first seed's results have not."""
        key = found.check["arm"]
        return found.key != key and _repeats(found.runs[0], self._record["arms"][key])

    def _compare_metric(self, metric: Metric, arm: Arm, found: Retrained) -> None:
        """A digest leaves out names that look like timings, but a claim may rest on one."""
        if metric.id in found.compared:
            return
        found.compared.add(metric.id)
        for run, moved in _moves(metric, self._record["arms"][found.check["arm"]], found.runs):
            if found.is_same:
                self._explain(arm, found, run, metric)
            _keep_largest(found.check, moved)

    def _explain(self, arm: Arm, found: Retrained, run: Run, metric: Metric | None = None) -> None:
        check, recorded = found.check, self._record["arms"][found.check["arm"]]
        if (run.key, run.reading) not in self._twice:
            self._store.path(run.key).unlink(missing_ok=True)
            ((again,),) = self._runner.runs([arm], [run.seed])
            self._twice[run.key, run.reading] = [run.results, again.results]
        both = self._twice[run.key, run.reading]
        is_steady = results_digest(both[0]) == results_digest(both[1])
        if metric:
            values = [metric.measure(results, arm.label, run.seed) for results in both]
            is_steady = is_steady and repr(values[0]) == repr(values[1])
        check["seed"], check["outcome"] = run.seed, _outcome(check, is_steady)
        for name in recorded["metrics"].keys() & run.results.keys():
            for _, moved in _moves(Metric(name), recorded, found.runs):
                _keep_largest(check, moved)


def _outcome(check: Check, is_steady: bool) -> CheckOutcome:
    if not is_steady:
        return "unrepeatable"
    if any(change != UNKNOWN_FILES for change in check["changes"]):
        return "changed"
    return "processor" if check["processor"] and not check["changes"] else "unexplained"


def _repeats(run: Run, recorded: ArmRecord) -> bool:
    then, results = recorded["digests"][str(run.seed)], run.results
    if then == results_digest(results):
        return True
    # A result that has been added since changes no number.
    origin = recorded.get("origin")
    names = results.keys() & origin["results"] if origin else results.keys() - ADDED_RESULTS
    if then == results_digest({name: results[name] for name in names}):
        return True
    # Format 1's digest covers timings too. Where there may be some, only the numbers can tell.
    return not origin and any(map(_is_left_out_of_digests, results))


def _is_left_out_of_digests(name: str) -> bool:
    return results_digest({name: 0}) == results_digest({})


def _moves(metric: Metric, recorded: ArmRecord, runs: list[Run]) -> Iterator[tuple[Run, Moved]]:
    if not (found := series_in(recorded, metric.id)):
        return
    values = dict(zip(found[1]["seeds"], found[1]["values"], strict=True))
    for run in runs:
        if isinstance(was := values.get(run.seed), int | float):  # curves are recorded rounded
            now = metric.measure(run.results, recorded["label"], run.seed)
            if isinstance(now, float) and now != was and not (math.isnan(now) and math.isnan(was)):
                size = _in_spreads(now - was, list(values.values()))
                yield run, Moved(metric=metric.name, seed=run.seed, was=was, now=now, size=size)


def _in_spreads(change: float, values: list[Any]) -> float:
    finite = [value for value in values if math.isfinite(value)]
    spread = statistics.stdev(finite) if len(finite) > 1 else 0
    return abs(change) / spread if spread and math.isfinite(change) else math.inf


def _keep_largest(check: Check, moved: Moved) -> None:
    if check["moved"] is None or moved["size"] > check["moved"]["size"]:
        check["moved"] = moved
