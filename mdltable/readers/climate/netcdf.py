"""NetCDF files and xarray objects to tables of cells, with twelve columns for each variable."""

import sys
import warnings
from collections.abc import Hashable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.errors import InputError, import_extra, listing
from mdltable.readers.climate import cf
from mdltable.readers.climate.climatology import climatology
from mdltable.readers.climate.places import tabulate
from mdltable.readers.climate.sources import Source, find_source, series_as_stations
from mdltable.readers.climate.times import TIMELESS, is_time

if TYPE_CHECKING:
    import xarray as xr

_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
_LONGEST_AXIS = limits.CELLS // 12
_RAGGED = {"sample_dimension", "instance_dimension"}
_UNDECODED = {"decode_times": False, "decode_timedelta": False}

# For the prefix of each variable's columns, its parts.
Groups = dict[str, list[Source]]


def is_xarray(source: object) -> bool:
    """Whether something is a Dataset or DataArray. Nobody has one without importing xarray."""
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(source, xarray.Dataset | xarray.DataArray)


def is_netcdf(path: Any) -> bool:
    """Whether a file starts as NetCDF does. One that cannot be opened is left to other readers."""
    with suppress(OSError, TypeError):
        # Reading from a pipe would take the bytes away.
        if (file := Path(path).expanduser()).is_file():
            with file.open("rb") as stream:
                return stream.read(4) in _SIGNATURES
    return False


def read_netcdf(
    given: Mapping[str, Any],
    *,
    period: tuple[int, int] | None,
    variables: Sequence[str] | None,
    resolution: float | None,
    units: Mapping[str, str],
    missing: Sequence[float] | None,
) -> dict[str, pd.DataFrame]:
    """The cells that have data, from paths and xarray objects by name. See `read_cells`.

    Grids make one table. Each set of stations makes its own.
    """
    with ExitStack() as opened:
        datasets = {
            name: _decoded(each) if is_xarray(each) else _open(Path(each).expanduser(), opened)
            for name, each in given.items()
        }
        sets = _by_places(_group(datasets, variables, units))
        size = sum(12 * parts[0].places.size for groups in sets for parts in groups.values())
        limits.check_limit(listing(given), size, limits.CELLS, "monthly values")
        tables = [_table(groups, period, resolution, missing) for groups in sets]
    if all(table.empty for table in tables):
        raise InputError(
            f"Every value in {listing(given)} is missing, or lies in a month that lacks too many "
            "days. Check the files and period."
        )
    if len(tables) == 1:
        return {listing(given): tables[0]}
    names = (next(iter(groups.values()))[0].place for groups in sets)
    return {name: table for name, table in zip(names, tables, strict=True) if len(table)}


def _table(
    groups: Groups,
    period: tuple[int, int] | None,
    resolution: float | None,
    missing: Sequence[float] | None,
) -> pd.DataFrame:
    fields = []
    for prefix in sorted(groups, key=lambda prefix: (prefix != "t", prefix != "p", prefix)):
        means, first = climatology(groups[prefix], period, missing), groups[prefix][0]
        names = [prefix[:-1] if first.steps is TIMELESS else f"{prefix}{m + 1:02}" for m in means]
        fields.append((first.places, names, np.array(list(means.values()))))
    return tabulate(fields, resolution)


def _decoded(given: Any) -> "xr.Dataset":
    """A Dataset or DataArray as a Dataset, unpacked and masked however it was opened."""
    xarray = import_extra("xarray", "netcdf")
    if isinstance(given, xarray.DataArray):
        given = given.to_dataset(name="value" if given.name is None else given.name)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*multiple fill values")
        keys = {"_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned"}
        raw = any(keys & each.attrs.keys() for each in given.variables.values())
        dataset: xr.Dataset = xarray.decode_cf(given, **_UNDECODED) if raw else given
    return dataset


