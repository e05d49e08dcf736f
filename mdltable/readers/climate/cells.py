"""Reading climate cells, or any table of measurements, from the files that people have."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable.arrays import Bools
from mdltable.atomic import PathLike
from mdltable.errors import InputError, check_choice, check_flag, listing
from mdltable.readers.arrow import is_arrow, read_frame
from mdltable.readers.climate import marks, noaa
from mdltable.readers.climate.keys import combined, indexed
from mdltable.readers.climate.measurements import EXACT_INTEGERS, Dialect, is_identifier, typed
from mdltable.readers.climate.netcdf import is_netcdf, is_xarray, read_netcdf
from mdltable.readers.climate.spreadsheet import check_extent, read_measurements
from mdltable.readers.file import File
from mdltable.table.clusters.cells import row_name
from mdltable.table.clusters.coordinates import place_columns
from mdltable.table.columns import MASK
from mdltable.table.formulas import unguard
from mdltable.table.index import counts_rows
from mdltable.table.mask import list_in, read_mask, with_mask

if TYPE_CHECKING:
    import xarray as xr

Names = str | Iterable[str]


def read_cells(
    *paths: "PathLike | xr.Dataset | xr.DataArray",
    missing: float | str | Iterable[float | str] | None = None,
    index: Names | None = None,
    labels: Names | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    period: str | Sequence[int] | None = None,
    variables: Names | None = None,
    resolution: float | None = None,
    units: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a table with one row for each cell or station, ready for `cluster`.

    Parameters
    ----------
    *paths
        CSV, TSV, workbooks, Parquet, Arrow or NetCDF, told apart by content. Tables with the same
        columns are stacked; others are joined on their index. NetCDF, and an xarray Dataset or
        DataArray, becomes a monthly climatology: t01–t12 in °C and p01–p12 in mm a month, without
        the cells that have no data.
    missing
        Numbers or words that mark a gap, beside an empty cell, NA, NaN, null and a dash. If this
        is not given, a stray -9999 or the like is an error; `[]` keeps it as a number.
    index
        The columns that name the rows. By default an id column, with the date if ids repeat; else
        a first column of distinct names; else latitude and longitude if no two rows share them.
        `[]` numbers the rows.
    labels
        Columns to keep as text, and so out of the clustering, even if they hold numbers.
    header, decimal, sheet, encoding
        Whether the first row holds names, the decimal mark, a workbook's sheet, and the text's
        encoding. Each is found from the file by default. Unnamed columns become x01, x02, …
    period
        NetCDF: the first and last year, as `(1951, 1980)` or "1951-1980". By default, all.
    variables
        NetCDF: the variables to read. By default a file's temperature and precipitation, or
        failing those all of its maps. Others get columns such as ndvi_01.
    resolution
        NetCDF: the side of a cell in degrees. By default, the coarsest of the files' grids.
    units
        NetCDF: a variable's units where the file's are absent or ambiguous, as `{"tp": "m/day"}`.

    Returns
    -------
    DataFrame
        Floats for measurements, text for labels, and `mask`, which names each row's null
        measurements.

    Raises
    ------
    InputError
        For text among the numbers, infinities, repeated names and whatever is ambiguous. The
        message names the place and the remedy.
    """
    if not paths:
        raise InputError("read_cells needs the path of a file.")
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    words, values = _marks(missing)
    keys = None if index is None else _listed(index)
    dialect = Dialect(check_flag("header", header), decimal, words, _listed(labels))
    declared = values if missing is not None and (values or not words) else None
    named = {_name(path, place): path for place, path in enumerate(paths)}
    gridded = {name: path for name, path in named.items() if is_xarray(path) or is_netcdf(path)}
    if not gridded and any(option is not None for option in (period, variables, resolution, units)):
        raise InputError("period, variables, resolution and units apply to NetCDF. Leave them out.")
    tables = {}
    if gridded:
        tables = read_netcdf(
            gridded,
            period=_years(period),
            variables=None if variables is None else _listed(variables),
            resolution=_degrees(resolution),
            units=units or {},
            missing=declared,
        )
    files = {}
    for name, path in named.items():
        if name not in gridded:
            table = _read_table(File.read(path, encoding, check_extent), dialect, sheet)
            files[name] = noaa.decoded(table, name, declared)
    frame = combined(tables | indexed(files, keys))
    # A grid's own values have been searched for marks, and their means are none.
    return _masked(frame, declared if files else [], listing(named))


def _name(source: object, place: int) -> str:
    if isinstance(source, str | os.PathLike):
        return str(source)
    return f"{type(source).__name__} {place + 1}"


