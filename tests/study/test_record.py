"""claims.json: strict, compact, and refused clearly when it cannot be read."""

import json
import math

import pytest

from curiosity.report.record import RecordError, new_record, read_record, write_record


@pytest.fixture
def record():
    axis = [100, 200]
    metrics = {
        "x": {"name": "x", "seeds": [0, 1, 2], "values": [axis, axis, [100, 300]]},
        "y": {"name": "y", "seeds": [0, 1, 2], "values": [0.1 + 0.2, math.inf, -math.inf]},
        "gap": {"name": "gap", "seeds": [0], "values": [[[1.5, math.nan]]]},
    }
    arm = {"id": "a", "label": "NaN", "function": "f", "settings": {"low": None}}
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
        (lambda text: text.replace('"format":1', '"format":2'), "format 2, which is newer"),
        (lambda text: text.replace('"jobs"', '"job"'), "damaged.*lacks jobs"),
        (lambda text: text.replace('"Infinity",', ""), "damaged"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(record, tmp_path, damage, message):
    file = tmp_path / "claims.json"
    write_record(record, file)
    file.write_text(damage(file.read_text()))
    with pytest.raises(RecordError, match=message):
        read_record(file)
