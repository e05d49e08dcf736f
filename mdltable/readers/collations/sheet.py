"""A table of cells, and what their agreement shows: which way witnesses run, and if aligned."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from mdltable.arrays import Ints, Objects
from mdltable.errors import InputError
from mdltable.readers.collations.alignment import FIRST_WORD, unaligned
from mdltable.table.stemmata.marks import LACUNA_MARKS, NULL_WORDS, NUMBERED, OMISSION_MARKS

WITNESS_LABEL = re.compile(
    r"wit(ness(es)?)?([ _]?(id|name))?|sigl(um|a|e)|sigil|mss?\.?|manuscripts?|tax(on|a)", re.I
)
LOCUS_LABEL = re.compile(
    r"(loc(us|i|ation)|(variation[ _])?unit|pos(ition)?|line|verse|chapter|rank|site|row|column"
    r"|character|segment|place|passage|ref(erence)?)([ _]?(id|no\.?|nr\.?|number|#))?"
    r"|(word|token)[ _]?(id|no\.?|nr\.?|number|#)",
    re.I,
)
MARKS = {mark.casefold() for mark in LACUNA_MARKS + OMISSION_MARKS + NULL_WORDS}
# Names such as VL12, u3 and Ep.1.4, and names such as A, Bo and W7.
_LOCUS_NAME = re.compile(
    r"(V|X|[ulcsvx]|(?i:vl|vu|loc|locus|unit|site|char|col|var|pos|word|line))[ ._]?\d+"
    r"|\D*\d+\D+\d.*"
)
_WITNESS_NAME = re.compile(r"[A-ZΑ-Ωα-ωℵ]\D?|(?i:w|ms|wit|witness|taxon)[ ._]?(\d+|[A-Z]\w?)")

# The rows and columns looked at, and how many neighbours each is compared with.
SAMPLE, NEIGHBOURS = 400, 8
# Differences across the witnesses over differences along them: proof, and good evidence.
_PLAIN, _LIKELY = 0.5, 0.85


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table's cells as `codes` into `words`, names included."""

    place: str
    codes: Ints
    words: Objects

    def text(self, codes: Ints) -> list[str]:
        """The cells that have these codes."""
        return [word or "" for word in self.words[codes].tolist()]

    def transposed(self) -> "Sheet":
        """The sheet with rows for columns."""
        return replace(self, codes=self.codes.T)

    def holds_readings(self, column: int) -> bool:
        """Whether most cells of a column recur in their rows, as no column of names does."""
        cells = self.codes[1:SAMPLE, :SAMPLE]
        own = self.codes[1:SAMPLE, column, None]
        shared = (cells == own).sum(axis=1) > (column < SAMPLE)
        return bool(2 * np.count_nonzero(shared & (own[:, 0] >= FIRST_WORD)) > len(cells))

    def readings(self, codes: Ints) -> Ints:
        """The codes, with 0 for all that is no reading."""
        marks = [
            code for code in pd.unique(codes.ravel()) if str(self.words[code]).casefold() in MARKS
        ]
        return np.where((codes < FIRST_WORD) | np.isin(codes, marks), 0, codes)


def orientation(sheet: Sheet) -> str:
    """Whether witnesses are "rows" or "columns". Readings agree across witnesses, not along."""
    rows, columns = (_spread(size) for size in sheet.codes.shape)
    body = sheet.readings(sheet.codes[np.ix_(rows, columns)])
    (down, n_down), (across, n_across) = _differences(body), _differences(body.T)
    agreed = "rows" if down < across else "columns"
    ratio = min(down, across) / max(down, across) if down != across else 1.0
    evidence = n_down if agreed == "rows" else n_across
    corner = sheet.text(sheet.codes[0, :1])[0]
    heads_sigla = bool(WITNESS_LABEL.fullmatch(corner)) and not sheet.holds_readings(0)
    labelled = _either(heads_sigla, bool(LOCUS_LABEL.fullmatch(corner)))
    top, side = (sheet.text(line[1:SAMPLE]) for line in _edges(sheet))
    if _is_coded(sheet, body[body > 0]) and (_are_names(top) or _are_names(side)):
        # Every locus has a reading 1, so codes can agree along a witness as well as across.
        # A table that names only one of the two names its witnesses.
        leaning = looks_of(top) - looks_of(side) or _are_names(side) - _are_names(top)
        if verdict := labelled or _either(leaning > 0, leaning < 0):
            return verdict
        raise InputError(
            f"{sheet.place}: cannot tell which way the witnesses run, since the readings are codes "
            "and either set of names may be sigla. Pass witnesses='rows' or witnesses='columns'."
        )
    found = (
        (ratio < _PLAIN and evidence >= 12 and agreed)
        or labelled
        or (looks_of(top) * looks_of(side) < 0 and _either(looks_of(top) > 0, looks_of(side) > 0))
        or (ratio < _LIKELY and evidence >= 2 and agreed)
        or _either(looks_of(top) > 0, looks_of(side) > 0)
        or _any_agreement(sheet)
    )
    if not found:
        raise InputError(
            f"{sheet.place}: cannot tell which way the witnesses run, since readings agree about "
            "as often along rows as along columns. Pass witnesses='rows' or witnesses='columns'. "
            "If the texts are not aligned yet, use collate or CollateX first."
        )
    return str(found)


