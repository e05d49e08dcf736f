"""Keeping text from running as a formula when a spreadsheet opens a CSV file.

A cell that a spreadsheet would evaluate gains a leading apostrophe, and loses it on reading. So
does a cell that only looks as if it had gained one, which makes the rule reversible.
"""

import re

_RISKY = r"'*(?: *[=+@-]|[\t\r])"
GUARDED = f"^'{_RISKY}"


def guard(text: str) -> str:
    """The text as it is written in a cell."""
    return f"'{text}" if re.match(_RISKY, text) else text


def unguard(cell: str) -> str:
    """The text that a cell stands for."""
    return cell[1:] if cell.startswith("'") and re.match(GUARDED, cell) else cell
