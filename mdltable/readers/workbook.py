"""A sheet of an Excel or OpenDocument workbook, as records."""

import re
import warnings
import zipfile
import zlib
from io import BytesIO
from typing import Any

from mdltable import limits
from mdltable.errors import InputError, LimitError, check_count, listing
from mdltable.readers.delimited import JOINT, Records
from mdltable.readers.file import File, log
from mdltable.table.numbering import as_text

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Sheets with under this share of the fullest one's cells are taken for notes.
_NOTES = 0.2
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^<>]*? )??r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\b[^<>]* t=)"e"')
_REPEATED = re.compile(rb'number-(?:rows|columns)-repeated="(\d{1,12})"')
_SHEET = re.compile(r"worksheets/[^/]*\.xml$")
_BLOCK = 1 << 22


def is_workbook(file: File) -> bool:
    """Whether the file starts as .xlsx, .ods or .xls files do."""
    return file.data.startswith((_ZIP, _OLD_EXCEL))


def read_sheet(file: File, sheet: str | int | None) -> Records:
    """The sheet of this name or place (from 0); by default, the one that holds the data."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        has_errors = file.data.startswith(_ZIP) and _scan(file)
        book = CalamineWorkbook.from_filelike(
            _errors_as_text(file) if has_errors else BytesIO(file.data)
        )
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = shown if sheet is None else [_named(file, book.sheet_names, sheet)]
        with warnings.catch_warnings():
            # Of a coming change to merged cells, which are not used here.
            warnings.simplefilter("ignore", DeprecationWarning)
            sheets = {name: book.get_sheet_by_name(name) for name in names}
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{file} is no workbook that can be read ({error}). Save it as .xlsx or CSV."
        ) from error
    chosen = sheets[_fullest(file, {name: s.height * s.width for name, s in sheets.items()})]
    rows = [JOINT.join(map(_text, row)) for row in chosen.to_python()]
    top, margin = chosen.start or (0, 0)
    return Records(rows, range(top + 1, top + 1 + len(rows)), JOINT, None, margin)


def _text(cell: Any) -> str:
    return cell if type(cell) is str else as_text(cell)


def _named(file: File, names: list[str], sheet: str | int) -> str:
    if isinstance(sheet, str):
        if sheet in names:
            return sheet
    elif (place := check_count("sheet", sheet)) < len(names):
        return names[place]
    raise InputError(f"{file} has no sheet {sheet!r}. Choose from {listing(names, 20)}.")


def _fullest(file: File, sizes: dict[str, int]) -> str:
    full = [name for name, size in sizes.items() if size >= _NOTES * max(sizes.values())]
    if len(full) != 1 and any(sizes.values()):
        raise InputError(f"{file} has data on sheets {listing(full)}. Choose one with sheet=.")
    if not full:
        raise InputError(f"{file} shows no sheet. Name a hidden one with sheet=.")
    if sum(map(bool, sizes.values())) > 1:
        log.info("%s: read sheet %r; the others are far smaller", file, full[0])
    return full[0]


def _scan(file: File) -> bool:
    """Refuse a workbook that is too large, and say whether it may have error cells.

    A sheet is loaded as a full rectangle, so one stray cell far away can exhaust memory.
    """
    has_errors = False
    with zipfile.ZipFile(BytesIO(file.data)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_limit(file, unpacked, limits.UNPACKED_BYTES, "unpacked bytes")
        for name in filter(_SHEET.search, archive.namelist()):
            width = height = filled = 0
            with archive.open(name) as stream:
                while block := stream.read(_BLOCK):
                    # Either sign will do, since the end of a block may cut one.
                    has_errors |= b't="e"' in block or b"<v>#" in block
                    if cells := _FILLED_CELL.findall(block):
                        width = max(width, *map(_column_number, {column for column, _ in cells}))
                        height, filled = max(height, int(cells[-1][1])), filled + len(cells)
            _check_range(f"{file} ({name})", width, height, filled)
        if "content.xml" in archive.namelist():
            for table in re.split(rb"<table:table[\s>]", archive.read("content.xml"))[1:]:
                _check_range(file, *_open_document_range(table))
    return has_errors


def _open_document_range(table: bytes) -> tuple[int, int, int]:
    """The width and height of a sheet's used range, and the filled cells that are written out."""
    width = height = filled = n_rows = 0
    for row in re.split(rb"<table:table-row(?=[\s/>])", table)[1:]:
        repeated = _REPEATED.search(row, 0, row.find(b">"))
        n_rows += int(repeated[1]) if repeated else 1
        if (last := row.rfind(b"office:value-type")) >= 0:
            cells = row[row.find(b">") : row.find(b">", last)]
            count = cells.count(b"<table:table-cell") + cells.count(b"<table:covered-table-cell")
            width = max(width, count + sum(int(times) - 1 for times in _REPEATED.findall(cells)))
            height, filled = n_rows, filled + cells.count(b"office:value-type")
    return width, height, filled


def _check_range(place: object, width: int, height: int, filled: int) -> None:
    if width * height > max(limits.SPARSE_SHEET_CELLS, 20 * filled):
        raise LimitError(
            f"{place} has {filled:,} filled cells, which reach to row {height:,} and column "
            f"{width:,}. The limit for so empty a range is {limits.SPARSE_SHEET_CELLS:,} cells. "
            "Delete the stray cells, or save the table as CSV."
        )
    limits.check_limit(place, width * height, limits.SHEET_CELLS, "cells")


def _errors_as_text(file: File) -> BytesIO:
    """The workbook with cells such as #DIV/0! retyped as text, since calamine empties them."""
    retyped = BytesIO()
    with zipfile.ZipFile(BytesIO(file.data)) as old, zipfile.ZipFile(retyped, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, _ERROR_CELL.sub(rb'\1"str"', part) if _SHEET.search(name) else part)
    retyped.seek(0)
    return retyped


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
