"""Tables of cells drawn from known linear manifolds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.errors import InputError, check_count, check_share
from mdltable.table.mask import with_mask

OUTLIER = "outlier"


def manifolds(
    sizes: int | Sequence[int] = 300,
    dimensions: int | Sequence[int] = (1, 2, 3),
    *,
    n_columns: int = 10,
    spread: float = 1.0,
    noise: float = 0.05,
    missing: float = 0.0,
    outliers: float = 0.0,
    crossing: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw rows from linear manifolds that are placed and turned at random.

    Parameters
    ----------
    sizes, dimensions
        Each cluster's rows and dimension. A single number serves every cluster.
    n_columns
        The dimension of the space.
    spread, noise
        The standard deviation along each axis of a manifold, and along each axis off it.
    missing
        The chance that a value is hidden. Every row keeps at least one.
    outliers
        Extra rows, as a share of the clusters' rows, uniform over the clusters' bounding box.
    crossing
        Whether all manifolds pass near one point, so that only direction tells them apart.
    seed
        The same seed gives the same rows, whatever `missing` then hides.

    Returns
    -------
    DataFrame
        Shuffled rows with columns x01, x02, …, `label` and `mask`. The label is text, so that
        clustering leaves it out: "c0-2d" for cluster 0 if it has dimension 2, or "outlier".
    """
    n_columns = check_count("n_columns", n_columns, 1)
    shapes = _shapes(sizes, dimensions, n_columns)
    check_share("outliers", outliers, under_one=True)
    if not (spread >= 0 and noise >= 0):
        raise InputError(f"spread={spread!r} and noise={noise!r} must be 0 or more.")
    rng = np.random.default_rng(check_count("seed", seed))
    blocks, labels = [], []
    for cluster, (size, dimension) in enumerate(shapes):
        centre = rng.normal(0, noise if crossing else 2 * spread, n_columns)
        axes = np.linalg.qr(rng.normal(size=(n_columns, n_columns))).Q
        spreads = np.where(np.arange(n_columns) < dimension, spread, noise)
        blocks.append(centre + rng.normal(0, spreads, (size, n_columns)) @ axes.T)
        labels += [f"c{cluster}-{dimension}d"] * size
    values = np.vstack(blocks)
    n_outliers = round(outliers * len(values))
    stray = rng.uniform(values.min(axis=0), values.max(axis=0), (n_outliers, n_columns))
    order = rng.permutation(len(values) + n_outliers)
    names = [f"x{column + 1:02}" for column in range(n_columns)]
    cells = pd.DataFrame(np.vstack([values, stray])[order], columns=names)
    cells["label"] = np.array(labels + [OUTLIER] * n_outliers)[order]
    return _hide(cells, names, missing, rng)


def _shapes(
    sizes: int | Sequence[int], dimensions: int | Sequence[int], n_columns: int
) -> list[tuple[int, int]]:
    """Each cluster's size and dimension."""
    counts = [check_count("sizes", size, 1) for size in np.ravel(sizes).tolist()]
    ranks = [check_count("dimensions", rank) for rank in np.ravel(dimensions).tolist()]
    if not (counts and ranks) or len({len(counts), len(ranks)} - {1}) > 1:
        raise InputError(
            f"There are {len(counts)} sizes and {len(ranks)} dimensions. "
            "Give one of each for every cluster, or a single number."
        )
    if max(ranks) > n_columns:
        raise InputError(f"A dimension of {max(ranks)} needs at least as many n_columns.")
    return [(int(size), int(rank)) for size, rank in np.broadcast(counts, ranks)]


