"""Lazy imports and deferred annotations in a user's code."""

import pytest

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


def test_a_key_follows_a_lazy_import(project, home, monkeypatch):
    keys = [project.key(home)]
    project.edit("offsets.py", "10", "20")
    keys.append(project.key(home))
    monkeypatch.setenv("LAZY_RATE", "3")
    assert len({*keys, project.key(home)}) == 3


def test_a_key_is_the_same_once_the_import_has_happened(project, home):
    from curiosity.keys.fingerprint import fingerprint

    before, arm = project.key(home), project.load(home).ARM
    arm(seed=0)
    assert fingerprint(arm).key(0) == before


def test_a_line_above_a_class_keeps_the_key(project, home):
    before = project.key(home)
    project.edit(f"{home}.py", "@dataclasses", "\n\n@dataclasses")
    assert project.key(home) == before


def test_such_code_trains_in_a_worker(project, home, runner):
    assert values(runner, project.load(home).ARM) == [11, 13, 15]
    runner.close()
