"""A map of the clusters, beside one of any reference labels."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import SubFigure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from mdltable.arrays import Bools, Floats, Ints
from mdltable.errors import InputError, counted
from mdltable.plots.canvas import PAGE_INCHES, POINTS_PER_INCH, Picture, text_widths
from mdltable.plots.clusters.choices import Classes
from mdltable.plots.clusters.colours import cluster_colours, label_colours
from mdltable.plots.lettering import RULE
from mdltable.results.clusters.clustering import Clustering

MOST_IN_KEY = 120
LARGEST_INCHES, NUMBER_INCHES = np.array([PAGE_INCHES - 0.5, 4.5]), np.array([0.15, 0.09])
# Places are a grid only if they fill this share of the crossings of their parallels and meridians.
LEAST_FILL = 0.05
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


@dataclass(frozen=True, eq=False)
class Ground:
    """The part of the world that is drawn. Pairs are longitude and latitude, in degrees.

    `points` are the places of the rows that are `located`, and `steps` is a grid's cell size.
    """

    located: Bools
    points: Floats
    steps: Floats | None
    low: Floats
    high: Floats

    @classmethod
    def under(cls, fit: Clustering) -> Self:
        """The ground that holds all of a fit's places, with a margin."""
        if fit.places is None or not has_places(fit):
            raise InputError(
                "A map needs places, and the table had none. Cluster one with lat and lon in its "
                "index or columns, or use kind='profiles'."
            )
        points = fit.places[["lon", "lat"]].to_numpy(dtype=float)
        located = np.asarray(np.isfinite(points).all(axis=1))
        points = _unwrapped(points[located])
        steps = _grid_steps(points)
        pad = np.maximum(0.03 * np.ptp(points, axis=0).max(), 0.5) if steps is None else steps
        return cls(located, points, steps, points.min(axis=0) - pad, points.max(axis=0) + pad)

    @property
    def stretch(self) -> float:
        """A region keeps its shape at its middle latitude; the world is in plate carrée."""
        middle = np.radians(self.low + self.high)[1] / 2
        return 1 if self.high[0] - self.low[0] > 180 else 1 / max(float(np.cos(middle)), 0.3)

    @property
    def inches(self) -> Floats:
        """The width and height of the map, as large as fits the page."""
        shape = (self.high - self.low) * [1, self.stretch]
        inches: Floats = shape * np.min(LARGEST_INCHES / shape)
        return inches


def draw_map(
    fit: Clustering,
    *,
    labels: Any = None,
    cells: pd.DataFrame | None = None,
    numbers: bool | None = None,
    title: str | None = None,
) -> Picture:
    """Grid cells as tiles, or stations as dots, in colours that follow the clusters' centres."""
    ground = Ground.under(fit)
    clusters = _clusters(fit, ground)
    layers = [(clusters, cluster_colours(fit), "noise")]
    if labels is not None:
        classes = Classes.of(labels, fit.assignments.index, cells)
        layers.append((classes, label_colours(fit, classes.numbers), "no label"))
    keys = [_key(*layer) for layer in layers]
    key_rows = np.ceil([len(key) / _key_columns(key) for key in keys])
    heights = max(ground.inches[1], 1) + 0.5 + 0.15 * key_rows
    size = (PAGE_INCHES, heights.sum() + 0.3 * bool(title))
    figure = Picture(figsize=size, layout="constrained")
    panels = figure.subfigures(len(layers), squeeze=False, height_ratios=heights)
    for panel, (classes, colours, _), key in zip(panels.flat, layers, keys, strict=True):
        axes = panel.add_subplot(title=classes.title, aspect=ground.stretch)
        _paint(axes, ground, colours, classes.numbers[ground.located])
        _graticule(axes, ground.low, ground.high)
        if key:
            _draw_key(panel, key)
    # On stations, a number would hide the very dot that it names.
    if numbers or (numbers is None and keys[0] and ground.steps is not None):
        _number(figure.axes[0], ground, clusters.numbers[ground.located])
    if title:
        figure.suptitle(title)
    return figure


def has_places(fit: Clustering) -> bool:
    """Whether any row can be put on a map."""
    return fit.places is not None and bool(np.isfinite(fit.places).all(axis=1).any())


def _clusters(fit: Clustering, ground: Ground) -> Classes:
    heading = f"{counted(len(fit.clusters), 'cluster')} ({fit.options['method']})"
    if unplaced := np.sum(~ground.located):
        heading += f"; {unplaced:,} of {len(ground.located):,} rows have no place"
    return Classes(
        heading, fit.assignments["cluster"].to_numpy(), list(map(str, fit.clusters.index))
    )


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


def _paint(axes: Axes, ground: Ground, colours: Floats, of: Ints) -> None:
    """Rows without a class go underneath."""
    order = np.argsort(of >= 0, kind="stable")
    points, faces = ground.points[order], colours[of[order]]
    if ground.steps is None:
        area = np.clip(20_000 / len(points), 1, 40)
        axes.scatter(
            points[:, 0], points[:, 1], s=area, c=faces, linewidths=0, rasterized=len(points) > 5000
        )
    else:
        # Tiles overlap a little, since the parallels of a Gaussian grid are not quite even.
        tiles: Any = points[:, None] + 1.03 * ground.steps * _CORNERS
        axes.add_collection(
            PolyCollection(tiles, facecolors=faces, lw=0, antialiased=False, rasterized=True),
            autolim=False,
        )


def _number(axes: Axes, ground: Ground, clusters: Ints) -> None:
    """Write each cluster's number where its rows lie thickest, unless another is in the way."""
    from scipy.spatial import KDTree

    box = NUMBER_INCHES * (ground.high - ground.low) / ground.inches
    taken = np.empty((0, 2))
    for cluster in np.unique(clusters[clusters >= 0]):
        own = ground.points[clusters == cluster]
        own = own[:: len(own) // 500 + 1]
        crowding = np.ravel(KDTree(own).query(own, [len(own) // 4 + 1])[0])
        clear = np.all(np.any(np.abs(own[:, None] - taken) > box, 2), 1)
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
