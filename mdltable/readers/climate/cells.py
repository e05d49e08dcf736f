"""Reading climate cells, or any table of measurements, from the files that people have."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable import limits
from mdltable.arrays import Bools, Floats
from mdltable.atomic import PathLike
from mdltable.errors import InputError, check_choice, check_flag, listing
from mdltable.readers.arrow import is_arrow, read_frame
from mdltable.readers.climate.keys import combined, indexed
from mdltable.readers.climate.measurements import Dialect, is_identifier, typed
from mdltable.readers.climate.netcdf import is_netcdf, read_netcdf
from mdltable.readers.climate.spreadsheet import MOST_COLUMNS, read_measurements
from mdltable.readers.file import File
from mdltable.table.cells import row_name
from mdltable.table.columns import MASK
from mdltable.table.coordinates import coordinate
from mdltable.table.formulas import unguard
from mdltable.table.mask import list_in, read_mask, with_mask

_USUAL_MARKS = (-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -99999.99, -32768)

Names = str | Iterable[str]


def read_cells(
    *paths: PathLike,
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
        columns are stacked; others are joined on their index. NetCDF becomes a monthly
        climatology: t01–t12 in °C and p01–p12 in mm a month, without the cells that have no data.
    missing
        Numbers or words that mark a gap, beside an empty cell, NA, NaN, null and a dash. If this
        is not given, a stray -9999 or the like is an error; `[]` keeps it as a number.
    index
        The columns that name the rows. By default an id column, else a first column of distinct
        names, else latitude and longitude if no two rows share them. `[]` numbers the rows.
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
    gridded = [Path(path).expanduser() for path in paths if is_netcdf(path)]
    if not gridded and any(option is not None for option in (period, variables, resolution, units)):
        raise InputError("period, variables, resolution and units apply to NetCDF. Leave them out.")
    tables = {}
    if gridded:
        tables[listing(gridded)] = read_netcdf(
            gridded,
            period=_years(period),
            variables=None if variables is None else _listed(variables),
            resolution=_degrees(resolution),
            units=units or {},
            missing=values,
        )
    for path in paths:
        if not is_netcdf(path):
            table = _read_table(File.read(path, encoding), dialect, sheet)
            tables[str(path)] = indexed(table, keys, str(path))
    frame = combined(tables)
    return _masked(frame, values, listing(paths), watchful=missing is None)


def _read_table(file: File, dialect: Dialect, sheet: str | int | None) -> pd.DataFrame:
    if is_arrow(file):
        frame = read_frame(file)
        limits.check_limit(file, frame.shape[1], MOST_COLUMNS, "columns")
        frame = _retyped(frame, dialect, file)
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
        words = frame[name].dropna().unique().tolist()
        if guarded := {word: unguard(word) for word in words if word[:1] == "'"}:
            frame[name] = frame[name].replace(guarded)
    return frame.rename(columns=unguard)


def _retyped(frame: pd.DataFrame, dialect: Dialect, file: File) -> pd.DataFrame:
    """An Arrow table's measurements as floats. Its text is held to the rules of a CSV file."""
    strings = {}
    for name, column in frame.items():
        kind = pd.api.types.infer_dtype(column)
        if name in dialect.text:
            frame[name] = column.convert_dtypes().astype(str).where(column.notna())
        elif kind == "string" and name != MASK:
            strings[str(name)] = pa.array(column, pa.large_string())
        elif kind in ("floating", "integer", "decimal") and not is_identifier(name):
            frame[name] = column.astype(float)
    for name, values in typed(strings, dialect, lambda row: f"{file}, row {row + 1}", ".").items():
        if isinstance(values, np.ndarray):
            frame[name] = values
    return frame


def _masked(frame: pd.DataFrame, marks: list[float], place: str, watchful: bool) -> pd.DataFrame:
    """The table with its marks as nulls, and a mask. `watchful` refuses undeclared marks."""
    names = frame.columns[[dtype.kind == "f" for dtype in frame.dtypes]]
    if names.empty:
        raise InputError(f"{place} has no column of numbers. Check the file, and decimal=.")
    values = frame[names].to_numpy(dtype=float)

    def where(faults: Bools) -> str:
        row, column = np.argwhere(faults)[0]
        numbered = isinstance(frame.index, pd.RangeIndex)
        at = f"data row {row + 1}" if numbered else f"row {row_name(frame.index, row)}"
        return f"{place}, {at}, column {names[column]!r}"

    if marks:
        marked = np.logical_or.reduce(
            [np.isclose(values, each, rtol=1e-7, atol=0) for each in marks]
        )
        frame[names] = values = np.where(marked, np.nan, values)
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if np.isinf([lowest, highest]).any():
        raise InputError(f"{where(np.isinf(values))} is infinite. Mend it, or empty the cell.")
    if watchful and lowest <= max(_USUAL_MARKS) and (mark := _stray_mark(values)) is not None:
        raise InputError(
            f"{where(values == mark)} holds {mark:.7g}, far from the other values. Pass "
            f"missing={mark:.7g} if it marks a gap, or missing=[] if it is a measurement."
        )
    data = np.array([coordinate(name) is None for name in names])
    return with_mask(frame, np.isnan(values)[:, data], names[data])


def _stray_mark(values: Floats) -> float | None:
    """A usual mark for a gap that is its column's least value, and far below all the others."""
    lows = np.fmin.reduce(values, axis=0)
    for column in np.flatnonzero(np.isclose(lows[:, None], _USUAL_MARKS, rtol=1e-7).any(axis=1)):
        others = values[values[:, column] > lows[column], column]
        if not len(others) or others.min() > 0.7 * lows[column]:
            return float(lows[column])
    return None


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
