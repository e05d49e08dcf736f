"""Keeping text from being taken for a formula, or for a mark, in a CSV file.

A cell that a spreadsheet would evaluate, or that spells a mark for a lacuna or an omission, gains
a leading apostrophe and loses it on reading. So does a cell that only looks as if it had gained
one, which makes the rule reversible.
"""

import re

from mdltable.table.stemmata.marks import LACUNA_MARKS, NULL_WORDS, OMISSION_MARKS

_MARKS = "|".join(map(re.escape, LACUNA_MARKS + OMISSION_MARKS))
_RISKY = re.compile(rf"'*(?:\s*[=+@-]|[\t\r]|\s*(?i:{_MARKS})\s*\Z)|'+(?:{'|'.join(NULL_WORDS)})\Z")


def guard(text: str) -> str:
    """The text as it is written in a cell."""
    return f"'{text}" if _RISKY.match(text) else text


def unguard(cell: str) -> str:
    """The text that a cell stands for."""
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell
