"""A stored run is reused exactly as long as all that it read is as it was."""
# ruff: noqa: E501, SIM115

import io
import os
import shutil
import sqlite3
import subprocess

import numpy as np
import pytest

from curiosity import Arm
from curiosity.errors import SourceChanged
from curiosity.keys import inputs
from curiosity.runs.runner import Runner
from tests.runs.helpers import values

HEADER = """\
import configparser, ctypes, dataclasses, functools, glob, importlib, importlib.util, json, os
import multiprocessing, runpy, shutil, sqlite3, subprocess, sys, tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy as np
from curiosity import Arm

def path(*parts):  # so that no string in the code names the file, and only the read can be seen
    return "".join(parts)

def output(*command, **options):
    return subprocess.check_output(command, **options)

def native(name):
    text = ctypes.create_string_buffer(9)
    ctypes.CDLL(None).read(ctypes.CDLL(None).open(name.encode(), 0), text, 8)
    return text.value

def read_gain(_=None):
    return Path(path("gain", ".txt")).read_text()

def train(seed):
    return {"score": float(gain())}

ARM = Arm(train)
"""
# What stands at the top level of the module, and the body of its `gain()`.
ROUTES = {
    "a file": ("", "return read_gain()"),
    "a file, on import": ("G = read_gain()", "return G"),
    "a cached loader": ("c = functools.cache(read_gain); c()", "return c()"),
    "a parser": (
        "C = configparser.ConfigParser(); C.read(path('c', '.ini'))",
        "return C['a']['gain']",
    ),
    "numpy": ("", "return np.load(path('w', '.npy'))"),
    "an open archive": ("D = np.load(path('w', '.npz'))", "return D['g']"),
    "a memory map": ("", "return np.load(path('w', '.npy'), mmap_mode='r+')"),
    "pandas": ("import pandas", "return pandas.read_csv(path('gain', '.txt')).columns[0]"),
    "sqlite": ("", "return sqlite3.connect(path('g', '.db')).execute('select * from t').fetchone()[0]"),
    "a thread": ("", "return ThreadPoolExecutor().submit(Path(path('gain', '.txt')).read_text).result()"),
    "a copy": ("", "return open(shutil.copy(path('gain', '.txt'), tempfile.mkdtemp(dir='.'))).read()"),
    "a link": ("", "return open(path('lat', 'est')).read()"),
    "a size": ("", "return os.path.getsize(path('si', 'zed'))"),
    "a file that appears": ("", "return 1 if Path(path('over', 'ride')).exists() else 10"),
    "a failed open": ("", "\n    try: open(path('over', 'ride')); return 1\n    except OSError: return 10"),
    "a failed import": ("", "\n    try: __import__('loc' + 'al_gain'); return 1\n    except ImportError: return 10"),
    "a listing": ("", "return len(glob.glob(path('lev', 'els/*')))"),
    "a variable": ("", "return os.environ['GAIN']"),
    "an unset variable": ("", "return os.getenv(path('LOW', '_GAIN'), 10)"),
    "a search of the variables": ("", "return min([10, *(int(v) for k, v in os.environ.items() if k.startswith('LOW_'))])"),
    "a default argument": ("def f(g=os.environ['GAIN']): return g", "return f()"),
    "a module handed on": ("import config\ndef of(c): return c.GAIN", "return of(config)"),
    "a dataclass": ("from declared import C", "return C().g"),
    "a computed import": ("", "return importlib.import_module('decl' + 'ared').C().g"),
    "a computed function": ("import helpers", "return getattr(helpers, path('ga', 'in_now'))()"),
    "a type hint that is used": ("import helpers, typing", "return typing.get_type_hints(helpers.hinted)['x'].__args__[0]"),
    "code at a path": ("", "return runpy.run_path(path('far/al', 'go.py'))['GAIN']"),
    "a longer search path": ("", "sys.path.insert(0, path('fa', 'r')); import algo; return algo.GAIN"),
    "a shell script": ("", "return output('sh', path('job', '.sh'))"),
    "a shell's file": ("", "return output('sh', path('cat', '.sh'))"),
    "a shell's variable": ("", "return output('echo $GAIN', shell=True)"),
    "a program on the path": ("", "return output('print-gain')"),
    "a child Python's file": ("", "return output(sys.executable, path('chi', 'ld.py'))"),
    "a child Python's import": ("", "return output(sys.executable, '-c', 'import helpers as h; print(h.gain_now())')"),
    "a child Python's variable": ("", "return output(sys.executable, '-c', 'import os; print(os.getenv(\"GAIN\"))')"),
    "a forked pool": ("", "return multiprocessing.get_context('fork').Pool(1).map(read_gain, [0])[0]"),
    "native code": ("", "return native('gain.txt')"),
    "native code in a folder": ("", "return native(os.path.join('tables', 'g'))"),
}  # fmt: skip


