"""A delimited file or workbook of cells: its header, and its columns as numbers or labels."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mdltable import limits
from mdltable.errors import InputError
from mdltable.readers.climate import noaa, numbers
from mdltable.readers.climate.measurements import (
    EXACT_INTEGERS,
    HEAD_ROWS,
    Dialect,
    is_identifier,
    typed,
)
from mdltable.readers.file import File, log
from mdltable.readers.grid import Grid, read_grid
from mdltable.readers.survey import Extent
from mdltable.table.clusters.coordinates import coordinate
from mdltable.table.columns import check_unique

# More are read than can be clustered at once, so that `columns=` may pick among them.
MOST_COLUMNS = 10 * limits.COLUMNS
_WITH_OTHER_MARK = {".": r"^[-+\d. ]*,[\d. ]*$", ",": r"^[-+\d, ]*\.[\d, ]*$"}
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)


def check_extent(extent: Extent) -> None:
    """Refuse a table that is too wide, before it is held."""
    limits.check_limit(extent.place, extent.n_columns, MOST_COLUMNS, "or more columns")


def read_measurements(file: File, dialect: Dialect, sheet: str | int | None) -> pd.DataFrame:
    """The table, with floats for measurements and text for labels."""
    # Whatever the quick reader stumbles on, the careful one mends, or names with its line.
    with suppress(InputError, pa.ArrowException, UnicodeError):
        if (clean := _read_clean(file, dialect)) is not None:
            return clean
    grid = read_grid(file, sheet=sheet)
    limits.check_limit(file, grid.width, MOST_COLUMNS, "columns")
    start = int(_has_header(grid) if dialect.header is None else dialect.header)
    names = grid.row(0) if start else _by_place(grid, dialect)
    # A rule of dashes under the header is no row.
    start += len(grid.lines) > start and not "".join(grid.row(start)).strip("-–=")
    if len(grid.lines) <= start:
        raise InputError(f"{file} has a header but no rows. Save or fetch it again.")
    if not start:
        log.info("%s: no header, so the columns are named x01, x02, …", file)
    columns = _named(names, [grid.column(place)[start:] for place in range(grid.width)], file)
    usual = None if grid.separator == ";" else "."
    if _is_summary(grid.row(len(grid.lines) - 1)):
        raise InputError(f"{grid.place(-1)} sums up the table, and is not a cell. Delete that row.")
    return pd.DataFrame(typed(columns, dialect, lambda row: grid.place(row + start), usual))


def _by_place(grid: Grid, dialect: Dialect) -> list[str]:
    """Names for the columns of a table without a header."""
    if grid.margin and dialect.header is None:
        raise InputError(
            f"{grid.name} has no header, and its first column is empty. Delete that column if it "
            "is a margin, or pass header=False to count it as x01."
        )
    return [f"x{grid.margin + place + 1:02}" for place in range(grid.width)]


def _named(names: list[str], columns: list[pa.Array], file: File) -> dict[str, pa.Array]:
    """The columns by name. Only the first may have none; empty ones without a name are dropped."""
    named: list[tuple[str, pa.Array]] = []
    for place, (name, cells) in enumerate(zip(names, columns, strict=True)):
        if name or (numbers.matches(cells, r"\S").any() and not named):
            named.append((name, cells))
        elif numbers.matches(cells, r"\S").any():
            raise InputError(
                f"{file}: column {place + 1} has values but no name. "
                "Give the table one header row that names each column."
            )
    check_unique(pd.Index([name for name, _ in named]), f"columns of {file}")
    return dict(named)


def _has_header(grid: Grid) -> bool:
    """Whether the first row holds names: words above numbers, or a count such as months 1 to 12."""
    head = grid.cells[: HEAD_ROWS * grid.width]
    is_number = np.logical_or(*numbers.readable(head)).reshape(-1, grid.width)
    is_word = ~is_number & ~numbers.gaps(head, ()).reshape(-1, grid.width)
    first, measured = grid.row(0), is_number[1:].sum(axis=0) > is_word[1:].sum(axis=0)
    n_words, n_numbers = is_word[0, measured].sum(), is_number[0].sum()
    if n_words > n_numbers or not n_numbers:
        return True
    if any(name and (is_identifier(name) or coordinate(name)) for name in first):
        return True
    if _counts_up(first) and not (len(grid.lines) > 1 and _counts_up(grid.row(1))):
        return True
    if n_words:
        word = first[int((is_word[0] & measured).argmax())]
        raise InputError(
            f"{grid.place(0)} has both numbers and {word!r}. Pass header=True if it names the "
            "columns, or mend that cell."
        )
    return False


def _is_summary(row: list[str]) -> bool:
    return _SUMMARY.fullmatch(next(filter(None, row), "")) is not None


def _counts_up(row: list[str]) -> bool:
    """Whether the row's numbers are three or more consecutive whole ones."""
    found = [cell for cell in row if cell[-1:].isdecimal() and not cell[0].isalpha()]
    if len(found) < 3 or not all(map(str.isdecimal, found)):
        return False
    return bool((np.diff([float(cell) for cell in found]) == 1).all())


