"""The texts of a stemma's lost copies and lacunae, and what each edge changes."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from mdltable.codes.stemmata.archetype import likeliest, root_chances
from mdltable.codes.stemmata.copying.blend import contamination_nats
from mdltable.codes.stemmata.difference import difference_bits
from mdltable.search.stemmata.descent import Contamination, Descent
from mdltable.table.stemmata.collation import LACUNA, Collation
from mdltable.table.stemmata.forest import NO_PARENT
from mdltable.table.stemmata.parsimony import fewest_changes
from mdltable.table.stemmata.topology import Topology


def described(
    topology: Topology, collation: Collation, ledger: dict[str, float], original: Mapping[int, str]
) -> tuple[Descent, Collation]:
    """The stemma with its texts, and each edge's changes priced in the difference code.

    The roots have the `original` readings. The collation comes back with any that it lacked.
    """
    collation, codes = _with_readings(collation, original)
    parents, n, n_loci = topology.parents, *collation.codes.shape
    texts = fewest_changes(collation.codes, parents)
    changes = np.count_nonzero(texts != texts[parents], axis=1)
    known = np.full_like(texts, LACUNA)
    known[:n] = collation.codes
    for root in np.intersect1d(np.flatnonzero(parents == NO_PARENT), parents).tolist():
        reading = likeliest(collation, root_chances(collation, parents, changes, root))
        known[root] = np.where(texts[root] == LACUNA, LACUNA, reading)
        known[root, [*original]] = codes
    texts = fewest_changes(known, parents)

    changed, extras = texts != texts[parents], []
    for second, copy in topology.contamination:
        loci = np.flatnonzero(changed[copy] & (texts[copy] == texts[second]))
        changed[copy, loci] = False
        bits = contamination_nats(1, n) / math.log(2) + len(loci)
        extras.append(Contamination(second, copy, bits, loci))
    shares = np.where(parents == NO_PARENT, np.nan, np.count_nonzero(changed, axis=1) / n_loci)
    return Descent(parents, difference_bits(collation, shares), ledger, extras, texts), collation


def _with_readings(
    collation: Collation, original: Mapping[int, str]
) -> tuple[Collation, list[int]]:
    """The collation with an editor's conjectures among its readings, and each original's code."""
    readings, starts, codes = collation.readings, collation.starts.copy(), []
    for locus, reading in original.items():
        attested = readings[starts[locus] : starts[locus + 1]].tolist()
        codes.append([*attested, reading].index(reading))
        if reading not in attested:
            readings = np.insert(readings, starts[locus + 1], reading)
            starts[locus + 1 :] += 1
    return replace(collation, readings=readings, starts=starts), codes
