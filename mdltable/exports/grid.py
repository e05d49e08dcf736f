"""Clusters as a NetCDF map."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.atomic import PathLike, staged
from mdltable.errors import InputError, import_extra
from mdltable.table.coordinates import coordinates

if TYPE_CHECKING:
    from mdltable.results.clustering import Clustering

# Places that would fill less than one in so many cells of their grid are written as points.
_SPARSEST = 50

_LAYERS: dict[str, tuple[str, float, str]] = {
    "cluster": ("int32", -9999, "cluster; -1 is noise"),
    "distance": ("float64", np.nan, "distance from the cluster's manifold"),
    "bits": ("float64", np.nan, "code length of the cell in bits"),
    "outlier": ("int8", -1, "1 if the cell lies past its cluster's threshold"),
}
_LAT = {"standard_name": "latitude", "units": "degrees_north"}
_LON = {"standard_name": "longitude", "units": "degrees_east"}


def write_grid(fit: "Clustering", path: PathLike, cells: pd.DataFrame | None = None) -> None:
    """Write each cell's cluster, distance, bits and outlier flag as CF NetCDF.

    Cells of a grid become maps over `lat` and `lon`, empty where there was no cell. Scattered
    places, such as stations, lie along one dimension, `cell`. The table of clusters lies along
    `label`, as `cluster_size`, `cluster_dimension` and `cluster_bits`, and `centre` by `column`.

    Parameters
    ----------
    fit
        The result of `cluster`.
    path
        The file, which is written whole or not at all.
    cells
        The rows' latitude and longitude, if the table that was clustered had none.
    """
    xarray = import_extra("xarray", "netcdf")
    import_extra("netCDF4", "netcdf")
    assignments, cells = fit.assignments, fit.places if cells is None else cells
    dimensions, shape, places, axes = _layout(*_places(assignments, cells), assignments.index)
    variables: dict[str, Any] = {}
    for name, (dtype, fill, meaning) in _LAYERS.items():
        layer = np.full(np.prod(shape), np.nan)
        layer[places] = assignments[name].to_numpy(dtype=float, na_value=np.nan)
        encoding = {"dtype": dtype, "_FillValue": fill, "zlib": True}
        variables[name] = (dimensions, layer.reshape(shape), {"long_name": meaning}, encoding)
    facts = ["size", "dimension", "bits"]
    variables |= {f"cluster_{name}": ("label", fit.clusters[name].to_numpy()) for name in facts}
    centres = fit.clusters.drop(columns=facts)
    variables["centre"] = (("label", "column"), centres.to_numpy(dtype=float))
    axes |= {"label": fit.clusters.index.to_numpy(), "column": list(map(str, fit.columns))}
    attrs = {
        "Conventions": "CF-1.8",
        "source": f"mdltable {fit.version}",
        "bits": fit.bits,
        "options": json.dumps(dict(fit.options)),
    }
    with staged(path) as draft:
        xarray.Dataset(variables, axes, attrs).to_netcdf(draft, engine="netcdf4")


def _places(assignments: pd.DataFrame, cells: pd.DataFrame | None) -> tuple[Floats, Floats]:
    """The latitude and longitude of each assigned row."""
    if cells is not None and not cells.index.equals(assignments.index):
        if not (cells.index.is_unique and assignments.index.isin(cells.index).all()):
            raise InputError(
                "cells= has other rows than the fit. Pass the table that was clustered."
            )
        cells = cells.loc[assignments.index]
    found = None if cells is None else coordinates(cells)
    if found is None:
        raise InputError(
            "A map needs latitude and longitude. Cluster a table that has lat and lon, or pass "
            "one with the same rows as cells=."
        )
    return found


def _layout(
    lat: Floats, lon: Floats, index: pd.Index
) -> tuple[tuple[str, ...], tuple[int, ...], Ints, dict[str, Any]]:
    """The dimensions and shape of a layer, each row's flat place in it, and the coordinates."""
    if np.isfinite(lat).all() and np.isfinite(lon).all():
        (north, rows), (east, columns) = _axis(lat), _axis(lon)
        places, shape = rows * len(east) + columns, (len(north), len(east))
        scattered = len(lat) > 2 and len(np.unique(lat)) == len(np.unique(lon)) == len(lat)
        dense = len(north) * len(east) <= _SPARSEST * len(lat)
        if dense and not scattered and len(np.unique(places)) == len(places):
            axes = {"lat": ("lat", north, _LAT), "lon": ("lon", east, _LON)}
            return ("lat", "lon"), shape, places, axes
    points: dict[str, Any] = {"lat": ("cell", lat, _LAT), "lon": ("cell", lon, _LON)}
    if index.nlevels == 1:
        points["cell"] = index.to_numpy() if index.dtype.kind in "iuf" else list(map(str, index))
    return ("cell",), (len(lat),), np.arange(len(lat)), points


def _axis(degrees: Floats) -> tuple[Floats, Ints]:
    """An axis through the values, and each one's place. An even axis keeps its empty steps."""
    ticks, places = np.unique(degrees, return_inverse=True)
    if len(ticks) > 2:
        n_steps = np.rint(np.ptp(ticks) / np.diff(ticks).min())
        steps = (ticks - ticks[0]) / np.ptp(ticks) * n_steps
        whole = np.rint(steps).astype(int)
        if n_steps <= _SPARSEST * len(ticks) and np.abs(steps - whole).max() < 0.01:
            even = np.linspace(ticks[0], ticks[-1], int(n_steps) + 1)
            even[whole] = ticks
            return even, whole[places]
    return ticks, places
