"""What every search for a stemma returns."""

import math
from dataclasses import dataclass, field

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.table.forest import NO_PARENT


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
    root_margin
        Bits by which the root beats the next best, if the code chose it.
    """

    parents: Ints
    bits: Floats
    ledger: dict[str, float]
    contamination: list[Contamination] = field(default_factory=list)
    texts: Ints | None = None
    root_margin: float | None = None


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
