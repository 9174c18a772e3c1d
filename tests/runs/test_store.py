import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from curiosity import Arm
from curiosity.cli import main
from curiosity.errors import BudgetExhausted, FormatError
from curiosity.runs import runfile
from curiosity.runs.store import Store
from curiosity.workers.returned import storable_results
from tests.runs.helpers import values

NUMERIC = arrays.floating_dtypes() | arrays.integer_dtypes() | arrays.boolean_dtypes()
RESULTS = st.dictionaries(
    st.text(max_size=5),
    st.floats() | arrays.arrays(NUMERIC, arrays.array_shapes(min_side=0)).map(np.transpose),
    max_size=4,
)


def train(seed):
    return {"score": seed / 3, "never": math.inf, "curve": [1.0, math.nan]}


@given(RESULTS)
@settings(derandomize=True, max_examples=40, deadline=None)
def test_results_come_back_exactly(results):
    _, decoded = runfile.decode(runfile.encode({}, storable_results(results)), "file")
    assert list(decoded) == list(results)
    for name, value in results.items():
        np.testing.assert_array_equal(decoded[name], value, strict=True)


def test_every_truncation_and_every_altered_byte_is_detected():
    content = runfile.encode({"seed": 1}, storable_results(train(1)))
    for at in range(len(content)):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
            with pytest.raises(runfile.Damaged):
                runfile.decode(damaged, "file")


def test_a_second_runner_trains_only_what_is_missing(in_process):
    first, second = in_process(), in_process()
    before = values(first, Arm(train))
    assert values(second, Arm(train), range(5))[:3] == before
    assert (second.trained, second.reused) == (2, 3)


def test_nothing_is_created_until_something_trains(in_process, store):
    in_process().runs([Arm(train)], [])
    assert not store.exists()


def test_damaged_and_swapped_files_are_retrained_with_a_message(in_process, store):
    runs = in_process().runs([Arm(train)], range(4))[0]
    truncated, altered, swapped, sound = (Store(store).path(run.key) for run in runs)
    truncated.write_bytes(truncated.read_bytes()[:-3])
    altered.write_bytes(altered.read_bytes().replace(b"0.333", b"0.999"))
    swapped.write_bytes(sound.read_bytes())
    runner = in_process()
    assert values(runner, Arm(train), range(4)) == [0, 1 / 3, 2 / 3, 1]
    assert runner.trained == len(runner.notices) == 3
    assert "truncated or altered. Retraining train(), seed 0" in runner.notices[0]


def test_a_newer_store_is_refused(in_process, store, capsys):
    values(in_process(), Arm(train))
    Store(store).marker.write_text('{"format": 3}')
    with pytest.raises(FormatError, match=r"format 3.*Upgrade"):
        in_process()
    assert main(["store", "prune", "--all", "--store", str(store)]) == 2
    assert "format 3" in capsys.readouterr().err
    assert len(list(store.glob("*.run"))) == 3


def test_a_newer_run_file_is_refused_rather_than_overwritten(in_process, store):
    run = in_process().runs([Arm(train)], [0])[0][0]
    Store(store).write(run.key, {"format": 3}, {})
    with pytest.raises(FormatError, match="format 3"):
        values(in_process(), Arm(train))


def test_stored_runs_are_served_after_the_budget_ends(in_process):
    before = values(in_process(), Arm(train))
    late = in_process(budget=0)
    assert values(late, Arm(train)) == before
    with pytest.raises(BudgetExhausted, match="1 run still to train"):
        values(late, Arm(train), range(4))


def listed(capsys, store, *arguments):
    assert main(["store", *arguments, "--store", str(store), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("module", ["learner", "test_learner"])
def test_prune_deletes_stale_runs_and_keeps_current_ones(
    in_process, project, store, capsys, module
):
    project.write(f"{module}.py", "def train(seed):\n    return {'score': 1}\n")
    values(in_process(), Arm(project.load(module).train))
    project.edit(f"{module}.py", "1", "2")
    arm = Arm(project.load(module).train)
    values(in_process(), arm, [0])
    assert sorted(e["state"] for e in listed(capsys, store)) == ["current", *["stale"] * 3]
    assert len(listed(capsys, store, "prune", "--dry-run")) == 3
    assert len(listed(capsys, store, "prune")) == 3
    assert values(in_process(budget=0), arm, [0]) == [2]


def test_prune_keeps_runs_that_may_still_be_used(in_process, project, store, capsys):
    project.write("test_learner.py", "def train(seed):\n    return {'score': 1}\nMARGIN = 5\n")
    project.write("moved.py", "def train(seed):\n    return {'score': 1}\n")
    for module in ("test_learner", "moved"):
        values(in_process(), Arm(project.load(module).train))
    project.edit("test_learner.py", "5", "6")
    (project.folder / "moved.py").unlink()
    assert listed(capsys, store, "prune") == []


def test_prune_deletes_nothing_that_the_store_did_not_write(in_process, store, capsys):
    key = in_process().runs([Arm(train)], [0])[0][0].key
    (store / f".{key}.run.0123abcd.partial").write_bytes(runfile.SIGNATURE[:5])
    foreign = [store / name for name in ("notes.txt", "my.run", "a" * 32 + ".run", "b.lock")]
    for path in foreign:
        path.write_text("mine")
    link = store / ("c" * 32 + ".run")
    link.symlink_to(Store(store).path(key))
    busy = Store(store).lock("d" * 32)
    assert len(listed(capsys, store, "prune", "--all")) == 2
    assert Store(store).lock("d" * 32) is None
    busy.release()
    kept = {*foreign, link, Store(store).marker, store / ".gitignore"}
    kept |= {store / "arms", store / "folders"}
    assert set(store.rglob("*")) == kept


def test_the_listing_shows_labels_as_text(in_process, store, capsys):
    values(in_process(), Arm(train).named("[red]../a|b[/x]"))
    assert main(["store", "--store", str(store)]) == 0
    printed = capsys.readouterr().out
    assert "[red]../a|b[/x]" in printed
    assert "Found 3 runs" in printed