def _hide(
    cells: pd.DataFrame, names: list[str], share: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Hide a share of the named columns' values, never a whole row, and set the mask."""
    check_share("missing", share, under_one=True)
    draws = rng.random((len(cells), len(names)))
    hidden = (draws < share) & (draws < draws.max(axis=1, keepdims=True))
    cells[names] = cells[names].mask(hidden)
    return with_mask(cells, hidden, pd.Index(names))


@dataclass(frozen=True)
class _Zone:
    """A climate whose year runs along a line between two extremes.

    Each extreme is (mean °C, seasonal swing in °C, mean mm a month, share of it that swings).
    A positive swing in rain peaks in summer.
    """

    name: str
    poleward: tuple[float, float, float, float]
    equatorward: tuple[float, float, float, float]


_ZONES = (
    _Zone("tropical", (25, 3, 110, 0.8), (27, 0.5, 240, 0.1)),
    _Zone("desert", (18, 11, 16, -0.3), (28, 6, 12, 0.3)),
    _Zone("mediterranean", (12, 8, 75, -0.5), (18, 7, 40, -0.8)),
    _Zone("continental", (-2, 19, 35, 0.5), (11, 12, 80, 0.2)),
    _Zone("polar", (-17, 17, 14, 0.3), (-5, 12, 45, -0.1)),
)
_BORDERS = np.array([0.0, 18, 32, 43, 62, 80])


def climate(*, step: float = 2.0, missing: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """Monthly climate of an imaginary continent with five zones, each a line in 24 dimensions.

    Parameters
    ----------
    step
        The side of a cell in degrees. The default gives about 1,400 cells.
    missing
        The chance that a value is hidden. Every row keeps at least one.
    seed
        Fixes the noise and the hidden values.

    Returns
    -------
    DataFrame
        Columns lat, lon, t01–t12 (°C), p01–p12 (mm), the true `zone`, and `mask`.
    """
    if not 0.1 <= step <= 10:
        raise InputError(f"step={step!r} must be between 0.1 and 10 degrees.")
    rng = np.random.default_rng(check_count("seed", seed))
    lat, lon = _land(step)
    # Borders wander, as they do along coasts and ranges.
    northing = np.clip(lat + 3 * np.sin(lon / 9) + 0.08 * lon, 0, _BORDERS[-1] - 0.01)
    zone = np.searchsorted(_BORDERS, northing, side="right") - 1
    along = (northing - _BORDERS[zone]) / np.diff(_BORDERS)[zone]
    values = _years(zone, along)
    values += rng.normal(0, np.repeat([0.25, 1.5], 12), values.shape)
    values[:, 12:] = np.maximum(values[:, 12:], 0)
    names = [f"{field}{month:02}" for field in "tp" for month in range(1, 13)]
    cells = pd.DataFrame(np.column_stack([lat, lon, values.round(1)]))
    cells.columns = pd.Index(["lat", "lon", *names])
    cells["zone"] = np.array([each.name for each in _ZONES])[zone]
    return _hide(cells, names, missing, rng)


def _land(step: float) -> tuple[Floats, Floats]:
    """The centres of the cells inside a ragged ellipse."""
    rows, columns = np.arange(step / 2, 80, step), np.arange(-50 + step / 2, 50, step)
    lat, lon = np.meshgrid(rows, columns, indexing="ij")
    east, north = lon / 48, (lat - 40) / 40
    bearing = np.arctan2(north, east)
    land = np.hypot(east, north) < 0.95 + 0.08 * np.sin(5 * bearing) + 0.05 * np.cos(3 * bearing)
    return lat[land].round(6), lon[land].round(6)


def _years(zone: Ints, along: Floats) -> Floats:
    """Twelve temperatures and twelve precipitations, `along` the way to a zone's poleward end."""
    summer = -np.cos(2 * np.pi * np.arange(12) / 12)
    ends = np.array(
        [
            [
                np.concatenate([heat + swing * summer, rain * (1 + share * summer)])
                for heat, swing, rain, share in (each.equatorward, each.poleward)
            ]
            for each in _ZONES
        ]
    )[zone]
    years: Floats = ends[:, 0] + along[:, None] * (ends[:, 1] - ends[:, 0])
    return years
