"""Latitude-longitude grids, and area-weighted means from one onto another."""

from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Floats


@dataclass(frozen=True, eq=False)
class LatLonGrid:
    """The centres of cells in degrees: distinct and rising, longitudes in [−180, 180)."""

    lat: Floats
    lon: Floats
    step: float | None = None

    def same_as(self, other: "LatLonGrid") -> bool:
        """Whether the centres agree to within single precision."""
        return all(
            mine.shape == theirs.shape and np.allclose(mine, theirs, rtol=0, atol=1e-4)
            for mine, theirs in [(self.lat, other.lat), (self.lon, other.lon)]
        )

    def coarseness(self) -> tuple[float, int, float, float]:
        """A key that is greatest for the grid with the largest cells, and then the fewest."""
        area = np.median(np.diff(self._lat_bounds())) * np.median(np.diff(self._lon_bounds()))
        return round(float(area), 6), -len(self.lat) * len(self.lon), self.lat[0], self.lon[0]

    def covering(self, step: float) -> "LatLonGrid":
        """The cells of `step` degrees, counted from 90°S and 180°W, that touch this grid."""
        whole = LatLonGrid(
            np.arange(-90 + step / 2, 90, step).round(6),
            np.arange(-180 + step / 2, 180, step).round(6),
            step,
        )
        rows, columns = self._weights(whole)
        return LatLonGrid(whole.lat[rows.any(axis=1)], whole.lon[columns.any(axis=1)], step)

    def average(self, layers: Floats, target: "LatLonGrid") -> Floats:
        """Layers × lat × lon on the target: the mean of the values that overlap each cell."""
        if self.same_as(target):
            return layers
        rows, columns = self._weights(target)
        present = ~np.isnan(layers)
        area = rows @ present @ columns.T
        total = rows @ np.where(present, layers, 0) @ columns.T
        means: Floats = total / np.where(area > 0, area, np.nan)
        return means

    def _weights(self, target: "LatLonGrid") -> tuple[Floats, Floats]:
        """Overlaps, target × source, in the sine of latitude and in longitude."""
        north = [
            np.sin(np.radians(np.clip(grid._lat_bounds(), -90, 90))) for grid in (target, self)
        ]
        east, own = target._lon_bounds(), self._lon_bounds()
        turns = [_overlaps(east, own + turn) for turn in (-720, -360, 0, 360, 720)]
        return _overlaps(*north), np.sum(turns, axis=0)

    def _lat_bounds(self) -> Floats:
        return _bounds(self.lat, self.step)

    def _lon_bounds(self) -> Floats:
        """A region that crosses the date line runs east from its widest gap."""
        start = int(np.diff(self.lon, prepend=self.lon[-1] - 360).argmax())
        eastward = np.append(self.lon[start:], self.lon[:start] + 360)
        return np.roll(_bounds(eastward, self.step), start, axis=0)


def _bounds(centres: Floats, step: float | None) -> Floats:
    """Each cell's two edges: `step` apart, or else halfway to its neighbours."""
    if step is not None or len(centres) == 1:
        half = (step or 0.01) / 2
        return np.column_stack([centres - half, centres + half])
    halves = np.pad(np.diff(centres) / 2, 1, mode="edge")
    return np.column_stack([centres - halves[:-1], centres + halves[1:]])


def _overlaps(target: Floats, source: Floats) -> Floats:
    """The lengths that intervals share. Slivers left by rounded coordinates count as none."""
    shared = np.minimum.outer(target[:, 1], source[:, 1])
    shared -= np.maximum.outer(target[:, 0], source[:, 0])
    narrower = np.minimum.outer(np.diff(target)[:, 0], np.diff(source)[:, 0])
    return np.where(shared > 1e-2 * narrower, shared, 0.0)
