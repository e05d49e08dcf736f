"""The parts of a reading, and the kinds of difference between two readings."""

import re
from enum import IntEnum

import numpy as np
import pandas as pd

from mdltable.arrays import Ints, Objects

# Marks at either end of a word. Combining accents belong to the letter before them.
_MARKED_WORD = re.compile(r"([^\w]*)(\w.*?)([^\w\u0300-\u036f\u0900-\u0963]*)", re.DOTALL)
# An edit is a habit of spelling if it makes this share of the near misses, and this many.
HABIT_SHARE, HABIT_COUNT = 0.015, 4


class Kind(IntEnum):
    """How a reading differs from the commonest one at its locus."""

    SLIP = 0
    SPELLING = 1
    SUBSTITUTION = 2
    OMISSION = 3
    CASE = 4
    PUNCTUATION = 5
    UNSEEN = 6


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


def kinds_of_wording(variants: Objects, usual: Objects) -> Ints:
    """Whether each of `variants` is a slip for its `usual` word, a spelling of it, or another word.

    A near miss is a spelling if the same edit recurs through the text, and otherwise a slip,
    unless it is itself the usual word somewhere.
    """
    from rapidfuzz.distance import OSA, Postfix, Prefix
    from rapidfuzz.process import cpdist

    if not len(variants):
        return np.zeros(0, dtype=np.int64)
    edits, prefix, postfix = (
        cpdist(variants, usual, scorer=scorer, dtype=np.int64)
        for scorer in (OSA.distance, Prefix.similarity, Postfix.similarity)
    )
    length = np.array([len(word) for word in usual])
    near = edits <= np.maximum(length // 3, np.minimum(length - 1, 1))
    signatures = [
        f"{old[start : len(old) - end]}>{new[start : len(new) - end]}"
        for old, new, start, end in zip(
            usual[near], variants[near], prefix[near].tolist(), postfix[near].tolist(), strict=True
        )
    ]
    edit = pd.factorize(np.array(signatures, dtype=object))[0]
    habit = np.bincount(edit)[edit] >= max(HABIT_COUNT, HABIT_SHARE * len(edit))
    is_word = pd.Index(variants[near], dtype=object).isin(usual)
    kinds = np.full(len(variants), Kind.SUBSTITUTION)
    kinds[near] = np.select([habit, is_word], [Kind.SPELLING, Kind.SUBSTITUTION], Kind.SLIP)
    return kinds
