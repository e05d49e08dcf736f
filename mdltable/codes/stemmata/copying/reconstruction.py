"""From beliefs about characters back to readings."""

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.stemmata.copying.genealogy import Genealogy
from mdltable.codes.stemmata.copying.messages import BELIEF
from mdltable.jit import kernel
from mdltable.table.collation import LACUNA, OMISSION, Collation


def likeliest_readings(tree: Genealogy, collation: Collation, nodes: list[int]) -> Ints:
    """The codes of each of `nodes`. Witnesses keep what they have."""
    characters, starts = tree.characters, collation.starts.astype(np.int64)
    texts = np.full((len(nodes), len(collation.loci)), LACUNA, dtype=np.int16)
    is_omission = np.asarray(collation.readings == OMISSION)
    sharers = np.maximum(characters.privates, 1)
    for text, node, empty in zip(texts, nodes, _empty_loci(tree, nodes), strict=True):
        if node < tree.home:
            text[:] = collation.codes[node]
        # The last entry serves the tiers in which a locus does not vary.
        chances = np.ones(len(sharers) + 1)
        chances[:-1] = np.bincount(characters.plain, tree.vectors[node, BELIEF]) / sharers
        _choose(text, empty, chances, characters.reading_place, is_omission, starts)
    return texts


def _empty_loci(tree: Genealogy, nodes: list[int]) -> Bools:
    """Nodes × loci: where the runs that a node has leave it without a word."""
    runs = tree.characters.runs
    has_run = tree.texts[nodes][:, tree.characters.run_characters] == 1
    departs = np.zeros((len(nodes), tree.n_loci), dtype=bool)
    for holders, loci in zip(has_run.T, runs.loci, strict=True):
        departs[np.flatnonzero(holders)[:, None], loci] = True
    return np.asarray(departs != runs.usually_empty)


@kernel(_nrt=False)
def _choose(
    text: Ints, empty: Bools, chances: Floats, places: Ints, is_omission: Bools, starts: Ints
) -> None:
    """Fill each lacuna with the reading whose letters, case and punctuation are likeliest."""
    for locus in range(len(text)):
        if text[locus] != LACUNA:
            continue
        best = -1.0
        for reading in range(starts[locus], starts[locus + 1]):
            chance = 1.0 if is_omission[reading] == empty[locus] else 1e-60
            for tier in range(len(places)):
                chance *= chances[places[tier, reading]] + 1e-12
            if chance > best:
                best, text[locus] = chance, reading - starts[locus]
