"""Collects the figures that the text refers to, and draws those whose content has changed."""

import hashlib
from pathlib import Path
from typing import Any

from PIL import Image

from curiosity.atomic import write_atomically
from curiosity.report.markup import text, unique_slug
lazy from curiosity.report.figures.png import draw_png  # an unchanged report needs no matplotlib

FOLDER = "figures"
# The key of a PNG text chunk. It marks the file as ours, and its value says what the file shows.
STAMP = "curiosity-figure"


class Gallery:
    def __init__(self) -> None:
        self.figures: dict[str, tuple[str, Any]] = {}

    def add(self, name: str, kind: str, data: Any, alt: str) -> str:
        """Note a figure, and return the markdown that shows it."""
        slug = unique_slug(name, set(self.figures))
        self.figures[slug] = kind, data
        return f"![{text(alt)}]({FOLDER}/{slug}.png)"

    def write(self, directory: Path) -> None:
        """Bring the folder up to date. Files that another program put there are not deleted."""
        folder = directory / FOLDER
        stamps = {path: _stamp_of(path) for path in folder.glob("*.png")}
        code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
        for slug, (kind, data) in self.figures.items():
            path = folder / f"{slug}.png"
            stamp = hashlib.sha256(code + repr((kind, data)).encode()).hexdigest()
            if stamps.pop(path, None) != stamp:
                write_atomically(path, draw_png(kind, data, {STAMP: stamp}))
        for path, old_stamp in stamps.items():
            if old_stamp is not None:
                path.unlink()


def _stamp_of(path: Path) -> str | None:
    try:
        with Image.open(path) as image:
            image.verify()
            return image.info.get(STAMP)
    except OSError, SyntaxError:  # Pillow reports a bad checksum as a SyntaxError.
        return None
