"""The parts of ape's and phangorn's objects, which each bridge then puts together in R."""

from typing import Any

import numpy as np
import pandas as pd

from mdltable.errors import InputError
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.alphabets import as_sequences
from mdltable.table.stemmata.collation import LACUNA, Collation


def collation(source: Stemma | pd.DataFrame) -> Collation:
    """A checked table of readings, or the table that a stemma was found from."""
    return source.collation if isinstance(source, Stemma) else Collation.from_frame(source)


def coded(source: Stemma | pd.DataFrame) -> dict[str, Any]:
    """The readings in the form that objects.R calls `coded`."""
    alphabet, table = as_sequences(collation(source))
    places = table.codes + (table.starts[:-1] + 1).astype(np.int32)
    return {
        "places": places * (table.codes != LACUNA),
        "words": list(table.readings),
        "witnesses": list(table.witnesses),
        "loci": [str(locus) for locus in table.loci.tolist()],
        "alphabet": alphabet or "",
    }


def dist(square: pd.DataFrame) -> dict[str, Any]:
    """The `values` of a square frame in the order of R's `dist`, and their `labels`."""
    values = square.to_numpy(dtype=float)
    if not square.index.equals(square.columns) or not np.allclose(values, values.T, equal_nan=True):
        raise InputError(
            "A dist needs a symmetric frame with the same names on both axes. "
            "Give what distances() returns."
        )
    return {"values": values[~np.tri(len(values), dtype=bool)], "labels": square.index.astype(str)}
