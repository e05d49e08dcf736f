"""Picking a table's data columns, and checking its names."""

from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase

import pandas as pd

from mdltable.errors import InputError, listing

MASK = "mask"

Patterns = str | Iterable[Hashable]


def check_unique(names: pd.Index, what: str) -> None:
    """Refuse names that occur twice; `what` is their plural, such as "witnesses"."""
    if not names.is_unique:
        repeated = names[names.duplicated()].unique()
        raise InputError(f"Two {what} share a name: {listing(repeated)}. Rename or drop one.")


def data_columns(frame: pd.DataFrame) -> pd.Index:
    """Every column but the mask."""
    check_unique(frame.columns, "columns")
    return frame.columns.drop(MASK, errors="ignore")


def match_columns(available: pd.Index, patterns: Patterns, argument: str = "columns") -> pd.Index:
    """The columns that names or glob patterns pick, in the table's order.

    A column's exact name is never read as a pattern.
    """
    picked: set[Hashable] = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        if pattern in available:
            picked.add(pattern)
        elif matches := [name for name in available if fnmatchcase(str(name), str(pattern))]:
            picked.update(matches)
        else:
            raise InputError(
                f"{argument}: {pattern!r} matches no column. Choose from {listing(available)}."
            )
    return available[available.isin(picked)]