def set_gain(project, gain):
    files = {
        "gain.txt": gain,
        "tables/g": gain,
        f"gain-{gain}": gain,
        "sized": "x" * gain,
        "c.ini": f"[a]\ngain={gain}",
        "job.sh": f"echo {gain}",
        "cat.sh": "cat gain.txt",
        "bin/print-gain": f"#!/bin/sh\necho {gain}",
        "child.py": "print(open('gain' + chr(46) + 'txt').read())",
        "far/algo.py": f"GAIN = {gain}",
        "config.py": "import os\nGAIN = os.environ['GAIN']",
        "declared.py": f"import dataclasses\n@dataclasses.dataclass\nclass C: g: float = {gain}",
        "helpers.py": f"from typing import Literal\ndef gain_now(): return {gain}\n"
        f"def hinted(x: Literal[{gain}]): pass",
    }
    shutil.rmtree("levels", ignore_errors=True)
    files |= {f"levels/{number}": "" for number in range(gain)}
    files |= {"override": "", "local_gain.py": ""} if gain == 1 else {}
    for name, text in files.items():
        project.write(name, str(text))
    os.chmod("bin/print-gain", 0o755)
    os.symlink(f"gain-{gain}", "link")
    os.replace("link", "latest")
    np.save("w.npy", gain)
    np.savez("w.npz", g=gain)
    database = sqlite3.connect("g.db")
    database.executescript(f"drop table if exists t; create table t as select {gain}")
    database.close()
    # As a shell would set them, and not as a patch, which counts whether it is read or not.
    for name in ["GAIN", "LOW_GAIN"] if gain == 1 else ["GAIN"]:
        os.environ[name] = str(gain)


@pytest.fixture
def shell(project):
    before = dict(os.environ)
    os.environ.update([("PATH", f"{project.folder}/bin:{before['PATH']}")])
    yield
    os.environ.clear()
    os.environ.update(before)


def test_each_way_to_read_is_reused_until_it_is_edited(project, shell, local):
    for number, (top, body) in enumerate(ROUTES.values()):
        project.write(f"route_{number}.py", f"{HEADER}\n{top}\ndef gain(): {body}\n")

    def outcomes():
        runs = [project.run(local, f"route_{number}") for number in range(len(ROUTES))]
        return {
            name: (new, run.results["score"]) for name, (new, run) in zip(ROUTES, runs, strict=True)
        }

    set_gain(project, 10)
    assert outcomes() == dict.fromkeys(ROUTES, (True, 10))
    with Runner(local._store.folder, budget=0) as unable_to_train:
        for number in range(len(ROUTES)):
            project.run(unable_to_train, f"route_{number}")
    set_gain(project, 1)
    assert outcomes() == dict.fromkeys(ROUTES, (True, 1))


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_rebuilt_library_retrains(project, local):
    project.write("learner.py", f"{HEADER}\ndef gain(): return ctypes.CDLL(path('./g', '.so')).g()")
    for gain in (10, 1):
        source = f"int g() {{ return {gain}; }}".encode()
        subprocess.run(["cc", "-shared", "-xc", "-", "-o", "g.so"], input=source, check=True)
        assert project.run(local, "learner")[1].results["score"] == gain


def test_a_checkpoint_counts_unless_the_run_saved_it(project, local):
    torch = pytest.importorskip("torch")

    def train(seed):
        torch.save(torch.load(f"start{0}.pt") + seed, f"best{0}.pt")
        return {"score": torch.load(f"best{0}.pt").item()}

    for start in (10, 1):
        torch.save(torch.tensor(start), "start0.pt")
        for _ in range(2):
            assert values(local, Arm(train)) == [start, start + 1, start + 2]
    assert local.trained == 6


WRITER = """
import json, os, subprocess, tempfile
from pathlib import Path

def train(seed, out="out"):
    if not os.path.exists(out):
        os.makedirs(out)
    with open("trained.log", "a") as log:
        log.write("once more\\n")
    Path(out, "last.json").write_text(str(seed))
    subprocess.run(["sh", "-c", f"echo {seed} > scratch.txt"])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x").write_text("1")
        listed = len(os.listdir(folder)) + int(Path(folder, "x").read_text())
    return {"score": json.load(open("out/last.json")) + int(open("scratch.txt").read()) + listed}
"""


def test_what_a_run_writes_and_reads_back_is_no_input(project, local):
    project.write("writer.py", WRITER)
    arm = Arm(project.load("writer").train)
    for _ in range(2):
        assert values(local, arm) == [2, 4, 6]
    assert (local.trained, local.stale) == (3, {})


LEARNER = """
    import importlib, utilities
    from curiosity import Arm

    def train(seed, algorithm=None):
        extra = importlib.import_module(algorithm + "_part").G if algorithm else 0
        return {"score": utilities.scale(10) + extra}

    ARM = Arm(train)
    """
UTILITIES = """
    def scale(x):
        y = x * 2
        return y

    def plot(x):
        import a_plotting_library
    """


