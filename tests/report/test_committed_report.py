"""The committed report still follows from its data, under today's claims and statistics."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from curiosity.nightly.baseline import Baseline
from curiosity.record.storage import read_record
from curiosity.report.figures.gallery import Gallery
from curiosity.report.render import render

ROOT = Path(__file__).parents[2]
RECORD = ROOT / "reports/claims.json"
NOT_YET_RECORDED = "ppo_curves or more_than_dqn or followups and not (learns_dense or curriculum)"


def test_the_markdown_is_rebuilt_exactly_and_has_its_figures():
    gallery = Gallery()
    rebuilt = render(read_record(RECORD), gallery)
    assert rebuilt == RECORD.with_suffix(".md").read_text(encoding="utf-8")
    assert {path.stem for path in (RECORD.parent / "figures").iterdir()} == set(gallery.figures)


def test_a_replay_passes_with_the_same_verdicts(tmp_path):
    claims = read_record(RECORD)["claims"]
    results = tmp_path / "junit.xml"
    options = ["-m", "claims or followup", "--claims-replay", RECORD, "--junitxml", results]
    options += ["-k", f"not ({NOT_YET_RECORDED})", "-o", "junit_family=xunit1"]
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=ROOT, check=True)
    replayed = {
        case.get("name"): case.find(".//property[@name='claim_verdict']").get("value")
        for case in ElementTree.parse(results).iter("testcase")
    }
    assert replayed == {claim["id"].partition("::")[2]: claim["verdict"] for claim in claims}


def test_it_has_enough_seeds_to_be_a_nightly_baseline():
    Baseline(RECORD).check_design(fresh_seeds=12)
