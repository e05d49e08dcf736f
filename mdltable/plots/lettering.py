"""The inks and the words of a picture. Needs no matplotlib."""

from collections.abc import Iterable

INK, LINE, GREY, FAINT, RULE = "#1a1a1a", "#444444", "#808080", "#dcdcdc", "#ececec"
RED, BLUE, GOLD = "#b5382d", "#2a6099", "#fbe3a1"


def printable(names: Iterable[object]) -> list[str]:
    """Names on one line each, without the control characters that SVG cannot hold."""
    return ["".join(max(letter, " ") for letter in str(name)) for name in names]


def counted(count: float, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
