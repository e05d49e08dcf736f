"""Colours that are alike where the clusters are alike. Needs no matplotlib."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.results.clusters.clustering import Clustering
from mdltable.table.clusters.series import find_series, is_monthly

NOISE_COLOUR = (0.82, 0.82, 0.82)
# The first principal component runs down this chart, and the second across. For climates they are
# warmth and wetness, so tundra comes out lilac, desert orange and rain forest green.
_CHART = [
    ["6b4c9a", "b7a6d9", "dfe6f5"],
    ["a9739f", "5b8fc9", "27508f"],
    ["e3c08d", "8fc7a4", "1f8a8a"],
    ["eda03f", "c9cf5a", "3f9e55"],
    ["c8452c", "b99a2a", "0f5c34"],
]
_THIRD_LIGHTNESS = 0.05
_ROOM, _NUDGES, _MOST_NUDGED = 0.165, 30, 300
# Oklab to the cube roots of the cone responses, and those to linear sRGB (Ottosson, 2020).
_TO_CONES = np.array([[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]])
_TO_RGB = np.array(
    [[4.07674, -3.30771, 0.23097], [-1.26844, 2.60976, -0.34132], [-0.00420, -0.70342, 1.70761]]
)


def cluster_colours(fit: Clustering) -> Floats:
    """Red, green and blue for each cluster, and then for noise, so that −1 finds it."""
    return np.vstack([_rgb(_nudged(_shades(fit))), NOISE_COLOUR])


def label_colours(fit: Clustering, labels: Ints) -> Floats:
    """The like for classes numbered from 0: each has the mean colour of its rows' clusters."""
    clusters = fit.assignments["cluster"].to_numpy()
    known = (clusters >= 0) & (labels >= 0)
    # A class that has only noise has its colour.
    counts = np.full(labels.max() + 1, 1e-9)
    sums = counts[:, None] * _oklab(np.array(NOISE_COLOUR))
    np.add.at(sums, labels[known], _shades(fit)[clusters[known]])
    np.add.at(counts, labels[known], 1)
    return np.vstack([_rgb(_nudged(sums / counts[:, None])), NOISE_COLOUR])


def centres(fit: Clustering) -> Floats:
    """Clusters × columns, in the input's units."""
    return fit.clusters.iloc[:, -len(fit.columns) :].to_numpy(dtype=float)


def _shades(fit: Clustering) -> Floats:
    """The centres' first three principal components as Oklab colours."""
    points = _seasons_aligned(fit)
    # Weighted by size, a few rows of wild values do not take up a whole component.
    shares = fit.clusters["size"].to_numpy() / fit.clusters["size"].sum()
    points -= shares @ points
    directions = np.linalg.svd(points * np.sqrt(shares)[:, None], full_matrices=False)[2][:3]
    # The sign of a component is arbitrary. Point it to where the later columns are high.
    lean = directions @ np.linspace(1, 2, points.shape[1]) ** 2
    scores = points @ (directions.T * np.where(lean < 0, -1, 1))
    scores = np.pad(scores, [(0, 0), (0, 3 - len(directions))])
    # Lesser components are stretched, though never so far that a trifle decides a colour.
    spreads = np.sqrt(shares @ scores**2)
    scores = np.tanh(scores / (1.2 * np.maximum(spreads, spreads[0] / 4) + 1e-12))
    scores /= np.maximum(np.abs(scores).max(axis=0), 0.8)
    chart = _oklab(np.array([[list(bytes.fromhex(code)) for code in row] for row in _CHART]) / 255)
    down, across = (
        np.maximum(1 - np.abs(score[:, None] - np.linspace(-1, 1, size)) * (size - 1) / 2, 0)
        for score, size in zip(scores.T, chart.shape[:2], strict=False)
    )
    shades: Floats = np.einsum("ki,kj,ijc->kc", down, across, chart)
    shades[:, 0] += _THIRD_LIGHTNESS * scores[:, 2]
    return shades


def _seasons_aligned(fit: Clustering) -> Floats:
    """Normalised centres, with southern months turned by six so that summer meets summer."""
    values = centres(fit)
    points: Floats = values / fit.ranges.to_numpy()
    if fit.places is None:
        return points
    latitude = fit.places["lat"].groupby(fit.assignments["cluster"].to_numpy()).median()
    southern = (latitude.reindex(fit.clusters.index) < 0).to_numpy()[:, None]
    for places in find_series(fit.columns).values():
        if is_monthly([fit.columns[place] for place in places]):
            # Months can change places only if they share one range.
            year = values[:, places] / fit.ranges.iloc[places].median()
            points[:, places] = np.where(southern, np.roll(year, 6, axis=1), year)
    return points


def _nudged(shades: Floats) -> Floats:
    """Push apart the colours that the eye could not tell apart."""
    if len(shades) > _MOST_NUDGED:
        return shades
    shades = shades + np.random.default_rng(0).normal(0, 1e-4, shades.shape)
    apart = _ROOM / np.cbrt(max(len(shades), 20))
    for _ in range(_NUDGES):
        offsets = shades[:, None] - shades
        distances = np.linalg.norm(offsets, axis=2, keepdims=True) + 1e-12
        shades += np.sum(offsets * np.maximum(apart / distances - 1, 0), axis=1) / 4
        shades = _oklab(_rgb(shades).clip(0.03, 0.95))
    return shades


def _rgb(shades: Floats) -> Floats:
    linear = np.clip((shades @ _TO_CONES.T) ** 3 @ _TO_RGB.T, 0, 1)
    rgb: Floats = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return rgb


def _oklab(rgb: Floats) -> Floats:
    """Colours in a space where equal steps look equal."""
    linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    shades: Floats = np.cbrt(linear @ np.linalg.inv(_TO_RGB).T) @ np.linalg.inv(_TO_CONES).T
    return shades
