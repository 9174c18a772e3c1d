"""One pytest command: its mode and seeds, and where its claims get their values."""

import datetime
import functools
import os
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any, TextIO, cast

import pytest

from curiosity.errors import SettingError
from curiosity.plugin.options import read_options
from curiosity.record.schema import Claim, JobRecord, Mode, Record, new_record
from curiosity.study.seeds import SEEDS_A_NIGHT, check_first_seed
lazy from curiosity.nightly.audit import AuditedValues, check_retrained_run
lazy from curiosity.nightly.baseline import Baseline
lazy from curiosity.nightly.comparing import annotate
lazy from curiosity.nightly.repeat import lead_for
lazy from curiosity.nightly.retraining import Retrainer
lazy from curiosity.nightly.shards import assign_shards
lazy from curiosity.nightly.tonight import NightValues
lazy from curiosity.plugin.terminal import ProgressStream
lazy from curiosity.record import machine
lazy from curiosity.record.storage import read_record
lazy from curiosity.report.record import record_in
lazy from curiosity.runs.runner import Runner
lazy from curiosity.runs.store import DEFAULT_STORE, Store
lazy from curiosity.study.forecast import PlanningRunner
lazy from curiosity.study.inquiry import Inquiry
lazy from curiosity.study.readings import Readings
lazy from curiosity.study.replayed import ReplayedValues
lazy from curiosity.study.sources import Source, TrainedValues
lazy from curiosity.workers.resources import usable_cores