def test_only_edits_that_can_matter_retrain(project, local):
    for name, text in [("learner", LEARNER), ("utilities", UTILITIES), ("ppo_part", "G = 1")]:
        project.write(f"{name}.py", text)
    assert values(local, Arm(project.load("learner").train, algorithm="ppo"), [0]) == [21]
    assert project.run(local, "learner")[0]
    for file, old, new in [
        ("ppo_part.py", "1", "2"),
        ("utilities.py", "def plot", "def unused(): pass\n\ndef plot"),
        ("utilities.py", "a_plotting", "another_plotting"),
        ("utilities.py", "scale(x):", "scale(x: float) -> float:\n    'Words.'  # and more"),
        ("utilities.py", "y = x", "y: float = x"),
    ]:
        project.edit(file, old, new)
        assert not project.run(local, "learner")[0], new
    assert local.stale == {}
    project.edit("utilities.py", "* 2", "* 3")
    assert project.run(local, "learner")[1].results["score"] == 30
    assert local.stale == {"train()": "utilities.py changed"}


def test_undoing_an_edit_brings_the_earlier_runs_back(project, store):
    arm, seen = Arm(lambda seed: {"score": float(open("gain.txt").read())}), []
    for gain in (10, 1, 10, 1):
        project.write("gain.txt", str(gain))
        with Runner(store, workers=1) as runner:
            seen.append((*values(runner, arm, [0]), runner.trained, runner.reused))
    assert seen == [(10, 1, 0), (1, 1, 0), (10, 0, 1), (1, 0, 1)]


def test_an_edit_to_a_test_files_function_is_named(project, local):
    project.write(
        "test_own.py", "from curiosity import Arm\ndef f(seed): return {'a': 1}\nARM = Arm(f)"
    )
    before = project.run(local, "test_own")[1]
    project.edit("test_own.py", "1", "2")
    assert project.run(local, "test_own")[1].sources["test_own.py"] != before.sources["test_own.py"]
    assert local.stale == {"f()": "its function or something that it uses changed"}


def test_an_edition_follows_the_reads_and_gives_no_variable_away(project, shell, tmp_path):
    project.write(
        "learner.py", f"{HEADER}\ndef gain(): return len(os.getenv('TOKEN', '') + read_gain())"
    )

    def editions(store):
        with Runner(tmp_path / store, workers=1) as runner:
            runs = runner.runs([project.load("learner").ARM], [0, 1])[0]
        assert runs[0].edition == runs[1].edition
        assert runs[0].sources.keys() == {"learner.py", "gain.txt"}
        return runs[0].edition

    project.write("gain.txt", "1")
    first = editions("a")
    assert editions("b") == first
    project.write("gain.txt", "2")
    seen = {first, editions("a")}
    for token in ("hunter2", "hunter3"):
        os.environ.update([("TOKEN", token)])
        seen |= {editions("a"), editions("a"), editions("b")}  # no guess can be checked elsewhere
    assert len(seen) == 6
    assert not any(b"hunter" in file.read_bytes() for file in tmp_path.glob("a/*.run"))


def test_runs_from_before_and_after_an_edit_are_not_judged_together(project, store):
    def train(seed):
        gain = open("gain.txt").read()
        if seed == 1:  # as an editor would
            open("gain.txt", "w").write("1")
        return {"score": float(gain)}

    project.write("gain.txt", "10")
    runner = Runner(store, workers=1, output=io.StringIO())
    with runner, pytest.raises(SourceChanged, match=r"gain\.txt changed while its runs trained"):
        values(runner, Arm(train))


def test_a_large_file_is_hashed_once_across_processes(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "_COARSEST_TICK_SECONDS", -1)
    monkeypatch.setattr(inputs, "user_cache_path", lambda name: tmp_path / "cache")
    hashed, real = [], inputs._hash
    monkeypatch.setattr(inputs, "_hash", lambda file: hashed.append(file) or real(file))
    digests = []
    for size in (2_000_000, 2_000_001):
        (tmp_path / "data").write_bytes(bytes(size))
        for _ in range(2):
            inputs._settled_digest.cache_clear()
            digests.append(inputs.content_digest(tmp_path / "data"))
    assert len(hashed) == len(set(digests)) == 2


def test_a_file_that_changes_before_a_program_starts_is_not_its_output(project, local):
    project.write(
        "late.py",
        """
        import ctypes, subprocess, time
        from curiosity import Arm

        def train(seed):
            name = "".join(["level", ".txt"])
            ctypes.CDLL(None).utime(name.encode(), None)  # unseen, like an edit by someone else
            time.sleep(0.05)
            subprocess.run(["true"])
            return {"score": int(open(name).read())}

        ARM = Arm(train)
        """,
    )
    for level in (1, 2):
        project.write("level.txt", str(level))
        assert project.run(local, "late")[1].results == {"score": level}
