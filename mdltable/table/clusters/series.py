"""Runs of columns that belong on one curve, such as t01 to t12."""

import re
from collections.abc import Hashable, Sequence

MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS.split())
_STEP = re.compile(rf"(.*?)[\W_]*(\d+|{_MONTH})", re.IGNORECASE)


def find_series(columns: Sequence[Hashable]) -> dict[str, list[int]]:
    """The places of the columns that differ only in a final number or month, by what they share."""
    found: dict[str, list[int]] = {}
    for place, name in enumerate(columns):
        if match := _STEP.fullmatch(str(name)):
            found.setdefault(match[1], []).append(place)
    return {stem: places for stem, places in found.items() if len(places) > 2}


def is_monthly(columns: Sequence[Hashable]) -> bool:
    """Whether the columns of a series run from January to December."""
    return [*map(month_of, columns)] == [*range(1, 13)]


def month_of(name: Hashable) -> int:
    """The number or month that a column's name ends in, or 0."""
    if not (match := _STEP.fullmatch(str(name))):
        return 0
    step = match[2].lower()
    names = [month[:3] for month in MONTHS.split()]
    return int(step) if step.isdecimal() else 1 + names.index(step[:3])
