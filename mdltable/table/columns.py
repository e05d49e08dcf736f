"""Picking a table's data columns, and checking its names."""

from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase

import pandas as pd

from mdltable.errors import InputError, listing

MASK = "mask"
# The headings, in small letters, that say that a column holds sigla.
SIGLUM_HEADINGS = ("witness", "witnesses", "siglum", "sigla")

Patterns = str | Iterable[Hashable]


def check_unique(names: pd.Index, what: str) -> None:
    """Refuse names that occur twice; `what` is their plural, such as "witnesses"."""
    if not names.is_unique:
        repeated = names[names.duplicated()].unique()
        raise InputError(f"Two {what} share a name: {listing(repeated)}. Rename or drop one.")


def plain_names(names: pd.Index) -> list[Hashable]:
    """Names that JSON can hold: those that are neither text nor numbers become text."""
    return [name if isinstance(name, int | float) else str(name) for name in names.tolist()]


def data_columns(frame: pd.DataFrame) -> pd.Index:
    """Every column but the mask."""
    check_unique(frame.columns, "columns")
    return frame.columns[frame.columns != MASK] if MASK in frame else frame.columns


def locus_columns(frame: pd.DataFrame, columns: Patterns | None) -> pd.Index:
    """The loci that `columns` picks, or else every column but the mask."""
    loci = data_columns(frame)
    if columns is not None and not loci.empty:
        loci = match_columns(loci, columns)
    if loci.empty:
        raise InputError("The table has no loci. Give it one column for each locus.")
    return loci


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
