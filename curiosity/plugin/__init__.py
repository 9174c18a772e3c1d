"""The pytest plugin.

Every pytest run on the machine loads this, so it imports nothing heavy until a claim runs.
"""

from typing import TYPE_CHECKING

import pytest

from curiosity.errors import CuriosityError
from curiosity.plugin import hookspecs, markers, options
from curiosity.plugin.inventory import Inventory
from curiosity.plugin.job import start_job
from curiosity.plugin.results import Results
from curiosity.plugin.rootdir import restart_if_misled
from curiosity.plugin.running import Running

if TYPE_CHECKING:
    from curiosity.study.study import Study

_RUNNING = pytest.StashKey[Running]()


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
        job = start_job(config)
    except CuriosityError as error:
        raise pytest.UsageError(str(error)) from error
    inventory = Inventory(config)
    config.stash[_RUNNING] = Running(config, job)
    plugins = [job, inventory, config.stash[_RUNNING]]
    if not job.is_xdist_worker:
        plugins.append(Results(config, job, inventory))
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"curiosity-{type(plugin).__name__.lower()}")


@pytest.fixture
def study(request: pytest.FixtureRequest) -> Study:
    """Estimates quantities over seeds and judges them: `assert study.mean(...).above(x)`."""
    return request.config.stash[_RUNNING].study_for(request.node)
