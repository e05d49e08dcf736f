"""The parts of a reading, and the kinds of difference between two words."""

import re
from enum import IntEnum

import numpy as np
import pandas as pd

from mdltable.arrays import Bools, Ints, Objects

# Marks at either end of a word. Combining accents and vowel signs belong to their letter.
_MARKED_WORD = re.compile(r"(\W*)(\w.*?)([^\w\u0300-\u036f\u0900-\u0963]*)", re.DOTALL)
MOST_RESPELLED_LETTERS = 3
# A change of letter is a habit if some witness has it this often, and in this share of its words
# that differ from the usual ones.
HABIT_COUNT, HABIT_SHARE = 8, 0.08
# Past this share, the readings are labels that happen to look alike, and not spellings.
MOST_SPELLINGS = 0.6
NO_HABIT = -1


class Kind(IntEnum):
    """How a reading differs from the commonest one at its locus."""

    SLIP = 0
    SUBSTITUTION = 1
    OMISSION = 2
    ACCIDENTAL = 3
    UNSEEN = 4


def split_reading(reading: str) -> tuple[str, str, str]:
    """A reading's letters, case and punctuation, which together give it back."""
    match = _MARKED_WORD.fullmatch(reading)
    before, word, after = match.groups() if match else ("", reading, "")
    marks, letters = f"{before}_{after}", word.lower()
    if word == letters.capitalize() != letters:
        return letters, "capital", marks
    if word == letters.upper() != letters:
        return letters, "upper", marks
    return word, "plain", marks


def are_slips(variants: Objects, usual: Objects) -> Bools:
    """Whether each variant is a near miss for its usual word, and not the usual word elsewhere."""
    length = np.array([len(word) for word in usual], dtype=np.int64)
    near = _distances(variants, usual) <= np.maximum(length // 3, np.minimum(length - 1, 1))
    return np.asarray(near & ~pd.Index(variants, dtype=object).isin(usual))


def spelling_habits(variants: Objects, usual: Objects, held: Ints) -> Ints:
    """For each variant that habits of spelling explain, the rank of the commonest of them.

    `held` is witnesses × loci: the number of the variant that a witness has there, or -1.
    """
    from rapidfuzz.distance import Levenshtein
    from scipy.sparse import csr_array

    rows, changes = [], []
    for row in np.flatnonzero(_distances(variants, usual) <= MOST_RESPELLED_LETTERS).tolist():
        old, new = usual[row], variants[row]
        for edit in Levenshtein.editops(old, new) if len(old) > 1 else ():
            letters = "" if edit.tag == "insert" else old[edit.src_pos]
            letters += "" if edit.tag == "delete" else new[edit.dest_pos]
            rows.append(row)
            changes.append("".join(sorted(letters)))
    habits = np.full(len(variants), NO_HABIT)
    if not rows:
        return habits
    change, names = pd.factorize(np.array(changes, dtype=object))
    has = csr_array((np.ones(len(rows)), (rows, change)), (len(variants), len(names))).sign()
    witness, locus = np.nonzero(held >= 0)
    holds = csr_array(
        (np.ones(len(locus)), (witness, held[witness, locus])), (len(held), len(variants))
    )
    uses = (holds @ has).tocoo()
    often = uses.data >= np.maximum(HABIT_COUNT, HABIT_SHARE * holds.sum(axis=1)[uses.row])
    habitual = np.isin(np.arange(len(names)), uses.col[often]) & [name.isalpha() for name in names]
    spelled = (has @ habitual > 0) & (has @ ~habitual == 0)
    if spelled.mean() <= MOST_SPELLINGS:
        rank = np.argsort(np.argsort(-(spelled @ has), kind="stable"))
        commonest = np.full(len(variants), len(names))
        np.minimum.at(commonest, rows, rank[change])
        habits[spelled] = commonest[spelled]
    return habits


def _distances(variants: Objects, usual: Objects) -> Ints:
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cpdist

    if not len(variants):
        return np.zeros(0, dtype=np.int64)
    return np.asarray(cpdist(variants, usual, scorer=OSA.distance, dtype=np.int64))
