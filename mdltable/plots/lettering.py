"""The inks and the words of a picture. Needs no matplotlib."""

from collections.abc import Iterable
from unicodedata import east_asian_width

import numpy as np

from mdltable.arrays import Floats

INK, LINE, GREY, FAINT, RULE = "#1a1a1a", "#444444", "#808080", "#dcdcdc", "#ececec"
RED, BLUE, GOLD = "#b5382d", "#2a6099", "#fbe3a1"


def printable(names: Iterable[object]) -> list[str]:
    """Names on one line each, without the control characters that SVG cannot hold."""
    return ["".join(max(letter, " ") for letter in str(name)) for name in names]


def guessed_widths(texts: list[str], size: float) -> Floats:
    """The widths in points in a broad font, for where the viewer chooses the font."""

    def ems(letter: str) -> float:
        if letter in "mwMW@%" or east_asian_width(letter) in "WF":
            return 1
        return 0.42 if letter in " .,:;'()fijlrtI" else 0.77 if letter.isupper() else 0.64

    return np.array([size * sum(map(ems, text)) for text in texts], dtype=float)
