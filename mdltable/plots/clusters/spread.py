"""Where the rows of each class lie along a manifold."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mdltable.arrays import Floats, Ints
from mdltable.errors import InputError, counted, listing
from mdltable.plots.canvas import PAGE_INCHES, Picture
from mdltable.plots.clusters.choices import Classes, chosen_clusters, needed_cells
from mdltable.plots.clusters.colours import cluster_colours
from mdltable.plots.lettering import GREY
from mdltable.results.clusters.clustering import Clustering

MOST_CLUSTERS, MOST_CLASSES, MOST_BINS = 6, 6, 40
# A histogram whose fullest bin has fewer rows than this is drawn lower than the others.
FULL_BIN = 6
# A class with a smaller share of a cluster's rows goes with the rest.
RAREST, OTHER = 0.02, "(other)"


def draw_spread(
    fit: Clustering,
    *,
    cells: pd.DataFrame | None = None,
    labels: Any = None,
    clusters: Any = None,
    title: str | None = None,
) -> Picture:
    """For each cluster, a histogram along its leading axis for each of its commonest classes."""
    cells = needed_cells(cells, "spread")
    flat = fit.clusters.index[fit.clusters["dimension"] == 0]
    chosen = [each for each in chosen_clusters(fit, clusters, None) if each not in flat]
    if clusters is None:
        chosen = chosen[:MOST_CLUSTERS]
    if not chosen or (clusters is not None and len(chosen) < np.size(clusters)):
        raise InputError(
            f"Cluster {listing(flat)} has dimension 0, so no axis for rows to spread along. "
            "Choose others with clusters=, or a method that finds manifolds."
        )
    classes = Classes("", np.zeros(len(cells), dtype=int), ["all"])
    if labels is not None:
        classes = Classes.of(labels, cells.index, cells)
    placed, colours = fit.coordinates(cells), cluster_colours(fit)
    across = min(len(chosen), 2)
    n_rows = -(-len(chosen) // across)
    tall = 0.9 + 0.22 * min(len(classes.names), MOST_CLASSES + 1)
    figure = Picture(figsize=(PAGE_INCHES, n_rows * tall + 0.6), layout="constrained")
    for place, cluster in enumerate(chosen, start=1):
        inside = (placed["cluster"] == cluster).to_numpy()
        axes = figure.add_subplot(n_rows, across, place)
        along = placed["axis_0"].to_numpy()[inside]
        _draw_ridges(
            axes, along, _commonest(classes.numbers[inside], classes.names), colours[cluster]
        )
        dimension = fit.clusters["dimension"].iloc[cluster]
        axes.set_title(
            f"Cluster {cluster}: {counted(len(along), 'row')}, dimension {dimension}", size=8
        )
    figure.supxlabel("Place along the leading axis, in normalised units")
    by = f", by {classes.title}" if classes.title else ""
    figure.suptitle(title or f"Rows along each manifold{by}")
    return figure


def _commonest(numbers: Ints, names: list[str]) -> list[tuple[str, Ints]]:
    """The name and rows of the largest classes, and of all the rest together."""
    counts = np.bincount(numbers[numbers >= 0], minlength=len(names))
    largest = [
        each
        for each in np.argsort(-counts, kind="stable")[:MOST_CLASSES]
        if counts[each] > RAREST * len(numbers)
    ]
    groups: list[tuple[str, Ints]] = [
        (names[each], np.flatnonzero(numbers == each)) for each in largest
    ]
    rest = np.flatnonzero(~np.isin(numbers, largest))
    return [*groups, (OTHER, rest)] if len(rest) else groups


def _draw_ridges(axes: Axes, along: Floats, groups: list[tuple[str, Ints]], colour: Floats) -> None:
    """Histograms scaled to one height, each with its count, in order of their medians."""
    groups = sorted(groups, key=lambda group: float(np.median(along[group[1]])))
    groups.sort(key=lambda group: group[0] != OTHER)
    edges = np.histogram_bin_edges(along, min(int(1.6 * np.sqrt(len(along))) + 1, MOST_BINS))
    beside = axes.get_yaxis_transform()
    for level, (_, rows) in enumerate(groups):
        counts = np.histogram(along[rows], edges)[0]
        tops = level + 0.85 * counts / max(counts.max(), FULL_BIN)
        axes.stairs(tops, edges, baseline=level, fill=True, color=tuple(0.9 * colour))
        axes.axhline(level, color="#b0b0b0", linewidth=0.4)
        axes.text(1.01, level + 0.1, f"{len(rows):,}", size=6, color=GREY, transform=beside)
    names = [name for name, _ in groups]
    axes.set_yticks(np.arange(len(groups)) + 0.35, names, parse_math=False)
    axes.set_ylim(0, max(len(groups), 1))
    axes.tick_params("y", length=0)
    axes.spines["left"].set_visible(False)
