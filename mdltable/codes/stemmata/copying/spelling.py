"""The parts of a reading, and the edits that turn one word into a near miss."""

import re
from functools import lru_cache

from rapidfuzz.distance import OSA, Levenshtein

from mdltable.codes.stemmata.copying import constants

# Marks at either end of a word. Combining accents and vowel signs belong to their letter.
_MARKED_WORD = re.compile(r"(\W*)(\w.*?)([^\w\u0300-\u036f\u0900-\u0963]*)", re.DOTALL)
_DIGIT = re.compile(r"\d")

# Where in the word, the letters there, and the letters that replace them.
Edit = tuple[int, str, str]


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


@lru_cache(maxsize=1 << 15)
def near_edits(word: str, variant: str) -> list[Edit]:
    """The edits from `word` to `variant` if that is a near miss, and otherwise none.

    Single letters, and anything with a digit, are labels: they only happen to look alike.
    """
    shorter, longer = sorted((len(word), len(variant)))
    most = max(round(longer * constants.NEAR), 1)
    if shorter < 2 or OSA.distance(word, variant) > most or _DIGIT.search(word + variant):
        return []
    return [
        (start, word[start:end], variant[first:last])
        for tag, start, end, first, last in Levenshtein.opcodes(word, variant).as_list()
        if tag != "equal"
    ]
