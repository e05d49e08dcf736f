"""The sizes past which input is refused, before its memory is taken. See docs/files.md."""

from mdltable.errors import LimitError

WITNESSES = 20_000
# Of a collation for the "mdl" stemma, which keeps messages for every node.
MDL_WITNESSES = 5_000
LOCI = 1_000_000
# Of a table of measurements, whose covariances grow with the square of this.
COLUMNS = 2_000
# Rows × columns, of a table held in memory.
CELLS = 200_000_000
# Of a sheet's used range, which calamine loads as a full rectangle and caps at this.
SHEET_CELLS = 100_000_000
# Of such a range if under one cell in twenty is filled, as when one stray cell lies far away.
SPARSE_SHEET_CELLS = 2_000_000
# Of a file that is read whole, after unpacking.
UNPACKED_BYTES = 2_000_000_000
# Of a stemma's file. One of 20,000 witnesses takes about 2 MB.
STEMMA_BYTES = 10_000_000
XML_DEPTH = 200


def check_limit(place: object, count: int, limit: int, what: str) -> None:
    """Refuse `count` of `what`, a plural such as "witnesses", if that is past the limit."""
    if count > limit:
        raise LimitError(
            f"{place} has {count:,} {what}, and the limit is {limit:,}. Take it in smaller parts."
        )


def check_collation(place: object, n_witnesses: int, n_loci: int) -> None:
    """Refuse a collation that is too large in either direction, or in both together."""
    check_limit(place, n_witnesses, WITNESSES, "witnesses")
    check_limit(place, n_loci, LOCI, "loci")
    check_limit(place, n_witnesses * n_loci, CELLS, "cells")
