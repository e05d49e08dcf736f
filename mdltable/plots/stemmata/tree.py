"""A stemma's drawing in matplotlib. Lengths are in points, and the figure grows to fit."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path

from mdltable.arrays import Floats
from mdltable.plots import canvas
from mdltable.plots.canvas import POINTS_PER_INCH, Picture
from mdltable.plots.lettering import GOLD, GREY, LINE, RED
from mdltable.plots.stemmata.drawing import Drawing, Stroke, drawing_of
from mdltable.results.stemmata.stemma import Stemma

MARGIN, TITLE_HEIGHT, KEY_SIZE, KEY_LINE, KEY_HANDLE = 10, 18, 7, 11, 34
DASHES, ROUNDING, ARROWHEAD = (0, (3.5, 2)), 5, 4.5


def draw_stemma(
    stemma: Stemma,
    *,
    title: str | None = None,
    key: bool = True,
    rooted: bool | None = None,
    support: bool | None = None,
) -> Picture:
    """The tree, with weak edges faint, lost nodes grey and contamination dashed."""
    drawing = drawing_of(stemma, canvas.text_widths, rooted, support)
    entries, caption = (_key_entries(drawing), drawing.caption) if key else ({}, [])
    figure, axes = _sheet(drawing, title, entries, caption)
    for stroke in dict.fromkeys(line.stroke for line in drawing.lines):
        lines = [line.corners for line in drawing.lines if line.stroke is stroke]
        axes.add_collection(LineCollection(lines, capstyle="round", **_look(stroke)))
    for arrow in drawing.arrows:
        _draw_arrow(axes, arrow.corners, arrow.opacity)
    for left, top, width, height in drawing.boxes[drawing.shaded]:
        shape = f"round,pad=0,rounding_size={min(width, height) / 2}"
        axes.add_artist(FancyBboxPatch((left, top), width, height, shape, fc=GOLD, lw=0, zorder=0))
    for label in drawing.names + drawing.numbers:
        axes.text(
            label.x,
            label.y,
            label.text,
            size=label.size,
            color=label.colour,
            style="italic" if label.colour == GREY else "normal",
            rotation=90 * label.upright,
            ha="center",
            va="top" if label.upright else "baseline",
        )
    return figure


def _look(stroke: Stroke) -> dict[str, Any]:
    # matplotlib measures dashes in line widths.
    dots = (0, [length / stroke.width for length in stroke.dots]) if stroke.dots else "solid"
    return {"color": stroke.colour, "linewidth": stroke.width, "linestyle": dots}


def _key_entries(drawing: Drawing) -> dict[str, Line2D]:
    entries = {s.name: Line2D([], [], dash_capstyle="round", **_look(s)) for s in drawing.strokes}
    if drawing.arrows:
        entries["contamination"] = Line2D([], [], color=RED, linestyle=DASHES, linewidth=0.8)
    return entries


def _sheet(
    drawing: Drawing, title: str | None, key: dict[str, Line2D], caption: list[str]
) -> tuple[Picture, Axes]:
    """A figure whose one axes measures in points, with its title, key and caption."""
    span = drawing.width
    width = 2 * MARGIN + max(
        span,
        *canvas.text_widths([title or ""], 10),
        *canvas.text_widths(caption, KEY_SIZE),
        float(np.sum(canvas.text_widths(key, KEY_SIZE) + KEY_HANDLE)),
    )
    top = -MARGIN - TITLE_HEIGHT * bool(title)
    below = KEY_LINE * (len(caption) + bool(key))
    bottom = drawing.height + below + MARGIN / 2 * bool(below)
    figure = Picture(figsize=(width / POINTS_PER_INCH, (bottom - top) / POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=((span - width) / 2, (span + width) / 2), ylim=(bottom, top))
    axes.set_axis_off()
    if title:
        axes.text(span / 2, top + MARGIN, title, size=10, ha="center", va="top")
    if key:
        axes.legend(
            key.values(),
            key,
            loc="center",
            bbox_to_anchor=(span / 2, drawing.height + KEY_LINE / 2),
            bbox_transform=axes.transData,
            ncols=len(key),
            labelcolor=LINE,
            handletextpad=0.5,
        )
    for line, text in enumerate(caption, bool(key)):
        y = drawing.height + KEY_LINE * (line + 0.75)
        figure.text(span / 2, y, text, size=KEY_SIZE, c=LINE, ha="center", transform=axes.transData)
    return figure, axes


def _draw_arrow(axes: Axes, corners: Floats, opacity: float) -> None:
    """A dashed line with rounded corners."""
    look: dict[str, Any] = {"color": RED, "alpha": opacity, "zorder": 1}
    legs = np.diff(corners, axis=0)
    lengths = np.hypot(*legs.T)[:, None]
    cuts, bends = legs * np.minimum(ROUNDING / lengths, 0.5), corners[1:-1]
    rounded = np.hstack([bends - cuts[:-1], bends, bends + cuts[1:]]).reshape(-1, 2)
    codes = [Path.MOVETO, *[Path.LINETO, Path.CURVE3, Path.CURVE3] * len(bends), Path.LINETO]
    line = Path(np.vstack([corners[0], rounded, corners[-1]]), codes)
    # Where two share a gap, their dashes would otherwise add up to a solid line.
    axes.add_artist(PathPatch(line, fill=False, color="white", linewidth=1.2, zorder=1))
    axes.add_artist(PathPatch(line, fill=False, linestyle=DASHES, linewidth=0.8, **look))
    tip, back = corners[-1], -ARROWHEAD * legs[-1] / lengths[-1]
    wing = 0.35 * back[::-1] * [1, -1]
    axes.add_artist(Polygon([tip, tip + back + wing, tip + back - wing], linewidth=0, **look))
