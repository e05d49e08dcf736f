"""Pricing a stemma that comes from outside, and each witness as the copy of each other."""

from graphlib import CycleError

import numpy as np
import pandas as pd

from mdltable.arrays import Floats
from mdltable.codes.stemmata.copying import messages
from mdltable.codes.stemmata.copying.graph import Exemplars, canonical_order, renumbered
from mdltable.codes.stemmata.copying.layers import UNKNOWN
from mdltable.codes.stemmata.copying.volumes import volumes_of
from mdltable.codes.stemmata.difference import difference_code_lengths
from mdltable.codes.stemmata.hamming import hamming_counts
from mdltable.errors import InputError, listing
from mdltable.parallel import progress
from mdltable.search.stemmata.descent import Descent
from mdltable.search.stemmata.mdl.pricing import BITS_PER_NAT, account_of, price
from mdltable.search.stemmata.mdl.search import as_exemplars, spanning_tree_parents
from mdltable.table.collation import Collation
from mdltable.table.edges import COPY

# The rates at which a pair is tried, as multiples of a middling scribe's.
PAIR_RATES = 2.5 ** np.arange(-3, 4)


def scored(
    collation: Collation, edges: pd.DataFrame, weights: Floats | None
) -> tuple[Descent, list[str]]:
    """The account of checked edges, and the names of its lost copies.

    Any name that is no witness is a lost copy. One without a surviving descendant is left out.
    """
    witnesses = collation.witnesses
    ends = pd.Index([*edges["parent"], *edges["child"]], dtype=str)
    if len(ends) and not ends.isin(witnesses).any():
        raise InputError(
            f"The edges name none of the witnesses ({listing(witnesses)}). Spell the sigla alike."
        )
    names = witnesses.append(ends).unique()
    exemplars: Exemplars = [[] for _ in names]
    main_first = edges.iloc[np.argsort((edges["kind"] != COPY).to_numpy(), kind="stable")]
    parents, children = (
        names.get_indexer(pd.Index(main_first[end])) for end in ("parent", "child")
    )
    for parent, child in zip(parents.tolist(), children.tolist(), strict=True):
        exemplars[child].append(parent)
    try:
        order = canonical_order(exemplars, len(witnesses))
    except CycleError as error:
        raise InputError(
            f"The edges run in a circle through {listing(names[error.args[1][1:]])}. "
            "Drop one of them, or turn it round."
        ) from error
    account = account_of(renumbered(exemplars, order), volumes_of(collation, weights))
    return account.descent(), list(names[order[len(witnesses) :]])


def copying_code_lengths(collation: Collation) -> Floats:
    """Bits for witness i given witness j at [i, j], with traits learned on the spanning tree.

    Each pair takes the best of `PAIR_RATES`, and is scaled from the loci that both have to all.
    """
    order = np.argsort(collation.witnesses.to_numpy(dtype=object), kind="stable")
    collation, n = collation.take_witnesses(order), len(order)
    exemplars, nats = (
        as_exemplars(spanning_tree_parents(collation)),
        np.zeros((len(PAIR_RATES), n, n), np.float32),
    )
    for volume in volumes_of(collation, None):
        tree = price(exemplars, volume).tree
        owner = volume.characters.owner
        evidence, up = np.empty((2, n, tree.vectors.shape[2]), dtype=np.float32)
        for witness in range(n):
            messages.observe(tree.states[witness], evidence[witness], tree.rows)
        known = (tree.states[:n] != UNKNOWN)[:, owner]
        exemplar = evidence[:, : len(owner)] * known * tree.table[messages.WEIGHT, owner]
        for level in progress(range(len(PAIR_RATES)), "code lengths"):
            rates = tree.scribes.rates * PAIR_RATES[level]
            for witness in range(n):
                messages.lift(
                    evidence[witness], rates, up[witness], tree.links, tree.rows, tree.table
                )
            nats[level] -= np.log(up[:, : len(owner)]) @ exemplar.T
    overlaps = hamming_counts(collation.codes)[1]
    lengths = difference_code_lengths(collation)
    shared = (overlaps > 0) & ~np.eye(n, dtype=bool)
    scaled = np.maximum(nats.min(axis=0)[shared], 0) * len(collation.loci) / overlaps[shared]
    lengths[shared] = (scaled + np.log(len(PAIR_RATES))) * BITS_PER_NAT
    back = np.argsort(order)
    return lengths[np.ix_(back, back)]
