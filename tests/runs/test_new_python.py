"""Lazy imports and deferred annotations in a user's code."""

import os

import pytest

from curiosity.keys.fingerprint import fingerprint
from tests.runs.helpers import values

STUDY = """
    import dataclasses
    from typing import TYPE_CHECKING
    from curiosity import Arm
    lazy import a_library_that_is_not_installed as optional
    lazy import rates
    lazy from offsets import offset

    if TYPE_CHECKING:
        from decimal import Decimal

    @dataclasses.dataclass
    class Config:
        width: int = 1
        price: Decimal | None = None

    def train(seed: int, config: Config, log: Decimal | None = None) -> Decimal:
        if log:
            optional.log(seed)
        return {"score": seed * rates.RATE + offset() + config.width}

    ARM = Arm(train, config=Config())
    """


@pytest.fixture(params=["test_lazy_study", "lazy_study"])
def home(request, project):
    project.write("rates.py", "import os\nRATE = int(os.environ.get('LAZY_RATE', 2))")
    project.write("offsets.py", "def offset(): return 10")
    project.write(f"{request.param}.py", STUDY)
    return request.param


def key(project, home):
    return fingerprint(project.load(home).ARM).key(0)


def test_an_edit_behind_a_lazy_import_retrains(project, home, local, monkeypatch):
    assert project.run(local, home, 1)[1].results["score"] == 13
    project.edit("offsets.py", "10", "20")
    assert project.run(local, home, 1)[1].results["score"] == 23
    before = key(project, home)
    monkeypatch.setitem(os.environ, "LAZY_RATE", "3")
    assert key(project, home) != before
    assert project.run(local, home, 1)[1].results["score"] == 24


def test_a_key_is_the_same_once_the_import_has_happened(project, home):
    before, arm = key(project, home), project.load(home).ARM
    arm(seed=0)
    assert fingerprint(arm).key(0) == before


def test_a_line_above_a_class_keeps_the_key(project, home):
    before = key(project, home)
    project.edit(f"{home}.py", "@dataclasses", "\n\n@dataclasses")
    assert key(project, home) == before


def test_such_code_trains_in_a_worker(project, home, runner):
    assert values(runner, project.load(home).ARM) == [11, 13, 15]
    runner.close()
