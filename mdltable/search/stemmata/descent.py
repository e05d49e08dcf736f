"""What every search for a stemma returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.table.stemmata.forest import NO_PARENT
from mdltable.table.stemmata.topology import Topology


@dataclass(frozen=True, eq=False)
class Contamination:
    """A second exemplar, and the loci at which the copy follows it."""

    parent: int
    child: int
    bits: float
    loci: Ints


@dataclass(frozen=True, eq=False)
class Descent:
    """A rooted forest over numbered nodes: the witnesses in their order, then the lost ones.

    Attributes
    ----------
    parents
        Each node's exemplar, or `NO_PARENT`. A witness that nothing connects is a root.
    bits
        What each node costs given its exemplar, or alone if it has none.
    ledger
        The whole code by part. The name of a part that is an estimate says so.
    texts
        Every node's readings as codes, if the search reconstructs them.
    alternatives
        Other stemmata that the collation allows, all of equal weight.
    fragments
        For each witness that was placed after the rest, the chance that it belongs where it is.
    """

    parents: Ints
    bits: Floats
    ledger: dict[str, float]
    contamination: list[Contamination] = field(default_factory=list)
    texts: Ints | None = None
    alternatives: Sequence[Topology] = ()
    fragments: dict[int, float] = field(default_factory=dict)

    def topology(self, n_witnesses: int) -> Topology:
        """The shape alone."""
        links = [(extra.parent, extra.child) for extra in self.contamination]
        return Topology(self.parents, n_witnesses, links)


def priced_forest(parents: Ints, bits: Floats, shape_bits: float | None = None) -> Descent:
    """The forest with its ledger, given each node's estimated bits.

    Unless `shape_bits` is given, the shape is sent as a parent vector: each node names one of the
    others, or none.
    """
    roots = parents == NO_PARENT
    n = len(parents)
    ledger = {
        "stemma": n * math.log2(n) if shape_bits is None else shape_bits,
        "roots (estimate)": float(np.sum(bits[roots])),
        "copies (estimate)": float(np.sum(bits[~roots])),
    }
    return Descent(parents, bits, ledger)
