"""Who reads what at each locus: what the TEI, LaTeX and HTML exports all tell."""

from typing import Any

import numpy as np
import pandas as pd

from mdltable.table.stemmata.collation import LACUNA, Collation

UNROOTED = "The root of the stemma is in doubt, so each likely root has a say in the archetype."


def attestations(collation: Collation, locus: int) -> dict[str | None, list[int]]:
    """The witnesses of each reading at a locus, as rows, commonest first; a lacuna, None, last."""
    codes = collation.codes[:, locus]
    counts = np.bincount(codes[codes != LACUNA])
    rows = {
        collation.readings[collation.starts[locus] + code]: np.flatnonzero(codes == code).tolist()
        for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    }
    lacking = np.flatnonzero(codes == LACUNA).tolist()
    return rows | {None: lacking} if lacking else rows


def plain_rows(table: pd.DataFrame) -> list[list[Any]]:
    """A table's rows as Python's own values, with None for every kind of null."""
    return [[None if pd.isna(cell) else cell for cell in row] for row in table.to_numpy(object)]
