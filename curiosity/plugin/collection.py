"""Tell a claim that no longer exists from one that merely was not selected."""

from collections.abc import Generator
from pathlib import PurePosixPath
from typing import Any

import pytest

lazy from curiosity.record.schema import Claim

_SHARED = "curiosity_inventory"


class Collected:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._children: dict[str, set[str]] = {}
        self._skipped: set[str] = set()

    def is_skipped(self, claim: Claim) -> bool:
        """With its whole file or folder, as `pytest.importorskip` does it."""
        return any(PurePosixPath(claim["path"][0]).is_relative_to(each) for each in self._skipped)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            self._skipped.add(report.nodeid)

    def is_gone(self, claim: Claim) -> bool:
        file, *names = claim["path"]
        if file not in self._children and not (self._config.rootpath / file).exists():
            return True
        lineage = ["::".join([file, *names[:depth]]) for depth in range(len(names))]
        return any(
            child not in self._children[parent]
            for parent, child in zip(lineage, [*lineage[1:], claim["id"]], strict=False)
            if parent in self._children
        )

    @pytest.hookimpl(wrapper=True, trylast=True)  # before --last-failed thins the result
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        # --last-failed also passes over whole files, giving an empty result.
        passed_over = not report.result and self._config.getoption("lf", False)
        if (
            report.passed
            and not passed_over
            and isinstance(collector, pytest.Module | pytest.Class)
        ):
            self._children[collector.nodeid] = {node.nodeid for node in report.result}
        return report

    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_SHARED] = self._children

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._children.update(getattr(node, "workeroutput", {}).get(_SHARED, {}))
