"""How like the true stemma an inferred one is (Roos and Heikkilä, 2009)."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.errors import InputError, listing
from mdltable.results.stemmata.stemma import Stemma
from mdltable.table.stemmata.edges import checked_edges


def sign_similarity(
    stemma: Stemma | pd.DataFrame,
    true_edges: Stemma | pd.DataFrame,
    witnesses: Iterable[object] | None = None,
) -> float:
    """Average sign similarity: how often two stemmata agree on which of B and C is nearer to A.

    Distance is the number of edges between two witnesses, whatever their direction or kind, so
    lost nodes count. A triple scores 1 for agreement, ½ if only one stemma has a tie, and else 0.
    Witnesses that no path joins are infinitely far apart.

    Parameters
    ----------
    stemma, true_edges
        Results, or frames with `parent` and `child`.
    witnesses
        The names to score on, three or more. By default, the names that both stemmata have, less
        a result's lost nodes. Give them if two plain frames use the same names for lost nodes.

    Returns
    -------
    float
        The mean over ordered triples of distinct witnesses, from 0 to 1.

    Examples
    --------
    >>> chain = pd.DataFrame({"parent": ["A", "B"], "child": ["B", "C"]})
    >>> sign_similarity(chain, chain)
    1.0
    """
    edges = checked_edges(stemma, "stemma"), checked_edges(true_edges, "true_edges")
    shared = _names(stemma, edges[0]) & _names(true_edges, edges[1])
    names = sorted(shared if witnesses is None else {str(name) for name in witnesses})
    if absent := set(names) - shared:
        raise InputError(f"witnesses: {listing(sorted(absent))} not in both stemmata. Leave out.")
    if len(names) < 3:
        raise InputError(
            f"Sign similarity needs three witnesses, and the stemmata share {len(names)}. "
            "Check that they spell the sigla alike."
        )
    others = ~np.eye(len(names), dtype=bool)
    ours, theirs = (_path_lengths(table, names)[others].reshape(len(names), -1) for table in edges)
    return float(np.mean([_agreement(*rows) for rows in zip(ours, theirs, strict=True)]))


def _names(given: object, edges: pd.DataFrame) -> set[str]:
    if isinstance(given, Stemma):
        return set(given.nodes.index[~given.nodes["lost"]])
    return {*edges["parent"], *edges["child"]}


def _path_lengths(edges: pd.DataFrame, names: list[str]) -> Floats:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import shortest_path

    nodes = pd.Index([*names, *edges["parent"], *edges["child"]]).unique()
    ends = tuple(
        nodes.get_indexer(pd.Index(edges[end])).astype(np.int32) for end in ("parent", "child")
    )
    graph = coo_array((np.ones(len(edges)), ends), shape=(len(nodes), len(nodes))).tocsr()
    lengths = shortest_path(graph, directed=False, indices=np.arange(len(names)))
    return np.minimum(lengths[:, : len(names)], len(nodes))


def _agreement(ours: Floats, theirs: Floats) -> float:
    """The mean score over pairs B, C, given the distances from one A.

    With signs s and s′, a pair scores (1 + s·s′ + [both tied]) / 2. Kendall's τ-b gives Σ s·s′
    without visiting the pairs.
    """
    from scipy.stats import kendalltau

    pairs = len(ours) * (len(ours) - 1) / 2
    untied = (pairs - _tied_pairs(ours)) * (pairs - _tied_pairs(theirs))
    if untied and len(ours) > 2:
        products = round(kendalltau(ours, theirs, method="asymptotic").statistic * untied**0.5)
    else:
        products = untied and np.sign((ours[0] - ours[1]) * (theirs[0] - theirs[1]))
    return float(pairs + products + _tied_pairs(ours * (theirs.max() + 1) + theirs)) / (2 * pairs)


def _tied_pairs(values: Floats) -> float:
    counts = np.unique_counts(values).counts
    return float(counts @ (counts - 1)) / 2
