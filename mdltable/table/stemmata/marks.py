"""The marks that editors write in a cell for a lacuna or an omission. Case does not count."""

import re

from mdltable.arrays import Ints, Objects
from mdltable.table.stemmata.gaps import longest_run

# Bare "lac" and "om" are words, in Latin and in Sanskrit.
LACUNA_MARKS = (
    *("#LACUNA#", "?", "lac.", "[lac]", "[lac.]", "(lac.)", "[lacuna]", "<lacuna>"),
    *("[...]", "[…]", "[?]", "#N/A"),
)
OMISSION_MARKS = ("om.", "[om]", "[om.]", "(om.)", "<om>", "omit.", "[omitted]", "#OMISSION#")

# What R, pandas and people write for no value. Each is also a word of some text.
NULL_WORDS = (
    *("NA", "<NA>", "N/A", "n/a", "NaN", "nan", "None", "NULL", "null"),
    *("lac", "lacuna", "deest", "missing"),
)
_NULLS = frozenset(NULL_WORDS)
# A reading in a coded matrix.
NUMBERED = re.compile(r"\d{1,2}(\.0)?")
_CODE = re.compile(r"\d[\d.,/ E+]*|[a-zA-Z]\d?")
# Opens the comment in which our NEXUS keeps what its symbols and names stand for.
NEXUS_KEY = "[mdltable key"


def null_words(words: Objects, codes: Ints) -> list[str]:
    """Those of `NULL_WORDS` that are no text in this table of witnesses × loci.

    Such a word fills three loci in a row, or stands among readings that are codes or whole lines.
    """
    found = {word: code for code, word in enumerate(words.tolist()) if word in _NULLS}
    if not found:
        return []
    sample = words[codes[:: len(codes) // 50 + 1, :: codes.shape[1] // 200 + 1]].ravel().tolist()
    others = [w for w in sample if w and w not in NULL_WORDS + LACUNA_MARKS + OMISSION_MARKS]
    unlike = sum(word.count(" ") > 1 or bool(_CODE.fullmatch(word)) for word in others)
    foreign = len(set(others)) > 1 and unlike > 0.9 * len(others)
    return [word for word, code in found.items() if foreign or longest_run(codes == code) >= 3]
