"""What programs and people put in a table's cells that is no reading: NA, dashes and totals."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mdltable.arrays import Bools, Ints
from mdltable.readers.collations.absences import read_marks
from mdltable.readers.collations.alignment import EMPTY, MISSING, Alignment
from mdltable.readers.collations.sheet import Sheet
from mdltable.readers.file import log
from mdltable.table.stemmata.gaps import SHORTEST_LACUNA, longest_run
from mdltable.table.stemmata.marks import null_words

_TOTAL = re.compile(r"(?i:(grand )?totals?|gesamt|totale)\b.{0,12}|Sum(me)?:?|SUM")
_NUMBER = re.compile(r"[\d.,% ]*|=.*")
_DASHES = ("-", "–", "—", "--", "---")


def without_totals(sheet: Sheet) -> Sheet:
    """The sheet without a last row or column that is headed "Total" and holds only numbers."""
    for _ in range(2):
        last = sheet.codes[-1]
        cells = sheet.text(last[last != EMPTY][:1])
        if len(sheet.codes) > 2 and cells and _TOTAL.fullmatch(cells[0]):
            rest = sheet.text(last[last != EMPTY][1:])
            if all(map(_NUMBER.fullmatch, rest)) and (rest or cells[0].istitle()):
                log.info("%s: passed over the line %r", sheet.place, cells[0])
                sheet = replace(sheet, codes=sheet.codes[:-1])
        sheet = sheet.transposed()
    return sheet


def total_entries(sheet: Sheet, witness: Ints, locus: Ints, reading: Ints) -> Bools:
    """The entries of a long table whose witness or locus is "Total", and has only numbers."""
    totals = np.zeros(len(reading), bool)
    for keys in witness, locus:
        for code in np.flatnonzero(np.bincount(keys)):
            if _TOTAL.fullmatch(name := sheet.words[code] or "") and name[0].isupper():
                entries = keys == code
                if all(map(_NUMBER.fullmatch, sheet.text(reading[entries]))):
                    log.info("%s: passed over the entries of %r", sheet.place, name)
                    totals |= entries
    return totals


def without_nulls(alignment: Alignment, spared: Collection[str]) -> Alignment:
    """Make lacunae of the words such as NA that cannot be text where they stand."""
    nulls = set(null_words(alignment.words, alignment.codes)) - set(spared)
    return read_marks(alignment, sorted(nulls), MISSING, usual=False) if nulls else alignment


def without_dashes(alignment: Alignment) -> Alignment:
    """A dash that fills a long stretch of some witness is no punctuation, but an empty cell."""
    codes = alignment.codes
    for code in np.flatnonzero(np.isin(alignment.words, _DASHES)):
        if longest_run(dashes := codes == code) >= SHORTEST_LACUNA:
            log.info("%s: %r stands for an empty cell", alignment.place, alignment.words[code])
            codes = np.where(dashes, EMPTY, codes)
    return replace(alignment, codes=codes)


def with_whole_numbers(alignment: Alignment) -> Alignment:
    """Among numbered readings, 1.0 is 1: pandas writes it so in a column that has a gap."""
    words = alignment.words.tolist()
    floats = [code for code, word in enumerate(words) if word and word.endswith(".0")]
    if not floats or not alignment.is_numbered():
        return alignment
    known, table = {word: code for code, word in enumerate(words)}, np.arange(len(words))
    for code in floats:
        table[code] = known.get(words[code][:-2], code)
        words[code] = words[code][:-2] or words[code]
    codes = table.astype(np.int32)[alignment.codes]
    return replace(alignment, codes=codes, words=np.array(words, dtype=object))
