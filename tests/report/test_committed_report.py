"""The committed report still follows from its data, under today's claims and statistics."""

import json
import subprocess
import sys
from pathlib import Path

from curiosity.report.figures.gallery import Gallery
from curiosity.report.record import read_record
from curiosity.report.render import render

ROOT = Path(__file__).parents[2]
RECORD = ROOT / "reports/claims.json"
REPLAY = """
import sys, pytest
from curiosity.report import render
render.write_report = lambda record, directory: None  # the figures take longer than the replay
sys.exit(pytest.main(sys.argv[1:]))
"""


def verdicts(path):
    return {claim["id"]: claim["verdict"] for claim in json.loads(path.read_bytes())["claims"]}


def test_the_markdown_is_rebuilt_exactly():
    rebuilt = render(read_record(RECORD), Gallery())
    assert rebuilt == RECORD.with_suffix(".md").read_text(encoding="utf-8")


def test_a_replay_passes_with_the_same_verdicts(tmp_path):
    recorded = verdicts(RECORD)
    options = ["-m", "claims or followup", "--claims-replay", RECORD, "--claims-report", tmp_path]
    subprocess.run([sys.executable, "-c", REPLAY, *recorded, *options], cwd=ROOT, check=True)
    assert verdicts(tmp_path / "claims.json") == recorded
