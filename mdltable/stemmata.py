"""The functions behind `variants.mdl`: they check a collation once, and call a search."""

import numpy as np
import pandas as pd

from mdltable.codes.difference import difference_code_lengths
from mdltable.codes.hamming import hamming_distances
from mdltable.errors import InputError, check_choice, check_count, listing
from mdltable.results.stemma import Stemma
from mdltable.search.spanning_tree import spanning_tree
from mdltable.table.collation import LACUNA, Collation
from mdltable.table.columns import Patterns

DISTANCES = {"hamming": hamming_distances}
CODES = {"hamming": difference_code_lengths}
SEARCHES = {"mst": spanning_tree}


def coverage(frame: pd.DataFrame, *, columns: Patterns | None = None) -> "pd.Series[float]":
    """The share of loci that each witness has."""
    present = Collation.from_frame(frame, columns).codes != LACUNA
    return pd.Series(present.mean(axis=1), index=frame.index, name="coverage")


def distances(
    frame: pd.DataFrame, metric: str = "hamming", *, columns: Patterns | None = None
) -> pd.DataFrame:
    """Distances."""
    check_choice("metric", metric, DISTANCES)
    matrix = DISTANCES[metric](Collation.from_frame(frame, columns))
    return pd.DataFrame(matrix, index=frame.index, columns=frame.index, copy=False)


def code_lengths(
    frame: pd.DataFrame, code: str = "hamming", *, columns: Patterns | None = None
) -> pd.DataFrame:
    """Code lengths."""
    check_choice("code", code, CODES)
    matrix = CODES[code](Collation.from_frame(frame, columns))
    return pd.DataFrame(matrix, index=frame.index, columns=frame.index, copy=False)


def stemma(
    frame: pd.DataFrame,
    method: str = "mst",
    root: object = None,
    bootstrap: int = 0,
    seed: int = 0,
    *,
    columns: Patterns | None = None,
) -> Stemma:
    """The stemma."""
    check_choice("method", method, SEARCHES)
    seed = check_count("seed", seed)
    collation = Collation.from_frame(frame, columns).sorted()
    if root is not None and str(root) not in collation.witnesses:
        raise InputError(f"root={root!r} is no witness. Choose from {listing(collation.witnesses)}.")
    top = None if root is None else int(np.flatnonzero(collation.witnesses == str(root))[0])
    options = {"method": method, "root": None if root is None else str(root), "seed": seed}
    return Stemma.from_descent(SEARCHES[method](collation, top, seed), collation, options)
