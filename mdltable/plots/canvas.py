"""What all pictures share: their style, their figure, and how they are written."""

import io
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from mdltable.arrays import Floats
from mdltable.atomic import PathLike, staged

PAGE_INCHES = 7.2
POINTS_PER_INCH = 72
DPI = 200
MOST_PIXELS, MOST_PIXELS_A_SIDE = 40e6, 30_000

# These two come with matplotlib, and have Greek, Armenian, Hebrew and the Fraktur of papyri.
_FALLBACK_FONTS = ["DejaVu Sans", "STIXGeneral"]
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.linewidth": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.dpi": 130,
    "figure.titlesize": 10,
    "figure.labelsize": 8,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1,
    "text.parse_math": False,
    # Text stays text, which can be searched and edited, and the same picture gives the same bytes.
    "svg.fonttype": "none",
    "svg.hashsalt": "mdltable",
    "pdf.fonttype": 42,
    **{f"{axis}tick.labelsize": 7 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.5 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
}
_UNDATED: dict[str, dict[str, Any]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


class Picture(Figure):
    """A figure that a notebook shows exactly once, whether or not pyplot knows of it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()

    def _repr_html_(self) -> Any:
        # A notebook shows a cell's value, and then every figure that is still open.
        if self.canvas.manager is not None and "inline" in mpl.get_backend():
            from matplotlib import pyplot

            pyplot.close(self)
        return super()._repr_html_()


def style() -> AbstractContextManager[None]:
    """Our settings for the length of a block. Of the user's own, only the fonts apply."""
    from matplotlib import style

    fonts: dict[Any, Any] = dict(mpl.rcParams.find_all(r"^font\."))
    fonts["font.family"] = [*fonts["font.family"], *_FALLBACK_FONTS]
    return style.context(["default", fonts, _STYLE])


def adopt(figure: Picture) -> None:
    """Hand a finished figure to pyplot, so that `pyplot.show` and notebooks show it."""
    from matplotlib import pyplot

    pyplot.figure(FigureClass=lambda **_: figure)  # type: ignore[arg-type]


def save(figure: Figure, path: PathLike) -> None:
    """Write the figure whole or not at all. A vast one gets fewer dots to the inch."""
    suffix, inches = Path(path).suffix.lower(), figure.get_size_inches()
    dpi = min(DPI, np.sqrt(MOST_PIXELS / inches.prod()), MOST_PIXELS_A_SIDE / inches.max())
    with staged(path) as draft:
        figure.savefig(draft, format=suffix[1:], dpi=dpi, metadata=_UNDATED.get(suffix))


def text_widths(texts: Iterable[str], size: float) -> Floats:
    """The widths in points, with a little to spare for hinting and italics."""
    font = FontProperties(size=size)
    measure = text_to_path.get_text_width_height_descent
    return np.array([1.06 * measure(text, font, ismath=False)[0] for text in texts])
