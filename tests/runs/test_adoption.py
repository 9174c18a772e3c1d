import io

import pytest

from curiosity.runs.runner import Runner

LEARNER = """
    import time
    from curiosity import Arm

    UNUSED = 1

    def train(seed):
        spare = UNUSED
        return {"score": seed + 0.5, "wall_seconds": time.time()}

    ARM = Arm(train)
"""
HARMLESS = [("spare = UNUSED", "other = UNUSED"), ("UNUSED = 1", "UNUSED = 2")]  # reads; the key


@pytest.fixture
def job(project, store):
    def job(seeds=range(4), **options):
        with Runner(store, workers=1, output=io.StringIO(), **options) as runner:
            return runner, runner.runs([project.load("learner").ARM], seeds)[0]

    project.write("learner.py", LEARNER)
    return job


@pytest.mark.parametrize("edit", HARMLESS)
def test_a_harmless_edit_costs_one_run_and_the_rest_stay_marked(project, job, edit):
    job()
    project.edit("learner.py", *edit)
    runner, _ = job(range(2), adopt=True)
    assert runner.trained == 1
    assert "adopted 3 stale runs, as seed 0" in runner.notices[0]
    runner, runs = job()
    assert runner.trained == 0
    assert [run.adopted for run in runs] == [False, True, True, True]
    assert [run.results["score"] for run in runs] == [0.5, 1.5, 2.5, 3.5]
    assert len({run.edition for run in runs}) == 1


def test_runs_that_a_stopped_job_has_retrained_serve_as_the_evidence(project, job):
    job()
    project.edit("learner.py", *HARMLESS[1])
    assert job([0])[0].trained == 1
    runner, runs = job(adopt=True)
    assert (runner.trained, sum(run.adopted for run in runs)) == (0, 3)


def test_an_edit_that_matters_is_not_adopted(project, job):
    job()
    project.edit("learner.py", "0.5", "0.25")
    runner, runs = job(adopt=True)
    assert runner.trained == 4
    assert [run.results["score"] for run in runs] == [0.25, 1.25, 2.25, 3.25]
    assert runner.notices == ["train(): nothing adopted, as seed 0 now gives other results."]


def test_one_seed_does_not_speak_for_runs_of_other_code(project, job):
    job([0, 1])
    project.edit("learner.py", "0.5", "0.25")
    job([2, 3])
    project.edit("learner.py", "0.25", "1 / 2")
    _, runs = job(adopt=True)
    assert [run.results["score"] for run in runs] == [0.5, 1.5, 2.5, 3.5]
    assert [run.adopted for run in runs] == [False, True, False, False]


def test_results_that_could_match_by_chance_are_not_adopted(project, job):
    project.edit("learner.py", "seed + 0.5", "seed % 2")
    job()
    project.edit("learner.py", "seed % 2", "0")
    runner, runs = job(adopt=True)
    assert [run.results["score"] for run in runs] == [0, 0, 0, 0]
    assert "do not tell one seed from another" in runner.notices[0]


@pytest.mark.parametrize("edit", HARMLESS)
def test_a_survey_says_what_is_stored_and_stale(project, job, store, edit):
    def survey():
        return Runner(store).survey(project.load("learner").ARM, range(4))

    assert (survey().stored, survey().stale, survey().seconds) == ((), None, None)
    assert not store.exists()
    _, (run,) = job([1])
    assert (survey().stored, survey().stale, survey().seconds) == ((1,), None, run.wall_seconds)
    project.edit("learner.py", *edit)
    assert (survey().stored, survey().seconds) == ((), run.wall_seconds)
    assert survey().stale in ("learner.py changed", "learner.UNUSED changed")