def _read_clean(file: File, dialect: Dialect) -> pd.DataFrame | None:
    """UTF-8 CSV or TSV as programs write it, at pyarrow's speed. None for anything else."""
    first = io.BytesIO(file.data).readline(1 << 20).decode("utf-8-sig").rstrip("\r\n")
    separators = [each for each in ",\t;|" if each in first]
    if file.encoding or dialect.header is False or separators not in ([","], ["\t"], [";"]):
        return None
    names = [name.strip('"') for name in first.split(separators[0])]
    # pandas and R give the column of row names no heading.
    headings = names if names[0] else names[1:]
    worded = all(
        name[:1].isalpha() and name == name.strip() and '"' not in name for name in headings
    )
    if not worded or len(set(names)) < len(names) or len(names) > MOST_COLUMNS:
        return None
    if len(file.data) > 2 * limits.CELLS or (separators == ["\t"] and b'"' in file.data):
        return None
    head = io.BytesIO(file.data)
    rows = b"".join(head.readline() for _ in range(HEAD_ROWS + 1))
    decimal = dialect.decimal or _evident_decimal(rows, separators[0])
    if decimal is None or decimal == separators[0]:
        return None
    text = {name for name in names if is_identifier(name) or name in dialect.text}
    text.update(map(str, noaa.text_columns(names)))
    text |= {names[place] for place in _padded_columns(rows, separators[0]) if place < len(names)}
    table = _parsed(file.data, separators[0], decimal, text, len(names))
    if dates := {field.name for field in table.schema if pa.types.is_temporal(field.type)}:
        table = _parsed(file.data, separators[0], decimal, text | dates, len(names))
    last = [str(cells[-1].as_py() or "").strip() for cells in table.columns[:5] if len(cells)]
    if table.column_names != names or _is_summary(last) or not (names[0] or any(last[:1])):
        return None
    return _from_clean(table, replace(dialect, decimal=decimal))


def _parsed(data: bytes, separator: str, decimal: str, text: set[str], width: int) -> pa.Table:
    from pyarrow import csv

    return csv.read_csv(
        pa.BufferReader(data),
        csv.ReadOptions(block_size=max(1 << 20, 8192 * width)),
        csv.ParseOptions(delimiter=separator),
        csv.ConvertOptions(
            column_types=dict.fromkeys(text, pa.string()),
            null_values=["", "NA"],
            true_values=[],
            false_values=[],
            decimal_point=decimal,
        ),
    )


def _evident_decimal(rows: bytes, separator: str) -> str | None:
    """The one mark that the first rows have where it cannot group thousands, or the usual one."""
    if separator == ",":
        return "."
    found = set(re.findall(rb"[\n\t;]-?\d+([.,])(?:\d\d?|\d{4,})(?=[\r\n\t;])", rows))
    if not found:
        return "." if separator == "\t" else None
    return found.pop().decode() if len(found) == 1 else None


def _padded_columns(rows: bytes, separator: str) -> set[int]:
    """The columns in which some whole number has a leading zero."""
    between = re.escape(separator).encode()
    unquoted = re.sub(rb'"(\d+)"|"[^"]*"', rb"\1", rows) if b'"' in rows else rows
    return {
        unquoted.count(separator.encode(), unquoted.rfind(b"\n", 0, zero.start()) + 1, zero.start())
        for zero in re.finditer(rb"0(?<![^\n%b ]0)\d+(?![^\r\n%b ])" % (between, between), unquoted)
    }


def _from_clean(table: pa.Table, dialect: Dialect) -> pd.DataFrame | None:
    """The frame, unless the table has blank rows, long codes or the other decimal mark."""
    columns: dict[str, Any] = dict(zip(table.column_names, table.columns, strict=True))
    strings = {name: cells for name, cells in columns.items() if cells.type == pa.string()}
    measured = [name for name in columns if name not in strings]
    if not (measured and table.num_rows) or any(
        columns[name].type not in (pa.float64(), pa.int64(), pa.null()) for name in measured
    ):
        return None
    other = _WITH_OTHER_MARK[str(dialect.decimal)]
    open_to_doubt = strings.keys() - noaa.text_columns(columns)
    if any(numbers.matches(strings[name].unique(), other).any() for name in open_to_doubt):
        return None
    values = np.empty((len(measured), table.num_rows))
    for row, name in zip(values, measured, strict=True):
        row[:] = np.nan if columns[name].type == pa.null() else columns[name].to_numpy()
    if (np.abs(values[:, :HEAD_ROWS]) >= EXACT_INTEGERS / 1000).any():
        return None
    if np.isnan(values[0]).any() and np.isnan(values).all(axis=0).any():
        return None
    frame = pd.DataFrame(values.T, columns=measured, copy=False)
    read = typed(strings, dialect, str, ".")
    return pd.concat([frame, pd.DataFrame(read)], axis=1)[table.column_names] if read else frame
