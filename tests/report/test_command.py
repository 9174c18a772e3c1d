import pytest

from curiosity.cli import main
from curiosity.record.storage import read_record
from curiosity.report import render
from curiosity.report.figures.gallery import Gallery
from curiosity.report.render import write_report

CLAIMS = """
def test_a(study):
    study.show("Curve", "curve", Arm(train), x="steps")
    assert study.mean("score", Arm(train), published=Published("0", 0, [[0, 1]])).above(-9)

def test_b(study):
    assert study.ratio("score", Arm(train, mean=9), Arm(train), max_seeds=6).above(1)
"""


@pytest.fixture(autouse=True)
def markdown_without_figures(project, monkeypatch):
    monkeypatch.setattr(render, "write_report", write_report)
    monkeypatch.setattr(Gallery, "write", lambda self, directory: None)


def names(folder):
    return [claim["name"] for claim in read_record(folder / "claims.json")["claims"]]


def test_the_markdown_is_rebuilt_exactly_and_the_record_is_left_alone(record_of, project):
    record_of(CLAIMS)
    markdown, record = project.path / "out/claims.md", project.path / "out/claims.json"
    before = markdown.read_bytes(), record.stat().st_mtime_ns
    markdown.unlink()
    assert main(["report", "out/claims.json"]) == 0
    assert (markdown.read_bytes(), record.stat().st_mtime_ns) == before


def test_partial_reports_merge_in_the_claims_own_order(record_of, project):
    record_of(CLAIMS, "-k", "test_a", folder="a")
    record_of(CLAIMS, "-k", "test_b", folder="b")
    assert main(["report", "b/claims.json", "a", "--output", "all"]) == 0
    assert names(project.path / "all") == ["a", "b"]
    merged = (project.path / "all/claims.md").read_bytes()
    assert b"2 claims" in merged
    assert main(["report", "all/claims.json", "--output", "again"]) == 0
    assert (project.path / "again/claims.md").read_bytes() == merged


def test_a_narrower_file_never_replaces_a_fuller_report(record_of, project, capsys):
    record_of(CLAIMS)
    record_of(CLAIMS, "-k", "test_b", folder="b")
    assert main(["report", "b/claims.json", "--output", "out"]) == 0
    assert names(project.path / "out") == ["a", "b"]
    assert "keeps the earlier result of 1 claim" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot read"), ("{", "not JSON"), ('{"format": 99}', "newer")],
)
def test_a_bad_file_is_named_and_nothing_is_written(project, capsys, content, message):
    if content:
        (project.path / "bad.json").write_text(content)
    assert main(["report", "bad.json", "--output", "new"]) == 2
    error = capsys.readouterr().err
    assert "bad.json" in error
    assert message in error
    assert not (project.path / "new").exists()
