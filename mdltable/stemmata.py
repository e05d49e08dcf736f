"""The functions behind `variants.mdl`: they check a collation once, and call a search."""

from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mdltable import limits
from mdltable.arrays import Floats
from mdltable.codes.stemmata.deflate import deflate_code_lengths, ncd_distances
from mdltable.codes.stemmata.difference import difference_code_lengths
from mdltable.codes.stemmata.hamming import hamming_distances
from mdltable.errors import InputError, LimitError, check_choice, check_count, listing
from mdltable.results.stemma import Stemma
from mdltable.search.stemmata.arborescence import arborescence
from mdltable.search.stemmata.bootstrap import edge_support
from mdltable.search.stemmata.descent import Descent
from mdltable.search.stemmata.mdl.constraints import Dates
from mdltable.search.stemmata.mdl.scoring import copying_code_lengths, scored
from mdltable.search.stemmata.mdl.search import mdl_stemma
from mdltable.search.stemmata.ncd_tree import ncd_tree
from mdltable.search.stemmata.rhm import rhm
from mdltable.search.stemmata.spanning_tree import spanning_tree
from mdltable.table.annotations import checked_dates, checked_weights
from mdltable.table.collation import LACUNA, Collation
from mdltable.table.columns import Patterns
from mdltable.table.edges import checked_edges

