"""Long tables, which have a row for each witness at each locus."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Bools, Ints
from mdltable.errors import InputError
from mdltable.readers.collations.alignment import EMPTY, FIRST_WORD, MISSING, OMITTED, Alignment
from mdltable.readers.collations.fillers import total_entries
from mdltable.readers.collations.sheet import (
    LOCUS_LABEL,
    WITNESS_LABEL,
    Sheet,
    orientation,
)
from mdltable.readers.file import log

_READING_LABEL = re.compile(r"reading|rdg|text|word|token|variant|value|state|form", re.I)


def read_long(sheet: Sheet, empty: str) -> Alignment | None:
    """The alignment, if the table is a long one. A pair that it does not list is a lacuna."""
    found = _by_name(sheet) or _by_shape(sheet)
    if found is None:
        return None
    totals = total_entries(sheet, *found)
    witness, locus, reading = (column[~totals] for column in found)
    if len(unnamed := np.flatnonzero((witness < FIRST_WORD) | (locus < FIRST_WORD))):
        raise InputError(
            f"{sheet.place}: entry {unnamed[0] + 1} of the long table lacks its witness or its "
            "locus. Fill it in."
        )
    (rows, sigla), (columns, loci) = pd.factorize(witness), pd.factorize(locus)
    limits.check_collation(sheet.place, len(sigla), len(loci))
    codes = np.full((len(sigla), len(loci)), -1, np.int32)
    codes[rows, columns] = reading
    if len(clashes := np.flatnonzero(codes[rows, columns] != reading)):
        siglum, name = sheet.words[[witness[clashes[0]], locus[clashes[0]]]]
        raise InputError(
            f"{sheet.place}: witness {siglum!r} has two readings at locus {name!r}. Keep one, or "
            f"give the other to a layer such as '{siglum} (a.c.)'."
        )
    unlisted = codes < 0
    _check_spelling(sheet.place, "witness", sheet.text(sigla), unlisted)
    _check_spelling(sheet.place, "locus", sheet.text(loci), unlisted.T)
    codes[unlisted] = OMITTED if empty == "omission" else MISSING
    log.info("%s: a long table, with %d pairs unlisted", sheet.place, unlisted.sum())
    names = sheet.text(loci)
    order = _text_order(names, rows, columns)
    names = [names[place] for place in order]
    return Alignment(sheet.place, sheet.text(sigla), names, codes[:, order], sheet.words)


def _check_spelling(place: str, what: str, names: Sequence[str], unlisted: Bools) -> None:
    """Refuse a slip such as "a" for "A": it has a few entries, just where "A" has none."""
    first: dict[str, int] = {}
    for row, name in enumerate(names if unlisted.any() else ()):
        other = first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), row)
        if other != row and (unlisted[row] | unlisted[other]).all():
            few, many = sorted((~unlisted[[row, other]]).sum(axis=1))
            if 2 * few < many:
                raise InputError(
                    f"{place}: {names[other]!r} and {name!r} seem to be one {what}. Spell them "
                    "alike or, if they are two, rename one."
                )


def _body(codes: Ints) -> Ints:
    body: Ints = codes[(codes != EMPTY).any(axis=1)]
    return body


def named_columns(header: Sequence[str]) -> list[int]:
    """The places of the witnesses, loci and readings, if the header names all three."""
    places = [
        [place for place, name in enumerate(header) if label.fullmatch(name)]
        for label in (WITNESS_LABEL, LOCUS_LABEL, _READING_LABEL)
    ]
    if not all(places):
        return []
    # Of "word" and "reading", or "verse" and "locus", the plainer name is meant.
    plain = ("witness", "locus", "reading")
    return [min(found, key=lambda place: header[place].lower() not in plain) for found in places]


def _by_name(sheet: Sheet) -> Sequence[Ints] | None:
    """The columns of witnesses, loci and readings, if the header names them."""
    places = named_columns(sheet.text(sheet.codes[0])) if len(sheet.codes) > 1 else []
    return list(_body(sheet.codes[1:])[:, places].T) if places else None


def _by_shape(sheet: Sheet) -> Sequence[Ints] | None:
    """The same for three columns, of which two pair each of their values with most others."""
    if sheet.codes.shape[1] != 3 or len(body := _body(sheet.codes)) < 6:
        return None
    if not any((body[1:, place] == body[0, place]).any() for place in range(3)):
        body = body[1:]
    for one, other in combinations(range(3), 2):
        (rows, first), (columns, second) = pd.factorize(body[:, one]), pd.factorize(body[:, other])
        size = len(first) * len(second)
        crossed = min(len(first), len(second)) > 1 and len(body) <= size < 2 * len(body)
        if not crossed or not pd.Index(rows * len(second) + columns).is_unique:
            continue
        if len(body) < 20 and np.isin(first, second).any():
            continue
        reading = body[:, 3 - one - other]
        wide = np.full((len(first) + 1, len(second) + 1), EMPTY, np.int32)
        wide[1:, 0], wide[0, 1:], wide[rows + 1, columns + 1] = first, second, reading
        try:
            turned = orientation(Sheet(sheet.place, wide, sheet.words)) == "columns"
        except InputError as error:
            raise InputError(
                f"{sheet.place} is a long table whose columns cannot be told apart. Name them "
                "witness, locus and reading."
            ) from error
        return body[:, other if turned else one], body[:, one if turned else other], reading
    return None


def _text_order(names: Sequence[str], rows: Ints, columns: Ints) -> Ints:
    """Loci by their numbers, unless the table plainly follows another order."""

    def key(place: int) -> list[str]:
        parts = re.split(r"(\d+)", names[place])
        return [part.zfill(20) if part.isdecimal() else part for part in parts]

    natural = np.array(sorted(range(len(names)), key=key))
    if len({re.sub(r"\d+", "0", name) for name in names}) == 1:
        return natural
    ranks = np.argsort(natural)[columns]
    by_witness = np.argsort(rows, kind="stable")
    rising = (np.diff(ranks[by_witness]) >= 0) | (np.diff(rows[by_witness]) > 0)
    return natural if rising.all() else np.arange(len(names))
