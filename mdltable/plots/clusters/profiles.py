"""Each cluster's centre as a curve over the columns, with its leading axis as a band."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from mdltable.arrays import Floats
from mdltable.errors import counted
from mdltable.plots.canvas import PAGE_INCHES, Picture, text_widths
from mdltable.plots.clusters.choices import chosen_clusters
from mdltable.plots.clusters.colours import centres, cluster_colours
from mdltable.plots.lettering import INK, printable
from mdltable.results.clusters.clustering import Clustering
from mdltable.table.clusters.series import MONTHS, find_series, is_monthly

MOST_CLUSTERS, MOST_SERIES = 240, 4
# The share of each cluster's width that is left blank on either side.
GUTTER = 0.07
# A curve is wild if it lies this many times the usual range beyond that range.
WILD = 6
# By standard deviations along the leading axis.
CURVES: dict[int, dict[str, Any]] = {
    0: {"label": "centre", "linewidth": 1.1},
    1: {"label": "+1 s.d. along the leading axis", "linewidth": 0.5},
    -1: {"label": "−1 s.d.", "linewidth": 0.5, "linestyle": (0, (2.5, 1.5))},
}


@dataclass(frozen=True, eq=False)
class Strip:
    """The columns that share a y axis. Arrays are clusters × those columns."""

    name: str
    steps: list[str]
    centres: Floats
    swings: Floats


def draw_profiles(fit: Clustering, *, clusters: Any = None, title: str | None = None) -> Picture:
    """A panel for each cluster and series, all of one series on one scale."""
    chosen, strips = chosen_clusters(fit, clusters, MOST_CLUSTERS), _strips(fit)
    colours = cluster_colours(fit)
    n_rows = -(-len(chosen) // (4 if len(chosen) <= 12 else 8 if len(chosen) <= 48 else 12))
    across = -(-len(chosen) // n_rows)
    tall = min(4.6 / across, 1.1) * max(len(strips), 1.6) + 0.3
    figure = Picture(figsize=(PAGE_INCHES, n_rows * tall + 0.9), layout="constrained")
    grid = figure.subplots(n_rows * len(strips), squeeze=False).reshape(n_rows, len(strips))
    for first, panels in zip(range(0, len(chosen), across), grid, strict=True):
        row = chosen[first : first + across]
        # Columns are named under the lowest panels, which may be in the last row but one.
        lowest = [place for place in range(len(row)) if first + place + across >= len(chosen)]
        for axes, strip in zip(panels, strips, strict=True):
            _draw_curves(axes, strip.centres[row], strip.swings[row], colours[row])
            _frame(axes, strip, chosen, across)
            if axes is panels[-1] or strip.steps != strips[-1].steps:
                _name_steps(axes, strip.steps, lowest, across)
        above = panels[0].get_xaxis_transform()
        for place, cluster in enumerate(row):
            heading = f"{cluster} ({fit.clusters['size'].iloc[cluster]:,.0f})"
            panels[0].text(place + GUTTER, 1.04, heading, size=6.5, va="bottom", transform=above)
    if fit.axes["cluster"].isin(chosen).any():
        key = [Line2D([], [], color=INK, **look) for look in CURVES.values()]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key))
    some = f"{len(chosen):,} of " * (len(chosen) < len(fit.clusters))
    figure.suptitle(
        title or f"Profiles of {some}{counted(len(fit.clusters), 'cluster')} (rows in brackets)"
    )
    return figure


def _strips(fit: Clustering) -> list[Strip]:
    """A strip for each series in its own units or, if the columns make none, one normalised."""
    columns, middle, ranges = fit.columns, centres(fit), fit.ranges.to_numpy()
    leading = fit.axes[fit.axes["axis"] == 0]
    swings = np.zeros_like(middle)
    loadings = leading.iloc[:, -len(columns) :].to_numpy(dtype=float)
    swings[leading["cluster"]] = leading[["spread"]].to_numpy() * loadings
    series = find_series(columns)
    if len(series) > MOST_SERIES or sum(map(len, series.values())) < len(columns):
        mean = np.average(middle, axis=0, weights=fit.clusters["size"])
        return [Strip("normalised", printable(columns), (middle - mean) / ranges, swings)]
    strips = []
    for name, places in zip(printable(series), series.values(), strict=True):
        own = [columns[place] for place in places]
        steps = [month[0].upper() for month in MONTHS.split()] if is_monthly(own) else own
        strips.append(
            Strip(name, printable(steps), middle[:, places], (swings * ranges)[:, places])
        )
    return strips


def _steps(count: int) -> Floats:
    return GUTTER + (1 - 2 * GUTTER) * (np.arange(count) + 0.5) / count


def _draw_curves(axes: Axes, middles: Floats, swings: Floats, colours: Floats) -> None:
    """Clusters side by side on one axes, which is many times quicker than an axes for each."""
    if middles.shape[1] == 1:
        middles, swings = np.repeat([middles, swings], 2, axis=2)
    x = np.add.outer(range(len(middles)), _steps(middles.shape[1]))
    spans = [(place + GUTTER, 1 - 2 * GUTTER) for place in range(len(middles))]
    tints, above = 0.86 + 0.14 * colours, axes.get_xaxis_transform()
    axes.broken_barh(spans, (0, 1), facecolors=tints, linewidth=0, zorder=0, transform=above)
    curves = {sign: np.dstack([x, middles + sign * swings]) for sign in CURVES}
    bands = list(np.hstack([curves[1], curves[-1][:, ::-1]]))
    axes.add_collection(PolyCollection(bands, facecolors=colours, alpha=0.6), autolim=False)
    for sign, look in CURVES.items():
        lines = LineCollection(list(curves[sign]), colors=0.65 * colours, **look)
        axes.add_collection(lines, autolim=False)


def _frame(axes: Axes, strip: Strip, chosen: list[int], across: int) -> None:
    """Scale the axes to hold all chosen clusters, but let one of wild values run off them."""
    reach = strip.centres[chosen] + np.multiply.outer([-1, 1], strip.swings[chosen])
    lows, highs = reach.min(axis=(0, 2)), reach.max(axis=(0, 2))
    low, high = np.quantile(lows, 0.25, method="lower"), np.quantile(highs, 0.75, method="higher")
    fence = WILD * (high - low) or np.inf
    low, high = lows[lows >= low - fence].min(), highs[highs <= high + fence].max()
    spare = 0.06 * (high - low or 1)
    axes.set(xlim=(0, across), ylim=(low - spare, high + spare), xticks=[])
    axes.set_ylabel(strip.name)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.grid(axis="y", color="white", linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=1, labelsize=6)


def _name_steps(axes: Axes, steps: list[str], places: list[int], across: int) -> None:
    """Name as many columns as there is room for, upright unless they are initials."""
    lying = max(map(len, steps)) == 1
    size = 5 if lying and across > 4 else 6
    needed = 0.85 * text_widths(steps, size).max() if lying else size + 1.5
    every = int(np.ceil(needed * len(steps) * across / (58 * PAGE_INCHES)))
    every += lying and every == 2  # Months go by quarters.
    ticks = np.add.outer(places, _steps(len(steps))[::every]).ravel()
    names = steps[::every] * len(places)
    axes.set_xticks(ticks, names, size=size, rotation=0 if lying else 90, parse_math=False)
