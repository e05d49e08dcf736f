"""The functions behind `variants.mdl`: they check a collation once, and call a search."""

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.codes.deflate import deflate_code_lengths, ncd_distances
from mdltable.codes.difference import difference_code_lengths
from mdltable.codes.hamming import hamming_distances
from mdltable.errors import InputError, check_choice, check_count, listing
from mdltable.results.stemma import Stemma
from mdltable.search.arborescence import arborescence
from mdltable.search.ncd_tree import ncd_tree
from mdltable.search.rhm import rhm
from mdltable.search.spanning_tree import spanning_tree
from mdltable.table.collation import LACUNA, Collation
from mdltable.table.columns import Patterns

DISTANCES = {"hamming": hamming_distances, "ncd": ncd_distances}
CODES = {"hamming": difference_code_lengths, "gzip": deflate_code_lengths}
SEARCHES = {"mst": spanning_tree, "arborescence": arborescence, "rhm": rhm, "ncd": ncd_tree}


def coverage(frame: pd.DataFrame, *, columns: Patterns | None = None) -> "pd.Series[float]":
    """The share of loci that each witness has."""
    present = Collation.from_frame(frame, columns).codes != LACUNA
    return pd.Series(present.mean(axis=1), index=frame.index, name="coverage")


def distances(
    frame: pd.DataFrame, metric: str = "hamming", *, columns: Patterns | None = None
) -> pd.DataFrame:
    """The distance between each pair of witnesses.

    Parameters
    ----------
    frame
        A collation: a row for each witness, a column for each locus.
    metric
        "hamming" is the share of differences among the loci that both witnesses have, and NaN if
        there are none. "ncd" is normalised compression distance under deflate, which damage biases.
    columns
        Names or glob patterns of the loci to use; by default, all.

    Returns
    -------
    DataFrame
        Square and symmetric, in the frame's order, with zeros on the diagonal.
    """
    check_choice("metric", metric, DISTANCES)
    matrix = DISTANCES[metric](_pairable(frame, columns))
    return pd.DataFrame(matrix, index=frame.index, columns=frame.index, copy=False)


def code_lengths(
    frame: pd.DataFrame, code: str = "hamming", *, columns: Patterns | None = None
) -> pd.DataFrame:
    """The bits that each witness takes, given each other one as its exemplar.

    Damage is corrected by scaling from the loci that both have to all loci, so on a table with
    lacunae the lengths are estimates for the undamaged texts.

    Parameters
    ----------
    frame
        A collation: a row for each witness, a column for each locus.
    code
        "hamming" sends the places of the differences, then the readings. "gzip" is what deflate
        needs for the copy once it has seen the exemplar.
    columns
        Names or glob patterns of the loci to use; by default, all.

    Returns
    -------
    DataFrame
        Square: [i, j] is row i given row j, and [i, i] is row i alone. If the two share no locus,
        j is of no help and [i, j] equals [i, i].
    """
    check_choice("code", code, CODES)
    matrix = CODES[code](_pairable(frame, columns))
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
    """Infer the family tree of the witnesses.

    Parameters
    ----------
    frame
        A collation: a row for each witness, a column for each locus.
    method
        "mst" is the minimum spanning tree on normalised Hamming distance. "arborescence" is the
        cheapest forest in the difference code, whose trees are clusters. "rhm" and "ncd" give
        binary trees with the witnesses as leaves, by annealing and by compression distance.
    root
        The siglum of the witness from which the others descend, if it is known.
    seed
        The same seed gives the same stemma, whatever the order of the rows.
    columns
        Names or glob patterns of the loci to use; by default, all.

    Returns
    -------
    Stemma
        A witness that nothing connects has no edge, and is listed in `unattached`.
    """
    check_choice("method", method, SEARCHES)
    seed = check_count("seed", seed)
    collation = _pairable(frame, columns).sorted()
    if root is not None and str(root) not in collation.witnesses:
        raise InputError(
            f"root={root!r} is no witness. Choose from {listing(collation.witnesses)}."
        )
    top = None if root is None else int(np.flatnonzero(collation.witnesses == str(root))[0])
    options = {"method": method, "root": None if root is None else str(root), "seed": seed}
    return Stemma.from_descent(SEARCHES[method](collation, top, seed), collation, options)


def _pairable(frame: pd.DataFrame, columns: Patterns | None) -> Collation:
    """The collation, unless it has too many witnesses for a matrix of their pairs."""
    limits.check_limit("The table", len(frame), limits.WITNESSES, "witnesses")
    return Collation.from_frame(frame, columns)
