"""A map of the clusters, beside one of any reference labels."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import SubFigure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from mdltable.arrays import Floats, Ints
from mdltable.errors import InputError
from mdltable.plots.canvas import PAGE_INCHES, POINTS_PER_INCH, Picture, text_widths
from mdltable.plots.choices import Classes
from mdltable.plots.colours import cluster_colours, label_colours
from mdltable.plots.lettering import RULE, counted
from mdltable.results.clustering import Clustering

MOST_IN_KEY = 120
TALLEST_INCHES = 4.5
# Places are a grid only if they fill this share of the crossings of their parallels and meridians.
LEAST_FILL = 0.05
NUMBER_BOX = np.array([10, 6.5])
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


def draw_map(
    fit: Clustering,
    *,
    labels: Any = None,
    cells: pd.DataFrame | None = None,
    numbers: bool | None = None,
    title: str | None = None,
) -> Picture:
    """Grid cells as tiles, or stations as dots, in colours that follow the clusters' centres."""
    points = _points(fit)
    located = np.isfinite(points).all(axis=1)
    clusters = fit.assignments["cluster"].to_numpy()
    names = [str(name) for name in fit.clusters.index]
    heading = f"{counted(len(names), 'cluster')} ({fit.options['method']})"
    if not located.all():
        heading += f"; {np.sum(~located):,} of {len(points):,} rows have no place"
    layers = [(Classes(heading, clusters, names), cluster_colours(fit), "noise")]
    if labels is not None:
        classes = Classes.of(labels, fit.assignments.index, cells)
        layers.append((classes, label_colours(fit, classes.numbers), "none"))

    points = _unwrapped(points[located])
    steps = _grid_steps(points)
    pad = np.maximum(0.03 * np.ptp(points, axis=0).max(), 0.5) if steps is None else steps
    low, high = points.min(axis=0) - pad, points.max(axis=0) + pad
    # A region keeps its shape at its middle latitude; the world is in plate carrée.
    stretch = 1 if high[0] - low[0] > 180 else 1 / max(np.cos(np.radians(low + high)[1] / 2), 0.3)
    shape = stretch * (high - low)[1] / (high - low)[0]
    height = np.clip((PAGE_INCHES - 0.5) * shape, 1, TALLEST_INCHES)
    keys = [_key(classes, colours, unnamed) for classes, colours, unnamed in layers]
    heights = [[height + 0.45, 0.05 + 0.15 * np.ceil(len(key) / _key_columns(key))] for key in keys]
    size = (PAGE_INCHES, np.sum(heights) + 0.3 * bool(title))
    figure = Picture(figsize=size, layout="constrained")
    panels = figure.subfigures(len(layers), squeeze=False, height_ratios=np.sum(heights, axis=1))
    for panel, (classes, colours, _), key in zip(panels.flat, layers, keys, strict=True):
        axes = panel.add_subplot(title=classes.title, aspect=stretch)
        _paint(axes, points, steps, colours, classes.numbers[located])
        _graticule(axes, low, high)
        if key:
            _draw_key(panel, key)
    if len(names) <= MOST_IN_KEY if numbers is None else numbers:
        degrees_per_point = (high - low) / (height * POINTS_PER_INCH) * [shape, 1]
        _number(figure.axes[0], points, clusters[located], degrees_per_point)
    if title:
        figure.suptitle(title)
    return figure


def has_places(fit: Clustering) -> bool:
    """Whether any row can be put on a map."""
    return fit.places is not None and bool(np.isfinite(fit.places).all(axis=1).any())


def _points(fit: Clustering) -> Floats:
    if fit.places is None or not has_places(fit):
        raise InputError(
            "A map needs places, and the table had none. Cluster one with lat and lon in its "
            "index or columns, or use kind='profiles'."
        )
    return fit.places[["lon", "lat"]].to_numpy(dtype=float)


def _unwrapped(points: Floats) -> Floats:
    """Longitudes from −180, or from 0 for a region that straddles the date line."""
    atlantic, pacific = (points[:, 0] + 180) % 360 - 180, points[:, 0] % 360
    straddles = np.ptp(pacific) < 0.7 * np.ptp(atlantic)
    return np.column_stack([pacific if straddles else atlantic, points[:, 1]])


