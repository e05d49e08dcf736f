"""What a stemma says of the text: its evidence, its changes of exemplar, and its archetype.

Each function takes the witnesses as they were given, every node's text with the same codes, and
the edges.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.archetype import likeliest, root_chances
from mdltable.codes.stemmata.copying.batches import batches_of
from mdltable.codes.stemmata.copying.characters import characters_of
from mdltable.codes.stemmata.copying.evidence import character_evidence
from mdltable.codes.stemmata.shifts import stretches
from mdltable.table.stemmata.collation import LACUNA, Collation
from mdltable.table.stemmata.forest import NO_PARENT, top_down, tops
from mdltable.table.stemmata.topology import Topology

# The archetype is taken over the likeliest roots, up to this many.
MOST_ROOTS = 12


def evidence(
    collation: Collation, texts: Collation, topology: Topology, options: Mapping[str, Any]
) -> pd.DataFrame:
    """The readings for and against each copy, in the order of the tree."""
    parents, parts = topology.parents, []
    weights = np.array(options.get("weights", np.ones(len(collation.loci))))
    for loci in batches_of(collation, weights):
        characters = characters_of(
            collation.take_loci(loci), weights[loci], {}, "sequences" in options
        )
        node, bearer, character, nats = character_evidence(characters, parents)
        locus = loci[characters.locus[character]]
        parts.append(
            pd.DataFrame(
                {"node": node, "bearer": bearer, "locus": locus, "bits": nats / math.log(2)}
            )
        )
    rows = pd.concat(parts).groupby(["node", "bearer", "locus"], as_index=False).sum()
    node, bearer, locus, bits = (rows[column].to_numpy() for column in rows)
    reading, against = texts.codes[bearer, locus], texts.codes[parents[bearer], locus]
    order = np.lexsort((locus, -bits, np.argsort(top_down(parents))[node]))
    kept = order[(reading != against)[order]]
    words, starts = pd.Index(texts.readings, dtype=str), texts.starts[locus[kept]]
    return pd.DataFrame(
        {
            "node": texts.witnesses[node[kept]],
            "locus": texts.loci[locus[kept]],
            "reading": words[starts + reading[kept]],
            "against": words[starts + against[kept]],
            "bits": bits[kept],
        }
    )


def shifts(collation: Collation, texts: Collation, topology: Topology) -> pd.DataFrame:
    """The first locus of each stretch in which a copy follows another exemplar than before."""
    rows = []
    for second, copy in topology.contamination:
        sources = [int(topology.parents[copy]), second]
        own = collation.codes[copy] if copy < len(collation.codes) else texts.codes[copy]
        follows = texts.codes[sources] == own
        telling = np.flatnonzero(follows[0] != follows[1])
        borrowed = stretches(follows[1, telling])
        for place in np.flatnonzero(np.diff(borrowed)).tolist():
            locus = (telling[place] + telling[place + 1] + 1) // 2
            rows.append((copy, locus, sources[borrowed[place]], sources[borrowed[place + 1]]))
    child, locus, before, after = np.array(sorted(rows), dtype=np.int64).reshape(-1, 4).T
    names = texts.witnesses
    return pd.DataFrame(
        {
            "child": names[child],
            "locus": texts.loci[locus],
            "before": names[before],
            "after": names[after],
        }
    )


def archetype(
    collation: Collation,
    texts: Collation,
    topology: Topology,
    roots: Floats,
    original: Mapping[str, str],
) -> pd.DataFrame:
    """`roots` is each node's chance of being the root, or NaN; `original` is by name of locus."""
    parents, top = topology.parents, tops(topology.parents)
    drawn = int(np.bincount(top).argmax())
    roots = np.where(top == drawn, np.nan_to_num(roots), 0)
    roots[drawn] += not roots.any()
    tried: Ints = np.argsort(-roots, kind="stable")[: min(MOST_ROOTS, np.count_nonzero(roots))]
    changes = np.count_nonzero(texts.codes != texts.codes[parents], axis=1) * (parents != NO_PARENT)
    chances = sum(roots[root] * root_chances(collation, parents, changes, root) for root in tried)
    chances = np.append(chances / roots[tried].sum(), np.nan)
    code = np.where(texts.codes[drawn] == LACUNA, LACUNA, likeliest(collation, chances[:-1]))
    place = np.where(code == LACUNA, -1, collation.starts[:-1] + code)
    reading, chance = np.append(collation.readings, np.array(None))[place], chances[place]
    for locus, name in enumerate(map(str, texts.loci) if original else ()):
        if name in original:
            reading[locus], chance[locus] = original[name], 1.0
    index = texts.loci if texts.loci.nlevels > 1 else texts.loci.rename(texts.loci.name or "locus")
    return pd.DataFrame({"reading": pd.Series(reading, index, object), "chance": chance}, index)
