"""A key changes with everything that can change a run, and with little else."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import curiosity
from curiosity.errors import SourceChanged
from curiosity.keys import libraries
from curiosity.keys.fingerprint import fingerprint

FILES = {
    "lab/__init__.py": "PACKAGE_CONSTANT = 1\n",
    "lab/helper.py": '''
        import os
        from . import deeper

        RATE = float(os.environ.get("LAB_RATE", 1))
        HERE = os.path.dirname(__file__)

        def scale(x):
            """Multiply."""
            from .lazy import offset  # when called
            return deeper.double(x) * RATE + offset + len(HERE) * 0
        ''',
    "lab/deeper.py": "def double(x):\n    return 2 * x\n",
    "lab/lazy.py": "offset = 3\n",
    "lab/unused.py": "UNUSED = 1\n",
    "lab/envs.py": "SIZE = 4\n",
    "data/table.csv": "1,2\n",
    "test_study.py": """
        import dataclasses, enum, functools
        from pathlib import Path
        from random import gauss
        from curiosity import Arm
        from lab import helper

        LIMIT = 10
        MARGIN = 1.1
        TABLE = {"a": {1, 2}, "b": Path(__file__).parent / "data"}

        class Mode(enum.Enum):
            FAST = 20
            SLOW = 21

        class Base:
            def bonus(self):
                return 30

        @dataclasses.dataclass(frozen=True)
        class Config(Base):
            width: int = 40

            @property
            def depth(self):
                return 50

        @functools.lru_cache(maxsize=60)
        def cached(x, power=70):
            return x**power

        def build(factor):
            def train(seed, config, lr=0.5, env="lab.envs:Maze-v0"):
                inner = lambda: LIMIT + len(TABLE) + Mode.FAST.value + gauss(0, 0)
                return {"score": helper.scale(seed) * factor + inner() + cached(1)}
            return train

        ARM = Arm(build(80), config=Config()).reading(Path(__file__).parent / "data")

        def test_claim(study):
            assert study.mean("score", ARM).above(MARGIN)
        """,
}


@pytest.fixture
def lab(project):
    for name, text in FILES.items():
        project.write(name, text)
    return project


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("test_study.py", "* factor", "/ factor"),
        ("test_study.py", "lr=0.5", "lr=0.6"),
        ("test_study.py", "Config())", "Config(41))"),
        ("test_study.py", "build(80)", "build(81)"),
        ("test_study.py", "LIMIT = 10", "LIMIT = 11"),
        ("test_study.py", "LIMIT = 10", "LIMIT = 10.0"),
        ("test_study.py", "{1, 2}", "[1, 2]"),
        ("test_study.py", "FAST = 20", "FAST = 22"),
        ("test_study.py", "return 30", "return 31"),
        ("test_study.py", "= 40", "= 41"),
        ("test_study.py", "return 50", "return 51"),
        ("test_study.py", "maxsize=60", "maxsize=61"),
        ("test_study.py", "power=70", "power=71"),
        ("lab/__init__.py", "1", "2"),
        ("lab/helper.py", "+ offset", "- offset"),
        ("lab/deeper.py", "2", "3"),
        ("lab/lazy.py", "3", "4"),
        ("lab/envs.py", "4", "5"),
        ("data/table.csv", "2", "3"),
    ],
)
def test_an_edit_that_a_run_can_reach_changes_its_key(lab, file, old, new):
    before = lab.key("test_study")
    lab.edit(file, old, new)
    assert lab.key("test_study") != before


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("test_study.py", "MARGIN = 1.1", "MARGIN = 1.2"),
        ("test_study.py", ".above(", ".below("),
        ("test_study.py", "LIMIT = 10", "import json\n\ndef test_new(): pass\n\nLIMIT = 10"),
        ("test_study.py", "config=Config()", "lr=0.5, config=Config(40)"),
        ("lab/helper.py", "Multiply.", "Scale\n    it."),
        ("lab/helper.py", "# when called", "# late"),
        ("lab/unused.py", "1", "2"),
    ],
)
def test_other_edits_keep_the_key(lab, file, old, new):
    before = lab.key("test_study")
    lab.edit(file, old, new)
    assert lab.key("test_study") == before


def test_the_seed_is_in_the_key(lab):
    found = fingerprint(lab.load("test_study").ARM)
    assert found.key(0) != found.key(1)


def test_a_global_counts_by_its_value(lab, monkeypatch):
    before = lab.key("test_study")
    monkeypatch.setenv("LAB_RATE", "2")
    assert lab.key("test_study") != before


def test_an_edit_after_the_import_is_refused_until_a_reload(lab):
    arm = lab.load("test_study").ARM
    before = fingerprint(arm).digest
    lab.edit("lab/deeper.py", "2", "3")
    with pytest.raises(SourceChanged, match=r"deeper\.py changed after it was imported"):
        fingerprint(arm)
    importlib.reload(sys.modules["lab.deeper"])
    assert fingerprint(arm).digest != before


def test_the_versions_of_libraries_and_of_their_requirements_count(project, monkeypatch):
    project.write(
        "learner.py",
        """
        from curiosity import Arm

        def train(seed):
            import numba

        ARM = Arm(train)
        """,
    )
    keys, real = {project.key("learner")}, libraries.installed_version
    for upgraded, total in [("pandas", 1), ("numba", 2), ("llvmlite", 3)]:
        monkeypatch.setattr(
            libraries,
            "installed_version",
            lambda name, u=upgraded: "0" if name == u else real(name),
        )
        keys.add(project.key("learner"))
        assert len(keys) == total


def test_a_key_survives_a_move_and_edits_to_the_harness(lab, tmp_path):
    lab.edit("lab/helper.py", "import os", "import os, curiosity.stats\nfrom curiosity import Arm")
    moved = shutil.copytree(lab.folder, tmp_path / "elsewhere" / "copy")
    harness = shutil.copytree(
        Path(curiosity.__file__).parent,
        moved / "curiosity",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for part in ("", "stats", "report", "study", "plugin", "runs"):
        with (harness / part / "__init__.py").open("a") as file:
            file.write("\nEDITED = True\n")
    script = (
        "import curiosity, test_study; from curiosity.keys.fingerprint import fingerprint;"
        "print(curiosity.EDITED, test_study.ARM.id, fingerprint(test_study.ARM).key(0))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=moved, env=environment)
    arm = lab.load("test_study").ARM
    assert printed.decode().split() == ["True", arm.id, lab.key("test_study")]


def test_statistics_count_once_a_run_calls_them(project):
    project.write(
        "learner.py",
        """
        from curiosity import Arm
        from curiosity.stats.interval import Interval

        def train(seed):
            return {"score": len(Interval.__name__)}

        ARM = Arm(train)
        """,
    )
    modules = fingerprint(project.load("learner").ARM).dependencies.modules
    assert "curiosity.stats.interval" in modules
