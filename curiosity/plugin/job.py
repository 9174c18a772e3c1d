"""One pytest run: its mode, seeds and deadline, which xdist's workers must share."""

import datetime
import time
import uuid
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pytest

from curiosity.plugin.options import Options, read_options
from curiosity.report.schema import Mode, Record
from curiosity.study.seeds import check_first_seed

if TYPE_CHECKING:
    from curiosity.nightly.baseline import Baseline

_FRESH_SEEDS = 12
_SHARED = "curiosity_job"


@dataclass(eq=False)
class Job:
    options: Options
    is_xdist_worker: bool
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    started: float = field(default_factory=time.time)
    first_seed: int = 0
    fixed_seeds: int | None = None
    replayed: Record | None = None
    baseline: Baseline | None = None

    @property
    def mode(self) -> Mode:
        return "nightly" if self.baseline else "replay" if self.replayed else "claims"

    @property
    def start(self) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(self.started, datetime.UTC)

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
            from curiosity.nightly.shards import assign_shards

            index, count = self.options.shard
            baseline = self.baseline.record if self.baseline else None
            shards = assign_shards([item.nodeid for item in items], count, baseline)
            config.hook.pytest_deselected(items=[i for i in items if shards[i.nodeid] != index])
            items[:] = [item for item in items if shards[item.nodeid] == index]
        return result


def start_job(config: pytest.Config) -> Job:
    """Read the options, and refuse bad ones before anything is trained."""
    options = read_options(config)
    shared = getattr(config, "workerinput", {}).get(_SHARED, [])
    job = Job(options, hasattr(config, "workerinput"), *shared)
    job.first_seed = check_first_seed(options.first_seed or 0)
    if options.replay:
        from curiosity.report.record import read_record

        job.replayed = read_record(options.replay)
    if options.baseline:
        from curiosity.nightly.baseline import Baseline

        job.baseline = Baseline(options.baseline)
        job.fixed_seeds = options.seeds or _FRESH_SEEDS
        job.baseline.check_design(job.fixed_seeds)
        job.first_seed = job.baseline.first_fresh_seed(
            options.first_seed, job.fixed_seeds, job.start.date()
        )
    if options.report and config.getoption("--claims-report"):
        from curiosity.plugin.publishing import check_destination

        check_destination(options.report)
    return job
