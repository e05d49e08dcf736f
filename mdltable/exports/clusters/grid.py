"""Clusters as a NetCDF map."""

import json
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.atomic import PathLike, staged
from mdltable.errors import InputError, import_extra
from mdltable.table.clusters.coordinates import coordinates

if TYPE_CHECKING:
    import xarray as xr

    from mdltable.results.clusters.clustering import Clustering

# Places that would fill less than one in so many cells of their grid are written as points.
_SPARSEST = 50

# The long name of each column of `assignments`, and of `clusters`.
_LAYERS = {
    "cluster": "cluster; -1 is noise",
    "distance": "distance from the cluster's manifold, in normalised units",
    "bits": "code length of the cell in bits",
    "outlier": "whether a value of the cell looks wrong",
    "probability": "probability of the cell's cluster",
    "novel": "whether the cell lies where the fit has seen no rows",
}
_FACTS = {
    "size": "number of cells in the cluster",
    "dimension": "dimension of the cluster's manifold",
    "bits": "code length of the cluster in bits",
}
# By the kind of a column: its type in the file, and its mark for a place with no cell.
_STORED = {"b": ("int8", -1), "i": ("int32", -9999), "f": ("float64", np.nan)}
_FLAGS = {"flag_values": np.array([0, 1], np.int8), "flag_meanings": "no yes"}
_LAT = {"standard_name": "latitude", "long_name": "latitude", "units": "degrees_north"}
_LON = {"standard_name": "longitude", "long_name": "longitude", "units": "degrees_east"}
_NO_GAPS = {"_FillValue": None}


def to_dataset(fit: "Clustering", cells: pd.DataFrame | None = None) -> "xr.Dataset":
    """The columns of `assignments` as maps, in a Dataset that follows the CF conventions.

    Cells of a grid become maps over `lat` and `lon`, empty where there was no cell. Scattered
    places, such as stations, lie along one dimension, `cell`. The table of clusters lies along
    `label`, as `cluster_size`, `cluster_dimension` and `cluster_bits`, and `centre` by `column`.

    Parameters
    ----------
    fit
        The result of `cluster`.
    cells
        The rows' latitude and longitude, if the table that was clustered had none.
    """
    xarray = import_extra("xarray", "netcdf")
    assignments, cells = fit.assignments, fit.places if cells is None else cells
    dimensions, shape, places, axes = _layout(*_places(assignments, cells), assignments.index)
    variables: dict[Hashable, Any] = {}
    for name, column in assignments.items():
        layer = np.full(np.prod(shape), np.nan)
        layer[places] = column.to_numpy(dtype=float, na_value=np.nan)
        dtype, fill = _STORED[column.dtype.kind]
        attrs = {"long_name": _LAYERS.get(str(name), name)}
        attrs |= _FLAGS if column.dtype.kind == "b" else {"units": "1"}
        encoding = {"dtype": dtype, "_FillValue": fill, "zlib": True}
        variables[name] = (dimensions, layer.reshape(shape), attrs, encoding)
    for name, meaning in _FACTS.items():
        facts = fit.clusters[name].to_numpy(_STORED[fit.clusters[name].dtype.kind][0])
        variables[f"cluster_{name}"] = ("label", facts, {"long_name": meaning, "units": "1"})
    centres = fit.clusters.iloc[:, -len(fit.columns) :].to_numpy(dtype=float)
    meaning = "centre of the cluster, in the units of each column"
    variables["centre"] = (("label", "column"), centres, {"long_name": meaning})
    axes["label"] = ("label", fit.clusters.index.to_numpy(np.int32), {"long_name": "cluster"})
    axes["column"] = _names("column", pd.Index(fit.columns), "clustered column")
    about = {
        "Conventions": "CF-1.8",
        "title": "Linear manifold clusters",
        "source": f"mdltable {fit.version}",
        "history": f"Clustered by mdltable {fit.version}",
        "bits": fit.bits,
        "options": json.dumps(dict(fit.options)),
    }
    dataset: xr.Dataset = xarray.Dataset(variables, axes, about)
    return dataset


def write_grid(fit: "Clustering", path: PathLike, cells: pd.DataFrame | None = None) -> None:
    """Write `to_dataset` as NetCDF, whole or not at all."""
    import_extra("netCDF4", "netcdf")
    dataset = to_dataset(fit, cells)
    with staged(path) as draft:
        dataset.to_netcdf(draft, engine="netcdf4")


def _names(dimension: str, names: pd.Index, meaning: str) -> tuple[Any, ...]:
    """A coordinate of names. CF allows only ordered numbers in one, so others are characters."""
    ordered = names.is_unique and (names.is_monotonic_increasing or names.is_monotonic_decreasing)
    if (
        names.dtype.kind in "iu"
        and ordered
        and (abs(names.to_numpy(float, na_value=np.inf)) < 2**31).all()
    ):
        return dimension, names.to_numpy(np.int32), {"long_name": meaning}
    text = np.array([str(name) for name in names.tolist()], dtype=object)
    return dimension, text, {"long_name": meaning}, {"dtype": "S1"}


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
            axes = {"lat": ("lat", north, _LAT, _NO_GAPS), "lon": ("lon", east, _LON, _NO_GAPS)}
            return ("lat", "lon"), shape, places, axes
    points: dict[str, Any] = {"lat": ("cell", lat, _LAT), "lon": ("cell", lon, _LON)}
    if index.nlevels == 1:
        points["cell"] = _names("cell", index, "name of the cell")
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
