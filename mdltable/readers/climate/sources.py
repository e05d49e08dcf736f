"""A NetCDF variable, still unread, with its times and places, however the file lays them out."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Bools, Ints
from mdltable.errors import InputError, listing
from mdltable.readers.climate import cf
from mdltable.readers.climate.places import Places, find_places
from mdltable.readers.climate.times import TIMELESS, Steps, is_time, read_steps

if TYPE_CHECKING:
    import xarray as xr

# ERA5's final (1) and preliminary (5) data, each of which is empty where the other is not.
VERSION = "expver"


@dataclass(frozen=True, eq=False)
class Source:
    """One variable of one file.

    Its dimensions are time, `VERSION` and those of the places, of which the first two may be
    absent. Stations with times of their own have one dimension of observations, and `stations`
    says whose each is.
    """

    place: str
    variable: "xr.DataArray"
    places: Places
    steps: Steps
    measure: cf.Measure
    stations: Ints | None = None


def find_source(dataset: "xr.Dataset", name: Hashable, place: str, units: str | None) -> Source:
    """Work out a variable's layout. `units` overrule what the file says of them."""
    variable = dataset[name]
    if variable.dtype.kind not in "fiu":
        raise InputError(f"{place} does not hold numbers. Leave it out of variables=.")
    if not variable.size:
        raise InputError(f"{place} has no time steps or no places. Fetch the file again.")
    if units is not None:
        variable = variable.assign_attrs(units=units)
        if re.search("/|-1|per", units):
            variable.attrs.pop("cell_methods", None)
    time, bounds, stations = _time_of(dataset, variable), None, None
    if time is not None:
        bounds = next(
            (dataset[each] for each in cf.linked(time, "bounds") if each in dataset), None
        )
    if time is not None and (owned := _owners(dataset, time, place)) is not None:
        places, along = find_places(dataset, [owned[0]], place), time.dims
        # Arrays that stations share are padded with missing times.
        kept = np.flatnonzero(_is_present(time).ravel() & (owned[1] >= 0))
        variable = _observations(_only(variable, along, place), along, kept)
        time, stations = _observations(time, along, kept), owned[1][kept]
        bounds = None if bounds is None else _observations(bounds, along, kept)
    else:
        leading = [*(() if time is None else time.dims), *({VERSION} & set(variable.dims))]
        places = find_places(
            dataset, [each for each in variable.dims if each not in leading], place
        )
        variable = _only(variable, (*leading, *places.dimensions), place)
        if VERSION in variable.dims:
            variable = variable.isel({VERSION: np.argsort(dataset[VERSION].to_numpy())})
    steps = TIMELESS if time is None else read_steps(time, bounds, place, stations)
    return Source(place, variable, places, steps, cf.measure(variable, steps, place), stations)


def series_as_stations(dataset: "xr.Dataset", wanted: Sequence[str] | None) -> "xr.Dataset | None":
    """A file in which each place has a variable, with attributes `lat` and `lon`, as stations.

    None unless those `wanted` are alike in their units, and in the first word of their names.
    """
    names = [name for name in dataset.data_vars if wanted is None or name in wanted]
    series = [dataset[name] for name in names]
    placed = (isinstance(each.attrs.get(at), Real) for each in series for at in ("lat", "lon"))
    kinds = {
        (re.split(r"[\W_\d]", str(s.name))[0], s.dims, str(s.attrs.get("units"))) for s in series
    }
    if len(kinds) != 1 or series[0].ndim != 1 or not all(placed):
        return None
    joined = dataset[names].to_dataarray("station", kinds.pop()[0]).assign_attrs(series[0].attrs)
    places = {at: ("station", [each.attrs[at] for each in series]) for at in ("lat", "lon")}
    return joined.assign_coords(places).to_dataset()


def _time_of(dataset: "xr.Dataset", variable: "xr.DataArray") -> "xr.DataArray | None":
    """A dimension that is time, or else a variable that gives the time along some."""
    dimensions = set(variable.dims)
    others = [
        name
        for name, each in dataset.variables.items()
        if name != variable.name and set(each.dims) <= dimensions
        # A lone date beside a map of heights, say, makes no series of it.
        if each.ndim or cf.quantity(variable)
        if "time" in (name, each.attrs.get("standard_name")) or each.attrs.get("axis") == "T"
    ]
    axes = [name for name in variable.dims if name in dataset.variables]
    # By CF a coordinate's units are enough to make it time.
    others += [
        name
        for name, each in variable.coords.items()
        if each.ndim and " since " in str(each.attrs.get("units"))
    ]
    return next(filter(is_time, (dataset[n] for n in [*axes, *others, *variable.dims])), None)


def _owners(
    dataset: "xr.Dataset", time: "xr.DataArray", place: str
) -> tuple[Hashable, Ints] | None:
    """The dimension of stations and each time's station, or -1, if they have their own (CF 9.3)."""
    limits.check_limit(place, time.size, limits.CELLS // 12, "steps")
    for each in dataset.variables.values():
        if (each.attrs.get("sample_dimension"),) == time.dims:
            counts = np.nan_to_num(each.to_numpy()).astype(int).clip(0)
            if counts.sum() > time.size:
                raise InputError(
                    f"{place} has fewer values than its stations count. Fetch it again."
                )
            owners = np.repeat(np.arange(len(counts)), counts)
            return each.dims[0], np.pad(owners, (0, time.size - len(owners)), constant_values=-1)
        if (
            each.dims == time.dims
            and (instance := each.attrs.get("instance_dimension")) in dataset.dims
        ):
            owners = np.nan_to_num(each.to_numpy(), nan=-1).astype(int)
            return instance, np.where(owners < dataset.sizes[instance], owners, -1)
    if time.ndim < 2:
        return None
    latitudes = [
        each.dims for n, each in dataset.variables.items() if cf.direction(each, n) == "lat"
    ]
    instance = next((name for name in time.dims if (name,) in latitudes), time.dims[0])
    return instance, np.indices(time.shape)[time.dims.index(instance)].ravel()


def _is_present(time: "xr.DataArray") -> Bools:
    stamps = time.to_numpy()
    absent = cf.validity(time).absent(stamps) if stamps.dtype.kind in "fiu" else False
    present: Bools = ~(pd.isna(stamps) | absent)
    return present


def _only(variable: "xr.DataArray", dimensions: Sequence[Hashable], place: str) -> "xr.DataArray":
    """The variable over these dimensions, in this order."""
    others = [each for each in variable.dims if each not in dimensions]
    if levels := [each for each in others if variable.sizes[each] > 1]:
        raise InputError(
            f"{place} also varies over {listing(levels)}. Open it with xarray, and pass "
            "read_cells one level of it, or their mean."
        )
    return variable.squeeze(others).transpose(*dimensions)


def _observations(
    variable: "xr.DataArray", along: Sequence[Hashable], kept: Ints
) -> "xr.DataArray":
    """Some of a variable's values, with the dimensions `along` made into one."""
    values = variable.transpose(*along, ...).to_numpy()
    values = values.reshape(-1, *values.shape[len(along) :])[kept]
    flat = type(variable)(values, name=variable.name, attrs=variable.attrs)
    flat.encoding = variable.encoding
    return flat
