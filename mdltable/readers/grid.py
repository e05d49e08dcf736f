"""A delimited file or a workbook's sheet, as a rectangle of strings."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdltable import limits
from mdltable.arrays import Bools, Ints
from mdltable.errors import InputError, LimitError
from mdltable.readers.delimited import JOINT, Records, readings_of
from mdltable.readers.file import File, log
from mdltable.readers.workbook import is_workbook, read_sheet

# The most cells that commas may cut a title into, and the most rows that a preamble may have.
_TITLE_CELLS, _PREAMBLE_ROWS = 3, 30


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells of a table, header included, with its titles, notes and margins cut off.

    Attributes
    ----------
    name
        The file's path.
    rows, joint
        Each row as one string, and what parts its cells.
    width
        The number of columns.
    lines
        For each row, its line in the file or its row in the sheet, from 1.
    separator
        None for a workbook, whose numbers always have decimal points.
    margin
        The number of empty columns that were cut off at the left.
    """

    name: str
    rows: list[str]
    joint: str
    width: int
    lines: Ints
    separator: str | None
    margin: int

    @cached_property
    def cells(self) -> pa.Array:
        """Row after row, as written: never null, and neither trimmed nor unguarded."""
        return self.cells_of(slice(None))

    def cells_of(self, rows: slice) -> pa.Array:
        """The same for some of the rows."""
        return pc.split_pattern(pa.array(self.rows[rows], pa.large_string()), self.joint).flatten()

    def row(self, place: int) -> list[str]:
        """One row's cells, trimmed."""
        return [cell.strip() for cell in self.rows[place].split(self.joint)]

    def column(self, place: int) -> pa.Array:
        """One column's cells, trimmed."""
        cells = self.cells.take(np.arange(place, len(self.cells), self.width))
        return pc.utf8_trim_whitespace(cells)

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"{self.name}, {'line' if self.separator else 'row'} {self.lines[row]}"


def read_grid(file: File, *, sheet: str | int | None = None, keep_blank: bool = False) -> Grid:
    """Cut a file into cells. Rows of unequal length are an error.

    Rows of nothing but separators are dropped; `keep_blank` keeps those amid the data. A header
    that lacks its first cell, as R writes it, gains an empty one.
    """
    if is_workbook(file):
        return _rectangle(file, read_sheet(file, sheet), keep_blank)
    faults: list[InputError] = []
    try:
        for records in readings_of(file):
            try:
                return _rectangle(file, records, keep_blank)
            except RaggedError as fault:
                faults.append(fault)
    except LimitError:
        raise
    except InputError as fault:
        faults.append(fault)
    # The way of cutting that went least wrong is the one that the file was written for.
    raise min(faults, key=lambda fault: getattr(fault, "share", 0.3))


class RaggedError(InputError):
    """Rows of unequal length; this `share` of them differ from the rest."""

    share = 0.0


def _rectangle(file: File, records: Records, keep_blank: bool) -> Grid:
    joint = records.joint
    limits.check_limit(file, len(records.rows), limits.CELLS, "rows")
    widths = np.array([row.count(joint) + 1 for row in records.rows], dtype=np.int64)
    limits.check_limit(file, int(widths.sum()), limits.CELLS, "cells")
    blank = np.array([not row.strip(f" \t\xa0{joint}") for row in records.rows], dtype=bool)
    if blank.all():
        raise InputError(f"{file} holds no table. Save or fetch it again.")
    tally = Counter(widths[~blank].tolist())
    width = max(tally, key=lambda width: (width > 1 and tally[width] > 1, tally[width], width))
    kept = _table_rows(file, records, widths != width, blank)
    if keep_blank and len(kept) > 2:
        inner = np.flatnonzero(blank & (widths == width) & (width > 1))
        kept = np.sort(np.append(kept, inner[(inner > kept[1]) & (inner < kept[-1])]))
    rows = [records.rows[place] for place in kept.tolist()]
    lines, widths = np.asarray(records.lines)[kept], widths[kept]
    if (widths != width).any():
        rows = _evened(rows, widths, width, joint)
        _check_widths(file, [row.count(joint) + 1 for row in rows], width, lines)
    left, right = _margins(rows, joint)
    if left or right:
        rows, width = [row[left : len(row) - right] for row in rows], width - left - right
    if records.separator and joint != records.separator:
        _check_swallowed(file, rows, lines, records.separator, width)
    return Grid(file.name, rows, joint, width, lines, records.separator, records.margin + left)