def _open(path: Path, opened: ExitStack) -> "xr.Dataset":
    xarray = import_extra("xarray", "netcdf")
    import_extra("netCDF4", "netcdf")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*multiple fill values")
            dataset: xr.Dataset = xarray.open_dataset(
                path.resolve(),
                engine="netcdf4",
                cache=False,
                create_default_indexes=False,
                **_UNDECODED,
            )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as NetCDF ({error}). Fetch it again.") from error
    _check_whole(opened.enter_context(dataset), path)
    return dataset


def _check_whole(dataset: "xr.Dataset", path: Path) -> None:
    """The library reads zeros past the end of a classic file, which is never compressed."""
    variables = dataset.variables.values()
    with path.open("rb") as stream:
        classic = stream.read(3) == b"CDF"
    stored = sum(each.size * each.encoding.get("dtype", each.dtype).itemsize for each in variables)
    if classic and stored > path.stat().st_size:
        raise InputError(f"{path} is cut short. Fetch it again.")


def _group(
    datasets: Mapping[str, "xr.Dataset"], wanted: Sequence[str] | None, units: Mapping[str, str]
) -> Groups:
    """The variables to read, under the prefix of their columns."""
    for place, dataset in datasets.items():
        limits.check_limit(place, max(dataset.sizes.values(), default=0), _LONGEST_AXIS, "steps")
    held = {str(name) for dataset in datasets.values() for name in dataset.data_vars}
    if unknown := {*(wanted or ()), *units} - held:
        raise InputError(
            f"No file has {listing(sorted(unknown))}. Choose from {listing(sorted(held), 30)}."
        )
    groups: Groups = {}
    for place, dataset in datasets.items():
        if (stations := series_as_stations(dataset, wanted)) is not None:
            dataset = stations
        every = wanted is None or stations is not None
        names = _usual(dataset, place) if every else [n for n in wanted or () if n in dataset]
        if not names:
            raise InputError(f"{place} has none of {listing(wanted or ())}. Add one to variables=.")
        kinds = [cf.quantity(dataset[name]) for name in names]
        for name, kind in zip(names, kinds, strict=True):
            source = find_source(dataset, name, f"{place}, variable {name!r}", units.get(str(name)))
            alone = kind and kinds.count(kind) == 1 and source.steps is not TIMELESS
            groups.setdefault(kind if kind and alone else f"{name}_", []).append(source)
    return groups


def _usual(dataset: "xr.Dataset", place: str) -> Sequence[Hashable]:
    """A file's temperature and precipitation, or failing those its maps, or else its series."""
    helpers = {
        name
        for variable in dataset.variables.values()
        for key in ("bounds", "climatology", "ancillary_variables", "grid_mapping")
        for name in cf.linked(variable, key)
    }
    data = {
        name: variable
        for name, variable in dataset.data_vars.items()
        if name not in helpers and variable.dtype.kind in "fiu" and variable.ndim
        if not str(name).endswith(("bnds", "bounds", "_count")) and not cf.direction(variable, name)
        if not {"cf_role", *_RAGGED} & variable.attrs.keys()
        if not is_time(variable)
    }
    ragged = any(_RAGGED & variable.attrs.keys() for variable in dataset.variables.values())
    maps = [name for name in data if ragged or data[name].ndim > 1] or list(data)
    if not maps:
        raise InputError(f"{place} has no variable of numbers that varies. Check the file.")
    # Rainfall is only a part of precipitation, if a file has both.
    standard = {name: str(data[name].attrs.get("standard_name")) for name in maps}
    usual = [name for name in maps if cf.quantity(data[name])]
    whole = any("precipitation" in standard[name] for name in usual)
    return [name for name in usual if not (whole and "rainfall" in standard[name])] or maps


def _by_places(groups: Groups) -> list[Groups]:
    """The variables of each set of stations apart, and all grids together."""
    sets: dict[Hashable, Groups] = {}
    for prefix, sources in groups.items():
        for source in sources:
            layout, key = source.places.layout, None
            if isinstance(layout, pd.DataFrame):
                key = pd.util.hash_pandas_object(layout).to_numpy().tobytes()
            sets.setdefault(key, {}).setdefault(prefix, []).append(source)
    return list(sets.values())
