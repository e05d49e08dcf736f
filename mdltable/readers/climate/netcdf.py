"""NetCDF files to a table of cells: a monthly climatology of each variable."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Floats, Ints
from mdltable.atomic import PathLike
from mdltable.errors import InputError, import_extra, listing
from mdltable.parallel import progress
from mdltable.readers.climate import cf
from mdltable.readers.climate.places import Places, find_places, tabulate

if TYPE_CHECKING:
    import xarray as xr

_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
_LONGEST_AXIS = limits.CELLS // 12
_BLOCK_VALUES = 2_000_000
# Fill values that a file forgot to declare: CMIP's 1e20 and NetCDF's own 9.97e36.
_IMPOSSIBLE = 1e19


@dataclass(frozen=True, eq=False)
class _Source:
    """One variable of one file, still unread. Time, if it has any, is its first dimension."""

    place: str
    variable: "xr.DataArray"
    places: Places
    steps: cf.Steps


def is_netcdf(path: PathLike) -> bool:
    """Whether a file starts as NetCDF does. One that cannot be opened is left to other readers."""
    with suppress(OSError, TypeError):
        # Reading from a pipe would take the bytes away.
        if (file := Path(path).expanduser()).is_file():
            with file.open("rb") as stream:
                return stream.read(4) in _SIGNATURES
    return False


def read_netcdf(
    paths: Sequence[Path],
    *,
    period: tuple[int, int] | None,
    variables: Sequence[str] | None,
    resolution: float | None,
    units: Mapping[str, str],
    missing: Sequence[float],
) -> pd.DataFrame:
    """The cells that have data, with twelve columns for each variable. See `read_cells`."""
    with ExitStack() as opened:
        datasets = {path: opened.enter_context(_open(path)) for path in paths}
        groups = _group(datasets, variables, units)
        size = sum(12 * sources[0].places.size for sources in groups.values())
        limits.check_limit(listing(paths), size, limits.CELLS, "monthly values")
        fields = []
        for prefix in sorted(groups, key=lambda prefix: (prefix != "t", prefix != "p", prefix)):
            sources = _in_order(groups[prefix])
            means = _climatology(sources, _months_wanted(sources, period), missing)
            timeless = sources[0].steps is cf.TIMELESS
            names = [prefix[:-1] if timeless else f"{prefix}{month + 1:02}" for month in means]
            fields.append((sources[0].places, names, np.array(list(means.values()))))
    cells = tabulate(fields, resolution)
    if cells.empty:
        raise InputError(f"Every value in {listing(paths)} is missing. Check the files and period.")
    return cells


def _open(path: Path) -> "xr.Dataset":
    xarray = import_extra("xarray", "netcdf")
    import_extra("netCDF4", "netcdf")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*multiple fill values")
            dataset: xr.Dataset = xarray.open_dataset(
                path.resolve(),
                engine="netcdf4",
                decode_times=False,
                decode_timedelta=False,
                cache=False,
                create_default_indexes=False,
            )
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as NetCDF ({error}). Fetch it again.") from error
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
    datasets: Mapping[Path, "xr.Dataset"], wanted: Sequence[str] | None, units: Mapping[str, str]
) -> dict[str, list[_Source]]:
    """The variables to read, under the prefix of their columns."""
    held = {str(name) for dataset in datasets.values() for name in dataset.data_vars}
    if unknown := {*(wanted or ()), *units} - held:
        raise InputError(
            f"No file has {listing(sorted(unknown))}. Choose from {listing(sorted(held), 30)}."
        )
    groups: dict[str, list[_Source]] = {}
    for path, dataset in datasets.items():
        _check_whole(dataset, path)
        limits.check_limit(path, max(dataset.sizes.values(), default=0), _LONGEST_AXIS, "steps")
        names = _usual(dataset, path) if wanted is None else [n for n in wanted if n in dataset]
        if not names:
            raise InputError(f"{path} has none of {listing(wanted or ())}. Add one to variables=.")
        kinds = [cf.quantity(dataset[name]) for name in names]
        for name, kind in zip(names, kinds, strict=True):
            source = _source(dataset, name, f"{path}, variable {name!r}", units.get(name))
            alone = kind and kinds.count(kind) == 1 and source.steps is not cf.TIMELESS
            groups.setdefault(kind if kind and alone else f"{name}_", []).append(source)
    return groups


def _usual(dataset: "xr.Dataset", path: Path) -> list[str]:
    """A file's temperature and precipitation, or failing those, all of its maps."""
    helpers = {
        name
        for variable in dataset.variables.values()
        for key in ("bounds", "climatology", "ancillary_variables", "grid_mapping")
        for name in str(variable.attrs.get(key, "")).split()
    }
    maps = [
        str(name)
        for name, variable in dataset.data_vars.items()
        if name not in helpers and variable.dtype.kind in "fiu" and variable.ndim >= 2
        if not str(name).endswith(("bnds", "bounds", "_count")) and not cf.direction(variable)
    ]
    if not maps:
        raise InputError(
            f"{path} has no variable that varies over places. Name one with variables=."
        )
    return [name for name in maps if cf.quantity(dataset[name])] or maps


