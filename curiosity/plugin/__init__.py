"""The pytest plugin.

Every pytest run on the machine loads this, so it imports nothing heavy until a claim runs.
"""

from typing import TYPE_CHECKING

import pytest

from curiosity.errors import CuriosityError
from curiosity.plugin import hookspecs, markers, options
from curiosity.plugin.closing import Closing
from curiosity.plugin.collection import Collected
from curiosity.plugin.dry_run import DryRun
from curiosity.plugin.outcomes import ClaimHooks
from curiosity.plugin.rootdir import restart_if_misled
from curiosity.plugin.session import Job

if TYPE_CHECKING:  # pytest looks at every name in a plugin, which would set off a lazy import
    from curiosity.study.study import Study

_HOOKS = pytest.StashKey[ClaimHooks | DryRun]()


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    return restart_if_misled(config)


def pytest_configure(config: pytest.Config) -> None:
    markers.register(config)
    try:
        job = Job(config)
        hooks = DryRun(config, job) if job.options.plan else ClaimHooks(config, job)
    except CuriosityError as error:
        raise pytest.UsageError(str(error)) from error
    config.stash[_HOOKS], collected = hooks, Collected(config)
    plugins = [job, collected, hooks]
    if not job.is_xdist_worker:
        plugins.append(Closing(config, job, collected))
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"curiosity-{type(plugin).__name__.lower()}")


@pytest.fixture
def study(request: pytest.FixtureRequest) -> "Study":  # noqa: UP037 (pytest would evaluate it)
    """Estimates quantities over seeds and judges them: `assert study.mean(...).above(x)`."""
    return request.config.stash[_HOOKS].study_for(request.node)
