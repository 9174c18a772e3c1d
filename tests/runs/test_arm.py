import dataclasses
import functools
import json
import threading

import numpy as np
import pytest

from curiosity import Arm
from curiosity.errors import SettingError
from curiosity.text import format_duration, parse_duration


def train(seed, lr=0.1, config=None):
    return {"score": seed * lr}


def needs_size(seed, size):
    return {}


@dataclasses.dataclass
class Config:
    width: int = 8


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Arm(train, lrr=1), "no setting 'lrr'. Did you mean 'lr'.*lr, config"),
        (lambda: Arm(functools.partial(train, lrr=1)), "no setting 'lrr'"),
        (lambda: Arm(train, seed=1), "the study chooses the seeds"),
        (lambda: Arm(needs_size), "needs a value for 'size'"),
        (lambda: Arm(lambda lr: {}), "named 'seed'"),
        (lambda: Arm(train(0)), "takes a function"),
        (lambda: Arm(train, config=threading.Lock()), "'config' cannot be sent"),
        (lambda: Arm(train).reading("absent.csv"), "absent.csv, which does not exist"),
    ],
)
def test_a_bad_arm_is_refused_before_training(build, message):
    with pytest.raises(SettingError, match=message):
        build()


def test_defaults_partials_and_labels_do_not_change_an_arm():
    same = [Arm(train), Arm(train, lr=0.1), Arm(functools.partial(train, lr=3), lr=0.1)]
    assert len({*same, Arm(train).named("other")}) == 1
    assert Arm(train) != Arm(train, lr=0.2)


def test_arms_that_differ_have_different_ids():
    def scaled(factor):
        return lambda seed: {"score": seed * factor}

    big = np.zeros(5000)
    configs = [1, 1.0, True, "1", Config(), Config(9), big, np.r_[big[:2500], 1, big[2501:]]]
    arms = [Arm(train, config=config) for config in configs]
    arms += [Arm(scaled(1)), Arm(scaled(2)), Arm(lambda seed: {"a": seed + 1})]
    arms += [Arm(lambda seed: {"a": seed - 1})]
    arms += [Arm(lambda seed, f=f: {"a": f}) for f in (1, 2)]
    assert len({arm.id for arm in arms}) == len(arms)


def test_changing_a_config_later_does_not_change_the_arm():
    config = Config()
    arm = Arm(train, config=config)
    config.width = 99
    assert arm.settings["config"] == Config(8)


def test_the_description_is_strict_json_without_the_test_files_package():
    description = Arm(train, lr=float("inf"), config=Config()).describe()
    assert json.loads(json.dumps(description, allow_nan=False)) == {
        "function": "test_arm.train",
        "settings": {"config": {"<type>": "test_arm.Config", "width": 8}, "lr": {"float": "inf"}},
    }


def test_a_label_holds_no_memory_address():
    assert Arm(train, lr=0.5, config=object()).label == "train(lr=0.5, config=object)"


@pytest.mark.parametrize(
    ("text", "seconds", "shown"),
    [
        ("90", 90, "1 min 30 s"),
        ("4.2s", 4.2, "4.2 s"),
        ("30m", 1800, "30 min"),
        ("1h5m", 3900, "1 h 5 min"),
    ],
)
def test_durations(text, seconds, shown):
    assert parse_duration(text) == seconds
    assert format_duration(seconds) == shown


@pytest.mark.parametrize("text", ["", "soon", "-5m", "1h30", "5ms", "nan"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(SettingError, match="not a duration"):
        parse_duration(text)
