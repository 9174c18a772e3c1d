import importlib
import io
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from curiosity.runs.runner import Runner


class Project:
    """A user's checkout, whose modules can be imported afresh as a new process would."""

    def __init__(self, folder):
        self.folder = folder
        self.write("pyproject.toml", "")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        importlib.invalidate_caches()
        return path

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def unload(self):
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if file and Path(file).is_relative_to(self.folder):
                del sys.modules[name]

    def load(self, module):
        self.unload()
        return importlib.import_module(module)

    def run(self, runner, module, seed=0):
        """Whether the module's ARM had to be trained, and its run."""
        before = runner.trained
        ((run,),) = runner.runs([self.load(module).ARM], [seed])
        return runner.trained > before, run


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    monkeypatch.syspath_prepend(project.folder)
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield project
    project.unload()


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def in_process(store):
    """Makes runners that train through an executor."""
    with ThreadPoolExecutor(1) as executor:
        yield lambda **options: Runner(
            store, executor=executor, workers=1, output=io.StringIO(), **options
        )


@pytest.fixture
def local(store):
    """A real runner with an empty store."""
    with Runner(store, workers=1, output=io.StringIO()) as runner:
        yield runner


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    """One real worker process, shared by a module's tests."""
    with Runner(tmp_path_factory.mktemp("store"), workers=1, output=io.StringIO()) as runner:
        yield runner
