"""Tables with a line for each reading, and 1 or 0 for whether each witness has it."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Bools, Floats, Ints
from mdltable.errors import InputError, listing
from mdltable.readers.collations.absences import report_ambiguous
from mdltable.readers.collations.alignment import EMPTY, MISSING, OMITTED, Alignment, Vocabulary
from mdltable.readers.collations.sheet import LOCUS_LABEL, MARKS, SAMPLE, Sheet
from mdltable.readers.file import log

_SHARES = {"": 0.0, "false": 0.0, "true": 1.0, "x": 1.0, **dict.fromkeys(MARKS, 0.0)}
# The rows and columns that suffice to pass over most other tables.
_GLANCE = 20
_READING = re.compile("reading|rdg|variant", re.I)
# A locus and its reading in one name, such as "12_a" or "12: wolf".
_JOINED = re.compile(r"(.*?\d\S*?)(?:[,:=] ?| |[_.](?=[^_.]*$)|(?=[a-z]$))(.+)")


def read_presence(sheet: Sheet, witnesses: str) -> Alignment | None:
    """The alignment, if the table is of this kind. A witness with no 1 at a locus has a lacuna."""
    for way, turned in ("columns", sheet), ("rows", sheet.transposed()):
        if witnesses in ("auto", way) and (found := _read(turned, guess=witnesses == "auto")):
            return found
    return None


def _read(sheet: Sheet, guess: bool) -> Alignment | None:
    if min(sheet.codes.shape) < 3:
        return None
    glance = _shares(sheet, sheet.codes[1:_GLANCE, -_GLANCE:])
    if np.isnan(glance).mean() > 0.6 or not (glance == 1).any():
        return None
    if sheet.codes.shape[1] > 2 * limits.WITNESSES:
        return None
    header, body = sheet.text(sheet.codes[0]), sheet.codes[1:]
    body = body[(body != EMPTY).any(axis=1)]
    named = [_column(header, label) for label in (LOCUS_LABEL, _READING)]
    binary: Bools = np.isnan(_shares(sheet, body[:SAMPLE])).mean(axis=0) < 0.2
    binary[[place for place in named if place is not None]] = False
    labels = np.flatnonzero(~binary).tolist()
    if not labels or binary.sum() < max(2, len(labels) - 1) or (None in named and not guess):
        return None
    shares = _shares(sheet, body[:, binary])
    loci, readings = _names(sheet, body, labels, *named)
    places, names = pd.factorize(np.array(loci, dtype=object))
    if len(names) == len(body) or (np.isnan(shares).any() and None in named):
        return None
    if len(odd := body[:, binary][np.isnan(shares)]):
        raise InputError(
            f"{sheet.place} has a line for each reading, with 0 or 1 for each witness, but also "
            f"{listing(sheet.text(odd))}. Correct or empty those cells."
        )
    sigla = [name for name, kept in zip(header, binary, strict=True) if kept]
    limits.check_collation(sheet.place, len(sigla), len(names))
    counts = pd.DataFrame(shares > 0).groupby(places).sum().to_numpy()
    # Without a header that says so, nearly every witness must have one reading at each locus.
    if None in named and ((counts > 1).mean() > 0.05 or (counts == 1).mean() < 0.6):
        return None
    vocabulary = Vocabulary(OMITTED)
    codes = np.full(counts.shape, MISSING, np.int32)
    rows, columns = np.nonzero(shares)
    codes[places[rows], columns] = vocabulary.codes(readings)[rows]
    codes[counts > 1] = MISSING
    log.info("%s: a line for each reading, with 0 or 1 for each witness", sheet.place)
    report_ambiguous(sheet.place, int((counts > 1).sum()))
    return Alignment(sheet.place, sigla, list(names), codes.T, vocabulary.words())


def _column(header: Sequence[str], label: re.Pattern[str]) -> int | None:
    return next((place for place, name in enumerate(header) if label.fullmatch(name)), None)


def _shares(sheet: Sheet, codes: Ints) -> Floats:
    """Each cell as a number from 0 to 1, or NaN if it is none."""
    used = np.unique(codes)
    table = np.full(len(sheet.words), np.nan)
    for code, word in zip(used, sheet.text(used), strict=True):
        number = re.fullmatch(r"0(\.\d+)?|1(\.0)?", word)
        table[code] = float(word) if number else _SHARES.get(word.casefold(), np.nan)
    return table[codes]


def _names(
    sheet: Sheet, body: Ints, labels: list[int], locus: int | None, reading: int | None
) -> tuple[list[str], list[str]]:
    """Each line's locus, which may be written only on its first line, and its reading."""
    # Row numbers come first, if there are any.
    reading = labels[-1] if reading is None and labels[-1] not in (locus, labels[0]) else reading
    before = [place for place in labels if place != reading and place < (reading or len(labels))]
    lines = [sheet.text(body[:, place]) for place in before or [locus or labels[0]]]
    lines = [line for line in lines if len(set(line)) < len(line)] or lines[-1:]
    filled = pd.DataFrame(lines).T.replace("", None).ffill().fillna("")
    loci = [".".join(parts) for parts in filled.to_numpy().tolist()]
    if reading is not None and (body[:, reading] != EMPTY).any():
        return loci, sheet.text(body[:, reading])
    if len(set(loci)) == len(loci):
        matches = [_JOINED.fullmatch(name) for name in loci]
        if all(matches):
            return [m[1] for m in matches if m], [m[2] for m in matches if m]
    numbers = pd.Series(loci).groupby(loci).cumcount() + 1
    return loci, numbers.astype(str).tolist()