def _source(dataset: "xr.Dataset", name: str, place: str, units: str | None) -> _Source:
    variable = dataset[name]
    if variable.dtype.kind not in "fiu":
        raise InputError(f"{place} does not hold numbers. Leave it out of variables=.")
    if units is not None:
        variable = variable.assign_attrs(units=units)
    times = [str(each) for each in variable.dims if cf.is_time(dataset[each])][:1]
    places = find_places(dataset, [each for each in variable.dims if each not in times], place)
    others = [each for each in variable.dims if each not in (*times, *places.dimensions)]
    if levels := [each for each in others if variable.sizes[each] > 1]:
        raise InputError(
            f"{place} also varies over {listing(levels)}. Save one level of it, or their mean."
        )
    variable = variable.squeeze(others).transpose(*times, *places.dimensions)
    steps = cf.read_steps(dataset, times[0], place) if times else cf.TIMELESS
    return _Source(place, variable, places, steps)


def _in_order(sources: list[_Source]) -> list[_Source]:
    """One variable's files by date, once they are known to fit together."""
    sources = sorted(sources, key=lambda source: source.steps.span()[0])
    if len(sources) > 1 and all(len(source.steps.months) == 1 for source in sources):
        spacing = cf.spacing_of([source.steps for source in sources])
        sources = [replace(each, steps=replace(each.steps, spacing=spacing)) for each in sources]
    for earlier, later in pairwise(sources):
        both = f"{earlier.place} and {later.place}"
        if not earlier.places.same_as(later.places):
            raise InputError(f"{both} hold one quantity at different places. Read them apart.")
        if earlier.steps.span()[1] >= later.steps.span()[0]:
            raise InputError(f"{both} hold one quantity for the same dates. Leave one out.")
    return sources


def _months_wanted(sources: list[_Source], period: tuple[int, int] | None) -> list[Ints]:
    """For each file, its steps within the period, by date."""
    orders = [np.lexsort((source.steps.days, source.steps.months)) for source in sources]
    if period is None or sources[0].steps is cf.TIMELESS:
        return list(orders)
    first, last = period
    if any(source.steps.averaged for source in sources):
        raise InputError(
            f"{sources[0].place} is a climatology already, so it has no years. Leave period= out."
        )
    years = [
        source.steps.months[order] // 12 for source, order in zip(sources, orders, strict=True)
    ]
    held = np.concatenate(years)
    if absent := sorted(set(range(first, last + 1)) - set(held.tolist())):
        raise InputError(
            f"{sources[0].place} runs from {held.min()} to {held.max()} and lacks "
            f"{listing(absent, 3)}. Narrow period={first}-{last}, or add the other files."
        )
    return [order[(first <= at) & (at <= last)] for order, at in zip(orders, years, strict=True)]


