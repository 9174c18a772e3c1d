"""Draw one figure into a small PNG, whatever the user's matplotlib settings are."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from curiosity.report.figures import intervals, panels
from curiosity.report.figures.style import STYLE

_KINDS: dict[str, Callable[[Any], Figure]] = {
    "forest": intervals.forest,
    "findings": intervals.findings,
    "seeds": intervals.seeds,
    "curves": panels.curves,
    "heatmap": panels.heatmaps,
}


def draw_png(kind: str, data: Any, metadata: dict[str, str]) -> bytes:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # A character that the font lacks is drawn as a box; the markdown still has it.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        canvas = FigureCanvasAgg(_KINDS[kind](data))
        canvas.draw()
    image = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba()))
    info = PngInfo()
    for key, value in metadata.items():
        info.add_text(key, value)
    # A palette makes the file a third of the size, and quicker to write.
    palette = image.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    # Each entry is an average of similar colours, which would leave the background off-white.
    palette.putpalette([255 if level > 251 else level for level in palette.getpalette() or []])
    palette.save(output := io.BytesIO(), "PNG", pnginfo=info)
    return output.getvalue()
