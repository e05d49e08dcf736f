"""The readings of lost nodes and lacunae that need the fewest changes (Hartigan, 1973)."""

import numpy as np

from mdltable.arrays import Ints
from mdltable.jit import in_place
from mdltable.table.stemmata.collation import LACUNA
from mdltable.table.stemmata.forest import top_down


def fewest_changes(codes: Ints, parents: Ints) -> Ints:
    """Every node's codes. A locus that no witness of a tree has stays a lacuna in that tree.

    A change that could lie on either of two edges is put on the lower.
    """
    texts = np.full((codes.shape[1], len(parents)), LACUNA, dtype=np.int16)
    texts[:, : len(codes)] = codes.T
    n_readings = codes.max(axis=0, initial=0).astype(np.int64) + 1
    votes = np.zeros((len(parents), n_readings.max(initial=1)), dtype=np.int32)
    _fill(texts, n_readings, parents.astype(np.int64), np.array(top_down(parents)), votes)
    return np.ascontiguousarray(texts.T)


@in_place()
def _fill(texts: Ints, n_readings: Ints, parents: Ints, order: Ints, votes: Ints) -> None:
    """`votes[node, reading]` counts the children for which that reading is among the best."""
    for locus in range(len(texts)):
        text, readings = texts[locus], range(n_readings[locus])
        for node in order[::-1]:
            parent = parents[node]
            if parent < 0 or text[parent] != LACUNA:
                continue
            if text[node] != LACUNA:
                votes[parent, text[node]] += 1
                continue
            most = 1
            for reading in readings:
                most = max(most, votes[node, reading])
            for reading in readings:
                votes[parent, reading] += votes[node, reading] == most
        for node in order:
            if text[node] != LACUNA:
                continue
            best = text[parents[node]] if parents[node] >= 0 else np.int16(LACUNA)
            most = 0 if best == LACUNA else votes[node, best] + 1
            for reading in readings:
                if votes[node, reading] > most:
                    best, most = np.int16(reading), votes[node, reading]
                votes[node, reading] = 0
            text[node] = best
