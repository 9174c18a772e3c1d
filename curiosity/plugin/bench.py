"""What the claims of one process share: the runner or the replayed file, and their provenance."""

import time
from typing import TextIO, cast

import loky
import pytest

from curiosity.plugin.job import Job
from curiosity.plugin.stream import ProgressStream
from curiosity.report import schema
from curiosity.report.record import new_record
from curiosity.runs.runner import Runner
from curiosity.runs.store import DEFAULT_STORE
from curiosity.study import provenance
from curiosity.study.inquiry import Inquiry
from curiosity.study.ledger import Ledger
from curiosity.study.sources import Replay, Training


class Bench:
    def __init__(self, config: pytest.Config, job: Job) -> None:
        self._config, self.job = config, job
        options = job.options
        self._workers = options.workers
        if self._workers is None and not options.scheduler:
            sharing = getattr(config, "workerinput", {}).get("workercount", 1)
            self._workers = max(1, loky.cpu_count() // sharing)
        self._runner = Runner(
            options.store or config.rootpath / DEFAULT_STORE,
            workers=self._workers,
            scheduler=options.scheduler,
            budget=None if options.budget is None else job.started + options.budget - time.time(),
            run_limit=options.run_limit,
            output=cast(TextIO, ProgressStream(config, job.is_xdist_worker)),
        )
        self._training = Training(self._runner)
        self._replay = job.replayed and Replay(job.replayed, str(options.replay))
        self._recorded = {c["id"]: c for c in job.replayed["claims"]} if job.replayed else {}
        self._description = self._describe_job()

    def inquiry_for(self, item: pytest.Item) -> Inquiry:
        job = self.job
        if not (job.replayed and self._replay):
            inquiry = Inquiry(Ledger(self._training, job.first_seed), job.fixed_seeds)
            inquiry.excuse_findings = job.mode == "nightly"
            return inquiry
        recorded = self._recorded.get(item.nodeid)
        self._replay.preferred = recorded["arms"] if recorded else ()
        _, original = self._job_behind(item)
        first_seed = original["first_seed"] if job.options.first_seed is None else job.first_seed
        return Inquiry(Ledger(self._replay, first_seed), original["fixed_seeds"])

    def record_for(self, item: pytest.Item) -> schema.Record:
        """A record that lacks only the claim and its arms."""
        record = new_record(self.job.mode)
        if described := item.ihook.pytest_claims_describe(config=self._config):
            record["title"], record["introduction"] = described
        if self.job.options.replay:
            record["replayed_from"] = self.job.options.replay.name
        key, job = self._job_behind(item)
        record["jobs"][key] = job
        return record

    def close(self) -> None:
        self._runner.close()

    def _job_behind(self, item: pytest.Item) -> tuple[str, schema.Job]:
        """The job that trained the claim's runs. In a replay, that is not this one."""
        if self.job.replayed and (jobs := self.job.replayed["jobs"]):
            recorded = self._recorded.get(item.nodeid)
            key = recorded["job"] if recorded else max(jobs, key=lambda key: jobs[key]["started"])
            return key, jobs[key]
        self._description["versions"].update(self._training.libraries)
        return self.job.id, self._description

    def _describe_job(self) -> schema.Job:
        option, shard = self._config.option, self.job.options.shard
        selection = [
            option.markexpr and f'-m "{option.markexpr}"',
            option.keyword and f'-k "{option.keyword}"',
            shard and f"--claims-shard {shard[0]}/{shard[1]}",
        ]
        commit, dirty = provenance.commit(self._config.rootpath, self.job.options.report)
        return schema.Job(
            started=self.job.start.isoformat(timespec="seconds"),
            wall_seconds=0.0,
            selection=" ".join(filter(None, selection)),
            commit=commit,
            dirty=dirty,
            versions=provenance.versions(),
            processor=provenance.processor(),
            cores=loky.cpu_count(),
            workers=self._workers,
            first_seed=self.job.first_seed,
            fixed_seeds=self.job.fixed_seeds,
        )
