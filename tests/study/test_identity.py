"""A metric's identity follows what it computes, and not where or how it is written."""

import importlib.util
import itertools
import sys

import pytest

from curiosity.study.identity import function_identity, function_name

_numbers = itertools.count()


@pytest.fixture
def metric_in(tmp_path, monkeypatch):
    def load(source):
        name = f"metrics_{next(_numbers)}"
        (tmp_path / f"{name}.py").write_text("import functools, operator, numpy as np\n" + source)
        spec = importlib.util.spec_from_file_location(name, tmp_path / f"{name}.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, name, module)
        spec.loader.exec_module(module)
        return module.metric

    return load


@pytest.mark.parametrize(
    "template",
    [
        "metric = lambda r: r['a'] * {}",
        "K = {}\ndef metric(r): return r['a'] * K",
        "def helper(x): return x * {}\ndef metric(r): return [helper(x) for x in r['a']]",
        "def make(k): return lambda r: r['a'] * k\nmetric = make({})",
        "def metric(r, k={}): return r['a'] * k",
        "def f(r, k): return r['a'] * k\nmetric = functools.partial(f, k={})",
        "metric = operator.itemgetter('a{}')",
        "metric = [None, lambda r: r['a'], lambda r: r['b']][{}]",
        "f = [None, np.min, np.max][{}]\nmetric = lambda r: f(r['a'])",
        "f = [None, np.log, np.exp][{}]\nmetric = lambda r: f(r['a'])",
        "class M:\n def __call__(self, r): return r['a'] * {}\nmetric = M()",
        "class M:\n def get(self, r): return r['a'] * self.k\nm = M(); m.k = {}; metric = m.get",
        "@functools.cache\ndef k(): return {}\ndef metric(r): return metric(r) * k()",
        "metric = eval('lambda r: r[{}]')",
    ],
)
def test_the_identity_changes_with_the_computation_and_not_with_the_module(metric_in, template):
    one, same, other = (function_identity(metric_in(template.format(k))) for k in (1, 1, 2))
    assert one == same != other


def test_a_helper_in_another_module_counts(metric_in, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "units.py").write_text("SCALE = 1")
    metric = metric_in("import units\ndef metric(r): return r['a'] * units.SCALE")
    before = function_identity(metric)
    units = sys.modules.pop("units")
    units.UNUSED = 5
    assert function_identity(metric) == before
    units.SCALE = 2
    assert function_identity(metric) != before


def test_layout_comments_docstrings_and_annotations_do_not_count(metric_in):
    plain = metric_in("def metric(r): return r['a'] + 1")
    dressed = metric_in('\ndef metric(r: dict) -> float:\n "Doc."\n # why\n return (r["a"]\n + 1)')
    assert function_identity(plain) == function_identity(dressed)


def test_the_identity_is_the_one_that_recorded_files_hold(metric_in):
    # The same on every Python. Changing it breaks every recorded claims.json.
    source = (
        "W = (1, 2.5)\n"
        "def log_mean(x, *, axis=None): return np.log(x).mean(axis)\n"
        "def metric(r): return sum(w * log_mean(r[f'a{w:>3}'][-2:]) for w in W)"
    )
    assert function_identity(metric_in(source)) == "373d564f04576d14"


def test_a_lambda_is_named_by_its_text(metric_in):
    assert function_name(metric_in("metric = lambda r: r['a'][-1]")) == "r['a'][-1]"


def test_a_line_above_an_annotated_class_does_not_count(metric_in):
    source = "class M:\n k: int = 1\n def __call__(self, r): return r['a'] * self.k\nmetric = M()"
    assert function_identity(metric_in(source)) == function_identity(metric_in("\n" + source))


def test_a_lazily_imported_helper_counts(metric_in, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "scales.py").write_text("SCALE = 1")
    source = "from scales import SCALE\ndef metric(r): return r['a'] * SCALE"
    lazy = function_identity(metric_in(f"lazy {source}"))
    assert lazy == function_identity(metric_in(source))
    sys.modules["scales"].SCALE = 2
    assert function_identity(metric_in(f"lazy {source}")) != lazy
    del sys.modules["scales"]
