"""One pytest command: its mode and seeds, and where its claims get their values."""

import datetime
import functools
import os
import time
import uuid
from pathlib import Path
from typing import Any, TextIO, cast

import pytest

from curiosity.errors import SettingError
from curiosity.plugin.options import read_options
from curiosity.record.schema import JobRecord, Mode, Record, new_record
from curiosity.study.seeds import check_first_seed
lazy from curiosity.nightly.baseline import Baseline
lazy from curiosity.nightly.shards import assign_shards
lazy from curiosity.plugin.terminal import ProgressStream
lazy from curiosity.record import machine
lazy from curiosity.record.storage import read_record
lazy from curiosity.report.record import record_in
lazy from curiosity.runs.runner import Runner
lazy from curiosity.runs.store import DEFAULT_STORE
lazy from curiosity.study.forecast import PlanningRunner
lazy from curiosity.study.inquiry import Inquiry
lazy from curiosity.study.readings import Readings
lazy from curiosity.study.sources import ReplayedValues, TrainedValues
lazy from curiosity.workers.resources import usable_cores

_FRESH_SEEDS = 12
_SHARED = "curiosity_job"


class Job:
    """Reads the options, and refuses bad ones before anything is trained."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.options = options = read_options(config)
        self.is_xdist_worker = hasattr(config, "workerinput")
        self._xdist: dict[str, Any] = getattr(config, "workerinput", {})
        shared: tuple[str, float] = self._xdist.get(_SHARED, (uuid.uuid4().hex[:12], time.time()))
        self.id, self.started = shared
        self.start = datetime.datetime.fromtimestamp(self.started, datetime.UTC)
        self.first_seed = check_first_seed(options.first_seed or 0)
        self.fixed_seeds: int | None = None
        self.replayed = read_record(options.replay) if options.replay else None
        self._recorded = {c["id"]: c for c in self.replayed["claims"]} if self.replayed else {}
        self.baseline = Baseline(options.baseline) if options.baseline else None
        if self.baseline:
            self.fixed_seeds = options.seeds or _FRESH_SEEDS
            self.baseline.check_design(self.fixed_seeds)
            self.first_seed = self.baseline.first_fresh_seed(
                options.first_seed, self.fixed_seeds, self.start.date()
            )
        if options.report and config.getoption("--claims-report"):
            _check_destination(options.report)

    @property
    def mode(self) -> Mode:
        return "nightly" if self.baseline else "replay" if self.replayed else "claims"

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_SHARED] = [self.id, self.started]

    def pytest_report_header(self) -> str | None:
        if self.baseline and self.fixed_seeds:
            last = self.first_seed + self.fixed_seeds - 1
            return f"claims: fresh seeds {self.first_seed} to {last} against {self.baseline.path}"
        return f"claims: replaying {self.options.replay}" if self.replayed else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # after -m, -k and every other selection
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> Any:
        result = yield
        if self.options.shard:
            index, count = self.options.shard
            baseline = self.baseline.record if self.baseline else None
            shards = assign_shards([item.nodeid for item in items], count, baseline)
            config.hook.pytest_deselected(items=[i for i in items if shards[i.nodeid] != index])
            items[:] = [item for item in items if shards[item.nodeid] == index]
        return result

    def inquiry_for(self, item: pytest.Item) -> Inquiry:
        _ = self._description  # the commit is the one from before the training
        if not self.replayed:
            inquiry = Inquiry(
                Readings(self._training, self.first_seed), self.fixed_seeds, self.options.max_seeds
            )
            inquiry.excuse_findings = self.mode == "nightly"
            return inquiry
        recorded = self._recorded.get(item.nodeid)
        self._replay.preferred = recorded["arms"] if recorded else ()
        _, original = self._job_behind(item)
        first_seed = original["first_seed"] if self.options.first_seed is None else self.first_seed
        return Inquiry(
            Readings(self._replay, first_seed), original["fixed_seeds"], self.options.max_seeds
        )

    def record_for(self, item: pytest.Item) -> Record:
        """A record that lacks only the claim and its arms."""
        record = new_record(self.mode)
        if described := item.ihook.pytest_claims_describe(config=self.config):
            record["title"], record["introduction"] = described
        if self.options.replay:
            record["replayed_from"] = self.options.replay.name
        key, job = self._job_behind(item)
        record["jobs"][key] = job
        return record

    def runs_so_far(self) -> tuple[int, int, int, dict[str, str]] | None:
        """This process, the runs that it trained and reused, and why any were stale."""
        if "runner" not in vars(self):
            return None
        runner = self.runner
        return os.getpid(), runner.trained, runner.reused, runner.stale

    def pytest_sessionfinish(self) -> None:
        if "runner" in vars(self):
            self.runner.close()

    def _job_behind(self, item: pytest.Item) -> tuple[str, JobRecord]:
        """The job that trained the claim's runs. In a replay, that is not this one."""
        if self.replayed and (jobs := self.replayed["jobs"]):
            recorded = self._recorded.get(item.nodeid)
            key = recorded["job"] if recorded else max(jobs, key=lambda key: jobs[key]["started"])
            return key, jobs[key]
        self._description["versions"].update(self._training.libraries)
        return self.id, self._description

    @functools.cached_property
    def _description(self) -> JobRecord:
        option, shard = self.config.option, self.options.shard
        selection = [
            option.markexpr and f'-m "{option.markexpr}"',
            option.keyword and f'-k "{option.keyword}"',
            shard and f"--claims-shard {shard[0]}/{shard[1]}",
        ]
        commit, dirty = machine.commit(self.config.rootpath, self.options.report)
        return JobRecord(
            started=self.start.isoformat(timespec="seconds"),
            wall_seconds=0.0,
            selection=" ".join(filter(None, selection)),
            commit=commit,
            dirty=dirty,
            versions=machine.versions(),
            processor=machine.processor(),
            cores=usable_cores(),
            workers=self.runner.workers,
            first_seed=self.first_seed,
            fixed_seeds=self.fixed_seeds,
        )

    @functools.cached_property
    def runner(self) -> Runner:
        options = self.options
        return (PlanningRunner if options.plan else Runner)(
            options.store or self.config.rootpath / DEFAULT_STORE,
            workers=options.workers,
            threads=options.threads,
            gpus=options.gpus,
            sharing=self._xdist.get("workercount", 1),
            adopt=options.adopt,
            scheduler=options.scheduler,
            budget=None if options.budget is None else self.started + options.budget - time.time(),
            run_limit=options.run_limit,
            output=cast(TextIO, ProgressStream(self.config, self.is_xdist_worker)),
        )

    @functools.cached_property
    def _training(self) -> TrainedValues:
        return TrainedValues(self.runner)

    @functools.cached_property
    def _replay(self) -> ReplayedValues:
        return ReplayedValues(self.replayed or new_record(), str(self.options.replay))


def _check_destination(folder: Path) -> None:
    """Find out before the training, and not after it, that the report cannot go there."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SettingError(f"--claims-report: {nearest} is not a folder that can be written to.")
    record_in(folder)
