"""`read_variants`: a collation in any of the usual formats, as a table of readings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from mdltable.atomic import PathLike
from mdltable.errors import InputError, check_choice, check_flag
from mdltable.readers.arrow import is_arrow
from mdltable.readers.collations.absences import mark_uncollated, read_marks, settle_empty
from mdltable.readers.collations.alignment import FIRST_WORD, MISSING, OMITTED, Alignment
from mdltable.readers.collations.collatex import read_alignment_table, read_json
from mdltable.readers.collations.extent import check_extent
from mdltable.readers.collations.graphml import read_graphml
from mdltable.readers.collations.layers import RULES, tie_layers
from mdltable.readers.collations.nexus import is_nexus, read_nexus
from mdltable.readers.collations.sequences import PHYLIP_HEADER, read_fasta, read_phylip
from mdltable.readers.collations.tabular import Layout, read_columnar, read_spreadsheet
from mdltable.readers.collations.tei.apparatus import read_tei
from mdltable.readers.collations.xml import parse_xml
from mdltable.readers.file import File, log, reporting
from mdltable.readers.workbook import is_workbook
from mdltable.table.formulas import unguard
from mdltable.table.stemmata.marks import LACUNA_MARKS, OMISSION_MARKS

# The characters that suffice to tell a format by.
_START = 2_000

Marks = str | Sequence[str] | None


def read_variants(
    path: PathLike,
    witnesses: str = "auto",
    empty: str = "auto",
    *,
    lacuna: Marks = None,
    omission: Marks = None,
    layers: str = "auto",
    uncited: str = "auto",
    header: bool | None = None,
    index: bool | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Read a collation. The format is known from the file's content, not its name.

    Tables (CSV, TSV, workbooks, Parquet, Arrow), TEI apparatus, CollateX output, Stemmaweb's
    GraphML, NEXUS, PHYLIP and aligned FASTA are read, gzipped or not. docs/files.md has the rules.

    Parameters
    ----------
    path
        The file.
    witnesses
        Whether a table's witnesses are "rows" or "columns", or it is "long" (witness, locus,
        reading). "auto" looks at where readings agree, and asks if that is unclear.
    empty
        Whether an empty cell or alignment gap is "missing" or an "omission". With "auto", it is
        whichever of the two the file does not mark; failing that, long gaps are lacunae.
    lacuna, omission
        The marks for each, in place of the usual ones such as "#LACUNA#", "?", "lac." and "om.".
        An empty list turns them off.
    layers
        For corrections such as "E (a.c.)" and "01C2". "main", "first" and "corrected" give one row
        for each witness: its text under the plain siglum, before correction, or after. "separate"
        gives each layer a row, and "filled" completes that row from the hand before. "auto" is
        "main", but leaves character matrices and mdltable's own files as they are.
    uncited
        Whether a witness that a TEI entry does not name reads the "lemma" or is "missing". With
        "auto" it reads the lemma where the apparatus is negative.
    header, index
        Whether a table's first row, and its first column, hold names and not readings.
    sheet
        A workbook's sheet, by name or by place from 0.
    encoding
        The text's encoding, should it be detected wrongly.
    verbose
        Print what was found and decided. It always goes to the logger "mdltable", at INFO.

    Returns
    -------
    DataFrame
        A row for each witness, indexed by siglum; a column of strings for each locus, with None
        for a lacuna and "" for an omission; and `mask`. Readings are trimmed and in Unicode NFC.

    Raises
    ------
    InputError
        If the file is ambiguous, malformed, not aligned, or past a limit.
    """
    check_choice("witnesses", witnesses, ("auto", "rows", "columns", "long"))
    check_choice("empty", empty, ("auto", "missing", "omission"))
    check_choice("layers", layers, ("auto", *RULES))
    check_choice("uncited", uncited, ("auto", "lemma", "missing"))
    flags = check_flag("header", header), check_flag("index", index)
    marks = _marks("lacuna", lacuna), _marks("omission", omission)
    with reporting(verbose):
        layout = Layout(witnesses, empty, *flags, sheet, *marks)
        file = File.read(path, encoding, partial(check_extent, witnesses))
        alignment = _apply_marks(_read(file, layout, uncited), *marks)
        empty = "missing" if empty == "auto" and alignment.molecular else empty
        alignment = alignment if empty == "omission" else mark_uncollated(alignment)
        alignment = settle_empty(tie_layers(alignment, layers), empty)
        alignment = _unguarded(alignment) if alignment.guarded else alignment
        log.info(f"%s: {len(alignment.witnesses):,} witnesses × {len(alignment.loci):,} loci", path)
    return alignment.to_frame()


def _read(file: File, layout: Layout, uncited: str) -> Alignment:
    if is_arrow(file):
        return read_columnar(file, layout)
    if is_workbook(file):
        return read_spreadsheet(file, layout)
    if is_nexus(file):
        return read_nexus(file)
    start = file.text[:_START].lstrip()
    if re.match(r"<([?!]|[\w:.-]+(\s|>(?![,;]|\t[^\t<])))", start):
        root = parse_xml(file)
        if root.tag == "alignment":
            return read_alignment_table(file, root)
        if root.tag == "graphml":
            return read_graphml(file, root)
        return read_tei(file, root, uncited)
    if re.match(r'\{\s*["}]', start) or file.name.lower().endswith(".json"):
        return read_json(file, layout.witnesses)
    if re.match(r"(;.*\n\s*)*>", start):
        return read_fasta(file)
    if PHYLIP_HEADER.match(start):
        return read_phylip(file)
    return replace(read_spreadsheet(file, layout), guarded=True)


def _marks(argument: str, marks: Any) -> list[str] | None:
    if marks is None:
        return None
    listed = list(marks) if pd.api.types.is_list_like(marks) else [marks]
    if not all(isinstance(mark, str) and mark.strip() for mark in listed):
        raise InputError(f"{argument}={marks!r} must be text. For empty cells, use empty=.")
    return listed


def _apply_marks(
    alignment: Alignment, lacuna: list[str] | None, omission: list[str] | None
) -> Alignment:
    """The user's marks come first, so that one of them can take over a usual mark."""
    for marks, meaning in (lacuna, MISSING), (omission, OMITTED):
        if marks:
            alignment = read_marks(alignment, marks, meaning, usual=False)
    for given, usual, meaning in (
        (lacuna, LACUNA_MARKS, MISSING),
        (omission, OMISSION_MARKS, OMITTED),
    ):
        if given is None and not alignment.literal:
            alignment = read_marks(alignment, usual, meaning, usual=True)
    return alignment


def _unguarded(alignment: Alignment) -> Alignment:
    words = alignment.words.copy()
    words[FIRST_WORD:] = [unguard(word) if word[0] == "'" else word for word in words[FIRST_WORD:]]
    witnesses, loci = (list(map(unguard, names)) for names in (alignment.witnesses, alignment.loci))
    return replace(alignment, witnesses=witnesses, loci=loci, words=words)
