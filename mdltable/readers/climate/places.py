"""Where a NetCDF variable's values lie, and bringing several variables to the same cells."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Floats, Ints
from mdltable.errors import InputError
from mdltable.readers.climate import cf
from mdltable.readers.climate.regrid import LatLonGrid

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True, eq=False)
class Places:
    """A regular grid, or a table of points such as stations or the cells of a rotated grid.

    `order` picks, from a flattened layer of `size` values over `dimensions`, the grid's cells
    row by row, or the points.
    """

    dimensions: tuple[Hashable, ...]
    size: int
    order: Ints
    layout: LatLonGrid | pd.DataFrame

    def same_as(self, other: "Places") -> bool:
        """Whether two files' layers line up value for value."""
        mine, theirs = self.layout, other.layout
        if isinstance(mine, LatLonGrid):
            alike = isinstance(theirs, LatLonGrid) and mine.same_as(theirs)
        else:
            alike = isinstance(theirs, pd.DataFrame) and mine.equals(theirs)
        return alike and np.array_equal(self.order, other.order)


Field = tuple[Places, list[str], Floats]


def find_places(dataset: "xr.Dataset", dimensions: Sequence[Hashable], place: str) -> Places:
    """The places of a variable that varies over `dimensions`, beside time."""
    found: dict[str, xr.DataArray] = {}
    for name in sorted(dataset.variables, key=lambda name: -dataset.variables[name].ndim):
        variable = dataset.variables[name]
        if set(variable.dims) <= set(dimensions) and (axis := cf.direction(variable, name)):
            found.setdefault(axis, dataset[name])
    if "lat" not in found or "lon" not in found:
        if len(dimensions) > 1:
            raise InputError(f"{place} has no latitude and longitude. Add them as coordinates.")
        names = _names(dataset, tuple(dimensions))
        count = dataset.sizes[dimensions[0]] if dimensions else 1
        index = pd.RangeIndex(count) if names is None else names
        return Places(
            tuple(dimensions), len(index), np.arange(len(index)), pd.DataFrame(index=index)
        )
    lat, lon = found["lat"], found["lon"]
    size = int(np.prod(list({**lat.sizes, **lon.sizes}.values())))
    limits.check_limit(place, size, limits.CELLS // 12, "places")
    if lat.ndim == lon.ndim == 1 and lat.dims != lon.dims:
        north, rows = np.unique(_degrees(lat), return_index=True)
        east, columns = np.unique(_longitudes(lon), return_index=True)
        order = (rows[:, None] * lon.size + columns).ravel()
        return Places((*lat.dims, *lon.dims), size, order, LatLonGrid(north, east))
    lon = lon.broadcast_like(lat)
    lat = lat.broadcast_like(lon).transpose(*lon.dims)
    points = pd.DataFrame({"lat": _degrees(lat), "lon": _longitudes(lon)})
    if lat.ndim <= 1 and (names := _names(dataset, lat.dims)) is not None:
        points = points.set_index(names)
    elif not points.duplicated().any():
        points = points.set_index(["lat", "lon"])
    return Places(lat.dims, size, np.arange(size), points)


def tabulate(fields: Sequence[Field], resolution: float | None) -> pd.DataFrame:
    """Named layers side by side, without the places that have no value.

    Grids are averaged onto the coarsest of them, or onto cells of `resolution` degrees.
    """
    grids = [places.layout for places, _, _ in fields if isinstance(places.layout, LatLonGrid)]
    if len(grids) < len(fields):
        points = fields[0][0].layout
        alike = all(places.same_as(fields[0][0]) for places, _, _ in fields)
        if isinstance(points, LatLonGrid) or resolution is not None or not alike:
            raise InputError(
                "Stations and curvilinear grids cannot be regridded. Leave resolution= out, and "
                "read together only variables that have the same places."
            )
        blocks = [layers for _, _, layers in fields]
    else:
        target = max(grids, key=LatLonGrid.coarseness)
        target = target if resolution is None else target.covering(resolution)
        size = len(target.lat) * len(target.lon) * sum(len(names) for _, names, _ in fields)
        limits.check_limit("The grid", size, limits.CELLS, "monthly values")
        index = pd.MultiIndex.from_product([target.lat, target.lon], names=["lat", "lon"])
        points, blocks = pd.DataFrame(index=index), []
        for (places, _, layers), grid in zip(fields, grids, strict=True):
            maps = layers[:, places.order].reshape(-1, len(grid.lat), len(grid.lon))
            blocks.append(grid.average(maps, target).reshape(len(layers), -1))
    values = np.concatenate(blocks).T
    kept = ~np.isnan(values).all(axis=1)
    names = [name for _, names, _ in fields for name in names]
    points = points[kept]
    return pd.concat([points, pd.DataFrame(values[kept], points.index, names)], axis=1)


def _names(dataset: "xr.Dataset", dimensions: tuple[Hashable, ...]) -> pd.Index | None:
    """The stations' ids, if the file has any that tell them apart. Padding is no part of one."""
    variables = dataset.variables
    for name in [*(name for name in variables if "cf_role" in variables[name].attrs), *dimensions]:
        if name in variables and variables[name].dims == dimensions:
            ids = [_unpadded(each) for each in variables[name].to_numpy().ravel().tolist()]
            index: pd.Index = pd.Index(ids, name=str(name), tupleize_cols=False)
            if index.is_unique and not isinstance(ids[0], tuple):
                return index
    return None


def _unpadded(name: object) -> object:
    text = name.decode(errors="backslashreplace") if isinstance(name, bytes) else name
    return text.partition("\0")[0].strip() if isinstance(text, str) else text


def _degrees(coordinate: "xr.DataArray") -> Floats:
    """Doubles with the digits that the file meant: 44.65, not single precision's 44.650002."""
    degrees: Floats = coordinate.to_numpy().ravel().astype(str).astype(float).round(6)
    return degrees


def _longitudes(coordinate: "xr.DataArray") -> Floats:
    return ((_degrees(coordinate) + 180) % 360 - 180).round(6)