def _is_coded(sheet: Sheet, cells: Ints) -> bool:
    """Whether the readings are numbered, or lettered from a, but for a line or two of labels."""
    tally, counts = Counter[str](), np.bincount(cells)
    for cell, count in zip(
        sheet.text(np.flatnonzero(counts)), counts[counts > 0].tolist(), strict=True
    ):
        tally[cell.lower()] += count
    numbers = sum(count for cell, count in tally.items() if NUMBERED.fullmatch(cell))
    letters = tally["a"] + tally["b"] if tally["b"] else 0
    return max(numbers, letters) > 0.7 * len(cells)


def _are_names(cells: Sequence[str]) -> bool:
    names = [cell for cell in cells if cell]
    return len(names) > 1 and len(set(names)) > 0.9 * len(names)


def looks_of(names: Sequence[str]) -> int:
    """1 for the names of loci, -1 for sigla, and 0 for any other cells."""
    if not _are_names(names):
        return 0
    loci, sigla = (
        sum(map(bool, map(form.fullmatch, names))) > 0.6 * len(names)
        for form in (_LOCUS_NAME, _WITNESS_NAME)
    )
    return 1 if loci or counts_up(names) else -sigla


def _any_agreement(sheet: Sheet) -> str | None:
    """In a tiny table, the one direction in which any cells agree, first row and column too."""
    cells = sheet.readings(sheet.codes[:SAMPLE, :SAMPLE])
    return _either(_differences(cells)[1] > 0, _differences(cells.T)[1] > 0)


def _edges(sheet: Sheet) -> tuple[Ints, Ints]:
    return sheet.codes[0], sheet.codes[:, 0]


def _either(rows: bool, columns: bool) -> str | None:
    return None if rows == columns else "rows" if rows else "columns"


def _spread(size: int) -> Ints:
    """Places throughout a row or column, without the first if that can be spared."""
    return np.arange(int(size > 2), size, size // SAMPLE + 1)


def _differences(readings: Ints) -> tuple[float, int]:
    """The share of pairs in a column that differ, and the number that agree."""
    pairs = agree = 0
    # Distant rows are compared too, since neighbouring loci can be alike.
    for step in np.unique(np.linspace(1, max(len(readings) - 1, 1), NEIGHBOURS).astype(int)):
        other = np.roll(readings, step, axis=0)
        both = (readings > 0) & (other > 0) & (len(readings) > 1)
        pairs, agree = pairs + int(both.sum()), agree + int((both & (readings == other)).sum())
    return (1 - agree / pairs if pairs else 1.0), (agree + 1) // 2


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells count upwards in steps of one."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    return bool((np.diff([int(cell) for cell in cells]) == 1).all())


def check_aligned(sheet: Sheet, body: Ints) -> None:
    """Refuse whole texts in single cells, and words that stand side by side without agreeing."""
    if len(body) < 2 or not body.size:
        return
    if body.shape[1] == 1 and np.median([cell.count(" ") for cell in sheet.text(body[:, 0])]) >= 4:
        raise unaligned(sheet.place, "each witness has its whole text in one cell")
    # Unaligned copies drift apart, so the second half shows it best.
    readings = sheet.readings(body[: NEIGHBOURS + 1, body.shape[1] // 2 :][:, :SAMPLE])
    if np.mean([_shifted(*pair) for pair in pairwise(readings)]) >= 0.5:
        raise unaligned(sheet.place, "the witnesses have the same words, but not at the same loci")


def _shifted(one: Ints, other: Ints) -> bool:
    """Whether two witnesses share most runs of three words, and yet few loci."""
    texts = [text[text > 0].tolist() for text in (one, other)]
    runs = [set(zip(text, text[1:], text[2:], strict=False)) for text in texts]
    same_text = len(runs[0] & runs[1]) > max(0.5 * max(map(len, texts)), 8)
    both = (one > 0) & (other > 0)
    return same_text and 3 * int((one == other)[both].sum()) < int(both.sum())
