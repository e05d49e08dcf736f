"""The stemma as editors draw it. Lengths are in points, and the figure grows to fit."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path

from mdltable.arrays import Bools, Floats
from mdltable.plots import canvas
from mdltable.plots.canvas import POINTS_PER_INCH, Picture
from mdltable.plots.lettering import BLUE, GREY, INK, LINE, RED, printable, support_labels
from mdltable.plots.stemmata.layout import edge_ends
from mdltable.plots.stemmata.routes import Boxes
from mdltable.results.stemma import Stemma
from mdltable.table.edges import CONTAMINATION, COPY

NAME_SIZE, SUPPORT_SIZE = 9, 6
NAME_HEIGHT, SUPPORT_HEIGHT = 13, 7.5
SPACING, MARGIN, KEY_HEIGHT, TITLE_HEIGHT = 6, 10, 18, 18
# Past this width the names of leaves stand upright, if that saves enough of it.
WIDEST_LYING, WORTH_STANDING = 10 * POINTS_PER_INCH, 0.8
DASHES, ROUNDING, ARROWHEAD = (0, (3.5, 2)), 5, 4.5


def draw_stemma(stemma: Stemma, *, title: str | None = None, key: bool = True) -> Picture:
    """The root on top, generations in rows, lost nodes grey, contamination dashed."""
    names, support = printable(stemma.nodes.index), support_labels(stemma)
    boxes, upright = _arrange(stemma, names, support)
    entries = _key_entries(stemma) if key else {}
    figure, axes = _sheet(boxes, title, entries)
    lines = boxes.forks(stemma)
    axes.add_collection(LineCollection(lines, colors=LINE, linewidths=0.7, capstyle="round"))
    mixed = stemma.edges["support"][stemma.edges["kind"] == CONTAMINATION]
    for ends, share in zip(edge_ends(stemma, CONTAMINATION), mixed.fillna(1), strict=True):
        _draw_contamination(axes, boxes.detour(*ends), share)
    tops = boxes.ceilings[boxes.row]
    for node, lost in enumerate(stemma.nodes["lost"]):
        x, top, above = boxes.x[node], tops[node], SUPPORT_HEIGHT * bool(support[node])
        if above:
            axes.text(x, top + 1.5, support[node], size=SUPPORT_SIZE, c=BLUE, ha="center", va="top")
        axes.text(
            x,
            top + above + (2 if upright[node] else 0.75 * NAME_HEIGHT),
            names[node],
            size=NAME_SIZE,
            color=GREY if lost else INK,
            style="italic" if lost else "normal",
            rotation=90 * upright[node],
            ha="center",
            va="top" if upright[node] else "baseline",
        )
    return figure


def _arrange(stemma: Stemma, names: list[str], support: list[str]) -> tuple[Boxes, Bools]:
    """The boxes, and which names stand upright in them."""
    lengths = canvas.text_widths(names, NAME_SIZE)
    numbers = canvas.text_widths(support, SUPPORT_SIZE)

    def boxes(upright: Bools) -> Boxes:
        widths = np.maximum(np.where(upright, NAME_SIZE - 2, lengths), numbers) + SPACING
        heights = np.where(upright, lengths + 4, NAME_HEIGHT) + SUPPORT_HEIGHT * (numbers > 0)
        return Boxes.around(stemma, widths, heights)

    leaves = ~stemma.nodes.index.isin(stemma.edges["parent"][stemma.edges["kind"] == COPY])
    lying = boxes(np.zeros_like(leaves))
    if lying.span > WIDEST_LYING:
        leaves &= lengths > NAME_SIZE
        standing = boxes(leaves)
        if standing.span < WORTH_STANDING * lying.span:
            return standing, leaves
    return lying, np.zeros_like(leaves)


def _key_entries(stemma: Stemma) -> dict[str, Line2D]:
    entries = {}
    if stemma.nodes["lost"].any():
        entries["grey: lost"] = Line2D([], [], color=GREY, linestyle="")
    if stemma.edges["support"].notna().any():
        entries["blue: support, %"] = Line2D([], [], color=BLUE, linestyle="")
    if (stemma.edges["kind"] == CONTAMINATION).any():
        entries["contamination"] = Line2D([], [], color=RED, linestyle=DASHES, linewidth=0.8)
    return dict(reversed(entries.items()))


def _sheet(boxes: Boxes, title: str | None, key: dict[str, Line2D]) -> tuple[Picture, Axes]:
    """A figure whose one axes measures in points, with its title and key."""
    span = boxes.span
    captions = canvas.text_widths([title or "", "".join(f"{' ' * 16}{name}" for name in key)], 10)
    width = max(span, captions[0], 0.7 * captions[1]) + 2 * MARGIN
    top = -MARGIN - TITLE_HEIGHT * bool(title)
    bottom = boxes.ceilings[-1] + KEY_HEIGHT * bool(key)
    figure = Picture(figsize=(width / POINTS_PER_INCH, (bottom - top) / POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=((span - width) / 2, (span + width) / 2), ylim=(bottom, top))
    axes.set_axis_off()
    if title:
        axes.text(span / 2, top + MARGIN, title, size=10, ha="center", va="top")
    if key:
        look = {"labelcolor": "linecolor", "columnspacing": 0, "handletextpad": 0.4}
        axes.legend(key.values(), key, loc="lower center", ncols=len(key), **look)
    return figure, axes


def _draw_contamination(axes: Axes, corners: Floats, support: float) -> None:
    """A dashed arrow with rounded corners, the paler the less support it has."""
    look: dict[str, Any] = {"color": RED, "alpha": 0.35 + 0.65 * support, "zorder": 1}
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