def _read_table(file: File, dialect: Dialect, sheet: str | int | None) -> pd.DataFrame:
    if is_arrow(file):
        frame = _retyped(read_frame(file, check_extent), dialect, file)
    else:
        frame = _unguarded(read_measurements(file, dialect, sheet))
    if unknown := [name for name in dialect.text if name not in frame.columns]:
        raise InputError(f"labels: {file} has no {listing(unknown)}. It has {listing(frame)}.")
    if not len(frame):
        raise InputError(f"{file} has no rows. Save or fetch it again.")
    if MASK not in frame.columns:
        return frame
    frame[MASK] = [list_in(entry) for entry in frame[MASK]]
    names = frame.select_dtypes("number").columns.drop(MASK, errors="ignore")
    frame[names] = frame[names].mask(read_mask(frame, names))
    return frame.drop(columns=MASK)


def _unguarded(frame: pd.DataFrame) -> pd.DataFrame:
    """Names and labels without the apostrophe that keeps them from running as formulas."""
    for name in frame.columns[[dtype.kind != "f" for dtype in frame.dtypes]]:
        if (guarded := frame[name].str.startswith("'", na=False)).any():
            frame.loc[guarded, name] = frame.loc[guarded, name].map(unguard)
    return frame.rename(columns=unguard)


def _retyped(frame: pd.DataFrame, dialect: Dialect, file: File) -> pd.DataFrame:
    """An Arrow table's measurements as floats. Its text is held to the rules of a CSV file."""
    strings = {}
    for name in frame.columns[(frame.dtypes != np.float64) | frame.columns.isin(dialect.text)]:
        column = frame[name]
        kind = pd.api.types.infer_dtype(column)
        if name in dialect.text:
            frame[name] = column.convert_dtypes().astype(str).where(column.notna())
        elif kind == "string" and name != MASK:
            strings[str(name)] = pa.array(column, pa.large_string())
        elif kind == "integer" and column.dropna().abs().max() >= EXACT_INTEGERS:
            frame[name] = column if column.dtype != object else pd.array(column.tolist())
        elif kind in ("floating", "integer", "decimal") and not is_identifier(name):
            frame[name] = column.astype(float)
    for name, values in typed(strings, dialect, lambda row: f"{file}, row {row + 1}", ".").items():
        if isinstance(values, np.ndarray):
            frame[name] = values
    return frame


def _masked(frame: pd.DataFrame, declared: list[float] | None, place: str) -> pd.DataFrame:
    """The table with its declared marks as nulls, and a mask. Undeclared marks are refused."""
    names = frame.columns[[dtype.kind == "f" for dtype in frame.dtypes]]
    if names.empty:
        raise InputError(f"{place} has no column of numbers. Check the file, and decimal=.")
    values = frame[names].to_numpy(dtype=float)

    def where(faults: Bools) -> str:
        row, column = np.argwhere(faults)[0]
        numbered = counts_rows(frame.index)
        at = f"data row {row + 1}" if numbered else f"row {row_name(frame.index, row)}"
        return f"{place}, {at}, column {names[column]!r}"

    if declared:
        frame[names] = values = np.where(marks.among(values, declared), np.nan, values)
    extremes = np.array([np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)])
    if np.isinf(extremes).any():
        raise InputError(f"{where(np.isinf(values))} is infinite. Mend it, or empty the cell.")
    data = ~names.isin(place_columns(frame))
    strays = [
        (column, mark)
        for column in np.flatnonzero(marks.suspects(extremes))
        for mark in marks.strays(
            values[:, column], extremes[0, column], extremes[1, column], declared
        )
        if data[column] or abs(mark) > 360
    ]
    if strays:
        first = marks.among(values, strays[0][1:]) & (np.arange(len(names)) == strays[0][0])
        raise marks.refusal(where(first), [mark for _, mark in strays], declared)
    return with_mask(frame, np.isnan(values)[:, data], names[data])


def _listed(given: Any) -> list[Any]:
    """One value, as R sends a list of one, or several."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _marks(missing: Any) -> tuple[list[str], list[float]]:
    """The marks for a gap: all of them as text, and those that are numbers."""
    words, values = [str(mark).strip() for mark in _listed(missing)], []
    for word in words:
        with suppress(ValueError):
            values.append(float(word.replace(",", ".")))
    return words, values


def _years(period: Any) -> tuple[int, int] | None:
    if period is None:
        return None
    text = "-".join(str(year).removesuffix(".0") for year in _listed(period))
    found = re.fullmatch(r"\s*(\d{1,4})(?:\s*[-–:/,]\s*(\d{1,4}))?\s*", text)
    if not found or int(found[1]) > int(found[2] or found[1]):
        raise InputError(f"period={period!r} must be a first and last year, such as 1951-1980.")
    return int(found[1]), int(found[2] or found[1])


def _degrees(resolution: Any) -> float | None:
    if resolution is not None and not (
        isinstance(resolution, Real) and 0.01 <= float(resolution) <= 90
    ):
        raise InputError(f"resolution={resolution!r} must be between 0.01 and 90 degrees.")
    return None if resolution is None else float(resolution)
