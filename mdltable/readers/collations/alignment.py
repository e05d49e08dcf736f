"""What every collation format is read into, before its marks and empty cells are settled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Bools, Ints, Objects
from mdltable.errors import InputError
from mdltable.table.columns import MASK, check_unique
from mdltable.table.mask import with_mask
from mdltable.table.stemmata.marks import LACUNA_MARKS, NUMBERED

# The first codes: a lacuna, an omission, and an empty cell that may be either.
MISSING, OMITTED, EMPTY = range(3)
FIRST_WORD = 3

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


def tidy(text: str) -> str:
    """The text in composed form, with single spaces between its words and none around them."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


class Vocabulary:
    """Gives the same code to texts that are the same once tidied."""

    def __init__(self, blank: int = EMPTY) -> None:
        self._blank = blank
        self._codes: dict[str, int] = {}

    def code(self, text: str | None) -> int:
        """The code of a cell: `MISSING` for None, and `blank` for nothing but spaces."""
        if text is None:
            return MISSING
        if code := self._codes.get(text):
            return code
        word = tidy(text)
        return self._codes.setdefault(word, len(self._codes) + FIRST_WORD) if word else self._blank

    def codes(self, texts: Iterable[str | None]) -> Ints:
        """The code of each cell."""
        return np.fromiter(map(self.code, texts), np.int32)

    def words(self) -> Objects:
        """What each code stands for."""
        return np.array([None, "", "", *self._codes], dtype=object)


@dataclass(frozen=True, eq=False)
class Alignment:
    """Witnesses × loci, as `codes` into `words`.

    Attributes
    ----------
    place
        The file, for messages.
    literal
        Whether no reading can be a mark, since the format has its own way to show a lacuna.
    finished
        Whether the rows are the result of an editor's choice among correction layers.
    guarded
        Whether cells may have an apostrophe that keeps them from running as formulas.
    molecular
        Whether the rows are DNA or proteins, in which a gap is no evidence.
    layers
        The witness and the place in time of each siglum for which the file declares them.
    """

    place: str
    witnesses: Sequence[str]
    loci: Sequence[str]
    codes: Ints
    words: Objects
    literal: bool = False
    finished: bool = False
    guarded: bool = False
    molecular: bool = False
    layers: Mapping[str, tuple[str, int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        limits.check_collation(self.place, len(self.witnesses), len(self.loci))
        if not self.codes.size:
            raise InputError(f"{self.place} holds no readings. Give it witnesses and loci.")
        check_unique(pd.Index(self.witnesses), f"witnesses of {self.place}")

    def take(self, rows: Sequence[int]) -> "Alignment":
        """The alignment of these witnesses."""
        witnesses = [self.witnesses[row] for row in rows]
        return replace(self, witnesses=witnesses, codes=self.codes[list(rows)])

    def take_loci(self, kept: Bools) -> "Alignment":
        """The alignment at the loci that are marked."""
        return replace(self, loci=list(compress(self.loci, kept)), codes=self.codes[:, kept])

    def is_numbered(self) -> bool:
        """Whether every reading is a small number, as in a coded matrix."""
        for codes in self.codes[:, :: len(self.loci) // 20 + 1], self.codes:
            used = pd.unique(codes.ravel("K"))
            words = (
                word for word in self.words[used[used >= FIRST_WORD]] if word not in LACUNA_MARKS
            )
            if not all(map(NUMBERED.fullmatch, words)):
                return False
        return True

    def to_frame(self) -> pd.DataFrame:
        """The table of readings, with nulls and a mask for the lacunae."""
        witnesses = pd.Index(self.witnesses, name="witness")
        loci = pd.Index(distinct_loci(self.loci))
        # pandas keeps a column's cells together.
        values = self.words[np.ascontiguousarray(self.codes.T)]
        frame = pd.DataFrame(values.T, witnesses, loci, dtype=object, copy=False)
        return with_mask(frame, self.codes == MISSING, loci)


def numbered(count: int, prefix: str = "") -> list[str]:
    """Names for what the file leaves unnamed, from 1."""
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def unaligned(place: object, evidence: str) -> InputError:
    """The error for texts that have not been collated."""
    return InputError(
        f"{place} is not an aligned collation: {evidence}. Align the witnesses first, with "
        "collate or CollateX for texts, or a sequence aligner for DNA."
    )


def distinct_loci(loci: Sequence[str]) -> list[str]:
    """A locus with no name takes its number, and a name that recurs becomes "name (2)"."""
    names = [name or str(number) for number, name in enumerate(loci, start=1)]
    taken, seen = {*names, MASK}, Counter([MASK])
    for place, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while (renamed := f"{name} ({seen[name]})") in taken:
                seen[name] += 1
            names[place] = renamed
    return names
