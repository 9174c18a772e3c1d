import json
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from curiosity.aggregate import latex
from curiosity.aggregate.blocks import Grid
from curiosity.aggregate.charts import looks_of
from curiosity.cli import main

NAMES = [r"\input{x} 100% $a_b$ & #1 ^~", "[b]<img src=x>|*DrQ(ε)* é--中", "_third"]
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("paper")
    scores = np.random.default_rng(0).uniform(size=(3, 2, 4))
    rows = [(NAMES[a], f"../{NAMES[t]}", s, x) for (a, t, s), x in np.ndenumerate(scores)]
    frame = pd.DataFrame(rows, columns=["arm", "task", "seed", "$x^"])
    frame.to_csv(root / "runs.csv", index=False)
    assert main(["aggregate", str(root / "runs.csv"), "--output", str(root / "out")]) == 0
    return root / "out"


def compile_tex(folder, name):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


def test_every_figure_is_one_column_wide_in_both_formats(folder):
    for stem in ("aggregates", "improvement", "profiles"):
        with Image.open(folder / f"figures/{stem}.png") as image:
            assert image.width == 3.25 * 300
        pdf = (folder / f"figures/{stem}.pdf").read_bytes()
        assert b"/MediaBox [ 0 0 234 " in pdf and b"/Type3" not in pdf


def test_names_stay_text_in_json_and_markdown(folder):
    assert json.loads((folder / "aggregate.json").read_bytes())["arms"].keys() == set(NAMES)
    tokens = MarkdownIt().enable("table").parse((folder / "aggregate.md").read_text())
    parts = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in parts} == {"text", "image"}
    assert set(NAMES) <= {part.content for part in parts}
    assert all((folder / p.attrs["src"]).exists() for p in parts if p.type == "image")


def test_names_stay_text_in_latex(folder):
    table = (folder / "tables/ranking.tex").read_text(encoding="ascii")
    assert r"\textbackslash{}input\{x\} 100\% \$a\_b\$ \& \#1 \textasciicircum{}" in table
    assert r"{[}b{]}\textless{}img" in table
    assert r"DrQ($\varepsilon$){*} \'{e}{-}{-}{[}U+4E2D{]}" in table


def test_names_stay_text_in_a_terminal(results, capsys):
    assert main(["aggregate", str(results({"[red]a\x07": np.eye(3)}))]) == 0
    printed = capsys.readouterr().out
    assert "[red]a" in printed and "\x07" not in printed


def test_a_table_s_interval_is_never_narrower_than_the_true_one(folder):
    found = json.loads((folder / "aggregate.json").read_bytes())["arms"]["_third"]
    row = next(r for r in (folder / "aggregate.md").read_text().splitlines() if "third | 4" in r)
    written = re.findall(r"\[(.*?), (.*?)\\\]", row.replace("−", "-"))
    for key, (low, high) in zip(["iqm", "mean", "median", "optimality_gap"], written, strict=True):
        assert float(low) <= found[key]["low"] < found[key]["high"] <= float(high)


@needs_tex
def test_the_document_compiles(folder):
    compile_tex(folder, "aggregate.tex")


@needs_tex
def test_any_character_and_any_size_of_table_compile(tmp_path):
    characters = " ".join(map(chr, [*range(0x500), *range(0x1E00, 0x2300), 0x1F600]))
    grid = Grid(
        "", "Wide", ["name " * 30] + ["arm"] * 12, [["[*"] + ["1 ± 2"] * 12] * 99, range(1, 13)
    )
    (tmp_path / "all.tex").write_text(latex.as_latex([characters, grid]), encoding="ascii")
    compile_tex(tmp_path, "all.tex")


def test_the_output_never_replaces_an_input(results, refusal, tmp_path):
    scales = tmp_path / "aggregate.json"
    scales.write_text(text := '{"t0": [0, 1]}')
    arguments = results({"a": [[1, 2, 4]]}), "--normalise", scales, "--output", tmp_path
    assert "would replace" in refusal(*arguments)
    assert scales.read_text() == text and not (tmp_path / "aggregate.md").exists()


def test_long_names_stay_apart_in_a_figure():
    sweep = [f"ppo_continuous_action_lr={rate}_entropy=0.01_clip=0.2" for rate in (1, 2)]
    assert [look["label"] for look in looks_of(sweep).values()] == ["…lr=1…", "…lr=2…"]
    labels = {look["label"] for look in looks_of([*sweep, "sac"]).values()}
    assert len(labels) == 3 and max(map(len, labels)) <= 25
