"""An analysis as files, as JSON, and in a terminal."""

import io
import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from curiosity.aggregate import latex
from curiosity.aggregate.analysis import Analysis
from curiosity.aggregate.blocks import Chart, Grid, as_markdown
from curiosity.aggregate.charts import paper_style
from curiosity.aggregate.sections import document, headlines
from curiosity.atomic import write_atomically
from curiosity.errors import SettingError
from curiosity.report.markup import one_line


def as_json(analysis: Analysis) -> str:
    """`arms` repeats each arm's aggregates from the largest suite that it is in."""
    whole = asdict(analysis)
    arms: dict[str, Any] = {}
    for suite in whole["suites"]:
        for name, aggregates in suite["arms"].items():
            arms.setdefault(name, aggregates | {"suite": suite["name"]})
    choices = whole.pop("choices")
    return json.dumps(_strict(choices | {"arms": arms} | whole), allow_nan=False)


def write_folder(analysis: Analysis, folder: Path, inputs: list[Path]) -> None:
    """Everything is made before anything is written, so an error leaves the folder as it was."""
    files: dict[str, str | bytes] = {"aggregate.json": as_json(analysis) + "\n"}
    with paper_style():
        blocks = list(document(analysis))
        for block in blocks:
            if isinstance(block, Grid):
                files[f"tables/{block.stem}.tex"] = latex.tabular(block)
            elif isinstance(block, Chart):
                # Without a date, the same results give the same bytes.
                for kind, metadata in (("pdf", {"CreationDate": None}), ("png", None)):
                    block.figure.savefig(image := io.BytesIO(), format=kind, metadata=metadata)
                    block.figure.set_layout_engine("none")  # It is laid out now.
                    files[f"figures/{block.stem}.{kind}"] = image.getvalue()
    files |= {"aggregate.md": as_markdown(blocks), "aggregate.tex": latex.as_latex(blocks)}
    for path in {path.resolve() for path in inputs} & {(folder / n).resolve() for n in files}:
        raise SettingError(f"The output would replace {path}. Choose another --output.")
    for name, content in files.items():
        write_atomically(folder / name, content, durable=False)


def show(analysis: Analysis) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 10_000
    for block in headlines(analysis):
        if isinstance(block, Grid):
            table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
            for n, title in enumerate(block.header):
                table.add_column(
                    title, justify="right" if n in block.numeric else "left", overflow="fold"
                )
            for row in block.rows:
                table.add_row(*(Text(one_line(cell)) for cell in row))
            console.print(Text(one_line(block.caption)), table)
        else:
            console.print(Text(one_line(block) + "\n"))


def _strict(value: Any, key: str = "") -> Any:
    """As in claims.json, an open end is null, and another number that JSON lacks is a word."""
    if isinstance(value, dict):
        return {name: _strict(part, name) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(part, key) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if key in ("low", "high", "deviation") else json.dumps(value)
    return value