def _table_rows(file: File, records: Records, uneven: Bools, blank: Bools) -> Ints:
    """The rows that are neither blank, nor comments, nor titles above or notes below."""
    rows, joint = records.rows, records.joint
    comments = [place for place in np.flatnonzero(uneven).tolist() if _is_comment(rows[place])]
    filled = np.setdiff1d(np.flatnonzero(~blank), comments, assume_unique=True)
    if not len(filled):
        raise InputError(f"{file} holds only comments. Save or fetch it again.")

    def reach(place: int) -> int:
        return rows[place].rstrip(f" {joint}").count(joint) + 1

    width = max(map(reach, filled[: 2 * _PREAMBLE_ROWS].tolist() + filled[-3:].tolist()))
    narrow = max(1, min(_TITLE_CELLS, width // 3))
    start, stop = 0, len(filled)
    for count, place in enumerate(filled[:-1][:_PREAMBLE_ROWS].tolist(), start=1):
        apart = blank[place + 1] and reach(place) < width - 1
        if (
            reach(place) > narrow
            and not apart
            and not (uneven[place] and 2 * reach(place) <= width)
        ):
            break
        start = count if width > 1 else 0
    # Notes stand below a blank row. Without one, a short last line may be a file cut off.
    for count in range(len(filled) - 1, max(start + 1, len(filled) - _PREAMBLE_ROWS), -1):
        worded = " " in rows[filled[count]].strip(f" {joint}")
        if reach(filled[count]) > narrow or not (uneven[filled[count]] or worded):
            break
        stop = count if blank[filled[count] - 1] else stop
    if skipped := sorted([*filled[:start], *filled[stop:], *comments]):
        numbers = ", ".join(str(records.lines[place]) for place in skipped[:10])
        log.info("%s: passed over %d titles or notes (lines %s)", file, len(skipped), numbers)
    return filled[start:stop]


def _is_comment(row: str) -> bool:
    return row.startswith(("#", "```")) and not row.upper().startswith(("#LAC", "#N/A"))


def _evened(rows: list[str], widths: Ints, width: int, joint: str) -> list[str]:
    """Mend a header that is one cell short, or that has separators left over at its end."""
    if widths[0] == width - 1 and (widths[1:] == width).all():
        trailing = all(row.rstrip(" ").endswith(joint) for row in rows[1:])
        return [rows[0] + joint if trailing else joint + rows[0], *rows[1:]]
    if widths[0] > width and rows[0].endswith(joint * (widths[0] - width)):
        return [rows[0][: width - widths[0]], *rows[1:]]
    return rows


def _check_widths(file: File, widths: list[int], width: int, lines: Ints) -> None:
    if odd := [place for place, count in enumerate(widths) if count != width]:
        fault = RaggedError(
            f"{file}, line {lines[odd[0]]} has {widths[odd[0]]} cells where most have {width}. "
            "Give every row the same number, and quote cells that hold a separator or a quote."
        )
        fault.share = len(odd) / len(widths)
        raise fault


def _check_swallowed(file: File, rows: list[str], lines: Ints, separator: str, width: int) -> None:
    """Refuse a cell that holds whole rows, as a spreadsheet makes of two bare quotation marks."""
    for row, line in zip(rows, lines.tolist(), strict=True):
        for cell in row.split(JOINT) if "\n" in row else ():
            if "\n" in cell and max(cell.count("\t"), cell.count(separator)) >= max(width - 1, 3):
                raise InputError(
                    f"{file}, line {line}: a quotation mark opens a cell that swallows the next "
                    "rows. Go back to the original file, or import it with quoting turned off."
                )


def _margins(rows: list[str], joint: str) -> tuple[int, int]:
    """How many columns are empty from top to bottom, at the left and at the right."""
    left = min(len(row) - len(row.lstrip(joint)) for row in rows) if rows[0][0] == joint else 0
    right = min(len(row) - len(row.rstrip(joint)) for row in rows) if rows[0][-1] == joint else 0
    return left, right
