"""The parts of ape's and phangorn's objects, which each bridge then puts together in R."""

from typing import Any

import numpy as np
import pandas as pd

from mdltable.errors import InputError
from mdltable.exports.phylo import Phylo, lay_out, witnesses_of
from mdltable.r.phydat import States, to_states
from mdltable.results.stemma import Stemma
from mdltable.table.collation import Collation


def phylo(stemma: Stemma, **options: Any) -> Phylo:
    """The layout of a stemma; `options` are those of `lay_out`."""
    if not isinstance(stemma, Stemma):
        raise InputError(f"A {type(stemma).__name__} is not a stemma. Give what stemma() returns.")
    return lay_out(stemma.edges, witnesses_of(stemma), **options)


def phydat(source: Stemma | pd.DataFrame) -> States:
    """The states of a table of readings, or of the table that a stemma was found from."""
    return to_states(_collation(source))


def variants(source: Stemma | pd.DataFrame) -> pd.DataFrame:
    """The checked table of readings, all as text."""
    return _collation(source).to_frame()


def _collation(source: Stemma | pd.DataFrame) -> Collation:
    return source.collation if isinstance(source, Stemma) else Collation.from_frame(source)


def dist(square: pd.DataFrame) -> dict[str, Any]:
    """The `values` of a square frame in the order of R's `dist`, and their `labels`."""
    values = square.to_numpy(dtype=float)
    if not square.index.equals(square.columns) or not np.allclose(values, values.T, equal_nan=True):
        raise InputError(
            "A dist needs a symmetric frame with the same names on both axes. "
            "Give what distances() returns."
        )
    return {"values": values[~np.tri(len(values), dtype=bool)], "labels": square.index.astype(str)}
