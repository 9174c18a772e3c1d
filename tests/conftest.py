"""A scratch project for tests of the plugin."""

import importlib
import json
import pkgutil
import textwrap
from functools import partial

import pytest

import curiosity

LEARNING = ("agents", "bonuses", "cli", "envs", "nn")
ONLY_OURS = ("-p", "curiosity.plugin", "-p", "no:cacheprovider", "-p", "no:unraisableexception")
HEADER = """\
import numpy as np
import pytest
from curiosity import Arm, Published, read_results

pytestmark = pytest.mark.claims


def train(seed, mean=0.0, spread=1.0, stream=0):
    noise = np.random.default_rng([seed, stream]).normal(size=4)
    return {
        "score": mean + spread * noise[0],
        "other": noise[1],
        "curve": noise.cumsum(),
        "steps": [10, 20, 30, 40],
    }

"""


class Project:
    """Runs pytest on a file of claims, in this process."""

    def __init__(self, pytester):
        self.pytester, self.path = pytester, pytester.path
        pytester.makeini("[pytest]")

    def write(self, body, name="test_claims"):
        (self.path / f"{name}.py").write_text(HEADER + textwrap.dedent(body), encoding="utf-8")

    def claim(self, *lines, marker=""):
        body = "".join(f"    {line}\n" for line in lines)
        self.write(f"{marker}\ndef test_it(study):\n{body}")

    def run(self, *arguments):
        return self.pytester.runpytest_inprocess(*ONLY_OURS, *arguments)

    def record(self, folder="out"):
        """claims.json, as any strict JSON parser would see it."""
        text = (self.path / folder / "claims.json").read_text()
        return json.loads(text, parse_constant=lambda word: pytest.fail(f"not JSON: {word}"))

    def verdicts(self, folder="out"):
        return {claim["name"]: claim["verdict"] for claim in self.record(folder)["claims"]}

    def finding(self, folder="out"):
        return self.record(folder)["claims"][0]["findings"][0]


@pytest.fixture(scope="session")
def harness_imported():
    """pytester forgets the modules imported during a test, and numpy cannot be imported twice."""
    for module in pkgutil.walk_packages(curiosity.__path__, "curiosity."):
        if module.name.split(".")[1] not in LEARNING and "cluster" not in module.name:
            importlib.import_module(module.name)
    for library in ("numpy.random", "scipy.optimize", "scipy.special"):
        importlib.import_module(library)
    importlib.import_module("tests.runs.helpers")


@pytest.fixture
def project(harness_imported, pytester, monkeypatch):
    from curiosity.plugin import session
    from curiosity.report import render
    from tests.runs.helpers import TrainsHere

    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    # Worker processes and figures take most of a second each. test_processes.py has both.
    monkeypatch.setattr(render, "write_report", lambda record, directory: None)
    with TrainsHere(1) as thread:
        monkeypatch.setattr(session, "Runner", partial(session.Runner, executor=thread))
        yield Project(pytester)
