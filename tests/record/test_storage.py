"""claims.json: strict, compact, and refused clearly when it cannot be read."""

import functools
import json
import math
import operator
from pathlib import Path

import pytest

from curiosity.errors import RecordError
from curiosity.record.schema import new_record
from curiosity.record.storage import read_record, write_record


@pytest.fixture
def record():
    axis = [100, 200]
    metrics = {
        "x": {"name": "x", "seeds": [0, 1, 2], "values": [axis, axis, [100, 300]]},
        "y": {"name": "y", "seeds": [0, 1, 2], "values": [0.1 + 0.2, math.inf, -math.inf]},
        "gap": {"name": "gap", "seeds": [0], "values": [[[1.5, math.nan]]]},
    }
    arm = {"id": "a", "label": "NaN", "function": None, "settings": {"low": None}}
    return new_record() | {"arms": {"a-1": arm | {"runs": {}, "digests": {}, "metrics": metrics}}}


def test_every_number_survives_strict_json(record, tmp_path):
    write_record(record, tmp_path / "claims.json")
    text = (tmp_path / "claims.json").read_text()
    json.loads(text, parse_constant=pytest.fail)
    assert text.count("[100,200]") == 1
    again = read_record(tmp_path / "claims.json")
    assert json.dumps(again, sort_keys=True) == json.dumps(record, sort_keys=True)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "not JSON"),
        (lambda text: "[]", "no format version"),
        (lambda text: text.replace('"format":2', '"format":3'), "format 3, which is newer"),
        (lambda text: text.replace('"jobs"', '"job"'), "damaged.*missing required field `jobs`"),
        (lambda text: text.replace('"Infinity",', ""), r"3 seeds have 2 values.*\['y'\]"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(record, tmp_path, damage, message):
    file = tmp_path / "claims.json"
    write_record(record, file)
    file.write_text(damage(file.read_text()))
    with pytest.raises(RecordError, match=message):
        read_record(file)


RELEASED = Path(__file__).parents[1] / "released/project"


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("job",), "gone", r"no job 'gone' - at `\$.claims\[0\].job`"),
        (("arms", 0), "gone", r"no arm 'gone' - at `\$.claims\[0\].arms`"),
        (("reads", 0, "metric"), "gone", r"no metric 'gone' - at `\$.claims\[0\].reads\[0\]`"),
        (("exhibits", 0, "series", 0, "seeds"), [99], "no seed 99"),
        (("findings", 0, "arms", 0, "arm"), "gone", r"no arm 'gone'.*findings\[0\].arms\[0\]"),
        (("findings", 0, "estimand"), "mode", "no estimand 'mode'"),
        (("findings", 0, "design"), {}, r"field `min_seeds` - at `\$.claims\[0\].findings"),
        (("findings", 0, "level"), "high", r"Expected `float`.*findings\[0\].level"),
        (("order",), None, r"Expected `array`.*claims\[0\].order"),
    ],
)
def test_a_damaged_claim_gets_one_line_naming_the_file_and_field(tmp_path, place, value, message):
    stored = json.loads((RELEASED / "report/claims.json").read_bytes())
    functools.reduce(operator.getitem, place[:-1], stored["claims"][0])[place[-1]] = value
    (tmp_path / "claims.json").write_text(json.dumps(stored))
    with pytest.raises(RecordError, match=f"claims.json is damaged: .*{message}") as refusal:
        read_record(tmp_path / "claims.json")
    assert "\n" not in str(refusal.value)