def _grid_steps(points: Floats) -> Floats | None:
    """The size of a grid's cells in degrees, or None for scattered places."""
    lines = [np.unique(degrees.round(4)) for degrees in points.T]
    if not all(1 < len(each) <= len(points) / 2 for each in lines):
        return None
    steps = np.array([np.median(np.diff(each)) for each in lines])
    crossings = np.prod(np.ptp(points, axis=0) / steps + 1)
    return steps if len(points) >= LEAST_FILL * crossings else None


def _paint(axes: Axes, points: Floats, steps: Floats | None, colours: Floats, of: Ints) -> None:
    """Rows without a class go underneath."""
    order = np.argsort(of >= 0, kind="stable")
    points, faces = points[order], colours[of[order]]
    if steps is None:
        area = np.clip(20_000 / len(points), 1, 40)
        axes.scatter(
            points[:, 0], points[:, 1], s=area, c=faces, linewidths=0, rasterized=len(points) > 5000
        )
    else:
        # Tiles overlap a little, since the parallels of a Gaussian grid are not quite even.
        tiles: Any = points[:, None] + 1.03 * steps * _CORNERS
        axes.add_collection(
            PolyCollection(tiles, facecolors=faces, lw=0, antialiased=False, rasterized=True),
            autolim=False,
        )


def _number(axes: Axes, points: Floats, clusters: Ints, degrees_per_point: Floats) -> None:
    """Write each cluster's number where its rows lie thickest, unless another is in the way."""
    from scipy.spatial import KDTree

    taken = np.empty((0, 2))
    for cluster in np.unique(clusters[clusters >= 0]):
        own = points[clusters == cluster]
        own = own[:: len(own) // 500 + 1]
        crowding = np.ravel(KDTree(own).query(own, [len(own) // 4 + 1])[0])
        clear = np.all(np.any(np.abs(own[:, None] - taken) > NUMBER_BOX * degrees_per_point, 2), 1)
        if clear.any():
            x, y = own[clear][np.argmin(crowding[clear])]
            taken = np.vstack([taken, (x, y)])
            patch = {"boxstyle": "round,pad=0.12", "color": "white", "alpha": 0.65, "lw": 0}
            axes.text(x, y, str(cluster), size=4.5, ha="center", va="center", bbox=patch)


def _graticule(axes: Axes, low: Floats, high: Floats) -> None:
    axes.set(xlim=(low[0], high[0]), ylim=(max(low[1], -90), min(high[1], 90)), axisbelow=True)
    for axis, sides, most in ((axes.xaxis, "WE", 7), (axes.yaxis, "SN", 6)):
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 3, 6, 10]))
        axis.set_major_formatter(partial(_bearing, sides))
    axes.grid(color=RULE, linewidth=0.5)
    axes.spines[:].set(visible=True, color="#b0b0b0")
    axes.tick_params(length=0, labelcolor="#555555")


def _bearing(sides: str, degrees: float, _tick: object) -> str:
    degrees = round((degrees + 180) % 360 - 180, 6)
    return f"{abs(degrees):g}°{sides[int(degrees > 0)] if degrees % 180 else ''}"


def _key(classes: Classes, colours: Floats, unnamed: str) -> dict[str, Patch]:
    if len(classes.names) > MOST_IN_KEY:
        return {}
    names = [*classes.names, *[unnamed] * bool(np.any(classes.numbers < 0))]
    return {name: Patch(facecolor=tuple(rgb)) for name, rgb in zip(names, colours, strict=False)}


def _draw_key(panel: SubFigure, key: dict[str, Patch]) -> None:
    legend = panel.legend(
        key.values(),
        [""] * len(key),
        loc="outside lower center",
        ncols=_key_columns(key),
        handlelength=1,
        handletextpad=0.3,
        columnspacing=0.8,
        labelspacing=0.35,
    )
    # Given as a label, a name that begins with an underscore is dropped by matplotlib 3.9.
    for text, name in zip(legend.get_texts(), key, strict=True):
        text.set_text(name)


def _key_columns(key: dict[str, Patch]) -> int:
    """As many as fit across the page, with the rows evenly filled."""
    entry = text_widths(key, 7).max(initial=0) + 15
    fitting = max((PAGE_INCHES - 0.3) * POINTS_PER_INCH // entry, 1)
    return int(np.ceil(len(key) / np.ceil(len(key) / fitting))) if key else 1
