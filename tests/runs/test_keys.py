"""A key changes with everything that can change a run, and with little else."""

import importlib
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import curiosity
from curiosity import Arm
from curiosity.errors import SourceChanged
from curiosity.keys import reads
from curiosity.keys.fingerprint import fingerprint
from curiosity.runs.request import KeyedArm, RunRequest
from curiosity.study.identity import function_identity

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


def key(project):
    return fingerprint(project.load("test_study").ARM).key(0)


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
        ("lab/lazy.py", "3", "4"),
        ("data/table.csv", "2", "3"),
    ],
)
def test_an_edit_that_a_run_can_reach_changes_its_key(lab, file, old, new):
    before = key(lab)
    lab.edit(file, old, new)
    assert key(lab) != before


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
        ("test_study.py", "return 30", '"Words."; return 30'),
        ("test_study.py", "def bonus(self):", "def bonus(self) -> int:"),
    ],
)
def test_other_edits_keep_the_key(lab, file, old, new):
    before = key(lab)
    lab.edit(file, old, new)
    assert key(lab) == before


def test_the_seed_is_in_the_key(lab):
    found = fingerprint(lab.load("test_study").ARM)
    assert found.key(0) != found.key(1)


def test_a_global_counts_by_its_value(lab, monkeypatch):
    before = key(lab)
    monkeypatch.setenv("LAB_RATE", "2")
    assert key(lab) != before


def test_an_edit_after_the_import_is_refused_until_a_reload(lab):
    arm = lab.load("test_study").ARM
    before = fingerprint(arm).modules
    lab.edit("lab/deeper.py", "2", "3")
    with pytest.raises(SourceChanged, match=r"deeper\.py changed after it was imported"):
        fingerprint(arm)
    importlib.reload(sys.modules["lab.deeper"])
    assert fingerprint(arm).modules != before


def test_the_versions_of_libraries_and_of_their_requirements_count(local, monkeypatch):
    def train(seed):
        import rich.markup

        return {"score": len(rich.markup.escape("["))}

    local.runs([Arm(train)], [0])
    real = reads.installed_version
    for upgraded, counts in [("pandas", False), ("rich", True), ("mdurl", True)]:
        monkeypatch.setattr(reads, "installed_version", lambda n, u=upgraded: real(n) * (n != u))
        request = RunRequest(KeyedArm(Arm(train), local._store), 0)
        assert (request.load() is None) == counts
        assert request.change == (f"the version of {upgraded} changed" if counts else None)


def test_runs_survive_a_move_a_new_shell_and_edits_to_the_harness(lab, tmp_path):
    lab.edit("lab/helper.py", "import os", "import os, curiosity.stats.interval, curiosity.text")
    lab.edit("lab/helper.py", "len(HERE) * 0", "len(open(HERE + '/../data/table.csv').read())")
    lab.edit("lab/helper.py", "+ offset", "+ offset + 0 * len(dict(os.environ))")
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(curiosity.__file__).parent, lab.folder / "curiosity", ignore=ignore)
    script = (
        "import curiosity, test_study; from curiosity.runs.runner import Runner; r = Runner();"
        "run = r.runs([test_study.ARM], [0])[0][0];"
        "print(r.trained, curiosity.__file__, test_study.ARM.id, run.edition, run.sources)"
    )

    def job(folder, **variables):
        command, environment = [sys.executable, "-c", script], os.environ | variables
        return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()

    first = job(lab.folder)
    moved = shutil.move(lab.folder, tmp_path / "elsewhere" / "copy")
    for part in ("", "stats", "report", "study", "plugin", "runs"):
        with Path(moved, "curiosity", part, "__init__.py").open("a") as file:
            file.write("\nEDITED = True\n")
    second = job(moved, PYTHONHASHSEED="7", SHLVL="9", TERM="other", UNRELATED="1")
    assert first[0] == "1"
    assert second == ["0", f"{moved}/curiosity/__init__.py", *first[2:]]


def test_statistics_count_once_a_run_calls_them(project, local):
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
    assert "curiosity/stats/interval.py" in project.run(local, "learner")[1].sources


def test_a_compiled_agents_key_does_not_load_torch():
    script = (
        "import sys; from fixtures.protocols import protocol;"
        "from curiosity.keys.fingerprint import fingerprint;"
        "fingerprint(protocol('maze-rnd')); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)


class Square:
    def __init__(self):
        self.neighbours, self.reward = [], 0


def linked_grid(size, reward=0):
    squares = {(x, y): Square() for x in range(size) for y in range(size)}
    for (x, y), square in squares.items():
        around = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
        square.neighbours = [squares[place] for place in around if place in squares]
    squares[size - 1, size - 1].reward = reward
    return squares[0, 0]


def walk(seed, start):
    return {"score": len(start.neighbours)}


@pytest.mark.parametrize(
    "identify",
    [
        lambda grid: Arm(walk, start=grid(8)).id,
        lambda grid: fingerprint(Arm(walk, start=grid(8))).digest,
        lambda grid: function_identity(partial(walk, start=grid(40))),
    ],
)
def test_linked_objects_are_told_apart_without_following_every_path(identify):
    same, again, other = (identify(partial(linked_grid, reward=r)) for r in (0, 0, 1))
    assert same == again != other
