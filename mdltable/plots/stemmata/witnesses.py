"""Pictures with a row for each witness, in the order of the tree, which is drawn beside them."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.ticker import MaxNLocator

from mdltable.plots.canvas import PAGE_INCHES, POINTS_PER_INCH, Picture, text_widths
from mdltable.plots.lettering import BLUE, FAINT, GREY, INK, LINE, printable
from mdltable.plots.stemmata.layout import families, place_nodes
from mdltable.results.stemmata.stemma import Stemma
from mdltable.stemmata import CODES, code_lengths
from mdltable.table.stemmata.collation import LACUNA
from mdltable.table.stemmata.gaps import runs

# In points. Past MOST_NAMED witnesses the rows are too thin to name.
TREE_WIDTH, EDGE, HEAD = 64, 8, 24
THINNEST_ROW, THICKEST_ROW, ALL_ROWS, MOST_NAMED = 6, 16, 380, 300
SHORTEST_SIDE = 170


def draw_matrix(stemma: Stemma, *, code: str | None = None, title: str | None = None) -> Picture:
    """The bits of each witness given each other one. Families are dark blocks."""
    order, collation = _tree_order(stemma), stemma.collation
    method = stemma.options["method"]
    code = code or (method if method in CODES else "hamming")
    bits = code_lengths(collation.to_frame(), code).loc[order, order].to_numpy()
    present = (collation.codes[collation.witnesses.get_indexer(order)] != LACUNA).astype(np.float32)
    shown = np.ma.masked_array(bits, (present @ present.T == 0) | np.eye(len(bits), dtype=bool))
    names, size, side = _rows(order)
    foot = text_widths(names, size).max(initial=0) + 26
    figure, axes = _beside_tree(stemma, order, side, right=62, foot=foot)
    # The few dearest pairs would take up most of the scale.
    top = np.quantile(shown.compressed(), 0.98) if shown.count() else 1
    colours = mpl.colormaps["YlGnBu_r"].with_extremes(bad=FAINT)
    image = axes.imshow(shown, colours, vmax=top, aspect="auto", interpolation="none")
    axes.set_xticks(range(len(names)), names, size=size, rotation=90, parse_math=False)
    axes.set(
        xlabel="Exemplar (grey: itself, or no locus in common)",
        title=title or "Each row given each column",
    )
    estimated = "" if present.all() else ", estimated"
    bar = axes.inset_axes((1 + 8 / side, 1 - min(200 / side, 1), 8 / side, min(200 / side, 1)))
    figure.colorbar(image, bar, extend="max", label=f"Bits in the {code} code{estimated}")
    bar.spines[:].set_visible(False)
    return figure


def draw_lacunae(stemma: Stemma, *, title: str | None = None) -> Picture:
    """Where each witness has text, and where it has none."""
    order, collation = _tree_order(stemma), stemma.collation
    missing = collation.codes[collation.witnesses.get_indexer(order)] == LACUNA
    n_loci, (names, size, _) = missing.shape[1], _rows(order)
    width = (PAGE_INCHES - 1.9) * POINTS_PER_INCH
    figure, axes = _beside_tree(stemma, order, width, right=34, foot=46)
    whole = (np.arange(len(order)), np.zeros(len(order), dtype=int), np.full(len(order), n_loci))
    layers = {"text": (whole, "#dfe6ee", 0), "lacuna": (runs(missing), BLUE, 0.2)}
    for name, ((row, start, stop), colour, outline) in layers.items():
        x, y = np.stack([start, stop, stop, start]), row + 0.4 * np.array([[-1], [-1], [1], [1]])
        bars = list(np.stack([x - 0.5, y]).T)
        # The outline keeps a lacuna of one locus in sight.
        look = {"color": colour, "linewidth": outline, "rasterized": len(bars) > 5000}
        axes.add_collection(PolyCollection(bars, label=name, **look), autolim=False)  # type: ignore[arg-type]
    ticks = np.array(MaxNLocator(8, integer=True).tick_values(0, n_loci), dtype=int)
    ticks = np.unique(np.maximum(ticks[ticks <= n_loci] - 1, 0))
    loci = printable(collation.loci[ticks])
    every = int(np.ceil(len(ticks) * (text_widths(loci, 7).max() + 12) / width))
    axes.set_xticks(ticks[::every], loci[::every], parse_math=False)
    axes.tick_params("x", length=2.5)
    axes.set(xlim=(-0.5, n_loci - 0.5), xlabel="Locus")
    axes.set_title(title or f"Lacunae: {missing.mean():.1%} of the collation")
    beside = axes.get_yaxis_transform()
    for place, share in enumerate(missing.mean(axis=1)[: len(names)]):
        if (text := f"{share:.0%}") != "0%":
            axes.text(1.01, place, text, size=size, color=GREY, va="center", transform=beside)
    figure.legend(loc="lower right", ncols=2)
    return figure


def _tree_order(stemma: Stemma) -> pd.Index:
    return place_nodes(stemma)["order"][~stemma.nodes["lost"]].sort_values().index


def _rows(order: pd.Index) -> tuple[list[str], float, float]:
    """The names to show, their size, and the height of all the rows."""
    if len(order) > MOST_NAMED:
        return [], THINNEST_ROW, 2 * ALL_ROWS
    pitch = np.clip(ALL_ROWS / len(order), THINNEST_ROW, THICKEST_ROW)
    return printable(order), min(0.8 * pitch, 8), max(pitch * len(order), SHORTEST_SIDE)


def _beside_tree(
    stemma: Stemma, order: pd.Index, width: float, right: float, foot: float
) -> tuple[Picture, Axes]:
    """Axes of a given width with the rows named, and the tree to the left of the names."""
    names, size, height = _rows(order)
    left = EDGE + TREE_WIDTH + text_widths(names, size).max(initial=0) + 4
    sheet = np.array([left + width + right, foot + height + HEAD])
    figure = Picture(figsize=tuple(sheet / POINTS_PER_INCH))
    tree, axes = (
        figure.add_axes(tuple(np.array([x, foot, span, height]) / np.tile(sheet, 2)))
        for x, span in ((EDGE, TREE_WIDTH), (left, width))
    )
    _draw_tree(tree, stemma, order)
    for each in (tree, axes):
        each.set_ylim(len(order) - 0.5, -0.5)
    axes.set_yticks(range(len(names)), names, size=size, parse_math=False)
    axes.tick_params(length=0, pad=2)
    axes.spines[:].set_visible(False)
    return figure, axes


def _draw_tree(axes: Axes, stemma: Stemma, order: pd.Index) -> None:
    """The root on the left, each witness a dot in its row, each lost node amid its copies."""
    x = place_nodes(stemma)["generation"].to_numpy()
    y = order.get_indexer(stemma.nodes.index).astype(float)
    children, extant = families(stemma)[1], y >= 0
    for node in np.flatnonzero(~extant)[::-1]:
        rows = y[children[node]]
        rows = rows[np.isfinite(rows)]
        y[node] = (rows.min() + rows.max()) / 2 if len(rows) else np.nan
    lines = [[(x[child] - 1, y[child]), (x[child], y[child])] for child in np.flatnonzero(x)]
    for node, brood in enumerate(children[:-1]):
        if brood and np.isfinite(y[node]):
            rows = y[[node, *brood]]
            lines.append([(x[node], np.nanmin(rows)), (x[node], np.nanmax(rows))])
    end = x.max() + 0.5
    axes.hlines(y[extant], x[extant], end, colors=FAINT, linewidths=0.4, zorder=0)
    axes.add_collection(LineCollection(lines, colors=LINE, linewidths=0.5))
    axes.scatter(x[extant], y[extant], s=4, color=INK, linewidths=0, zorder=3)
    axes.set_xlim(-0.05 * end, end)
    axes.set_axis_off()