DISTANCES = {"hamming": hamming_distances, "ncd": ncd_distances}
CODES = {
    "hamming": difference_code_lengths,
    "gzip": deflate_code_lengths,
    "mdl": copying_code_lengths,
}
PUBLISHED_METHODS = {
    "mst": spanning_tree,
    "arborescence": arborescence,
    "rhm": rhm,
    "ncd": ncd_tree,
}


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
        needs for the copy once it has seen the exemplar. "mdl" is the copying code, which knows
        which readings scribes hit on and which they mend, and so tells exemplar from copy.
    columns
        Names or glob patterns of the loci to use; by default, all.

    Returns
    -------
    DataFrame
        Square: [i, j] is row i given row j, and [i, i] is row i alone. If the two share no locus,
        j is of no help and [i, j] equals [i, i].
    """
    check_choice("code", code, CODES)
    matrix = CODES[code](_pairable(frame, columns, code))
    return pd.DataFrame(matrix, index=frame.index, columns=frame.index, copy=False)


def stemma(
    frame: pd.DataFrame,
    method: str = "mdl",
    root: object = None,
    bootstrap: int = 0,
    seed: int = 0,
    *,
    columns: Patterns | None = None,
    dates: Mapping[str, Any] | None = None,
    weights: Any = None,
    executor: Executor | None = None,
) -> Stemma:
    """Infer the family tree of the witnesses.

    Parameters
    ----------
    frame
        A collation: a row for each witness, a column for each locus, in the order of the text.
    method
        "mdl" finds lost copies, surviving ancestors and contamination by one code length. "mst" is
        the minimum spanning tree on normalised Hamming distance. "arborescence" is the cheapest
        forest in the difference code, whose trees are clusters. "rhm" and "ncd" give binary trees
        with the witnesses as leaves, by annealing and by compression distance.
    root
        The siglum of the witness from which the others descend, if it is known.
    bootstrap
        The number of times to resample the loci and search again, for each edge's `support`.
    seed
        The same seed gives the same stemma, whatever the order of the rows.
    columns
        Names or glob patterns of the loci to use; by default, all.
    dates
        For "mdl": a year, or (earliest, latest), by siglum. No witness will descend from one that
        is surely younger.
    weights
        For "mdl": how many times each locus counts; a list, or a mapping in which the rest have 1.
    executor
        Where the bootstrap runs; by default, on all cores.

    Returns
    -------
    Stemma
        A witness that nothing connects has no edge, and is listed in `unattached`.

    Examples
    --------
    >>> from mdltable.simulate import tradition
    >>> stemma(tradition(6, 300).variants, root="W1").roots
    ['W1']
    """
    check_choice("method", method, ["mdl", *PUBLISHED_METHODS])
    seed, bootstrap = check_count("seed", seed), check_count("bootstrap", bootstrap)
    if method != "mdl" and not (dates is None and weights is None):
        raise InputError(f"method={method!r} cannot use dates or weights. Use method='mdl'.")
    collation = _pairable(frame, columns, method).sorted()
    spans = {} if dates is None else checked_dates(dates, collation.witnesses)
    weighed = None if weights is None else checked_weights(weights, collation.loci)
    top = None if root is None else _root_number(str(root), collation.witnesses, spans)
    search = partial(_search, method, top, spans)
    descent, support = search(collation, weighed, seed), {}
    if bootstrap:
        again = partial(search, replicate=True)
        support = edge_support(descent, again, collation, weighed, bootstrap, seed, executor)
    options = {
        "method": method,
        "root": None if root is None else str(root),
        "bootstrap": bootstrap,
        "seed": seed,
        **_annotations(collation, spans, weighed),
    }
    return Stemma.from_descent(descent, collation, options, support=support)


def score(
    frame: pd.DataFrame, edges: object, *, columns: Patterns | None = None, weights: Any = None
) -> Stemma:
    """Price anyone's stemma in the bits of the "mdl" method.

    Parameters
    ----------
    frame
        A collation.
    edges
        A `Stemma`, a frame with `parent`, `child` and perhaps `kind`, or pairs of names. A name
        that is no witness is a lost copy, and any parent of a copy after the first contaminates it.
    columns, weights
        As for `stemma`.

    Returns
    -------
    Stemma
        The same edges with their bits and changes, reconstructed texts, and a ledger to set beside
        another's. Lost copies without a surviving descendant are left out, and witnesses that the
        edges do not name are `unattached`.
    """
    collation = _pairable(frame, columns, "mdl").sorted()
    weighed = None if weights is None else checked_weights(weights, collation.loci)
    descent, lost_names = scored(collation, checked_edges(edges), weighed)
    options = {"method": "score", **_annotations(collation, {}, weighed)}
    return Stemma.from_descent(descent, collation, options, lost_names)


def _search(
    method: str,
    root: int | None,
    dates: Dates,
    collation: Collation,
    weights: Floats | None,
    seed: int,
    *,
    replicate: bool = False,
) -> Descent:
    if method == "mdl":
        return mdl_stemma(collation, root, seed, dates, weights, replicate=replicate)
    return PUBLISHED_METHODS[method](collation, root, seed)


def _root_number(root: str, witnesses: pd.Index, dates: Dates) -> int:
    if root not in witnesses:
        raise InputError(f"root={root!r} is no witness. Choose from {listing(witnesses)}.")
    number = int(np.flatnonzero(witnesses == root)[0])
    if number in dates and (older := [w for w in dates if dates[w][1] < dates[number][0]]):
        raise InputError(
            f"root={root!r} is dated later than {listing(witnesses[older])}. "
            "Choose another root, or mend the dates."
        )
    return number


def _annotations(collation: Collation, dates: Dates, weights: Floats | None) -> dict[str, Any]:
    """The dates and weights that were used, as plain JSON values."""
    given = {
        "dates": {
            collation.witnesses[witness]: [year if np.isfinite(year) else None for year in span]
            for witness, span in dates.items()
        },
        "weights": [] if weights is None else weights.tolist(),
    }
    return {name: value for name, value in given.items() if value}


def _pairable(frame: pd.DataFrame, columns: Patterns | None, method: str = "") -> Collation:
    """The collation, unless it has too many witnesses for the method or for a matrix of pairs."""
    limits.check_limit("The table", len(frame), limits.WITNESSES, "witnesses")
    if method == "mdl" and len(frame) > limits.MDL_WITNESSES:
        raise LimitError(
            f'The table has {len(frame):,} witnesses, and "mdl" takes {limits.MDL_WITNESSES:,}. '
            'Use method="mst", or take it in smaller parts.'
        )
    return Collation.from_frame(frame, columns)