def _climatology(
    sources: list[_Source], wanted: list[Ints], missing: Sequence[float]
) -> dict[int, Floats]:
    """For each calendar month held, the mean over the years of that month's own means."""
    runs = (
        run
        for source, steps in zip(sources, wanted, strict=True)
        for run in _runs(source, steps, missing)
    )
    years: dict[int, _Mean] = {}
    label = f"months of {sources[0].variable.name}"
    for month, parts in progress(groupby(runs, key=lambda run: run[0]), label):
        steps = chain.from_iterable(layers for _, layers in parts)
        first, second = next(steps), next(steps, None)
        mean = first if second is None else _Mean(chain([first, second], steps)).value()
        years.setdefault(month % 12, _Mean()).add(mean)
    return {month: years[month].value() for month in sorted(years)}


class _Mean:
    """A running mean of layers that passes over NaN."""

    def __init__(self, layers: Iterable[Floats] = ()) -> None:
        self.total: Floats = np.empty(0)
        self.count: Ints = np.empty(0, dtype=np.int32)
        for layer in layers:
            self.add(layer)

    def add(self, layer: Floats) -> None:
        if not len(self.total):
            self.total, self.count = np.zeros(len(layer)), np.zeros(len(layer), dtype=np.int32)
        present = ~np.isnan(layer)
        np.add(self.total, layer, out=self.total, where=present)
        self.count += present

    def value(self) -> Floats:
        return self.total / np.where(self.count > 0, self.count, np.nan)


def _runs(source: _Source, wanted: Ints, missing: Sequence[float]) -> Iterator[tuple[int, Floats]]:
    """Runs of steps within one month, as steps × places in °C or mm. A block is held at a time."""
    variable, steps = source.variable, source.steps
    units = str(variable.attrs.get("units", ""))
    kind = None if steps is cf.TIMELESS else cf.quantity(variable)
    if (conversion := cf.conversion(kind, units, steps)) is None:
        example = "degC" if kind == cf.TEMPERATURE else "m/day" if units == "m" else "mm/day"
        raise InputError(
            f"{source.place}: the units {units!r} are unknown or ambiguous. "
            f"State them, as in units={{{variable.name!r}: {example!r}}}."
        )
    scale, offset = conversion
    # A stored chunk is unpacked whole, so a block takes all of its steps if memory allows.
    chunk = variable.encoding.get("preferred_chunks", {}).get(variable.dims[0], 1)
    size = source.places.size
    length = max(_BLOCK_VALUES // size, min(chunk, limits.CELLS // 4 // size), 1)
    for block in np.split(wanted, range(length, len(wanted), length)) if len(wanted) else ():
        layers = _read(source, block, missing)
        if offset or (scale != 1).any():
            layers = layers * scale[block, None] + offset
        months, starts = np.unique(steps.months[block], return_index=True)
        yield from zip(months.tolist(), np.split(layers, starts[1:]), strict=True)


def _read(source: _Source, block: Ints, missing: Sequence[float]) -> Floats:
    variable = source.variable
    consecutive = bool((np.diff(block) == 1).all())
    if source.steps is not cf.TIMELESS:
        variable = variable[slice(block[0], block[-1] + 1) if consecutive else block]
    try:
        layers = variable.to_numpy().reshape(len(block), -1)
    except (OSError, RuntimeError) as error:
        raise InputError(f"{source.place} is damaged ({error}). Fetch it again.") from error
    low, high = cf.valid_range(source.variable)
    absent = (layers < max(low, -_IMPOSSIBLE)) | (layers > min(high, _IMPOSSIBLE))
    for mark in missing:
        absent |= np.isclose(layers, mark, rtol=1e-6, atol=0)
    return np.where(absent, np.nan, layers) if absent.any() else layers