_FRESH_SEEDS = 12
_SHARED = "curiosity_job"
_SCRATCH = "curiosity_scratch"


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
        if options.first_seed is not None:
            self.first_seed = check_first_seed(options.first_seed)
        self.fixed_seeds: int | None = None
        self.replayed_file = options.replay or options.audit
        self.replayed = read_record(self.replayed_file) if self.replayed_file else None
        if self.replayed and options.retrain:
            check_retrained_run(self.replayed, *options.retrain)
        self._runners: list[Runner] = []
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

    @functools.cached_property
    def first_seed(self) -> int:
        """Asked for late, since the conftest.py that names it may load during collection."""
        return check_first_seed(self.config.hook.pytest_claims_first_seed(config=self.config) or 0)

    @property
    def mode(self) -> Mode:
        if self.replayed:
            return "audit" if self.options.audit else "replay"
        return "nightly" if self.baseline else "claims"

    @property
    def reference(self) -> Record | None:
        """The record that an audit or a night holds today's code against."""
        if self.baseline:
            return self.baseline.record
        return self.replayed if self.options.audit else None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_SHARED] = [self.id, self.started]
        if self.reference:
            node.workerinput[_SCRATCH] = self._scratch

    def pytest_report_header(self) -> str | None:
        if self.baseline and self.fixed_seeds:
            last = self.first_seed + self.fixed_seeds - 1
            path = self.baseline.path
            which = "" if self.options.seeds else ", where runs differ"
            return f"claims: fresh seeds {self.first_seed} to {last} against {path}{which}"
        if self.options.audit:
            return f"claims: auditing {self.options.audit}"
        return f"claims: replaying {self.options.replay}" if self.replayed else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)  # after -m, -k and every other selection
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> Any:
        result = yield
        if self.options.shard:
            index, count = self.options.shard
            shards = assign_shards([item.nodeid for item in items], count, self.reference)
            config.hook.pytest_deselected(items=[i for i in items if shards[i.nodeid] != index])
            items[:] = [item for item in items if shards[item.nodeid] == index]
        return result

    def inquiry_for(self, item: pytest.Item) -> Inquiry:
        _ = self._description  # the commit is the one from before the training
        options = self.options
        if not self.replayed:
            readings = Readings(self._source_for(item), self.first_seed)
            inquiry = Inquiry(readings, self.fixed_seeds, options.max_seeds, options.min_seeds)
            inquiry.excuse_findings = self.mode == "nightly"
            return inquiry
        _, original = self._job_behind(item)
        first_seed = original["first_seed"] if options.first_seed is None else self.first_seed
        readings = Readings(self._source_for(item), first_seed)
        return Inquiry(
            readings, original["fixed_seeds"], options.max_seeds, original.get("min_seeds")
        )

    def annotate(self, claim: Claim, readings: Readings) -> None:
        """Add to the claim what an audit or a night found."""
        if not self.reference:
            return
        root, source, night = self.config.rootpath, readings.source, None
        if self.baseline and self.fixed_seeds and isinstance(source, NightValues):
            annotate(claim, readings.arms, source, self.baseline, root)
            night = self.first_seed, self.fixed_seeds
        elif isinstance(source, AuditedValues):
            claim["checks"] = list(source.checks.values())
        file = cast(Path, self.options.baseline or self.options.audit)
        if lead := lead_for(claim, self.reference, file, root, night):
            claim["lead"] = lead

    def record_for(self, item: pytest.Item) -> Record:
        """A record that lacks only the claim and its arms."""
        record = new_record(self.mode)
        if described := item.ihook.pytest_claims_describe(config=self.config):
            record["title"], record["introduction"] = described
        if self.replayed_file:
            record["replayed_from"] = self.replayed_file.name
        key, job = self._job_behind(item)
        record["jobs"][key] = job
        return record

    def runs_so_far(self) -> tuple[int, int, int, dict[str, str]] | None:
        """This process, the runs that it trained and reused, and why any were stale."""
        if not (runners := self._runners):
            return None
        stale = self.runner.stale if "runner" in vars(self) else {}
        return os.getpid(), sum(r.trained for r in runners), sum(r.reused for r in runners), stale

    def pytest_sessionfinish(self) -> None:
        for runner in self._runners:
            runner.close()

    def _source_for(self, item: pytest.Item) -> Source:
        options, retrainer = self.options, None
        if self.reference and not (self.baseline and options.seeds):
            (retrainer := self._retrainer).next_claim()
        if self.baseline:
            return NightValues(self.baseline.record, item.nodeid, self._training, retrainer)
        if not self.replayed:
            return self._training
        _, original = self._job_behind(item)
        fresh_from = original["first_seed"] if original["fixed_seeds"] else None
        arguments = self.replayed, str(self.replayed_file), item.nodeid, fresh_from
        if retrainer:
            return AuditedValues(
                *arguments, retrainer, options.retrain[0] if options.retrain else None
            )
        return ReplayedValues(*arguments)

    def _job_behind(self, item: pytest.Item) -> tuple[str, JobRecord]:
        """The job that trained the claim's runs. In a replay, that is not this one."""
        if self.replayed and (jobs := self.replayed["jobs"]):
            recorded = self._recorded.get(item.nodeid)
            key = recorded["job"] if recorded else max(jobs, key=lambda key: jobs[key]["started"])
            asked = self.options.min_seeds
            return key, jobs[key] | {"min_seeds": asked} if asked else jobs[key]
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
            min_seeds=None if self.fixed_seeds else self.options.min_seeds,
        )

    @functools.cached_property
    def runner(self) -> Runner:
        return self._new_runner(self._store)

    @property
    def _store(self) -> Path:
        return self.options.store or self.config.rootpath / DEFAULT_STORE

    def _new_runner(self, store: Path) -> Runner:
        options = self.options
        runner = (PlanningRunner if options.plan else Runner)(
            store,
            workers=options.workers,
            threads=options.threads,
            gpus=options.gpus,
            sharing=self._xdist.get("workercount", 1),
            adopt=options.adopt and store == self._store,
            scheduler=options.scheduler,
            budget=None if options.budget is None else self.started + options.budget - time.time(),
            run_limit=options.run_limit,
            output=cast(TextIO, ProgressStream(self.config, self.is_xdist_worker)),
        )
        self._runners.append(runner)
        return runner

    @functools.cached_property
    def _training(self) -> TrainedValues:
        return TrainedValues(self.runner)

    @functools.cached_property
    def _scratch(self) -> str:
        """An empty store for the runs that must really be trained again. It ends with the job."""
        if _SCRATCH in self._xdist:
            return self._xdist[_SCRATCH]
        folder = tempfile.TemporaryDirectory(prefix="curiosity-")
        self.config.add_cleanup(folder.cleanup)
        if (secret := self._store / "secret").exists():  # keys that cover a variable rest on it
            secret.copy_into(folder.name)
        return folder.name

    @functools.cached_property
    def _retrainer(self) -> Retrainer:
        return Retrainer(
            cast(Record, self.reference),
            self._new_runner(Path(self._scratch)),
            Store(self._scratch),
            self.config.rootpath,
            turn=self.first_seed // SEEDS_A_NIGHT if self.baseline else None,
            seed=self.options.retrain[1] if self.options.retrain else None,
        )


def _check_destination(folder: Path) -> None:
    """Find out before the training, and not after it, that the report cannot go there."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SettingError(f"--claims-report: {nearest} is not a folder that can be written to.")
    record_in(folder)
